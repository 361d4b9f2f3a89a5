// SPDX-License-Identifier: GPL-2.0-only
/*
 * Simulated PMU: AMD's instruction-based sampling.
 *
 * Each of the two units counts in both rings up to its maximum, and tags the
 * instruction at which it gets there. It then sets its valid bit, interrupts,
 * and stands still until software clears that bit. Nothing is randomised.
 *
 * The address of a sample is real. With real events, so is what it says about
 * branches and memory. Otherwise there is no branch and no data address, and
 * the rest follows from the number of the tag.
 */
#include <linux/array_size.h>
#include <linux/bitfield.h>
#include <linux/errno.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "model.h"

#define REG_FETCH_CONTROL	0xc0011030
#define REG_FETCH_ADDRESS	0xc0011031
#define REG_OP_CONTROL		0xc0011033
#define REG_OP_ADDRESS		0xc0011034
#define REG_IBS_CONTROL		0xc001103a
#define REG_LAST		0xc001103c

#define CAPS_ZEN4		BIT(11)

/* Its interrupt is the local APIC's extended entry 0. */
#define LVT_OFFSET_VALID	BIT_ULL(8)

/* Both units leave out the lowest four bits of their maximum. */
#define MAX_COUNT		GENMASK_ULL(15, 0)
#define COUNT_UNIT		16

#define FETCH_COUNT		GENMASK_ULL(31, 16)
#define FETCH_LATENCY		GENMASK_ULL(47, 32)
#define FETCH_ENABLE		BIT_ULL(48)
#define FETCH_VALID		BIT_ULL(49)
#define FETCH_COMPLETE		BIT_ULL(50)
#define FETCH_L3_ONLY		BIT_ULL(59)

#define OP_L3_ONLY		BIT_ULL(16)
#define OP_ENABLE		BIT_ULL(17)
#define OP_VALID		BIT_ULL(18)
#define OP_COUNTS_OPS		BIT_ULL(19)
#define OP_MAX_HIGH		GENMASK_ULL(26, 20)
#define OP_COUNT		GENMASK_ULL(58, 32)

/* pmusim_ibs::data of the op unit */
enum { OP_ADDRESS, OP_DATA, OP_SOURCE, OP_MEMORY, OP_DATA_ADDRESS, OP_TARGET = 7 };

#define DATA_TAG_TO_RETIRE	GENMASK_ULL(31, 16)
#define DATA_RETURN		BIT_ULL(34)
#define DATA_TAKEN		BIT_ULL(35)
#define DATA_MISPREDICTED	BIT_ULL(36)
#define DATA_BRANCH		BIT_ULL(37)
#define DATA_BAD_ADDRESS	BIT_ULL(38)
#define SOURCE_L3_ZEN4		1
#define SOURCE_L3		2
#define SOURCE_DRAM		3
#define MEMORY_LOAD		BIT_ULL(0)
#define MEMORY_STORE		BIT_ULL(1)
#define MEMORY_L1_MISS		BIT_ULL(7)
#define MEMORY_HAS_ADDRESS	BIT_ULL(17)
#define MEMORY_L2_MISS		BIT_ULL(20)
#define MEMORY_LATENCY		GENMASK_ULL(47, 32)

/*
 * Of so many tags, so many are of each kind or of one before it. The numbers
 * are those of the synthetic workload, and a stride mixes the kinds.
 */
#define TAGS			1000
#define TAG_STRIDE		387
#define L3_MISSES		1
#define L2_MISSES		10
#define L1_MISSES		12
#define LOADS			300
#define ACCESSES		400

static const struct unit {
	u64	enable;
	u64	valid;
	u64	l3_only;
} units[PMUSIM_NR_IBS] = {
	[PMUSIM_IBS_FETCH]	= { FETCH_ENABLE, FETCH_VALID, FETCH_L3_ONLY },
	[PMUSIM_IBS_OP]		= { OP_ENABLE, OP_VALID, OP_L3_ONLY },
};

