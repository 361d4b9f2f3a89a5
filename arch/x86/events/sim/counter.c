// SPDX-License-Identifier: GPL-2.0-only
/* Simulated PMU: counting and overflow, which are alike on all vendors. */
#include <linux/bitfield.h>
#include <linux/bitmap.h>
#include <linux/minmax.h>
#include <linux/string.h>
#include <linux/wordpart.h>

#include <asm/apicdef.h>

#include "model.h"

/* Keeps pmusim_instructions_for() within 64 bits. */
#define MAX_LOOKAHEAD		BIT_ULL(40)

#define AMD_MERGE_EVENT		0xfff
#define AMD_MERGE_MASK		GENMASK_ULL(15, 0)
#define AMD_MAX_INCREMENT	15

static const enum pmusim_signal fixed_signals[] = {
	PMUSIM_INSTRUCTIONS, PMUSIM_CYCLES, PMUSIM_REF_CYCLES, PMUSIM_SLOTS,
	PMUSIM_BAD_SPEC, PMUSIM_FE_BOUND, PMUSIM_RETIRING,
};

/**
 * pmusim_core_reset - Give every register outside &pmusim_setup its power-on value
 * @core:	The PMU
 */
void pmusim_core_reset(struct pmusim_core *core)
{
	memset(core->counters, 0, sizeof(core->counters));
	memset(&core->metrics, 0, sizeof(core->metrics));
	memset(core->extra, 0, sizeof(core->extra));
	core->enabled = 0;
	core->fixed_ctrl = 0;
	core->debugctl = 0;
	core->status = core->faults.stuck;
	core->status_due = 0;
	core->pebs.enable = 0;
	core->pebs.threshold = 0;
	for (unsigned int unit = 0; unit < PMUSIM_NR_IBS; unit++) {
		core->ibs[unit].control = 0;
		core->ibs[unit].count = 0;
	}
	pmusim_lbr_reset(core);
	pmusim_core_set_global_ctrl(core, BIT_ULL(core->machine->nr_gp) - 1);
}

/**
 * pmusim_core_power_off - Give every register its power-on value
 * @core:	The PMU
 */
void pmusim_core_power_off(struct pmusim_core *core)
{
	core->setup = (struct pmusim_setup){ };
	core->setup.extended_lvt = APIC_LVT_MASKED;
	pmusim_core_reset(core);
}

/**
 * pmusim_core_init - Power a PMU on
 * @core:	Storage for it
 * @machine:	What to model
 */
void pmusim_core_init(struct pmusim_core *core, const struct pmusim_machine *machine)
{
	memset(core, 0, sizeof(*core));
	core->machine = machine;
	core->lvtpc = APIC_LVT_MASKED;
	pmusim_workload_init(&core->workload, machine->issue_width);
	core->workload.has_real = machine->real;
	pmusim_core_power_off(core);
}

static void update_running(struct pmusim_core *core)
{
	core->running = core->enabled & (lower_32_bits(core->global_ctrl) |
					 core->global_ctrl >> 32 << PMUSIM_FIXED);
}

/**
 * pmusim_core_set_global_ctrl - Change the global enable bits
 * @core:	The PMU. One without the register keeps its reset value.
 * @value:	New value, without reserved bits
 */
void pmusim_core_set_global_ctrl(struct pmusim_core *core, u64 value)
{
	core->global_ctrl = value;
	update_running(core);
}

static bool is_amd(const struct pmusim_core *core)
{
	return core->machine->vendor == PMUSIM_AMD;
}

static u16 event_code(const struct pmusim_core *core, u64 select)
{
	return FIELD_GET(PMUSIM_SEL_EVENT, select) |
	       (is_amd(core) ? FIELD_GET(PMUSIM_SEL_EVENT_HIGH, select) << 8 : 0);
}

/* Under KVM it is the host that finds a pair of counters for the event. */
static bool has_pairs(const struct pmusim_core *core)
{
	return is_amd(core) && core->machine->version && !core->machine->kvm;
}

static bool is_merge(const struct pmusim_core *core, unsigned int idx)
{
	u64 select = core->counters[idx].select;

	return has_pairs(core) && (idx & 1) && (select & PMUSIM_SEL_ENABLE) &&
	       event_code(core, select) == AMD_MERGE_EVENT;
}

