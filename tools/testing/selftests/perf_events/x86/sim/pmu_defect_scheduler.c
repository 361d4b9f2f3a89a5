// SPDX-License-Identifier: GPL-2.0
/* Groups that do not fit are multiplexed quietly, and one that fits is accepted. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "kselftest_harness.h"

#include "lib/compare.h"
#include "lib/event.h"
#include "lib/portable.h"
#include "lib/sim_features.h"
#include "lib/sysfs.h"

#define ZEN_FLOPS		0xff03
#define INTEL_BRANCHES		0x00c4
#define INTEL_GUEST_LBR		0x1b00
#define INTEL_SLOTS		0x0400

#define WARN_COUNT		"/sys/kernel/warn_count"
#define WORK			1000000

static int percent_running(int fd)
{
	struct { __u64 count, enabled, running; } data;

	if (read(fd, &data, sizeof(data)) != sizeof(data))
		ksft_exit_fail_perror("read() of an event");
	return 100 * data.running / data.enabled;
}

TEST(pairs_multiplex)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_RAW, ZEN_FLOPS);
	int i, warned, leaders[2];

	if (!sim_has_counter_pairs())
		SKIP(return, "no event needs a pair of counters");

	warned = -number_read(WARN_COUNT);
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	for (i = 0; i < 2; i++) {
		attr.disabled = 1;
		leaders[i] = event_open(&attr, 0, -1, -1);
		attr.disabled = 0;
		event_open(&attr, 0, -1, leaders[i]);
		event_open(&attr, 0, -1, leaders[i]);
	}
	event_enable(leaders[0]);
	event_enable(leaders[1]);
	spin(40 * WORK);
	warned += number_read(WARN_COUNT);

	compare("scheduling | warnings from two groups of three counter pairs | %d | 0", warned);
	EXPECT_EQ(0, warned);
	EXPECT_NEAR(50, percent_running(leaders[0]), 15);
	EXPECT_NEAR(50, percent_running(leaders[1]), 15);
}

/* The event that reserves the LBR for a guest needs no counter. */
TEST(full_pmu_and_guest_lbr)
{
	static const __u64 fixed[] = { 0x00c0, 0x003c, 0x0300, INTEL_SLOTS };
	struct perf_event_attr attr = event_attr(PERF_TYPE_RAW, INTEL_BRANCHES);
	int nr_gp = sim_general_counters(), nr_fixed = sim_fixed_counters();
	int i, fd, leader;

	if (!sim_is_intel())
		SKIP(return, "every event needs a counter");
	if (nr_fixed > ARRAY_SIZE(fixed))
		SKIP(return, "the events of some fixed counters are not listed");

	leader = event_open(&attr, 0, -1, -1);
	attr.disabled = 0;
	for (i = 1; i < nr_gp + nr_fixed; i++) {
		attr.config = i < nr_gp ? INTEL_BRANCHES : fixed[i - nr_gp];
		event_open(&attr, 0, -1, leader);
	}

	attr.config = INTEL_GUEST_LBR;
	fd = event_try_open(&attr, 0, -1, leader);
	compare("scheduling | a guest's LBR event joins a full group | %s | Success",
		strerror(fd < 0 ? -fd : 0));
	ASSERT_LE(0, fd);
	EXPECT_EQ(-EINVAL, event_try_open(&attr, 0, -1, leader));
	attr.config = INTEL_BRANCHES;
	EXPECT_EQ(-EINVAL, event_try_open(&attr, 0, -1, leader));

	event_enable(leader);
	spin(WORK);
	EXPECT_NEAR(SPIN_BRANCHES(WORK), event_read(leader), WORK / 250);
}

TEST_HARNESS_MAIN