static u64 max_count(const struct pmusim_core *core, unsigned int unit)
{
	u64 control = core->ibs[unit].control;

	return FIELD_GET(MAX_COUNT, control) * COUNT_UNIT +
	       (unit == PMUSIM_IBS_OP ? control & OP_MAX_HIGH : 0);
}

static bool is_counting(const struct pmusim_core *core, unsigned int unit)
{
	u64 bits = core->ibs[unit].control & (units[unit].enable | units[unit].valid);

	return bits == units[unit].enable && max_count(core, unit);
}

static u32 rate_of(const struct pmusim_core *core, unsigned int unit)
{
	const u32 *rate = core->workload.rate;

	if (unit == PMUSIM_IBS_FETCH)
		return rate[PMUSIM_FETCHES];
	return rate[core->ibs[unit].control & OP_COUNTS_OPS ? PMUSIM_UOPS_DISPATCHED :
							     PMUSIM_CYCLES];
}

/* The tags that the filter for L3 misses is known to discard before the next sample */
static u64 tags_to_skip(const struct pmusim_core *core, unsigned int unit)
{
	const struct pmusim_ibs *ibs = &core->ibs[unit];

	if (unit == PMUSIM_IBS_OP && core->machine->real)
		return 0;
	return ibs->control & units[unit].l3_only ? TAGS - 1 - ibs->tags % TAGS : 0;
}

static u64 events_to_sample(const struct pmusim_core *core, unsigned int unit)
{
	u64 max = max_count(core, unit);

	return max - min(core->ibs[unit].count, max - 1) + tags_to_skip(core, unit) * max;
}

/**
 * pmusim_ibs_budget - Look ahead at the next sample of either unit
 * @core:	The PMU
 *
 * Return: As pmusim_core_budget(), for both rings together.
 */
u64 pmusim_ibs_budget(const struct pmusim_core *core)
{
	u64 budget = PMUSIM_FOREVER, left;

	for (unsigned int unit = 0; unit < PMUSIM_NR_IBS; unit++) {
		if (!is_counting(core, unit) || !rate_of(core, unit))
			continue;

		left = pmusim_instructions_for(core->workload.retired[PMUSIM_BOTH],
					       events_to_sample(core, unit), rate_of(core, unit));
		budget = min(budget, pmusim_approach(left));
	}
	return budget;
}

/**
 * pmusim_ibs_watched - Find out what IBS needs to be told about real instructions
 * @core:	The PMU
 *
 * Return: As pmusim_core_watched().
 */
u32 pmusim_ibs_watched(const struct pmusim_core *core)
{
	if (core->ibs[PMUSIM_IBS_OP].control & OP_ENABLE)
		return PMUSIM_MISSED(PMUSIM_BR_ANY) | PMUSIM_ANY_MISSES;
	return core->ibs[PMUSIM_IBS_FETCH].control & FETCH_ENABLE ? PMUSIM_DO(INSTRUCTION) : 0;
}

static void describe_synthetic_op(struct pmusim_core *core)
{
	struct pmusim_ibs *ibs = &core->ibs[PMUSIM_IBS_OP];
	unsigned int kind = ibs->tags * TAG_STRIDE % TAGS;
	u64 *data = ibs->data;

	data[OP_MEMORY] = kind < LOADS ? MEMORY_LOAD : kind < ACCESSES ? MEMORY_STORE : 0;
	if (kind < L1_MISSES)
		data[OP_MEMORY] |= MEMORY_L1_MISS | FIELD_PREP(MEMORY_LATENCY, PMUSIM_MISS_LATENCY);
	if (kind < L2_MISSES)
		data[OP_MEMORY] |= MEMORY_L2_MISS;
	if (kind < L3_MISSES)
		data[OP_SOURCE] = SOURCE_DRAM;
}

