// SPDX-License-Identifier: GPL-2.0-only
/*
 * Simulated PMU: the layouts of Intel's PEBS records.
 *
 * The address and the registers are real. With real events, so is the data
 * address. Otherwise there is none, and each slow load has hit in L3.
 */
#include <linux/bitfield.h>
#include <linux/bitmap.h>
#include <linux/string.h>
#include <linux/wordpart.h>

#include "pebs.h"

#define SOURCE_L1		0x1
#define SOURCE_L3		0x4
#define SOURCE_DRAM		0xa
#define SOURCE_LION_COVE_L3	0x8
#define SOURCE_LION_COVE_DRAM	0x11

/* The cycles from an instruction's dispatch to its load, and from the previous retirement */
#define DISPATCH_LATENCY	5
#define RETIRE_LATENCY		1ULL

#define HAS_METRICS		0x3ULL

/* CFG_C, and the first word of an architectural record */
#define ARCH_INCLUDED		BIT_ULL(35)
#define ARCH_GP			BIT_ULL(36)
#define ARCH_FIXED		BIT_ULL(37)
#define ARCH_METRICS		BIT_ULL(38)
#define ARCH_COUNTERS		(ARCH_GP | ARCH_FIXED | ARCH_METRICS)
/* 8 branch records for 1, 16 for 2, and all for 3 */
#define ARCH_LBR		GENMASK_ULL(41, 40)
#define ARCH_XMM		BIT_ULL(49)
#define ARCH_REGS		BIT_ULL(61)
#define ARCH_MEMORY		BIT_ULL(62)
#define ARCH_BASIC		BIT_ULL(63)
#define ARCH_64_BIT		BIT_ULL(30)
#define ARCH_RETIRE_VALID	BIT_ULL(16)
#define XSTATE_SSE		BIT_ULL(1)

/**
 * struct cause - What the counters that are due have in common
 * @counters:	Which they are, as global bits
 * @selects:	Their selects, ORed together
 * @configs:	Their CFG_C, likewise
 * @address:	The data address
 * @source:	Where the data came from
 * @latency:	How long that took, in the layout of this machine
 */
struct cause {
	u64	counters;
	u64	selects;
	u64	configs;
	u64	address;
	u64	source;
	u64	latency;
};

static void put(struct pmusim_record *record, u64 word)
{
	record->words[record->size / sizeof(word)] = word;
	record->size += sizeof(word);
}

static void put_all(struct pmusim_record *record, const u64 *words, size_t size)
{
	memcpy(&record->words[record->size / sizeof(*words)], words, size);
	record->size += size;
}

static void put_zeros(struct pmusim_record *record, unsigned int nr)
{
	while (nr--)
		put(record, 0);
}

/* @actions has a miss if the access was one. */
static void describe_access(const struct pmusim_machine *m, u32 actions, struct cause *cause)
{
	bool lion_cove = m->nr_metrics && m->version >= 6;

	if (actions & PMUSIM_DRAM_ACCESSES) {
		cause->source = lion_cove ? SOURCE_LION_COVE_DRAM : SOURCE_DRAM;
		cause->latency = PMUSIM_DRAM_LATENCY;
	} else if (actions & PMUSIM_ANY_MISSES) {
		cause->source = lion_cove ? SOURCE_LION_COVE_L3 : SOURCE_L3;
		cause->latency = PMUSIM_MISS_LATENCY;
	} else {
		cause->source = SOURCE_L1;
		cause->latency = PMUSIM_HIT_LATENCY;
	}
}

static struct cause find_cause(const struct pmusim_core *core, const struct pmusim_site *site)
{
	/* Golden Cove, which brought level 2, and the Atoms report two latencies. */
	bool split = core->machine->nr_metrics == PMUSIM_NR_METRICS || core->machine->core_type;
	u32 loads = PMUSIM_DO(LOAD) | PMUSIM_LOAD_MISSES, counted = 0;
	struct cause cause = { };
	unsigned int idx;