static u32 loads_slower_than(u64 cycles)
{
	if (cycles < PMUSIM_HIT_LATENCY)
		return PMUSIM_DO(LOAD);
	if (cycles < PMUSIM_MISS_LATENCY)
		return PMUSIM_LOAD_MISSES;
	return cycles < PMUSIM_DRAM_LATENCY ? PMUSIM_DO(LOAD_DRAM) : 0;
}

/* Return: The signal. @actions gets what stands in for it in a real instruction. */
static enum pmusim_signal decode(struct pmusim_core *core, unsigned int idx, u64 select,
				 u32 *actions)
{
	u8 umask2 = is_amd(core) ? 0 : FIELD_GET(PMUSIM_SEL_UMASK2, select);
	u8 umask = FIELD_GET(PMUSIM_SEL_UMASK, select);
	const struct pmusim_event *event;
	u16 code = event_code(core, select);

	*actions = 0;
	if (idx >= PMUSIM_FIXED)
		return fixed_signals[idx - PMUSIM_FIXED];

	if (!pmusim_can_count(core->machine->restrictions, code, umask, idx)) {
		pmusim_log(&core->log, PMUSIM_RULE_MISPLACED, select);
		return PMUSIM_NEVER;
	}

	/* There are no real cycles to hold a threshold against. */
	if (!(select & PMUSIM_SEL_THRESHOLD))
		*actions = pmusim_find_real_event(core->machine, code, umask2 << 8 | umask);

	event = umask2 ? NULL : pmusim_find_event(core->machine, code, umask);
	if (*actions)
		return event ? event->signal : PMUSIM_NEVER;

	if (!event) {
		bool atom = core->machine->core_type == PMUSIM_ATOM;

		pmusim_log_unmodelled(&core->log, atom ? "atom" : NULL, select);
		return PMUSIM_NEVER;
	}

	if (core->machine->real && !(select & PMUSIM_SEL_THRESHOLD))
		*actions = event->signal == PMUSIM_SLOW_LOADS ?
			   loads_slower_than(core->pebs.threshold) :
			   pmusim_real_signals[event->signal];

	if (event->signal == PMUSIM_SLOW_LOADS && core->pebs.threshold >= PMUSIM_MISS_LATENCY)
		return PMUSIM_NEVER;
	return event->signal;
}

static void update_pair(struct pmusim_core *core, unsigned int even)
{
	struct pmusim_counter *counter = &core->counters[even];

	counter->merged = is_merge(core, even + 1);
	if (counter->rings && counter->signal == PMUSIM_FLOPS && !counter->merged)
		pmusim_log(&core->log, PMUSIM_RULE_UNPAIRED, counter->select);
}

/**
 * pmusim_core_select - Change what a counter counts
 * @core:	The PMU
 * @idx:	The counter
 * @select:	New event select, without reserved bits
 */
void pmusim_core_select(struct pmusim_core *core, unsigned int idx, u64 select)
{
	struct pmusim_counter *counter = &core->counters[idx];

	counter->select = select;
	counter->rings = FIELD_GET(PMUSIM_SEL_USER | PMUSIM_SEL_KERNEL, select);

	/* The simulated CPU never runs a guest. */
	if ((is_amd(core) && (select & (PMUSIM_SEL_GUEST | PMUSIM_SEL_HOST)) == PMUSIM_SEL_GUEST) ||
	    !(select & PMUSIM_SEL_ENABLE) || is_merge(core, idx))
		counter->rings = PMUSIM_NO_RING;

	if (counter->rings) {
		counter->signal = decode(core, idx, select, &counter->actions);
		counter->rate = pmusim_workload_rate(&core->workload, counter->signal, select);
	}
	__assign_bit(idx, &core->enabled, counter->rings);
	update_running(core);

	if (has_pairs(core))
		update_pair(core, idx & ~1);
}

/**
 * pmusim_core_set_shares - pmusim_workload_set_shares() for a running PMU
 * @core:	The PMU
 * @percent:	The eight TopDown categories
 *
 * Return: 0 or -EINVAL.
 */
int pmusim_core_set_shares(struct pmusim_core *core, const u8 *percent)
{
	int err = pmusim_workload_set_shares(&core->workload, percent);
	struct pmusim_counter *counter = core->counters;

	if (err)
		return err;

	for (; counter < core->counters + PMUSIM_NR_COUNTERS; counter++)
		counter->rate = pmusim_workload_rate(&core->workload, counter->signal,
						     counter->select);
	return 0;
}