static void describe_real_op(u64 *data, const struct pmusim_site *site)
{
	u32 actions = site->actions;

	data[OP_DATA] = (actions & PMUSIM_RETIRED(PMUSIM_BR_ANY) ? DATA_BRANCH : 0) |
			(actions & PMUSIM_RETIRED(PMUSIM_BR_TAKEN) ? DATA_TAKEN : 0) |
			(actions & PMUSIM_RETIRED(PMUSIM_BR(RETURN)) ? DATA_RETURN : 0) |
			(actions & PMUSIM_MISSED(PMUSIM_BR_ANY) ? DATA_MISPREDICTED : 0);
	if (data[OP_DATA] & DATA_TAKEN)
		data[OP_TARGET] = site->regs[PMUSIM_IP];

	/* An instruction that does both has two ops, of which the load is tagged. */
	if (actions & PMUSIM_DO(LOAD)) {
		data[OP_MEMORY] = MEMORY_LOAD;
		data[OP_DATA_ADDRESS] = site->load;
		actions &= ~PMUSIM_STORE_MISSES;
	} else if (actions & PMUSIM_DO(STORE)) {
		data[OP_MEMORY] = MEMORY_STORE;
		data[OP_DATA_ADDRESS] = site->store;
	}

	if (data[OP_DATA_ADDRESS])
		data[OP_MEMORY] |= MEMORY_HAS_ADDRESS;
	if (actions & PMUSIM_ANY_MISSES)
		data[OP_MEMORY] |= MEMORY_L1_MISS | MEMORY_L2_MISS;
	if (actions & PMUSIM_DRAM_ACCESSES)
		data[OP_SOURCE] = SOURCE_DRAM;
	if (actions & PMUSIM_LOAD_MISSES)
		data[OP_MEMORY] |= FIELD_PREP(MEMORY_LATENCY, data[OP_SOURCE] ?
					      PMUSIM_DRAM_LATENCY : PMUSIM_MISS_LATENCY);
}

static void describe_op(struct pmusim_core *core, const struct pmusim_site *site)
{
	u64 *data = core->ibs[PMUSIM_IBS_OP].data;

	memset(data, 0, sizeof(core->ibs->data));

	/* A real instruction that is not known must not get a made-up access. */
	if (core->machine->real && core->locate)
		describe_real_op(data, site);
	else
		describe_synthetic_op(core);

	if ((data[OP_MEMORY] & MEMORY_L2_MISS) && !data[OP_SOURCE])
		data[OP_SOURCE] = core->machine->ibs_caps & CAPS_ZEN4 ? SOURCE_L3_ZEN4 : SOURCE_L3;

	data[OP_ADDRESS] = site->exact ? site->ip : 0;
	data[OP_DATA] |= (site->exact ? 0 : DATA_BAD_ADDRESS) |
			 FIELD_PREP(DATA_TAG_TO_RETIRE, PMUSIM_HIT_LATENCY +
				    FIELD_GET(MEMORY_LATENCY, data[OP_MEMORY]));
}

static void take_sample(struct pmusim_core *core, unsigned int unit, enum pmusim_rings ring)
{
	struct pmusim_ibs *ibs = &core->ibs[unit];
	struct pmusim_site site;

	pmusim_core_locate(core, ring, &site);

	/* Only the fetch unit keeps its count until it is next written. */
	if (unit == PMUSIM_IBS_FETCH) {
		ibs->control |= FETCH_COMPLETE | FIELD_PREP(FETCH_LATENCY, PMUSIM_HIT_LATENCY);
		ibs->count = max_count(core, unit);
		ibs->data[0] = site.ip;
	} else {
		ibs->count = 0;
		describe_op(core, &site);
		if ((ibs->control & OP_L3_ONLY) && ibs->data[OP_SOURCE] != SOURCE_DRAM)
			return;
	}

	ibs->control |= units[unit].valid;
	ibs->samples++;
	pmusim_core_raise_ibs(core);
}

/**
 * pmusim_ibs_count - Count a stretch of instructions that is within the budget
 * @core:		The PMU, whose workload has retired them
 * @ring:		Where
 * @instructions:	How many
 */
