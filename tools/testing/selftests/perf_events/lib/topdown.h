/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Groups of Intel's slots and TopDown metric events on the simulated PMU.
 * Each function fails the running test if anything goes wrong.
 */
#ifndef SELFTESTS_PERF_TOPDOWN_H
#define SELFTESTS_PERF_TOPDOWN_H

#include "event.h"
#include "sim_features.h"

/* Level 2 is in the order of its parents. */
enum td_member {
	TD_SLOTS,
	TD_RETIRING, TD_BAD_SPEC, TD_FE_BOUND, TD_BE_BOUND,
	TD_HEAVY_OPS, TD_BR_MISPREDICT, TD_FETCH_LAT, TD_MEM_BOUND,
	TD_MAX_MEMBERS,
};

#define TD_LEVEL1		4
#define TD_RDPMC_SLOTS		0x40000003
#define TD_RDPMC_METRICS	0x20000000

/* Two workloads that are far apart in every share but two. */
#define TD_MOSTLY_RETIRING	"topdown 70 10 10 10 60 3 10 1"
#define TD_MOSTLY_STALLED	"topdown 10 10 10 70 2 10 1 55"

struct td_group {
	int	fd[TD_MAX_MEMBERS];
};

struct td_counts {
	__u64	of[TD_MAX_MEMBERS];
};

static inline bool td_simulated(void)
{
	return sim_metrics();
}

/* Start a test on CPU 0, with its real instructions frozen. */
#define REQUIRE_FROZEN_TOPDOWN()					\
	do {								\
		if (!td_simulated())					\
			SKIP(return, "PERF_METRICS is not simulated");	\
		pin_to_cpu(0);						\
		sim_inject(0, "freeze");				\
	} while (0)

/* Slots and the metrics that this machine has. */
int td_nr_members(void);

/* An enabled event of user mode. */
struct perf_event_attr td_attr(enum td_member member);

/* The config1 with which slots asks for metrics_autoclear, or 0 if the kernel lacks it. */
__u64 td_autoclear(void);

/* Open every member like @attr, whose config is ignored. Only slots gets its config1. */
struct td_group td_open(struct perf_event_attr attr, int pid, int cpu);
void td_close(const struct td_group *group);

/* Read the members one by one. */
struct td_counts td_read(const struct td_group *group);

struct td_counts td_truth(enum sim_rings rings);
struct td_counts td_since(struct td_counts now, struct td_counts before);

/* Retire instructions in user mode that amount to exactly @slots. */
void td_retire(__u64 slots);

/* Run @instructions and then sleep, @switches times. */
void td_work(unsigned int switches, __u64 instructions);

/* Make sure that the driver's timer is on time for the next group on this CPU. */
void td_settle_timers(void);

/* Let the driver's timer run on this CPU. */
void td_await_timer(void);

double td_percent(const struct td_counts *counts, enum td_member member);
double td_level1_percent(const struct td_counts *counts);

/* The largest difference between two sets of shares, in points. */
double td_error(const struct td_counts *seen, const struct td_counts *truth);

/* Level 1 adds up to the slots, and level 2 fits within it. */
bool td_consistent(const struct td_counts *counts);

#endif /* SELFTESTS_PERF_TOPDOWN_H */