/**
 * pmusim_core_write - Write a counter, which ends its wait for a PEBS record
 * @core:	The PMU
 * @idx:	The counter
 * @value:	Its new value. The bits beyond its width are dropped.
 */
void pmusim_core_write(struct pmusim_core *core, unsigned int idx, u64 value)
{
	core->counters[idx].value = value & PMUSIM_COUNTER_MASK;
	core->counters[idx].armed = 0;
}

static void overflow(struct pmusim_core *core, unsigned int idx)
{
	bool pmi = core->counters[idx].select & PMUSIM_SEL_PMI;
	bool pebs = pmusim_pebs_is_on(core, idx);
	u64 bits = pmusim_global_bit(idx);
	u64 *status = &core->status;

	core->overflows++;

	/* With PEBS it is the record that reloads, rather than the overflow. */
	if (!pebs)
		core->wrapped |= bits;

	if (!pmusim_has_global_regs(core->machine) || (core->setup.reloaded_by[idx] & bits))
		bits = 0;
	if (idx == PMUSIM_SLOTS_COUNTER)
		bits |= core->global_ctrl & PMUSIM_GLOBAL_METRICS;

	/* KVM hears of an overflow from the host's PMI, and not at all with PEBS. */
	if (core->machine->kvm && pebs)
		bits = 0;
	if (pmi && (core->faults.late_status || core->machine->kvm))
		status = &core->status_due;

	*status |= bits;
	if (pmi)
		pmusim_core_raise(core);
}

static void add(struct pmusim_core *core, unsigned int idx, u64 amount)
{
	struct pmusim_counter *counter = &core->counters[idx];
	u64 sum = counter->value + amount;
	u64 carry = sum >> 48;

	counter->value = sum & PMUSIM_COUNTER_MASK;
	if (carry && counter->merged) {
		sum = (counter[1].value & AMD_MERGE_MASK) + carry;
		counter[1].value = sum & AMD_MERGE_MASK;
		carry = sum >> 16;
	}
	if (pmusim_pebs_is_on(core, idx))
		pmusim_pebs_count(core, idx, amount, carry);
	if (carry)
		overflow(core, idx);
}

/* Auto counter reload. CFG_C has the lower half of the value. */
static void reload(struct pmusim_core *core)
{
	unsigned int idx;

	for_each_set_bit(idx, &core->running, PMUSIM_NR_COUNTERS) {
		if (core->setup.reloaded_by[idx] & core->wrapped)
			pmusim_core_write(core, idx, core->setup.config[idx] | GENMASK_ULL(63, 32));
	}
}

/* What follows once every counter has counted an instruction. */
static void complete(struct pmusim_core *core, enum pmusim_rings ring)
{
	if (core->pebs.due)
		pmusim_pebs_assist(core, ring);
	if (core->wrapped)
		reload(core);
	core->wrapped = 0;
}

/**
 * pmusim_core_advance - Add to a counter, and overflow if it carries
 * @core:	The PMU
 * @idx:	The counter
 * @amount:	What to add; less than 2^63
 *
 * A PMI that this raises arrives at the next pmusim_core_set_time() at the
 * earliest, so that counters which overflow together interrupt once.
 */
void pmusim_core_advance(struct pmusim_core *core, unsigned int idx, u64 amount)
{
	add(core, idx, amount);
	complete(core, core->counters[idx].rings == PMUSIM_KERNEL ? PMUSIM_KERNEL : PMUSIM_USER);
}

static u64 instructions_for(const struct pmusim_core *core, const struct pmusim_counter *counter,
			    u64 events)
{
	return pmusim_instructions_for(core->workload.retired[counter->rings],
				       min(events, MAX_LOOKAHEAD), counter->rate);
}

static u64 look_ahead(const struct pmusim_core *core, enum pmusim_rings rings, bool real)
{
	u64 budget = PMUSIM_FOREVER;
	unsigned int idx;

	if (rings == PMUSIM_BOTH)
		budget = pmusim_core_pmi_budget(core);
	if (rings == PMUSIM_BOTH && core->machine->ibs_caps)
		budget = min(budget, pmusim_ibs_budget(core));

	for_each_set_bit(idx, &core->running, PMUSIM_NR_COUNTERS) {
		const struct pmusim_counter *counter = &core->counters[idx];
		u64 left = PMUSIM_COUNTER_MASK - counter->value + 1;

		if (counter->rings != rings || !counter->rate || (real && counter->actions))
			continue;

		budget = min(budget, instructions_for(core, counter, left));

		if (pmusim_pebs_is_on(core, idx)) {
			left = counter->armed ?: left + pmusim_pebs_wait(core, idx);
			left = instructions_for(core, counter, left);
			budget = min(budget, real ? left : pmusim_approach(left));
		}
	}
	return budget;
}

