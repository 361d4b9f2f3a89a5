// SPDX-License-Identifier: GPL-2.0-only
/*
 * Simulated PMU: the registers of Intel's two LBRs and of AMD's LbrExtV2.
 *
 * All three are views of one ring, which retired.h fills. No entry is from a
 * wrong path or a transaction, and no branch is fused with what precedes it.
 */
#include <linux/bitfield.h>
#include <linux/bitops.h>
#include <linux/errno.h>
#include <linux/math.h>
#include <linux/string.h>

#include "model.h"

#define REG_SELECT		0x1c8
#define REG_TOP			0x1c9
#define REG_FROM		0x680
#define REG_TO			0x6c0
#define REG_INFO		0xdc0

#define REG_ARCH_INFO		0x1200
#define REG_ARCH_CONTROL	0x14ce
#define REG_ARCH_DEPTH		0x14cf
#define REG_ARCH_FROM		0x1500
#define REG_ARCH_TO		0x1600

#define REG_AMD_SELECT		0xc000010e
#define REG_AMD_CONFIG		0xc000010f
#define REG_AMD_FROM		0xc0010300

#define DEBUGCTL_LBR		BIT_ULL(0)
#define DEBUGCTL_FREEZE		BIT_ULL(11)

/* The select of Intel's older LBR, and AMD's. All but the last bit suppress. */
#define SELECT_KERNEL		BIT_ULL(0)
#define SELECT_USER		BIT_ULL(1)
#define SELECT_CALL_STACK	BIT_ULL(9)

#define CONTROL_ENABLE		BIT_ULL(0)
#define CONTROL_KERNEL		BIT_ULL(1)
#define CONTROL_USER		BIT_ULL(2)
#define CONTROL_CALL_STACK	BIT_ULL(3)
#define CONTROL_BITS		(GENMASK_ULL(22, 16) | GENMASK_ULL(3, 0))

#define INFO_TYPE		GENMASK_ULL(59, 56)
#define INFO_CYCLES_VALID	BIT_ULL(60)

#define AMD_DEPTH		16
#define AMD_ENABLE		BIT_ULL(6)
#define AMD_FROM_ADDRESS	GENMASK_ULL(62, 0)
#define AMD_TO_ADDRESS		GENMASK_ULL(60, 0)
/* Valid, speculative and reserved. The ring keeps them one bit lower in its info. */
#define AMD_TO_FLAGS		GENMASK_ULL(63, 61)
#define AMD_TO_RETIRED		GENMASK_ULL(63, 62)

#define CPUID_7_EDX_ARCH_LBR	BIT(19)
#define CPUID_1C_EAX_DEPTH_32	BIT(3)
/* EBX: ring and kind filters, and the call stack. ECX: mispredicts, cycles and kinds. */
#define CPUID_1C_FEATURES	GENMASK(2, 0)
#define CPUID_AMD_LBR_FREEZE	GENMASK(2, 1)
#define CPUID_AMD_DEPTH		GENMASK(9, 4)

/* The bit that filters each kind in a select and in the control, and its type in INFO */
static const struct {
	u8	select;
	u8	control;
	u8	type;
} kinds[PMUSIM_NR_BRANCHES] = {
	[PMUSIM_BR_BACKWARD]		= { 2, 16, 0 },
	[PMUSIM_BR_FORWARD]		= { 2, 16, 0 },
	[PMUSIM_BR_JUMP]		= { 7, 17, 2 },
	[PMUSIM_BR_INDIRECT_JUMP]	= { 6, 18, 1 },
	[PMUSIM_BR_CALL]		= { 3, 19, 4 },
	[PMUSIM_BR_INDIRECT_CALL]	= { 4, 20, 3 },
	[PMUSIM_BR_RETURN]		= { 5, 21, 5 },
	[PMUSIM_BR_FAR]			= { 8, 22, 8 },
};

/**
 * pmusim_lbr_reset - Give the registers their power-on values
 * @core:	The PMU
 */
void pmusim_lbr_reset(struct pmusim_core *core)
{
	enum pmusim_lbr_type type = pmusim_lbr_type(core->machine);
	struct pmusim_branch_ring *ring = &core->lbr.ring;

	memset(&core->lbr, 0, sizeof(core->lbr));
	ring->mask = (type == PMUSIM_LBR_AMD ? AMD_DEPTH : PMUSIM_MAX_RECORDS) - 1;
	ring->either_end = type == PMUSIM_LBR_ARCH;
	ring->cycle_rate = DIV_ROUND_UP((u64)core->workload.rate[PMUSIM_CYCLES] * PMUSIM_RATE_UNIT,
					core->workload.rate[PMUSIM_INSTRUCTIONS]);

	for (unsigned int kind = 0; kind < PMUSIM_NR_BRANCHES; kind++) {
		if (type == PMUSIM_LBR_ARCH)
			ring->info[kind] = FIELD_PREP(INFO_TYPE, kinds[kind].type) |
					   INFO_CYCLES_VALID;
		else if (type == PMUSIM_LBR_AMD)
			ring->info[kind] = AMD_TO_RETIRED >> 1;
	}
}

