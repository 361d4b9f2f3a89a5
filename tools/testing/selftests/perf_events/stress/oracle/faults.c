// SPDX-License-Identifier: GPL-2.0
/*
 * How far a faulty register may take the counts from the truth, according to
 * Documentation/arch/x86/pmu-accounting.rst.
 */
#include "oracle.h"

void oracle_counter_changed(int cpu, unsigned int counter)
{
	/* The upper half of a pair is never read, but keeps the lower from overflowing. */
	for (struct event *ev = NULL; next_event(&ev);) {
		if (ev->kind->pair && counter % 2 && event_may_be_on(ev, cpu)) {
			ev->erratic = true;
			allowed.faults = true;
		}
	}
}

void oracle_rolled_back(int cpu, __u64 step)
{
	for (struct event *ev = NULL; next_event(&ev);) {
		if (!event_may_be_on(ev, cpu))
			continue;

		ev->debt += step;

		/* Past an overflow, a step back by more than half passes for a reset. */
		if (ev->attr.sample_period && this_round.delays)
			ev->most += step;
	}
}

/* One counter has been cleared, or @all of the registers. */
void oracle_cleared(int cpu, bool all)
{
	for (struct event *ev = NULL; next_event(&ev);) {
		if (!event_may_be_on(ev, cpu))
			continue;

		/* It passes for an overflow whose PMI and status bit are late. */
		if (ev->attr.sample_period) {
			ev->unseen = ev->attr.freq ? 1ULL << 35 : ev->max_period;
			ev->most += ev->unseen;
		}
		ev->excused = true;

		/* Such an overflow stands still until a tick, and TopDown until a switch. */
		if (all && (ev->attr.sample_period || ev->kind == slots_kind ||
			    ev->kind->family == METRIC))
			ev->erratic = true;
	}
}

void oracle_advanced(int cpu, __u64 step)
{
	for (struct event *ev = NULL; next_event(&ev);) {
		if (event_may_be_on(ev, cpu)) {
			ev->most += step;
			ev->unread += step;
			if (ev->may_throttle)
				ev->unseen += step;
		}
	}
}