/**
 * pmusim_core_budget - Look ahead
 * @core:	The PMU
 * @rings:	Consider what depends on exactly this set of rings
 *
 * Return: A number of instructions, at least 1 and possibly PMUSIM_FOREVER.
 * Nothing happens until that many have retired in @rings.
 */
u64 pmusim_core_budget(const struct pmusim_core *core, enum pmusim_rings rings)
{
	return look_ahead(core, rings, false);
}

/**
 * pmusim_core_real_budget - The same for instructions that come with their actions
 * @core:	The PMU
 * @rings:	Consider what depends on exactly this set of rings
 *
 * Return: The budget, for all but the counters that have &pmusim_counter.actions.
 */
u64 pmusim_core_real_budget(const struct pmusim_core *core, enum pmusim_rings rings)
{
	return look_ahead(core, rings, true);
}

/**
 * pmusim_core_events_left - Look ahead at one counter
 * @core:	The PMU
 * @idx:	The counter
 *
 * Return: The events up to its next PMI or PEBS record, or else its next overflow.
 */
u64 pmusim_core_events_left(const struct pmusim_core *core, unsigned int idx)
{
	const struct pmusim_counter *counter = &core->counters[idx];
	u64 left = PMUSIM_COUNTER_MASK - counter->value + 1;

	if (!pmusim_pebs_is_on(core, idx))
		return left;
	if (!(counter->select & PMUSIM_SEL_PMI))
		left += pmusim_pebs_wait(core, idx);
	return min_not_zero(left, counter->armed);
}

/**
 * pmusim_core_watched - Find out what the PMU needs to be told about real instructions
 * @core:	The PMU
 *
 * Return: A set of actions, which has mispredicts only if they have to be told apart.
 */
u32 pmusim_core_watched(const struct pmusim_core *core)
{
	u32 actions = core->lbr.ring.kinds ? PMUSIM_MISSED(PMUSIM_BR_ANY) : 0;
	unsigned int idx;

	for_each_set_bit(idx, &core->running, PMUSIM_NR_COUNTERS) {
		u32 own = core->counters[idx].actions;

		actions |= PMUSIM_DO(INSTRUCTION) | (own & ~PMUSIM_RETIRED(own & PMUSIM_BR_ANY));

		/* A record says where its access has ended. */
		if ((own & (PMUSIM_DO(LOAD) | PMUSIM_DO(STORE))) && pmusim_pebs_is_on(core, idx))
			actions |= PMUSIM_ANY_MISSES;
	}
	return actions | pmusim_ibs_watched(core);
}

/* The actions in @counts, if there is that, all come with the last of @limit instructions. */
static u64 step(struct pmusim_core *core, enum pmusim_rings ring, u64 limit, const u64 *counts)
{
	u64 n = min3(limit, look_ahead(core, ring, counts), look_ahead(core, PMUSIM_BOTH, counts));
	unsigned int idx;

	pmusim_workload_retire(&core->workload, ring, n, counts);

	for_each_set_bit(idx, &core->running, PMUSIM_NR_COUNTERS) {
		const struct pmusim_counter *counter = &core->counters[idx];
		u64 start = core->workload.retired[counter->rings] - n;

		if (!(counter->rings & ring))
			continue;
		if (idx == PMUSIM_SLOTS_COUNTER)
			pmusim_metrics_count(core, start, n);

		if (!counts || !counter->actions)
			add(core, idx, pmusim_occurrences(start, n, counter->rate));
		else if (n == limit)
			add(core, idx, pmusim_sum(counts, counter->actions));
	}
	complete(core, ring);
	if (core->machine->ibs_caps)
		pmusim_ibs_count(core, ring, n);

	pmusim_core_set_time(core, core->now);
	return n;
}

