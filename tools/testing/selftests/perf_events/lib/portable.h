/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For tests that run on a real PMU as well as on a simulated one, where they
 * expect more precision. A function that returns no error fails the running
 * test if anything goes wrong.
 */
#ifndef SELFTESTS_PERF_PORTABLE_H
#define SELFTESTS_PERF_PORTABLE_H

#include "event.h"

/* Known from the start, so that asking adds nothing to a running count. */
extern bool pmu_is_simulated;

/* Branches occur at a fixed rate per instruction, whatever the program does. */
extern bool pmu_is_synthetic;

/* The branches that spin(@instructions) counts */
#define SPIN_BRANCHES(instructions)	((instructions) / (pmu_is_synthetic ? 5 : 2))

/* Real counters skid, and add an instruction or so for each interrupt. */
#define SIM_OR_REAL(sim, real)	(pmu_is_simulated ? (sim) : (real))

/* Why the caller cannot count its own instructions on CPU 0, or NULL. */
const char *why_not_counting(bool in_kernel);

#define __REQUIRE_COUNTING(in_kernel)					\
	do {								\
		const char *__why = why_not_counting(in_kernel);	\
									\
		if (__why)						\
			SKIP(return, "%s", __why);			\
	} while (0)

/* These also pin the caller to CPU 0. */
#define REQUIRE_USER_COUNTING()		__REQUIRE_COUNTING(false)
#define REQUIRE_KERNEL_COUNTING()	__REQUIRE_COUNTING(true)

static inline struct perf_event_attr instructions_attr(void)
{
	return event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
}

/* Open an enabled event of the calling task in the group of @leader. */
int open_sibling(struct perf_event_attr attr, int leader);

/* Enable the group of @fd for the length of spin(@instructions). */
void spin_enabled(int fd, __u64 instructions);

#endif /* SELFTESTS_PERF_PORTABLE_H */
