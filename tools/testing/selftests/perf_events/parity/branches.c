// SPDX-License-Identifier: GPL-2.0
/*
 * An event with a branch stack is stopped, or loses the CPU, between its
 * overflow and its PMI. This test alone runs real instructions.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "../lib/tour.h"
#include "parity.h"

#define ROUNDS		3
#define FILTER		(PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER)

/* Laps that outlast any latency, and overshoot a period by less than most */
#define AWAIT_LAPS	(MAX_LATENCY / 16)
#define OVERSHOOT	2

static void leave_running(int fd)
{
}

static void restart(int fd)
{
	event_disable(fd);
	event_enable(fd);
}

static void pause_for_pmi(int fd)
{
	event_disable(fd);
	tour(AWAIT_LAPS);
	event_enable(fd);
}

static void nap(int fd)
{
	sleep_until(now() + 3 * MAX_LATENCY);
}

static void report_stacks(struct perf_event_mmap_page *ring, const struct perf_event_attr *attr)
{
	unsigned int wrong = 0;
	struct tour_sample sample;
	bool whole = false;

	/* Only the last sample is sure to have met no operation. */
	while (tour_next_sample(ring, attr, &sample)) {
		wrong += tour_false_branches(&sample, FILTER);
		whole = tour_has(sample.ip) && sample.nr == sim_branch_records() &&
			(attr->precise_ip || tour_branches_in_order(&sample, FILTER) == sample.nr);
	}

	report_exact("false branches", wrong, 0);
	report_exact("the next sample has a whole stack", whole, true);
}

void test_branches(void)
{
	static void (* const operations[])(int fd) = { leave_running, restart, pause_for_pmi, nap };
	unsigned int operation = below(ARRAY_SIZE(operations));
	__u64 laps = 3 * AWAIT_LAPS + below(AWAIT_LAPS);
	struct perf_event_attr attr = tour_attr(REAL_INSTRUCTIONS,
						laps * tour_per_lap(REAL_INSTRUCTIONS), FILTER);

	attr.precise_ip = one_in(2) && sim_has_pebs() ? 2 : 0;
	attr.wakeup_events = one_in(2);
	describe("precise %u, wakeup %u, operation %u", attr.precise_ip, attr.wakeup_events,
		 operation);

	/* Stock crashes if a PMI comes while it frees the DS area. An idle event keeps that. */
	if (attr.precise_ip)
		event_open(&attr, 0, -1, -1);

	inject("thaw");
	for (int round = 0; round < ROUNDS; round++) {
		int fd = event_open(&attr, 0, -1, -1);
		struct perf_event_mmap_page *ring = ring_map(fd, 4);

		start_step();
		event_enable(fd);
		tour(laps + OVERSHOOT);
		operations[operation](fd);
		tour(laps + AWAIT_LAPS);
		event_disable(fd);
		report_stacks(ring, &attr);

		/* Leave the next round a PMI that finds no event. */
		event_enable(fd);
		tour(laps - AWAIT_LAPS);
		munmap(ring, ring->data_offset + ring->data_size);
		close(fd);
		tour(AWAIT_LAPS);
	}
	machine_freeze();
}