/**
 * pmusim_core_step - Retire instructions, stopping early if anything happens
 * @core:	The PMU
 * @ring:	PMUSIM_USER or PMUSIM_KERNEL
 * @limit:	Most instructions to retire
 *
 * Return: The number retired.
 */
u64 pmusim_core_step(struct pmusim_core *core, enum pmusim_rings ring, u64 limit)
{
	return step(core, ring, limit, NULL);
}

/**
 * pmusim_core_execute - Retire instructions that come with their actions
 * @core:	The PMU
 * @ring:	PMUSIM_USER or PMUSIM_KERNEL
 * @counts:	How often they have done each &enum pmusim_action
 *
 * If those make a counter overflow, it does so at the last instruction.
 */
void pmusim_core_execute(struct pmusim_core *core, enum pmusim_rings ring, const u64 *counts)
{
	u64 left = counts[PMUSIM_DO_INSTRUCTION];

	do {
		left -= step(core, ring, left, counts);
	} while (left);

	for (unsigned int action = 0; action < PMUSIM_NR_ACTIONS; action++)
		core->workload.real[ring][action] += counts[action];
}

/**
 * pmusim_core_retire - Retire instructions, whatever happens on the way
 * @core:		The PMU
 * @ring:		PMUSIM_USER or PMUSIM_KERNEL
 * @instructions:	How many
 */
void pmusim_core_retire(struct pmusim_core *core, enum pmusim_rings ring,
			u64 instructions)
{
	while (instructions)
		instructions -= pmusim_core_step(core, ring, instructions);
}

static unsigned int increment(const struct pmusim_core *core,
			      struct pmusim_counter *counter, unsigned int occurrences)
{
	unsigned int threshold = FIELD_GET(PMUSIM_SEL_THRESHOLD, counter->select);
	bool was_true = counter->was_true;
	bool met = occurrences >= threshold;

	if (!threshold) {
		if (is_amd(core) && !counter->merged)
			return min(occurrences, AMD_MAX_INCREMENT);
		return occurrences;
	}

	if (counter->select & PMUSIM_SEL_EQUAL)
		met = occurrences == threshold;

	counter->was_true = met != !!(counter->select & PMUSIM_SEL_INVERT);
	return counter->was_true && !(was_true && (counter->select & PMUSIM_SEL_EDGE));
}

/**
 * pmusim_core_cycle - Feed the counters of one signal a single cycle
 * @core:		The PMU
 * @ring:		PMUSIM_USER or PMUSIM_KERNEL
 * @signal:		The signal
 * @occurrences:	How often it occurs in this cycle
 *
 * This makes the bursts that the even workload never has.
 */
void pmusim_core_cycle(struct pmusim_core *core, enum pmusim_rings ring,
		       enum pmusim_signal signal, unsigned int occurrences)
{
	unsigned int idx;

	core->workload.offset[signal][ring] += occurrences;
	core->workload.offset[signal][PMUSIM_BOTH] += occurrences;

	for_each_set_bit(idx, &core->running, PMUSIM_NR_COUNTERS) {
		struct pmusim_counter *counter = &core->counters[idx];

		if (counter->signal == signal && (counter->rings & ring))
			add(core, idx, increment(core, counter, occurrences));
	}
	complete(core, ring);

	pmusim_core_set_time(core, core->now);
}

/**
 * pmusim_core_firmware - Leave a counter counting cycles, as firmware may
 * @core:	The PMU
 * @idx:	A general counter
 */
void pmusim_core_firmware(struct pmusim_core *core, unsigned int idx)
{
	u64 cycles = core->machine->vendor == PMUSIM_INTEL ? 0x3c : 0x76;

	pmusim_core_select(core, idx,
			   cycles | PMUSIM_SEL_USER | PMUSIM_SEL_KERNEL | PMUSIM_SEL_ENABLE);
	pmusim_core_set_global_ctrl(core, core->global_ctrl | pmusim_global_bit(idx));
}

/**
 * pmusim_core_smi - Enter and leave system management mode
 * @core:	The PMU
 *
 * Intel's freeze clears the global control on the way in. On the way out it
 * does not restore it, but sets every enable bit.
 */
void pmusim_core_smi(struct pmusim_core *core)
{
	if (core->machine->vendor == PMUSIM_INTEL && (core->debugctl & PMUSIM_FREEZE_IN_SMM))
		pmusim_core_set_global_ctrl(core, pmusim_global_mask(core->machine));
}