static bool is_enabled(const struct pmusim_core *core)
{
	switch (pmusim_lbr_type(core->machine)) {
	case PMUSIM_LBR_INTEL:
		return core->debugctl & DEBUGCTL_LBR;
	case PMUSIM_LBR_ARCH:
		return core->lbr.control & CONTROL_ENABLE;
	case PMUSIM_LBR_AMD:
		return core->lbr.control & AMD_ENABLE;
	default:
		return false;
	}
}

/**
 * pmusim_lbr_update - Set the ring's filter after a change to any register
 * @core:	The PMU
 */
void pmusim_lbr_update(struct pmusim_core *core)
{
	bool arch = pmusim_lbr_type(core->machine) == PMUSIM_LBR_ARCH;
	struct pmusim_branch_ring *ring = &core->lbr.ring;
	u64 wanted = arch ? core->lbr.control : ~core->lbr.select;

	ring->kinds = 0;
	if (!is_enabled(core) || (core->status & PMUSIM_STATUS_LBR_FROZEN))
		return;

	for (unsigned int kind = PMUSIM_BR_BACKWARD; kind < PMUSIM_NR_BRANCHES; kind++) {
		unsigned int bit = arch ? kinds[kind].control : kinds[kind].select;

		ring->kinds |= (wanted >> bit & 1) << kind;
	}

	ring->rings = (wanted & (arch ? CONTROL_USER : SELECT_USER) ? PMUSIM_USER : 0) |
		      (wanted & (arch ? CONTROL_KERNEL : SELECT_KERNEL) ? PMUSIM_KERNEL : 0);
	ring->call_stack = !!(arch ? wanted & CONTROL_CALL_STACK : ~wanted & SELECT_CALL_STACK);
}

/**
 * pmusim_lbr_freeze - Note that a PMI of the core has arrived
 * @core:	The PMU
 */
void pmusim_lbr_freeze(struct pmusim_core *core)
{
	if (!pmusim_lbr_type(core->machine) || !(core->debugctl & DEBUGCTL_FREEZE))
		return;

	core->status |= PMUSIM_STATUS_LBR_FROZEN;
	pmusim_lbr_update(core);
}

/**
 * pmusim_lbr_record - Look at the ring
 * @core:	The PMU
 * @age:	How many records are newer
 *
 * Return: The record.
 */
struct pmusim_branch_record *pmusim_lbr_record(struct pmusim_core *core, unsigned int age)
{
	struct pmusim_branch_ring *ring = &core->lbr.ring;

	return &ring->records[(ring->top - age) & ring->mask];
}

/**
 * pmusim_lbr_has_entry - Find out whether an MSR is part of a record
 * @machine:	The machine
 * @msr:	Its address
 *
 * Return: True if it is. Such a register affects nothing else.
 */
bool pmusim_lbr_has_entry(const struct pmusim_machine *machine, u32 msr)
{
	u32 first = msr - msr % PMUSIM_MAX_RECORDS;

	switch (pmusim_lbr_type(machine)) {
	case PMUSIM_LBR_INTEL:
		return first == REG_FROM || first == REG_TO || first == REG_INFO;
	case PMUSIM_LBR_ARCH:
		return first == REG_ARCH_FROM || first == REG_ARCH_TO || first == REG_ARCH_INFO;
	case PMUSIM_LBR_AMD:
		return first == REG_AMD_FROM;
	default:
		return false;
	}
}

/**
 * pmusim_lbr_has_msr - Find out whether an MSR belongs to the LBR
 * @machine:	The machine
 * @msr:	Its address
 *
 * Return: True if it does.
 */
bool pmusim_lbr_has_msr(const struct pmusim_machine *machine, u32 msr)
{
	switch (msr) {
	case REG_SELECT:
	case REG_TOP:
		return pmusim_lbr_type(machine) == PMUSIM_LBR_INTEL;
	case REG_ARCH_CONTROL:
	case REG_ARCH_DEPTH:
		return pmusim_lbr_type(machine) == PMUSIM_LBR_ARCH;
	case REG_AMD_SELECT:
	case REG_AMD_CONFIG:
		return pmusim_lbr_type(machine) == PMUSIM_LBR_AMD;
	}
	return pmusim_lbr_has_entry(machine, msr);
}

/* The older LBR numbers its records by their place, and the architectural one by their age. */
static u64 *intel_entry(struct pmusim_core *core, u32 msr)
{
	unsigned int index = msr % PMUSIM_MAX_RECORDS;
	struct pmusim_branch_record *record = &core->lbr.ring.records[index];

	if (pmusim_lbr_type(core->machine) == PMUSIM_LBR_ARCH)
		record = pmusim_lbr_record(core, index);

	switch (msr - index) {
	case REG_FROM:
	case REG_ARCH_FROM:
		return &record->from;
	case REG_TO:
	case REG_ARCH_TO:
		return &record->to;
	}
	return &record->info;
}

