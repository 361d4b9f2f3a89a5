// SPDX-License-Identifier: GPL-2.0
/* The members of a throttled group stop together, keep their counts and restart. */
#include "kselftest_harness.h"

#include "lib/compare.h"
#include "lib/ring.h"
#include "lib/simctl.h"
#include "lib/stopper.h"

#define PERIOD		10000

FIXTURE(throttle) {
	struct stopper stopper;
};

FIXTURE_SETUP(throttle)
{
	REQUIRE_FROZEN_SIM();
}

FIXTURE_TEARDOWN_PARENT(throttle)
{
	stopper_close(&self->stopper);
	simctl_restore(0);
}

/* Long enough for the stopper to do no more than lower the sample rate */
static const __u64 long_period = 1000 * STOPPER_PERIOD_NS;

static int open_sampling_leader(void)
{
	struct perf_event_attr attr = instructions_attr();

	attr.sample_period = PERIOD;
	return event_open(&attr, -1, 0, -1);
}

/* The leader's own sample throttles it, long before the next tick. */
static void throttle_group(struct stopper *stopper, int leader)
{
	stopper_open(stopper, leader);
	event_change_period(stopper->fd, long_period);

	stopper_next_tick();
	event_enable(leader);
	sim_inject(0, "retire user %d", PERIOD + 1000);
}

/* A new period for any member ends the throttling of its group. */
TEST_F(throttle, period_of_software_sibling)
{
	int leader = open_sampling_leader();
	__u64 count;

	throttle_group(&self->stopper, leader);
	ASSERT_EQ(PERIOD, event_read(leader));

	event_change_period(self->stopper.fd, long_period);
	sim_inject(0, "retire user 1000");

	count = event_read(leader) - PERIOD;
	compare("throttling | instructions after a software sibling's new period | %llu | 1000",
		count);
	EXPECT_EQ(1000, count);
}

#define RESTARTS	10

/* The leader overflows again at once, which must be logged after its restart. */
TEST_F(throttle, records_alternate)
{
	const struct perf_event_header *record;
	__u32 last = PERF_RECORD_UNTHROTTLE;
	unsigned int seen = 0, repeats = 0;
	struct perf_event_mmap_page *ring;
	struct perf_event_attr attr;
	int leader;

	attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
	attr.exclude_kernel = 0;
	attr.sample_period = 4;
	leader = event_open(&attr, -1, 0, -1);
	ring = ring_map(leader, 4);
	stopper_open(&self->stopper, leader);

	sim_inject(0, "thaw");
	event_enable(leader);
	for (int i = 0; i < RESTARTS; i++) {
		spin(1000);
		event_change_period(self->stopper.fd, long_period);
	}
	event_disable(leader);

	while ((record = ring_next(ring))) {
		if (record->type != PERF_RECORD_THROTTLE && record->type != PERF_RECORD_UNTHROTTLE)
			continue;
		repeats += record->type == last;
		last = record->type;
		seen++;
	}
	compare("throttling | records of %d restarts, and those out of order | %u, %u | over %d, 0",
		RESTARTS, seen, repeats, 2 * RESTARTS);
	EXPECT_GT(seen, 2 * RESTARTS);
	EXPECT_EQ(0, repeats);
}

#define SWEEP_STEP	32
#define SWEEP_LIMIT	1000000
#define SIBLING_NS	100000

/* The leader's overflow moves through the call that gives its sibling a new period. */
TEST_F(throttle, throttled_during_new_period)
{
	struct perf_event_attr attr = instructions_attr();
	unsigned int stopped = 0, late = 0;
	struct perf_event_mmap_page *ring;
	__u64 period = 0;
	int leader, sibling;

	attr.exclude_kernel = 0;
	attr.sample_period = long_period;
	leader = event_open(&attr, -1, 0, -1);
	ring = ring_map(leader, 4);
	stopper_open(&self->stopper, leader);
	sibling = self->stopper.fd;

	sim_inject(0, "thaw");
	event_enable(leader);

	/* Until the overflow has come too late several times in a row */
	while (late < 10) {
		period += SWEEP_STEP;
		ASSERT_LT(period, SWEEP_LIMIT);
		event_change_period(leader, period);
		event_change_period(sibling, SIBLING_NS);
		event_change_period(leader, long_period);
		late = ring_count_samples(ring) ? 0 : late + 1;

		spin(2 * SIBLING_NS);
		stopped += !ring_count_samples(self->stopper.ring);
	}

	compare("throttling | overflows in IOC_PERIOD that leave a sibling stopped | %u | 0",
		stopped);
	EXPECT_GT(period, 20 * SWEEP_STEP);
	EXPECT_EQ(0, stopped);
}

