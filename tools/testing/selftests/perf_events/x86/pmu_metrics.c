// SPDX-License-Identifier: GPL-2.0
/* The TopDown metrics divide the slots among them. */
#include <signal.h>
#include <sys/wait.h>

#include "kselftest_harness.h"

#include "lib/portable.h"
#include "lib/ring.h"

#define WORK		SIM_OR_REAL(2000000, 200000000)

#define SLOTS		0x0400
#define METRIC(n)	(0x8000 + ((n) << 8))
#define LEVEL1		4
#define RDPMC_METRICS	0x20000000

/* Each share is a byte. */
#define FULL		255

static const unsigned int sim_percent[2 * LEVEL1] = { 30, 10, 20, 40, 5, 8, 12, 25 };

FIXTURE(topdown) {
	int slots;
	int metric[2 * LEVEL1];
};

FIXTURE_SETUP(topdown)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_RAW, SLOTS);
	int nr;

	REQUIRE_USER_COUNTING();
	if (!core_pmu_has("events/slots") || !core_pmu_has("events/topdown-retiring"))
		SKIP(return, "there is no PERF_METRICS register");

	self->slots = event_open(&attr, 0, -1, -1);
	nr = core_pmu_has("events/topdown-heavy-ops") ? 2 * LEVEL1 : LEVEL1;
	for (int i = 0; i < nr; i++)
		self->metric[i] = open_sibling(event_attr(PERF_TYPE_RAW, METRIC(i)), self->slots);
}

FIXTURE_TEARDOWN(topdown)
{
}

TEST_F(topdown, level1)
{
	__u64 slots, sum = 0;

	spin_enabled(self->slots, WORK);
	slots = event_read(self->slots);
	ASSERT_GT(slots, WORK / 4);

	for (int i = 0; i < LEVEL1; i++) {
		sum += event_read(self->metric[i]);
		if (pmu_is_simulated)
			EXPECT_NEAR(slots * sim_percent[i] / 100, event_read(self->metric[i]),
				    slots / FULL);
	}
	EXPECT_NEAR(slots, sum, slots / SIM_OR_REAL(1000, 25));
}

TEST_F(topdown, level2)
{
	__u64 slots;

	if (!self->metric[LEVEL1])
		SKIP(return, "PERF_METRICS has no level 2");

	spin_enabled(self->slots, WORK);
	slots = event_read(self->slots);
	ASSERT_GT(slots, WORK / 4);

	for (int i = LEVEL1; i < 2 * LEVEL1; i++) {
		__u64 count = event_read(self->metric[i]);

		EXPECT_LE(count, event_read(self->metric[i - LEVEL1]) + slots / FULL);
		if (pmu_is_simulated)
			EXPECT_NEAR(slots * sim_percent[i] / 100, count, slots / FULL);
	}
}

/* Without its leader it would take the slots counter, and program that as it likes. */
TEST_F_TIMEOUT(topdown, exec_leaves_an_orphan_off, EXEC_TIMEOUT)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_RAW, SLOTS);
	int start[2], slots, metric;
	__u64 count;
	pid_t child;

	ASSERT_EQ(0, pipe(start));
	child = fork();
	if (!child) {
		close(start[1]);
		if (!read(start[0], &count, 1))
			execl("/bin/sh", "sh", "-c", "kill -STOP $$", NULL);
		_exit(1);
	}

	slots = event_open(&attr, child, -1, -1);
	attr = event_attr(PERF_TYPE_RAW, METRIC(0));
	attr.enable_on_exec = 1;
	metric = event_open(&attr, child, -1, slots);
	close(slots);

	close(start[1]);
	ASSERT_EQ(child, waitpid(child, NULL, WUNTRACED));

	/* That is how an event in the error state reads. */
	EXPECT_EQ(0, read(metric, &count, sizeof(count)));
	kill(child, SIGKILL);
}

TEST_F(topdown, raw_register)
{
	unsigned int sum = 0;
	__u64 shares;

	if (!ring_map(self->slots, 0)->cap_user_rdpmc)
		SKIP(return, "user RDPMC is switched off");

	event_enable(self->slots);
	spin(WORK);
	shares = rdpmc(RDPMC_METRICS);

	for (int i = 0; i < LEVEL1; i++)
		sum += (__u8)(shares >> 8 * i);
	EXPECT_NEAR(FULL, sum, SIM_OR_REAL(0, LEVEL1));
}

TEST_F(topdown, needs_slots_leader)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_RAW, METRIC(0));
	struct perf_event_attr other = instructions_attr();

	EXPECT_EQ(-EINVAL, event_try_open(&attr, 0, -1, -1));
	EXPECT_EQ(-EINVAL, event_try_open(&attr, 0, -1, event_open(&other, 0, -1, -1)));
}

TEST_HARNESS_MAIN
