/* SPDX-License-Identifier: GPL-2.0 */
/* For tests of the simulator's real events; see Documentation/arch/x86/pmusim-plugin.rst. */
#ifndef SELFTESTS_PERF_REAL_H
#define SELFTESTS_PERF_REAL_H

#include "event.h"
#include "sim_features.h"

#define REQUIRE_REAL_EVENTS()						\
	do {								\
		if (!sim_has_real_events())				\
			SKIP(return, "there are no real events");	\
	} while (0)

#define REQUIRE_BRANCH_RECORDS()					\
	do {								\
		if (!sim_branch_records())				\
			SKIP(return, "there are no branch records");	\
	} while (0)

enum real_event {
	REAL_INSTRUCTIONS,
	REAL_BRANCHES,
	REAL_CONDITIONAL,
	/* With the far ones on AMD, and without on Intel */
	REAL_TAKEN,
	REAL_CALLS,
	REAL_RETURNS,
	REAL_LOADS,
	REAL_STORES,
	NR_REAL_EVENTS,
};

extern const char * const real_names[NR_REAL_EVENTS];

/* Whether CPU 0 has an encoding for it */
bool real_exists(enum real_event event);

/* As event_attr(), with the encoding that the vendor's event list gives */
struct perf_event_attr real_attr(enum real_event event);

/* What the disabled event @fd counts in @run(@laps), and a constant more. */
__u64 real_measure(int fd, void (*run)(__u64 laps), __u64 laps);

#endif /* SELFTESTS_PERF_REAL_H */
