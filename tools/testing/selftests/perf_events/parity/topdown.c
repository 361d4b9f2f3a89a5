// SPDX-License-Identifier: GPL-2.0
/* Slots and the TopDown metrics, through read() and through RDPMC. */
#include <stdlib.h>

#include "../lib/ring.h"
#include "../lib/sysfs.h"
#include "../lib/topdown.h"
#include "parity.h"

#define ROUNDS		3

/* A share is a byte. It is rounded, and the four can add up to one more or less than 255. */
#define FULL_SCALE	255
#define RESOLUTION	2

static void choose_workload(void)
{
	static const char * const models[] = { "nearest", "truncate", "254", "256" };
	unsigned int retiring = 5 + below(40), bad = below(20), front = below(30);
	const char *model = models[below(ARRAY_SIZE(models))];

	describe("metrics %s, shares %u %u %u", model, retiring, bad, front);
	inject("metrics %s", model);
	inject("topdown %u %u %u %u", retiring, bad, front, 100 - retiring - bad - front);
}

static struct td_group open_group(struct perf_event_attr attr, bool per_cpu)
{
	struct td_group group;

	attr.disabled = !one_in(4);
	describe("a group of the %s, read_format %#llx, opened %s", per_cpu ? "CPU" : "task",
		 attr.read_format, attr.disabled ? "disabled" : "enabled");
	group = td_open(attr, per_cpu ? -1 : 0, per_cpu ? 0 : -1);
	event_enable(group.fd[TD_SLOTS]);
	return group;
}

static void work(void)
{
	retire((1000 + below(100000)) * STEP);
}

/* Long enough, at times, for a driver's timer to run. */
static void pause_work(void)
{
	sleep_until(now() + (one_in(3) ? 1500 * MSEC : MSEC));
	if (setting.fault == SMI)
		inject("smi");
}

/* A count that is as close as the register can say is the true one. */
static void report_share(const char *what, __s64 seen, __s64 truth, __u64 slots)
{
	bool right = llabs(seen - truth) <= slots * RESOLUTION / FULL_SCALE;

	report_exact(what, right ? truth : seen, truth);
}

void test_topdown(void)
{
	struct perf_event_attr attr = td_attr(TD_SLOTS);
	struct td_counts start, seen, truth;
	struct td_group group;

	choose_workload();
	attr.exclude_kernel = one_in(2);
	group = open_group(attr, one_in(3));
	start = td_truth(SIM_USER);

	for (int round = 0; round < ROUNDS; round++) {
		struct cost cost;

		work();
		if (one_in(2))
			pause_work();
		if (one_in(3)) {
			event_disable(group.fd[TD_SLOTS]);
			event_enable(group.fd[TD_SLOTS]);
		}
		work();

		/* Not every round is to have a context switch, so do not sleep. */
		if (next_tick() - now() < MSEC)
			spin_until(next_tick() + MSEC);
		cost = cost_begin();
		seen = td_read(&group);
		cost_end("read()", cost);

		truth = td_since(td_truth(SIM_USER), start);
		report_exact("slots", seen.of[TD_SLOTS], truth.of[TD_SLOTS]);
		for (int i = TD_RETIRING; i < td_nr_members(); i++)
			report_share("a metric", seen.of[i], truth.of[i], truth.of[TD_SLOTS]);
	}
}

enum right { MAP_GROUP, MAP_MEMBER, MAP_OUTSIDER, SYSFS, NR_RIGHTS };

static void obtain_rdpmc(enum right right, const struct td_group *group,
			 struct perf_event_attr attr, bool per_cpu)
{
	int pid = per_cpu ? -1 : 0, cpu = per_cpu ? 0 : -1;

	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_INSTRUCTIONS;

	if (right == MAP_GROUP) {
		describe("slots and a metric are mapped");
		ring_map(group->fd[TD_SLOTS], 0);
		ring_map(group->fd[TD_RETIRING], 0);
	} else if (right == MAP_MEMBER) {
		describe("another member is mapped");
		ring_map(event_open(&attr, pid, cpu, group->fd[TD_SLOTS]), 0);
	} else if (right == MAP_OUTSIDER) {
		describe("an event outside the group is mapped");
		ring_map(event_open(&attr, pid, cpu, -1), 0);
	} else {
		describe("rdpmc is 2 in sysfs");
		number_write(core_pmu_path("rdpmc"), 2);
	}
}

/* As tools/perf/Documentation/topdown.txt has it: no read(), which clears the registers. */
void test_rdpmc(void)
{
	static const __u64 formats[] = {
		0, PERF_FORMAT_GROUP, PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_RUNNING,
		PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
	struct perf_event_attr attr = td_attr(TD_SLOTS);
	enum right right = below(NR_RIGHTS);
	struct td_counts start, truth;
	bool per_cpu = one_in(3);
	struct td_group group;

	choose_workload();
	attr.read_format = formats[below(ARRAY_SIZE(formats))];
	attr.inherit = right == SYSFS && !per_cpu && one_in(2);
	group = open_group(attr, per_cpu);
	obtain_rdpmc(right, &group, attr, per_cpu);
	start = td_truth(SIM_USER);

	for (int round = 0; round < ROUNDS; round++) {
		__u64 slots, metrics;

		work();
		pause_work();
		work();

		slots = rdpmc(TD_RDPMC_SLOTS);
		metrics = rdpmc(TD_RDPMC_METRICS);
		truth = td_since(td_truth(SIM_USER), start);

		report_exact("raw slots", slots, truth.of[TD_SLOTS]);
		for (int i = TD_RETIRING; i <= TD_BE_BOUND; i++, metrics >>= 8)
			report_share("a raw metric", slots * (metrics & 0xff) / FULL_SCALE,
				     truth.of[i], truth.of[TD_SLOTS]);
	}
}