/* The user page of a stopped event offers no RDPMC, so it has to hold the whole count. */
TEST_F(throttle, mapped_while_throttled)
{
	struct perf_event_attr attr = instructions_attr();
	int member, leader = open_sampling_leader();
	struct perf_event_mmap_page *page;

	attr.disabled = 0;
	member = event_open(&attr, -1, 0, leader);
	throttle_group(&self->stopper, leader);
	page = ring_map(member, 0);

	ASSERT_EQ(0, page->index);
	compare("throttling | user page of a member that is mapped while throttled | %lld | %d",
		page->offset, PERIOD);
	EXPECT_EQ(PERIOD, page->offset);
	EXPECT_EQ(PERIOD, event_read(member));
}

static void spin_ticks(unsigned int ticks)
{
	while (ticks--)
		stopper_next_tick();
}

/* A clock's count, in percent of its time running */
static unsigned int share_of_time(int fd)
{
	struct { __u64 count, running; } value;

	if (read(fd, &value, sizeof(value)) != sizeof(value))
		ksft_exit_fail_perror("read() of a clock");
	return 100 * value.count / value.running;
}

/* Each tick starts the clock again, and a sample throttles it a quarter of a tick later. */
TEST_F(throttle, throttled_task_clock)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
	unsigned int share;
	int fd;

	/* Only to lower the sample rate */
	stopper_open(&self->stopper, -1);

	attr.exclude_kernel = 0;
	attr.sample_period = STOPPER_PERIOD_NS;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
	fd = event_open(&attr, 0, -1, -1);

	event_enable(fd);
	spin_ticks(20);
	event_disable(fd);

	share = share_of_time(fd);
	compare("throttling | task-clock, throttled in each of 20 ticks | %u%% | 25%%", share);
	EXPECT_NEAR(25, share, 2);
}

static int open_clock(__u64 clock, int leader, __u64 read_format)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, clock);

	attr.disabled = 0;
	attr.read_format = read_format;
	return event_open(&attr, -1, 0, leader);
}

/* What a clock counts of its time, in percent, if a PMI throttles it towards the end */
static unsigned int share_of_sibling(struct stopper *stopper, __u64 clock)
{
	int leader = open_sampling_leader();
	int fd = open_clock(clock, leader, PERF_FORMAT_TOTAL_TIME_RUNNING);

	stopper_open(stopper, -1);

	event_enable(leader);
	spin_ticks(20);
	sim_inject(0, "retire user %d", PERIOD + 1000);
	spin_ticks(1);
	event_disable(leader);

	return share_of_time(fd);
}

TEST_F(throttle, cpu_clock_sibling)
{
	unsigned int share = share_of_sibling(&self->stopper, PERF_COUNT_SW_CPU_CLOCK);

	compare("throttling | cpu-clock, throttled for 1 tick of 21 | %u%% | 95%%", share);
	EXPECT_NEAR(95, share, 1);
}

TEST_F(throttle, task_clock_sibling)
{
	unsigned int share = share_of_sibling(&self->stopper, PERF_COUNT_SW_TASK_CLOCK);

	compare("throttling | task-clock, throttled for 1 tick of 21 | %u%% | 95%%", share);
	EXPECT_NEAR(95, share, 1);
}

/* Otherwise their counts would depend on how often they are read. */
TEST_F(throttle, clocks_stop_while_throttled)
{
	int leader = open_sampling_leader();
	int clocks[] = {
		open_clock(PERF_COUNT_SW_CPU_CLOCK, leader, 0),
		open_clock(PERF_COUNT_SW_TASK_CLOCK, leader, 0),
	};

	throttle_group(&self->stopper, leader);
	for (int i = 0; i < ARRAY_SIZE(clocks); i++) {
		__u64 before = event_read(clocks[i]), after = event_read(clocks[i]);

		compare("throttling | %s, ns between two reads while throttled | %llu | 0",
			i ? "task-clock" : "cpu-clock", after - before);
		EXPECT_GT(before, 0);
		EXPECT_EQ(before, after);
	}
}

TEST_HARNESS_MAIN
