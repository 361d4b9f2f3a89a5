// SPDX-License-Identifier: GPL-2.0-only
/* Simulated PMU: Intel's registers. */
#include <linux/bitops.h>
#include <linux/errno.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "model.h"

#define REG_COUNTER		0x0c1
#define REG_SELECT		0x186
#define REG_DEBUGCTL		0x1d9
#define REG_FIXED		0x309
#define REG_METRICS		0x329
#define REG_CAPABILITIES	0x345
#define REG_FIXED_CTRL		0x38d
#define REG_STATUS		0x38e
#define REG_GLOBAL_CTRL		0x38f
#define REG_STATUS_RESET	0x390
#define REG_FULL_WIDTH		0x4c1
#define REG_V6_COUNTER		0x1900
#define REG_V6_FIXED		0x1980

#define NR_LEGACY		8

#define CAP_LBR_INFO		0x05
#define CAP_LBR_ARCH		0x3f
#define CAP_PEBS_TRAP		BIT_ULL(6)
#define CAP_PEBS_REGS		BIT_ULL(7)
#define CAP_PEBS_FORMAT_SHIFT	8
#define CAP_SMM_FREEZE		BIT_ULL(12)
#define CAP_FULL_WIDTH		BIT_ULL(13)
#define CAP_PEBS_BASELINE	BIT_ULL(14)
#define CAP_METRICS		BIT_ULL(15)
#define CAP_PEBS_TIMING		BIT_ULL(17)
#define CAP_CLEAR_METRICS	BIT_ULL(19)

#define SELECT_ANY_THREAD	BIT_ULL(21)

#define FIXED_KERNEL		BIT_ULL(0)
#define FIXED_USER		BIT_ULL(1)
#define FIXED_ANY_THREAD	BIT_ULL(2)
#define FIXED_PMI		BIT_ULL(3)
#define FIXED_ADAPTIVE		BIT_ULL(32)

/* PEBS and condition changed */
#define STATUS_KVM		GENMASK_ULL(63, 62)
/* Also architectural PEBS, trace, freezes, SGX and uncore */
#define STATUS_OTHERS		(GENMASK_ULL(55, 54) | GENMASK_ULL(63, 58))

#define RDPMC_METRICS		BIT(29)
#define RDPMC_FIXED		BIT(30)

#define CPUID_1_ECX_DTES64	BIT(2)
#define CPUID_1_ECX_PDCM	BIT(15)
#define CPUID_1_EDX_DS		BIT(21)
#define CPUID_7_EDX_HYBRID	BIT(15)
#define CPUID_7_1_EAX_EXTENDED	BIT(8)
#define CPUID_A_EDX_NO_ANYTHREAD BIT(15)
#define CPUID_23_EBX_UMASK2_EQ	GENMASK(1, 0)

/* The groups that architectural PEBS can record, as in the upper half of CFG_C */
#define ARCH_PEBS_GROUPS	(GENMASK(6, 3) | BIT(17) | GENMASK(30, 29))
#define ARCH_PEBS_LBR_GROUP	GENMASK(9, 8)
#define ARCH_PEBS_ENABLE	BIT(31)

/* The registers of one counter. Version 6 has the first four side by side. */
enum counter_reg { VALUE, SELECT, RELOADED_BY, CONFIG, NARROW_VALUE, NO_REG };

static const u32 extra_regs[] = { 0x1a6, 0x1a7, 0x3f7, 0x1328, 0x1329 };

static enum counter_reg decode(const struct pmusim_machine *m, u32 msr, unsigned int *idx)
{
	unsigned int legacy = min(m->nr_gp, NR_LEGACY);
	enum counter_reg reg = VALUE;

