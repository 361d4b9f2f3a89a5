// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "kselftest.h"

#include "topdown.h"

/* The emulator runs an instruction in a nanosecond. */
#define TICK_NS		4000000

static const char * const names[TD_MAX_MEMBERS] = {
	"slots",
	"topdown-retiring", "topdown-bad-spec", "topdown-fe-bound", "topdown-be-bound",
	"topdown-heavy-ops", "topdown-br-mispredict", "topdown-fetch-lat", "topdown-mem-bound",
};

int td_nr_members(void)
{
	return 1 + sim_metrics();
}

struct perf_event_attr td_attr(enum td_member member)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_RAW, 0x400);

	if (member != TD_SLOTS)
		attr.config = 0x8000 + ((member - TD_RETIRING) << 8);
	attr.disabled = 0;
	return attr;
}

__u64 td_autoclear(void)
{
	return core_pmu_has("format/metrics_autoclear") ? 2 : 0;
}

struct td_group td_open(struct perf_event_attr attr, int pid, int cpu)
{
	struct td_group group = { .fd[TD_SLOTS] = -1 };

	for (int i = 0; i < td_nr_members(); i++) {
		attr.config = td_attr(i).config;
		group.fd[i] = event_open(&attr, pid, cpu, group.fd[TD_SLOTS]);
		attr.config1 = 0;
	}
	return group;
}

void td_close(const struct td_group *group)
{
	for (int i = 0; i < td_nr_members(); i++)
		close(group->fd[i]);
}

struct td_counts td_read(const struct td_group *group)
{
	struct td_counts counts = { };

	for (int i = 0; i < td_nr_members(); i++)
		counts.of[i] = event_read(group->fd[i]);
	return counts;
}

struct td_counts td_truth(enum sim_rings rings)
{
	struct td_counts counts = { };

	for (int i = 0; i < td_nr_members(); i++)
		counts.of[i] = sim_truth(0, names[i], rings);
	return counts;
}

struct td_counts td_since(struct td_counts now, struct td_counts before)
{
	for (int i = 0; i < TD_MAX_MEMBERS; i++)
		now.of[i] -= before.of[i];
	return now;
}

void td_retire(__u64 slots)
{
	/* Five instructions take four cycles. */
	__u64 instructions = slots * 5 / (4 * sim_issue_width());

	if (instructions * 4 * sim_issue_width() != slots * 5)
		ksft_exit_fail_msg("%llu slots are no whole number of instructions\n", slots);
	sim_inject(0, "retire user %llu", instructions);
}

void td_work(unsigned int switches, __u64 instructions)
{
	while (switches--) {
		spin(instructions);
		usleep(100);
	}
}

/* Deferrable timers wait for a tick, and an idle CPU has none. */
static void stay_for_a_tick(void)
{
	spin(TICK_NS + TICK_NS / 4);
}

/*
 * The timer wheel rounds by an eighth of the time since it last turned. The
 * guest's clock can jump by minutes while it waits for a file of the host.
 */
void td_settle_timers(void)
{
	sleep(300);
	stay_for_a_tick();
}

void td_await_timer(void)
{
	usleep(1100000);
	stay_for_a_tick();
}

double td_percent(const struct td_counts *counts, enum td_member member)
{
	return counts->of[TD_SLOTS] ? 100.0 * counts->of[member] / counts->of[TD_SLOTS] : 0;
}

double td_level1_percent(const struct td_counts *counts)
{
	double sum = 0;

	for (int i = TD_RETIRING; i <= TD_BE_BOUND; i++)
		sum += td_percent(counts, i);
	return sum;
}

double td_error(const struct td_counts *seen, const struct td_counts *truth)
{
	double error, worst = 0;

	for (int i = TD_RETIRING; i < td_nr_members(); i++) {
		error = __builtin_fabs(td_percent(seen, i) - td_percent(truth, i));
		worst = error > worst ? error : worst;
	}
	return worst;
}

bool td_consistent(const struct td_counts *counts)
{
	__u64 sum = 0;

	for (int i = TD_RETIRING; i <= TD_BE_BOUND; i++) {
		if (counts->of[i] > counts->of[TD_SLOTS] ||
		    counts->of[i + TD_LEVEL1] > counts->of[i])
			return false;
		sum += counts->of[i];
	}
	return sum == counts->of[TD_SLOTS];
}