	for_each_set_bit(idx, &core->pebs.due, PMUSIM_NR_COUNTERS) {
		const struct pmusim_counter *counter = &core->counters[idx];

		cause.counters |= pmusim_global_bit(idx);
		cause.selects |= counter->select;
		cause.configs |= core->setup.config[idx];

		if (site->actions)
			counted |= counter->actions & site->actions;
		else if (counter->signal == PMUSIM_SLOW_LOADS)
			counted |= PMUSIM_DO(LOAD_LLC);
		else if (counter->signal == PMUSIM_STORES)
			counted |= PMUSIM_DO(STORE);
	}

	if (counted & loads) {
		describe_access(core->machine, (counted | site->actions) & loads, &cause);
		cause.address = site->load;
	} else if (counted & (PMUSIM_DO(STORE) | PMUSIM_STORE_MISSES)) {
		describe_access(core->machine, site->actions & PMUSIM_STORE_MISSES, &cause);
		cause.address = site->store;
		cause.latency = 0;
	}

	if (split && cause.latency)
		cause.latency = cause.latency << 32 | (cause.latency + DISPATCH_LATENCY);
	return cause;
}

static void put_branches(struct pmusim_core *core, unsigned int nr)
{
	for (unsigned int age = 0; age < nr; age++) {
		const struct pmusim_branch_record *branch = pmusim_lbr_record(core, age);

		put(&core->record, branch->from);
		put(&core->record, branch->to);
		put(&core->record, branch->info);
	}
}

/* The values are from before the reload. */
static void put_counters(struct pmusim_core *core, u64 counters, bool metrics)
{
	struct pmusim_record *record = &core->record;

	counters &= pmusim_counter_mask(core->machine);
	metrics &= !!core->machine->nr_metrics;

	put(record, counters);
	put(record, metrics ? HAS_METRICS : 0);

	for (unsigned int idx = 0; idx < PMUSIM_NR_COUNTERS; idx++) {
		if (counters & pmusim_global_bit(idx))
			put(record, core->counters[idx].value);
	}

	if (metrics) {
		put(record, core->counters[PMUSIM_SLOTS_COUNTER].value);
		put(record, pmusim_metrics_take(core));
	}
}

static void write_format_3(struct pmusim_core *core, const struct pmusim_site *site,
			   const struct cause *cause)
{
	static const enum pmusim_reg order[] = {
		PMUSIM_FLAGS, PMUSIM_IP, PMUSIM_AX, PMUSIM_BX, PMUSIM_CX, PMUSIM_DX,
		PMUSIM_SI, PMUSIM_DI, PMUSIM_BP, PMUSIM_SP,
	};
	struct pmusim_record *record = &core->record;

	for (unsigned int i = 0; i < PMUSIM_NR_REGS; i++)
		put(record, site->regs[i < ARRAY_SIZE(order) ? order[i] : i]);

	put(record, cause->counters);
	put(record, cause->address);
	put(record, cause->source);
	put(record, cause->latency);
	put(record, site->ip);
	put(record, 0);
	put(record, core->now);
}