	if (msr - REG_COUNTER < legacy) {
		*idx = msr - REG_COUNTER;
		reg = m->zhaoxin ? VALUE : NARROW_VALUE;
	} else if (msr - REG_FULL_WIDTH < legacy && m->full_width) {
		*idx = msr - REG_FULL_WIDTH;
	} else if (msr - REG_SELECT < legacy) {
		*idx = msr - REG_SELECT;
		reg = SELECT;
	} else if (msr - REG_FIXED < m->nr_fixed) {
		*idx = PMUSIM_FIXED + msr - REG_FIXED;
	} else if (msr - REG_V6_COUNTER < 4 * m->nr_gp && m->version >= 6) {
		*idx = (msr - REG_V6_COUNTER) / 4;
		reg = msr % 4;
	} else if (msr - REG_V6_FIXED < 4 * m->nr_fixed && m->version >= 6 && msr % 4 != SELECT) {
		*idx = PMUSIM_FIXED + (msr - REG_V6_FIXED) / 4;
		reg = msr % 4;
	} else {
		return NO_REG;
	}

	if (!(pmusim_counter_mask(m) & pmusim_global_bit(*idx)))
		return NO_REG;
	if (!(m->reloadable & pmusim_global_bit(*idx)) &&
	    (reg == RELOADED_BY || (reg == CONFIG && m->pebs_format != PMUSIM_ARCH_PEBS)))
		return NO_REG;
	return reg;
}

/* The driver does not probe for these on a CPU that starts late, so they have to exist. */
static u64 *extra_reg(struct pmusim_core *core, u32 msr)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(extra_regs) && core->machine->core_type; i++) {
		if (msr == extra_regs[i])
			return &core->extra[i];
	}
	return NULL;
}

static u64 capabilities(const struct pmusim_machine *m)
{
	u64 caps = m->kvm ? 0 : CAP_SMM_FREEZE;

	if (pmusim_lbr_type(m))
		caps |= m->lbr == PMUSIM_LBR_ARCH ? CAP_LBR_ARCH : CAP_LBR_INFO;
	if (m->full_width)
		caps |= CAP_FULL_WIDTH;
	if (m->nr_metrics)
		caps |= CAP_METRICS;
	if (m->nr_metrics && m->version >= 6)
		caps |= CAP_CLEAR_METRICS;
	if (m->pebs_format)
		caps |= m->pebs_format << CAP_PEBS_FORMAT_SHIFT | CAP_PEBS_TRAP | CAP_PEBS_REGS;
	if (m->pebs_adaptive)
		caps |= CAP_PEBS_BASELINE;
	if (m->pebs_format >= 6)
		caps |= CAP_PEBS_TIMING;
	return caps;
}

static int intel_rdmsr(struct pmusim_core *core, u32 msr, u64 *value)
{
	const struct pmusim_machine *m = core->machine;
	unsigned int idx;
	enum counter_reg reg = decode(m, msr, &idx);

	if (reg == VALUE || reg == NARROW_VALUE)
		*value = core->counters[idx].value;
	else if (reg == SELECT)
		*value = core->counters[idx].select;
	else if (reg == RELOADED_BY)
		*value = core->setup.reloaded_by[idx];
	else if (reg == CONFIG)
		*value = core->setup.config[idx];
	else if (msr == REG_METRICS && m->nr_metrics)
		*value = pmusim_metrics_read(core);
	else if (msr == REG_CAPABILITIES)
		*value = capabilities(m);
	else if (msr == REG_FIXED_CTRL)
		*value = core->fixed_ctrl;
	else if (msr == REG_STATUS)
		*value = core->status;
	else if (msr == REG_GLOBAL_CTRL)
		*value = core->global_ctrl;
	else if (msr == REG_DEBUGCTL)
		*value = core->debugctl;
	else if (msr == REG_STATUS_RESET)
		*value = 0;
	else if (extra_reg(core, msr))
		*value = *extra_reg(core, msr);
	else
		return pmusim_pebs_rdmsr(core, msr, value);
	return 0;
}

static int write_counter(struct pmusim_core *core, unsigned int idx, u64 value)
{
	/* KVM checks only the general counters. */
	if ((value & ~PMUSIM_COUNTER_MASK) && !(core->machine->kvm && idx >= PMUSIM_FIXED))
		return -EIO;

	pmusim_core_write(core, idx, value);
	if (idx == PMUSIM_SLOTS_COUNTER)
		core->metrics.slots_written = true;
	return 0;
}

