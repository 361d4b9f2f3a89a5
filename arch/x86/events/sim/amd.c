// SPDX-License-Identifier: GPL-2.0-only
/* Simulated PMU: AMD's registers. */
#include <linux/errno.h>

#include "model.h"

#define REG_DEBUGCTL		0x000001d9
#define REG_STATUS		0xc0000300
#define REG_GLOBAL_CTRL		0xc0000301
#define REG_STATUS_CLEAR	0xc0000302
#define REG_STATUS_SET		0xc0000303
#define REG_LEGACY_SELECT	0xc0010000
#define REG_LEGACY_COUNTER	0xc0010004
#define REG_SELECT		0xc0010200
#define REG_COUNTER		0xc0010201

#define NR_LEGACY		4

#define SELECT_BITS		((GENMASK_ULL(35, 0) & ~BIT_ULL(19) & ~BIT_ULL(21)) | \
				 PMUSIM_SEL_GUEST | PMUSIM_SEL_HOST)

#define CPUID_IBS		BIT(10)
#define CPUID_PERFCTR_CORE	BIT(23)
#define CPUID_PERFMON_V2	BIT(0)

/* The counter that @msr is a register of, or -1. */
static int counter_of(const struct pmusim_machine *m, u32 msr, u32 legacy, u32 extended)
{
	if (msr - legacy < NR_LEGACY)
		return msr - legacy;
	if (m->version && msr - extended < 2 * m->nr_gp && !((msr - extended) & 1))
		return (msr - extended) / 2;
	return -1;
}

static int amd_rdpmc(struct pmusim_core *core, u32 index, u64 *value)
{
	if (index >= core->machine->nr_gp)
		return -EIO;

	*value = core->counters[index].value;
	if (core->counters[index].merged)
		*value |= core->counters[index + 1].value << 48;
	return 0;
}

static int amd_rdmsr(struct pmusim_core *core, u32 msr, u64 *value)
{
	int counter = counter_of(core->machine, msr, REG_LEGACY_COUNTER, REG_COUNTER);
	int select = counter_of(core->machine, msr, REG_LEGACY_SELECT, REG_SELECT);
	bool v2 = pmusim_has_global_regs(core->machine);

	if (counter >= 0)
		return amd_rdpmc(core, counter, value);

	if (select >= 0)
		*value = core->counters[select].select;
	else if (msr == REG_DEBUGCTL)
		*value = core->debugctl;
	else if (v2 && msr == REG_STATUS)
		*value = core->status;
	else if (v2 && msr == REG_GLOBAL_CTRL)
		*value = core->global_ctrl;
	else if (v2 && (msr == REG_STATUS_CLEAR || msr == REG_STATUS_SET))
		*value = 0;
	else
		return pmusim_ibs_rdmsr(core, msr, value);
	return 0;
}

/* Reserved bits are dropped rather than faulted on. */
static u64 only(struct pmusim_core *core, u64 value, u64 valid)
{
	if (value & ~valid)
		pmusim_log(&core->log, PMUSIM_RULE_RESERVED, value);
	return value & valid;
}

static int amd_wrmsr(struct pmusim_core *core, u32 msr, u64 value)
{
	int counter = counter_of(core->machine, msr, REG_LEGACY_COUNTER, REG_COUNTER);
	int select = counter_of(core->machine, msr, REG_LEGACY_SELECT, REG_SELECT);
	bool v2 = pmusim_has_global_regs(core->machine);
	u64 global = pmusim_global_mask(core->machine);

	/* Unless the guest can have guests of its own, KVM drops these. */
	if (select >= 0 && core->machine->kvm)
		value &= ~(PMUSIM_SEL_GUEST | PMUSIM_SEL_HOST);

	if (counter >= 0)
		pmusim_core_write(core, counter, value);
	else if (select >= 0)
		pmusim_core_select(core, select, only(core, value, SELECT_BITS));
	else if (msr == REG_DEBUGCTL)
		core->debugctl = value;
	else if (v2 && msr == REG_GLOBAL_CTRL)
		pmusim_core_set_global_ctrl(core, only(core, value, global));
	else if (v2 && msr == REG_STATUS_CLEAR)
		core->status &= ~value | core->faults.stuck;
	else if (v2 && msr == REG_STATUS_SET)
		core->status |= only(core, value, global);
	else if (!v2 || msr != REG_STATUS)
		return pmusim_ibs_wrmsr(core, msr, value);
	return 0;
}

static void amd_cpuid(const struct pmusim_machine *m, u32 leaf, u32 subleaf, u32 regs[4])
{
	if (leaf == 0x80000001 && m->version)
		regs[2] |= CPUID_PERFCTR_CORE;
	if (leaf == 0x80000001 && m->ibs_caps)
		regs[2] |= CPUID_IBS;
	if (leaf == 0x8000001b)
		regs[0] = m->ibs_caps;

	if (leaf == 0x80000022 && pmusim_has_global_regs(m)) {
		regs[0] = CPUID_PERFMON_V2;
		regs[1] = m->nr_gp;
		regs[2] = 0;
		regs[3] = 0;
	}
}

const struct pmusim_vendor_ops pmusim_amd_ops = {
	.rdmsr	= amd_rdmsr,
	.wrmsr	= amd_wrmsr,
	.rdpmc	= amd_rdpmc,
	.cpuid	= amd_cpuid,
};