static void write_adaptive(struct pmusim_core *core, const struct pmusim_site *site,
			   const struct cause *cause)
{
	u64 groups = cause->selects & PMUSIM_SEL_ADAPTIVE ? core->setup.data_cfg : 0;
	struct pmusim_record *record = &core->record;
	u64 counters = 0;

	put(record, lower_32_bits(groups));
	put(record, site->ip);
	put(record, cause->counters);
	put(record, core->now);

	if (groups & PMUSIM_DATA_MEMORY) {
		put(record, cause->address);
		put(record, cause->source);
		put(record, cause->latency);
		put(record, 0);
	}
	if (groups & PMUSIM_DATA_REGS)
		put_all(record, site->regs, sizeof(site->regs));
	if (groups & PMUSIM_DATA_XMM)
		put_all(record, site->xmm, sizeof(site->xmm));
	if (groups & PMUSIM_DATA_LBR)
		put_branches(core, FIELD_GET(PMUSIM_DATA_LBR_LAST, groups) + 1);

	if (groups & PMUSIM_DATA_COUNTERS)
		counters = FIELD_GET(PMUSIM_DATA_GP_MASK, groups) |
			   FIELD_GET(PMUSIM_DATA_FIXED_MASK, groups) << 32;
	if (groups & (PMUSIM_DATA_COUNTERS | PMUSIM_DATA_METRICS))
		put_counters(core, counters, groups & PMUSIM_DATA_METRICS);

	if (core->machine->pebs_format >= 6)
		record->words[0] |= RETIRE_LATENCY << 32;
	record->words[0] |= (u64)record->size << 48;
}

/* The counters that have agreed to be in records, of the kinds that @groups asks for. */
static u64 included_counters(const struct pmusim_core *core, u64 groups)
{
	u64 counters = 0;

	for (unsigned int idx = 0; idx < PMUSIM_NR_COUNTERS; idx++) {
		if ((core->setup.config[idx] & ARCH_INCLUDED) &&
		    (groups & (idx < PMUSIM_FIXED ? ARCH_GP : ARCH_FIXED)))
			counters |= pmusim_global_bit(idx);
	}
	return counters;
}

static void write_architectural(struct pmusim_core *core, const struct pmusim_site *site,
				const struct cause *cause)
{
	u64 groups = cause->configs &
		     (ARCH_COUNTERS | ARCH_LBR | ARCH_XMM | ARCH_REGS | ARCH_MEMORY);
	struct pmusim_record *record = &core->record;

	put(record, groups | ARCH_BASIC | ARCH_64_BIT);
	put(record, 0);

	put(record, site->ip);
	put(record, cause->counters);
	put(record, core->now);
	put(record, ARCH_RETIRE_VALID | RETIRE_LATENCY);
	put_zeros(record, 2);

	if (groups & ARCH_MEMORY) {
		put(record, cause->address);
		put_zeros(record, 4);
		put(record, cause->source);
		put(record, cause->latency);
		put(record, 0);
	}
	if (groups & ARCH_REGS) {
		put_all(record, site->regs, sizeof(site->regs));
		put_zeros(record, 2);
	}
	if (groups & ARCH_XMM) {
		put(record, XSTATE_SSE);
		put(record, 0);
		put_all(record, site->xmm, sizeof(site->xmm));
	}
	if (groups & ARCH_LBR) {
		put(record, 0);
		put(record, core->lbr.control);
		put(record, PMUSIM_MAX_RECORDS);
		put_zeros(record, 3);
		put_branches(core, 4 << FIELD_GET(ARCH_LBR, groups));
	}
	if (groups & ARCH_COUNTERS)
		put_counters(core, included_counters(core, groups), groups & ARCH_METRICS);

	/* The buffer's index counts pairs of words. */
	put_zeros(record, record->size / sizeof(u64) % 2);
	record->words[0] |= record->size;
}

/**
 * pmusim_pebs_record - Describe the instruction that has just retired
 * @core:	The PMU, which has counters that are due
 * @ring:	Where it has retired
 *
 * Return: The record, which lasts until the next one.
 */
const struct pmusim_record *pmusim_pebs_record(struct pmusim_core *core, enum pmusim_rings ring)
{
	struct pmusim_site site;
	struct cause cause;

	pmusim_core_locate(core, ring, &site);
	cause = find_cause(core, &site);
	core->record.size = 0;

	if (core->machine->pebs_format == PMUSIM_ARCH_PEBS)
		write_architectural(core, &site, &cause);
	else if (core->machine->pebs_format >= 4)
		write_adaptive(core, &site, &cause);
	else
		write_format_3(core, &site, &cause);
	return &core->record;
}