static u64 select_bits(const struct pmusim_machine *m)
{
	u64 bits = U32_MAX;

	if (m->kvm)
		bits &= ~SELECT_ANY_THREAD;
	if (m->pebs_adaptive)
		bits |= PMUSIM_SEL_ADAPTIVE;
	if (m->version >= 6)
		bits |= PMUSIM_SEL_EQUAL | PMUSIM_SEL_UMASK2;
	return bits;
}

static u32 arch_pebs_groups(const struct pmusim_machine *m)
{
	return ARCH_PEBS_GROUPS | (pmusim_lbr_type(m) ? ARCH_PEBS_LBR_GROUP : 0);
}

static u64 config_bits(const struct pmusim_machine *m)
{
	u64 bits = U32_MAX;

	if (m->pebs_format == PMUSIM_ARCH_PEBS)
		bits |= (u64)(arch_pebs_groups(m) | ARCH_PEBS_ENABLE) << 32;
	return bits;
}

static u64 fixed_ctrl_bits(const struct pmusim_machine *m)
{
	u64 each = FIXED_KERNEL | FIXED_USER | FIXED_ANY_THREAD | FIXED_PMI, bits = 0;

	if (m->kvm)
		each &= ~FIXED_ANY_THREAD;
	if (m->pebs_adaptive)
		each |= FIXED_ADAPTIVE;

	for (unsigned int i = 0; i < m->nr_fixed; i++)
		bits |= m->missing_fixed & BIT(i) ? 0 : each << (4 * i);
	return bits;
}

static u64 status_bits(const struct pmusim_core *core)
{
	return pmusim_global_mask(core->machine) | core->status |
	       (core->machine->kvm ? STATUS_KVM : STATUS_OTHERS);
}

static void write_fixed_ctrl(struct pmusim_core *core, u64 value)
{
	core->fixed_ctrl = value;

	for (unsigned int i = 0; i < core->machine->nr_fixed; i++, value >>= 4) {
		pmusim_core_select(core, PMUSIM_FIXED + i, PMUSIM_SEL_ENABLE |
				   (value & FIXED_KERNEL ? PMUSIM_SEL_KERNEL : 0) |
				   (value & FIXED_USER ? PMUSIM_SEL_USER : 0) |
				   (value & FIXED_ADAPTIVE ? PMUSIM_SEL_ADAPTIVE : 0) |
				   (value & FIXED_PMI ? PMUSIM_SEL_PMI : 0));
	}
}

static int intel_wrmsr(struct pmusim_core *core, u32 msr, u64 value)
{
	const struct pmusim_machine *m = core->machine;
	unsigned int idx;
	enum counter_reg reg = decode(m, msr, &idx);

	if (reg == VALUE)
		return write_counter(core, idx, value);
	if (reg == NARROW_VALUE)
		return write_counter(core, idx, sign_extend64(value, 31) & PMUSIM_COUNTER_MASK);

	if (reg == SELECT && !(value & ~select_bits(m)))
		pmusim_core_select(core, idx, value);
	else if (reg == RELOADED_BY && !(value & ~m->reloadable))
		core->setup.reloaded_by[idx] = value;
	else if (reg == CONFIG && !(value & ~config_bits(m)))
		core->setup.config[idx] = value;
	else if (msr == REG_METRICS && m->nr_metrics)
		pmusim_metrics_write(core, value);
	else if (msr == REG_FIXED_CTRL && !(value & ~fixed_ctrl_bits(m)))
		write_fixed_ctrl(core, value);
	else if (msr == REG_GLOBAL_CTRL && !(value & ~pmusim_global_mask(m)))
		pmusim_core_set_global_ctrl(core, value);
	else if (msr == REG_STATUS_RESET && !(value & ~status_bits(core)))
		core->status &= ~value | core->faults.stuck;
	else if (msr == REG_DEBUGCTL && !(m->kvm && (value & PMUSIM_FREEZE_IN_SMM)))
		core->debugctl = value;
	else if (extra_reg(core, msr))
		*extra_reg(core, msr) = value;
	else
		return pmusim_pebs_wrmsr(core, msr, value);
	return 0;
}

