/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests of PEBS share. */
#ifndef _X86_PMU_TESTS_PEBS_H
#define _X86_PMU_TESTS_PEBS_H

#include "../../perf_event.h"
#include "../lib/samples.h"

#define PERIOD		1000

/* The three ways in which the driver runs a PEBS event */
enum pebs_mode {
	/* Each record interrupts, and the handler loads the counter. */
	PEBS_SINGLE,
	/* Each record interrupts, and hardware loads the counter. */
	PEBS_AUTO_RELOAD,
	/* Hardware loads the counter, and records pile up. */
	PEBS_LARGE,
};

/* Instructions, with their exact address as the first word of a sample */
static inline struct perf_event_attr pebs_attr(enum pebs_mode mode, u64 period)
{
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS, .sample_period = period,
						  .precise_ip = 2, .sample_type = PERF_SAMPLE_IP);

	attr.wakeup_events = mode == PEBS_SINGLE;
	if (mode == PEBS_AUTO_RELOAD)
		attr.sample_type |= PERF_SAMPLE_RAW;
	return attr;
}

/* The events from an overflow to its record, on the counter that the event has */
static inline unsigned int pebs_wait(struct pmu_test_event *event)
{
	return !(pmusim_machine()->pebs_exact & BIT_ULL(event->perf->hw.idx));
}

#endif /* _X86_PMU_TESTS_PEBS_H */
