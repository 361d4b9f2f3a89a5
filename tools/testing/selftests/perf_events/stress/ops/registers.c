// SPDX-License-Identifier: GPL-2.0
/* Counter registers that step back, are cleared or run ahead. */
#include "lib/simctl.h"

#include "ops.h"

#define MAX_STEP	_BITUL(24)

/* Each type of core of a hybrid has at least six general ones. */
static unsigned int counters_of(int cpu)
{
	return is_like_cpu0(cpu) ? sim_general_counters() : 6;
}

/* Slots and the metrics have no guard against their registers, so spare those. */
static void counter_fault(int cpu, const char *command, __u64 amount)
{
	bool fixed = sim_is_intel() && one_in(3);
	unsigned int counter = random_below(fixed ? 3 : one_in(4) ? counters_of(cpu) : 4);
	char line[32];

	snprintf(line, sizeof(line), "%s %s%u", command, fixed ? "fixed" : "gp", counter);
	fault(cpu, line, amount);
	oracle_counter_changed(cpu, counter);
}

static void roll_back(int cpu)
{
	__u64 step = random_size(MAX_STEP);

	/* With no status register, an overflow that is undone leaves nothing to explain its PMI. */
	if (!sim_has_global_regs())
		nmis_release();

	counter_fault(cpu, "rollback", step);
	oracle_rolled_back(cpu, step);
}

static void clear(int cpu)
{
	/* No slots event would notice, and so the next would find its counter disabled. */
	bool all = one_in(4) && !this_round.topdown;

	/* Or the handler might take the reset for the overflow that it expects. */
	nmis_calm();

	if (all)
		plain_fault(cpu, "reset");
	else
		counter_fault(cpu, "load", 0);

	oracle_cleared(cpu, all);

	if (all || !sim_has_global_regs() || one_in(2)) {
		for (struct event *ev = NULL; next_event(&ev);) {
			if (event_may_be_on(ev, cpu) && !event_observe(ev))
				ev->erratic = true;
		}
	}
}

static void stray(int cpu)
{
	__u64 bit = 1ULL << random_below(counters_of(cpu)), step = random_size(MAX_STEP);

	if (sim_has_global_regs() && one_in(2)) {
		fault(cpu, "status", bit);
	} else if (sim_has_global_regs() && one_in(16)) {
		allowed.faults = true;
		allowed.warning = sim_is_intel();
		fault(cpu, "stuck", bit);
		plain_fault(cpu, "pmi");
		fault(cpu, "stuck", 0);
		allowed.unknown_nmis++;
	} else {
		/* A counter that is not in use can carry as well. */
		allowed.unknown_nmis++;
		/* A throttled one passes zero with no PMI, like one that was reset. */
		allowed.faults |= !sim_has_global_regs();
		counter_fault(cpu, "advance", step);
		oracle_advanced(cpu, step);
	}
}

bool op_register(void)
{
	int cpu = cpu_random();

	switch (this_round.registers) {
	case REGISTERS_BACK:
		allowed.faults = true;
		roll_back(cpu);
		return true;
	case REGISTERS_CLEARED:
		allowed.faults = true;
		clear(cpu);
		return true;
	case REGISTERS_STRAY:
		stray(cpu);
		return true;
	default:
		return false;
	}
}

/* What firmware may do to a CPU that has no events is no excuse for anything. */
void registers_scramble(int cpu)
{
	if (one_in(2))
		plain_fault(cpu, "reset");

	counter_fault(cpu, "load", random_below(COUNTER_MASK / 2));

	/*
	 * It counts on between the driver's writes of the counter and of its event
	 * select. For a throttled event that moves there, those are far apart.
	 */
	if (!this_round.races && !this_round.throttling && one_in(2)) {
		unsigned int counter = random_below(counters_of(cpu));

		trace_op("firmware gp%u on CPU %d", counter, cpu);
		inject(cpu, "firmware gp%u", counter);
	}
}
