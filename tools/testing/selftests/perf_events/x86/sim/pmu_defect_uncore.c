// SPDX-License-Identifier: GPL-2.0
/* An event on a counter that cannot be stopped still has to stop. */
#include <time.h>

#include "kselftest_harness.h"

#include "lib/compare.h"
#include "lib/ring.h"
#include "lib/sim_features.h"
#include "lib/stopper.h"
#include "lib/uncore.h"

#define MSR_TSC		0

/* Time for the interrupts and system calls around a measurement */
#define SLACK_NS	100000

FIXTURE(throttled) {
	struct stopper stopper;
};

FIXTURE_SETUP(throttled)
{
}

FIXTURE_TEARDOWN(throttled)
{
	stopper_close(&self->stopper);
}

/* An event that has counted for STOPPER_PERIOD_NS, and is stopped now. */
static int stopped_event(struct stopper *stopper, const char *pmu, __u64 config)
{
	int fd;

	stopper_open(stopper, -1);
	fd = uncore_open(pmu, config, 0, stopper->fd);
	stopper_stop_group(stopper);
	return fd;
}

static __u64 growth_in_100us(int fd)
{
	__u64 first = uncore_count(fd);

	spin(100000);
	return uncore_count(fd) - first;
}

TEST_F(throttled, disable_free_running)
{
	__u64 count;
	int fd;

	REQUIRE_SIM_IIO();
	fd = stopped_event(&self->stopper, IIO_FREE, IIO_FREE_BW_IN0);
	event_disable(fd);
	compare("throttling | Disable a throttled free-running event | survives | survives");

	count = uncore_count(fd);
	EXPECT_GT(count, 0);

	stopper_stop_group(&self->stopper);
	EXPECT_NEAR(2 * count, uncore_count(fd), count / 10);
}

TEST_F(throttled, free_running_stands_still)
{
	__u64 growth;

	REQUIRE_SIM_IIO();
	growth = growth_in_100us(stopped_event(&self->stopper, IIO_FREE, IIO_FREE_CLOCK));
	compare("throttling | IIO clock ticks in 100 us while stopped | %llu | 0", growth);

	/* Disabling it while it is throttled is the case above. */
	stopper_next_tick();
	event_disable(self->stopper.fd);
	EXPECT_EQ(0, growth);
}

TEST_F(throttled, msr_stands_still)
{
	__u64 growth, count;
	int fd;

	REQUIRE_SIM();
	fd = stopped_event(&self->stopper, "msr", MSR_TSC);
	growth = growth_in_100us(fd);
	compare("throttling | msr/tsc/ ticks in 100 us while stopped | %llu | 0", growth);
	EXPECT_EQ(0, growth);

	count = uncore_count(fd);
	EXPECT_NEAR(STOPPER_PERIOD_NS, count, SLACK_NS);
	event_disable(fd);
	EXPECT_EQ(count, uncore_count(fd));
}

/* Ticks come at whole multiples of their length. */
static __u64 ns_since_tick(void)
{
	struct timespec now, tick;

	clock_gettime(CLOCK_MONOTONIC, &now);
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return (now.tv_sec * 1000000000ULL + now.tv_nsec) % tick.tv_nsec;
}

TEST_F(throttled, restart_keeps_count)
{
	__u64 count, ticks, restarted;
	int fd;

	REQUIRE_SIM_IIO();
	ticks = iio_ticks(STOPPER_PERIOD_NS);
	fd = stopped_event(&self->stopper, IIO, IIO_GENERAL_CLOCK);
	stopper_next_tick();
	event_disable(fd);
	restarted = ns_since_tick();
	count = uncore_count(fd);

	compare("throttling | IIO clock ticks in 1 ms before a restart | %llu | about %llu",
		count, ticks);
	EXPECT_GE(count, ticks - iio_ticks(SLACK_NS));
	/* It also counts the tick's softirqs, however long they take. */
	EXPECT_LE(count, ticks + iio_ticks(SLACK_NS + restarted));
}

/* The leader decides which PMU the group belongs to; this one has no interrupt. */
TEST_F(throttled, tick_unthrottles)
{
	unsigned int samples;
	int leader;

	REQUIRE_SIM();
	leader = uncore_open("msr", MSR_TSC, 0, -1);
	stopper_open(&self->stopper, leader);
	stopper_stop_group(&self->stopper);

	for (int i = 0; i < 3; i++)
		stopper_next_tick();
	samples = ring_count_samples(self->stopper.ring);

	compare("throttling | {msr/tsc/,cpu-clock}: samples in 2 more ticks | %u | 2", samples);
	EXPECT_EQ(2, samples);
}

TEST_HARNESS_MAIN
