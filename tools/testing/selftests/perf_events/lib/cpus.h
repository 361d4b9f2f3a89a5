/* SPDX-License-Identifier: GPL-2.0 */
/* For tests that use several CPUs. */
#ifndef SELFTESTS_PERF_CPUS_H
#define SELFTESTS_PERF_CPUS_H

#include <stdbool.h>

/* The tests use CPUs 0 to NR_TEST_CPUS - 1. */
#define NR_TEST_CPUS	4

/* Why the caller cannot count on all of those, with one PMU if @alike, or NULL. */
const char *why_not_test_cpus(bool alike);

#define __REQUIRE_TEST_CPUS(alike)					\
	do {								\
		const char *__why = why_not_test_cpus(alike);		\
									\
		if (__why)						\
			SKIP(return, "%s", __why);			\
	} while (0)

#define REQUIRE_TEST_CPUS()		__REQUIRE_TEST_CPUS(true)
#define REQUIRE_TEST_CPUS_OF_ANY_TYPE()	__REQUIRE_TEST_CPUS(false)

bool cpu_can_hotplug(int cpu);

/* Fails the running test if the kernel refuses. */
void cpu_set_online(int cpu, bool online);

#endif /* SELFTESTS_PERF_CPUS_H */
