// SPDX-License-Identifier: GPL-2.0
/* More events than counters take turns, and their times scale them back up. */
#include "kselftest_harness.h"

#include "lib/portable.h"

#define NR_EVENTS	14

/* Several turns for every event, and enough to dilute a debug kernel's bursts of work */
#define WORK		SIM_OR_REAL(is_debug_kernel() ? 600000000ULL : 120000000ULL, 8000000000ULL)

/* The kernel's own time falls unevenly on the turns. */
#define PERCENT		SIM_OR_REAL(is_debug_kernel() ? 2 : 1, 10)

struct reading {
	__u64	count;
	__u64	enabled;
	__u64	running;
};

/* Replace each reading with what has been added to it. */
static void read_all(struct __test_metadata *_metadata, const int *fd, struct reading *reading)
{
	struct reading now;

	for (int i = 0; i <= NR_EVENTS; i++) {
		ASSERT_EQ(sizeof(now), read(fd[i], &now, sizeof(now)));
		reading[i].count = now.count - reading[i].count;
		reading[i].enabled = now.enabled - reading[i].enabled;
		reading[i].running = now.running - reading[i].running;
	}
}

TEST(scaled)
{
	struct reading reading[NR_EVENTS + 1] = { }, *pinned = &reading[NR_EVENTS];
	struct perf_event_attr attr = instructions_attr();
	double error, worst = 0;
	int fd[NR_EVENTS + 1];

	REQUIRE_USER_COUNTING();
	attr.disabled = 0;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	for (int i = 0; i <= NR_EVENTS; i++) {
		attr.config = i % 2 ? PERF_COUNT_HW_BRANCH_INSTRUCTIONS :
				      PERF_COUNT_HW_INSTRUCTIONS;
		attr.pinned = i == NR_EVENTS;
		fd[i] = event_open(&attr, 0, -1, -1);
	}

	/* Scaling assumes a steady load, which opening the events is not. */
	read_all(_metadata, fd, reading);
	spin(WORK);
	read_all(_metadata, fd, reading);

	for (int i = 0; i < NR_EVENTS; i++) {
		__u64 truth = i % 2 ? SPIN_BRANCHES(WORK) : WORK;

		ASSERT_GT(reading[i].running, 0);
		EXPECT_LT(reading[i].running, reading[i].enabled);

		error = 100.0 * reading[i].count * reading[i].enabled / reading[i].running / truth;
		error = error > 100 ? error - 100 : 100 - error;
		worst = error > worst ? error : worst;
	}
	TH_LOG("the worst estimate is off by %.3f%%", worst);
	EXPECT_TRUE(worst <= PERCENT);

	/* A pinned event never gives up its counter. */
	EXPECT_EQ(pinned->enabled, pinned->running);
	EXPECT_NEAR(WORK, pinned->count, WORK / SIM_OR_REAL(10000, 1000));
}

TEST_HARNESS_MAIN