static int intel_rdpmc(struct pmusim_core *core, u32 index, u64 *value)
{
	if (index < core->machine->nr_gp) {
		*value = core->counters[index].value;
		return 0;
	}
	if (index - RDPMC_FIXED < core->machine->nr_fixed)
		return intel_rdmsr(core, REG_FIXED + index - RDPMC_FIXED, value);
	if (index != RDPMC_METRICS || !core->machine->nr_metrics)
		return -EIO;

	*value = pmusim_metrics_take(core);
	return 0;
}

static void describe_counters(const struct pmusim_machine *m, u32 regs[4])
{
	/* A hybrid shows here what all of its cores have. */
	unsigned int nr_fixed = m->core_type ? 3 : m->nr_fixed;
	unsigned int nr_gp = m->shared_gp ?: m->nr_gp;
	bool v5 = m->version >= 5;

	/* The fourth fixed counter adds slots to the seven architectural events. */
	regs[0] = (7 + (nr_fixed > 3)) << 24 | 48 << 16 | nr_gp << 8 | m->version;
	regs[1] = 0;
	regs[2] = v5 ? BIT(nr_fixed) - 1 : 0;
	regs[3] = (v5 || m->kvm ? CPUID_A_EDX_NO_ANYTHREAD : 0) | 48 << 5 | nr_fixed;
}

static void describe_extensions(const struct pmusim_machine *m, u32 subleaf, u32 regs[4])
{
	bool arch_pebs = m->pebs_format == PMUSIM_ARCH_PEBS;
	u64 counters = pmusim_counter_mask(m);

	memset(regs, 0, 4 * sizeof(*regs));

	switch (subleaf) {
	case 0:
		regs[0] = GENMASK(1, 0) | (m->reloadable ? BIT(2) : 0);
		regs[0] |= arch_pebs ? GENMASK(5, 4) : 0;
		regs[1] = CPUID_23_EBX_UMASK2_EQ;
		break;
	case 1:
		regs[0] = counters;
		regs[1] = counters >> 32;
		break;
	case 2:
		/* The counters that can be reloaded can also cause a reload. */
		regs[0] = m->reloadable;
		regs[1] = m->reloadable >> 32;
		regs[2] = regs[0];
		regs[3] = regs[1];
		break;
	case 4:
		regs[1] = arch_pebs ? arch_pebs_groups(m) : 0;
		break;
	case 5:
		if (!arch_pebs)
			break;
		regs[0] = counters;
		regs[1] = m->pebs_exact;
		regs[2] = counters >> 32;
		regs[3] = m->pebs_exact >> 32;
		break;
	}
}

static void intel_cpuid(const struct pmusim_machine *m, u32 leaf, u32 subleaf, u32 regs[4])
{
	if (leaf == 1)
		regs[2] |= CPUID_1_ECX_PDCM;

	if (leaf == 1 && m->pebs_format) {
		regs[2] |= CPUID_1_ECX_DTES64;
		regs[3] |= CPUID_1_EDX_DS;
	}

	if (leaf == 7 && subleaf == 0 && m->core_type) {
		/* EAX is the highest subleaf. */
		regs[0] = max(regs[0], 1);
		regs[3] |= CPUID_7_EDX_HYBRID;
	}
	if (leaf == 7 && subleaf == 1 && m->version >= 6)
		regs[0] |= CPUID_7_1_EAX_EXTENDED;
	if (leaf == 0x1a && m->core_type)
		regs[0] = m->core_type << 24;
	if (leaf == 0x23 && m->version >= 6)
		describe_extensions(m, subleaf, regs);

	if (leaf == 0xa)
		describe_counters(m, regs);
}

const struct pmusim_vendor_ops pmusim_intel_ops = {
	.rdmsr	= intel_rdmsr,
	.wrmsr	= intel_wrmsr,
	.rdpmc	= intel_rdpmc,
	.cpuid	= intel_cpuid,
};
