/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A loop with every kind of near branch and a few accesses, all in a known
 * order, and the checks that a sample of it has to pass.
 */
#ifndef SELFTESTS_PERF_TOUR_H
#define SELFTESTS_PERF_TOUR_H

#include "real.h"

#define TOUR_WORDS	4096

/**
 * struct tour_data - All that the tour accesses, other than its stack
 * @laps:	The laps so far
 * @last:	Where each lap stores what it has loaded
 * @words:	What it loads from, at the number of laps to go
 */
struct tour_data {
	__u64	laps;
	__u64	last;
	__u64	words[TOUR_WORDS];
};

/* The tour uses what this points to. That starts as memory of the process's own. */
extern struct tour_data *tour_data;

/* The table that the assembler makes of its instructions */
extern const char tour_steps[];

void tour(__u64 laps);

/* How often an event occurs in a lap */
unsigned int tour_per_lap(enum real_event event);

/* A sampling event of user mode, with a branch stack if @branches has a filter */
struct perf_event_attr tour_attr(enum real_event event, __u64 period, __u64 branches);

/**
 * struct tour_sample - A sample of such an event
 * @ip:		Its address
 * @pid:	Its process
 * @address:	Its data address
 * @laps:	The laps to go, if it is in the tour
 * @exact:	@ip is an instruction that has retired, and not the next one
 * @nr:		How many branches it has
 * @branches:	Those, the newest first
 */
struct tour_sample {
	__u64				ip;
	__u32				pid;
	__u64				address;
	__u64				laps;
	bool				exact;
	__u64				nr;
	const struct perf_branch_entry	*branches;
};

/* Return: False if the ring has no more. The sample is valid until the next call. */
bool tour_next_sample(struct perf_event_mmap_page *ring, const struct perf_event_attr *attr,
		      struct tour_sample *sample);

bool tour_has(__u64 address);

/* Whether the last instruction to retire before a sample in the tour was such an event */
bool tour_is_at(const struct tour_sample *sample, enum real_event event);

/* How many such events the tour had left to go at a sample in it */
__u64 tour_left(const struct tour_sample *sample, enum real_event event);

/* The address that the last instruction before a sample has accessed, or 0 for the stack */
__u64 tour_address(const struct tour_sample *sample);

/*
 * The branches of a sample that cannot be true: those in the tour that it does
 * not take or that @filter leaves out, and any that touch the kernel unasked.
 */
unsigned int tour_false_branches(const struct tour_sample *sample, __u64 filter);

/* How many of a sample's newest branches are just those that lead to it, with none missing */
unsigned int tour_branches_in_order(const struct tour_sample *sample, __u64 filter);

#endif /* SELFTESTS_PERF_TOUR_H */