void pmusim_ibs_count(struct pmusim_core *core, enum pmusim_rings ring, u64 instructions)
{
	u64 start = core->workload.retired[PMUSIM_BOTH] - instructions;

	for (unsigned int unit = 0; unit < PMUSIM_NR_IBS; unit++) {
		struct pmusim_ibs *ibs = &core->ibs[unit];
		u64 events, max = max_count(core, unit);

		if (!is_counting(core, unit))
			continue;

		events = pmusim_occurrences(start, instructions, rate_of(core, unit));
		if (events >= events_to_sample(core, unit)) {
			ibs->tags += tags_to_skip(core, unit) + 1;
			take_sample(core, unit, ring);
		} else if (events) {
			events += min(ibs->count, max - 1);
			ibs->tags += events / max;
			ibs->count = events % max;
		}
	}
}

/**
 * pmusim_ibs_rdmsr - Execute RDMSR of an IBS register
 * @core:	The PMU
 * @msr:	Register address
 * @value:	Receives the value
 *
 * Return: 0, or -EIO if there is no such register.
 */
int pmusim_ibs_rdmsr(struct pmusim_core *core, u32 msr, u64 *value)
{
	const struct pmusim_ibs *fetch = &core->ibs[PMUSIM_IBS_FETCH];
	const struct pmusim_ibs *op = &core->ibs[PMUSIM_IBS_OP];

	if (!core->machine->ibs_caps || msr < REG_FETCH_CONTROL || msr > REG_LAST)
		return -EIO;

	if (msr == REG_FETCH_CONTROL)
		*value = fetch->control | FIELD_PREP(FETCH_COUNT, fetch->count / COUNT_UNIT);
	else if (msr == REG_FETCH_ADDRESS)
		*value = fetch->data[0];
	else if (msr == REG_OP_CONTROL)
		*value = op->control | FIELD_PREP(OP_COUNT, op->count);
	else if (msr == REG_IBS_CONTROL)
		*value = LVT_OFFSET_VALID;
	else if (msr - REG_OP_ADDRESS < ARRAY_SIZE(op->data))
		*value = op->data[msr - REG_OP_ADDRESS];
	else
		*value = 0;
	return 0;
}

static void write_fetch_control(struct pmusim_core *core, u64 value)
{
	struct pmusim_ibs *fetch = &core->ibs[PMUSIM_IBS_FETCH];

	/* Before Zen 3, the count is taken only when the enable bit rises. */
	if (core->machine->family >= 0x19 || (value & ~fetch->control & FETCH_ENABLE))
		fetch->count = FIELD_GET(FETCH_COUNT, value) * COUNT_UNIT;
	fetch->control = value & ~FETCH_COUNT;
}

/**
 * pmusim_ibs_wrmsr - Execute WRMSR of an IBS register
 * @core:	The PMU
 * @msr:	Register address
 * @value:	The value
 *
 * Return: 0, or -EIO unless it is one of the two control registers.
 */
int pmusim_ibs_wrmsr(struct pmusim_core *core, u32 msr, u64 value)
{
	struct pmusim_ibs *op = &core->ibs[PMUSIM_IBS_OP];
	u64 l3_only = msr == REG_OP_CONTROL ? OP_L3_ONLY : FETCH_L3_ONLY;

	if (!core->machine->ibs_caps || (msr != REG_FETCH_CONTROL && msr != REG_OP_CONTROL))
		return -EIO;

	if ((value & l3_only) && !(core->machine->ibs_caps & CAPS_ZEN4)) {
		pmusim_log(&core->log, PMUSIM_RULE_RESERVED, value);
		value &= ~l3_only;
	}

	if (msr == REG_FETCH_CONTROL) {
		write_fetch_control(core, value);
	} else {
		op->count = FIELD_GET(OP_COUNT, value);
		op->control = value & ~OP_COUNT;
	}
	return 0;
}