static u64 read_amd_entry(struct pmusim_core *core, u32 msr)
{
	const struct pmusim_branch_record *record =
		pmusim_lbr_record(core, (msr - REG_AMD_FROM) / 2);

	if (msr % 2)
		return (record->to & AMD_TO_ADDRESS) | (record->info << 1 & AMD_TO_FLAGS);
	return (record->from & AMD_FROM_ADDRESS) | (record->info & PMUSIM_INFO_MISSED);
}

static void write_amd_entry(struct pmusim_core *core, u32 msr, u64 value)
{
	struct pmusim_branch_record *record =
		pmusim_lbr_record(core, (msr - REG_AMD_FROM) / 2);

	if (msr % 2) {
		record->to = value;
		record->info = (record->info & PMUSIM_INFO_MISSED) | (value & AMD_TO_FLAGS) >> 1;
	} else {
		record->from = value;
		record->info = (record->info & ~PMUSIM_INFO_MISSED) | (value & PMUSIM_INFO_MISSED);
	}
}

/**
 * pmusim_lbr_rdmsr - Execute RDMSR of a register that pmusim_lbr_has_msr() knows
 * @core:	The PMU
 * @msr:	Register address
 *
 * Return: Its value.
 */
u64 pmusim_lbr_rdmsr(struct pmusim_core *core, u32 msr)
{
	switch (msr) {
	case REG_SELECT:
	case REG_AMD_SELECT:
		return core->lbr.select;
	case REG_ARCH_CONTROL:
	case REG_AMD_CONFIG:
		return core->lbr.control;
	case REG_TOP:
		return core->lbr.ring.top;
	case REG_ARCH_DEPTH:
		return PMUSIM_MAX_RECORDS;
	}
	return msr >= REG_AMD_FROM ? read_amd_entry(core, msr) : *intel_entry(core, msr);
}

static int write_checked(u64 *reg, u64 value, u64 bits)
{
	if (value & ~bits)
		return -EIO;

	*reg = value;
	return 0;
}

/**
 * pmusim_lbr_wrmsr - Execute WRMSR of a register that pmusim_lbr_has_msr() knows
 * @core:	The PMU
 * @msr:	Register address
 * @value:	The value
 *
 * Return: 0, or -EIO if a reserved bit is set.
 */
int pmusim_lbr_wrmsr(struct pmusim_core *core, u32 msr, u64 value)
{
	struct pmusim_lbr *lbr = &core->lbr;

	switch (msr) {
	case REG_SELECT:
		return write_checked(&lbr->select, value, 2 * SELECT_CALL_STACK - 1);
	case REG_AMD_SELECT:
		return write_checked(&lbr->select, value, SELECT_CALL_STACK - 1);
	case REG_ARCH_CONTROL:
		return write_checked(&lbr->control, value, CONTROL_BITS);
	case REG_AMD_CONFIG:
		return write_checked(&lbr->control, value, AMD_ENABLE);
	case REG_TOP:
		lbr->ring.top = value & lbr->ring.mask;
		return 0;
	case REG_ARCH_DEPTH:
		if (value != PMUSIM_MAX_RECORDS)
			return -EIO;
		memset(lbr->ring.records, 0, sizeof(lbr->ring.records));
		return 0;
	}

	if (msr >= REG_AMD_FROM)
		write_amd_entry(core, msr, value);
	else
		*intel_entry(core, msr) = value;
	return 0;
}

/**
 * pmusim_lbr_cpuid - Add the LBR to a CPUID leaf
 * @machine:	The machine
 * @leaf:	The value of EAX
 * @subleaf:	The value of ECX
 * @regs:	EAX, EBX, ECX and EDX, changed in place
 */
void pmusim_lbr_cpuid(const struct pmusim_machine *machine, u32 leaf, u32 subleaf, u32 regs[4])
{
	enum pmusim_lbr_type type = pmusim_lbr_type(machine);

	if (type == PMUSIM_LBR_ARCH && leaf == 7 && subleaf == 0)
		regs[3] |= CPUID_7_EDX_ARCH_LBR;

	if (type == PMUSIM_LBR_ARCH && leaf == 0x1c) {
		regs[0] = CPUID_1C_EAX_DEPTH_32;
		regs[1] = CPUID_1C_FEATURES;
		regs[2] = CPUID_1C_FEATURES;
		regs[3] = 0;
	}

	if (type == PMUSIM_LBR_AMD && leaf == 0x80000022) {
		regs[0] |= CPUID_AMD_LBR_FREEZE;
		regs[1] |= FIELD_PREP(CPUID_AMD_DEPTH, AMD_DEPTH);
	}
}
