// SPDX-License-Identifier: GPL-2.0
/* Samples come as often as was asked for, and none goes missing unreported. */
#include <sys/param.h>

#include "kselftest_harness.h"

#include "lib/compare.h"
#include "lib/portable.h"
#include "lib/ring.h"
#include "lib/sysfs.h"

#define PERIOD		SIM_OR_REAL(50000ULL, 2000000ULL)
#define SKID		SIM_OR_REAL(0, PERIOD / 10)
#define NSEC_PER_SEC	1000000000ULL

struct sample {
	struct perf_event_header	header;
	__u32				pid;
	__u32				tid;
	__u64				time;
	__u64				period;
	__u64				count;
};

FIXTURE(sample) {
	struct perf_event_attr attr;
	long rate;
};

FIXTURE_SETUP(sample)
{
	REQUIRE_USER_COUNTING();
	self->attr = instructions_attr();
	self->attr.sample_period = PERIOD;
	self->attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
				 PERF_SAMPLE_READ;
}

FIXTURE_TEARDOWN(sample)
{
	if (self->rate)
		swap_sample_rate(self->rate);
}

/* Skid delays a sample, but not the ones after it. */
TEST_F(sample, period)
{
	int fd = event_open(&self->attr, 0, -1, -1);
	struct perf_event_mmap_page *ring = ring_map(fd, 4);
	const struct sample *next;
	__u64 nr = 0, time = 0;

	spin_enabled(fd, 100 * PERIOD + PERIOD / 2);

	while ((next = ring_next_sample(ring))) {
		ASSERT_EQ(sizeof(*next), next->header.size);
		EXPECT_EQ(getpid(), next->pid);
		EXPECT_EQ(gettid(), next->tid);
		EXPECT_EQ(PERIOD, next->period);
		EXPECT_GT(next->time, time);
		time = next->time;
		nr++;
		EXPECT_GE(next->count, nr * PERIOD);
		EXPECT_LE(next->count, nr * PERIOD + SKID);
	}
	EXPECT_EQ(100, nr);
}

TEST_F(sample, new_period)
{
	int fd = event_open(&self->attr, 0, -1, -1);
	struct perf_event_mmap_page *ring = ring_map(fd, 4);
	__u64 longer = 4 * PERIOD;

	event_enable(fd);
	spin(20 * PERIOD + PERIOD / 2);
	event_change_period(fd, longer);
	spin(10 * longer + longer / 2);
	event_disable(fd);

	EXPECT_EQ(20 + 10, ring_count_samples(ring));
}

TEST_F(sample, frequency)
{
	const __u64 hertz = SIM_OR_REAL(4000, 1000), work = SIM_OR_REAL(25000000, 2000000000);
	struct perf_event_attr clock_attr;
	struct perf_event_mmap_page *ring;
	__u64 start, expected;
	int fd, clock;

	if (read_long_or("/proc/sys/kernel/perf_event_max_sample_rate", 0) < 2 * hertz)
		SKIP(return, "kernel.perf_event_max_sample_rate is too low");

	self->attr.freq = 1;
	self->attr.sample_freq = hertz;
	fd = event_open(&self->attr, 0, -1, -1);
	ring = ring_map(fd, 64);
	clock_attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
	clock = open_sibling(clock_attr, fd);

	/* The period starts at 1, and takes some ticks to settle. */
	spin_enabled(fd, work);
	ring_count_samples(ring);

	start = event_read(clock);
	spin_enabled(fd, work);
	expected = (event_read(clock) - start) * hertz / NSEC_PER_SEC;
	EXPECT_NEAR(expected, ring_count_samples(ring), expected / SIM_OR_REAL(10, 4));
}

/* The period grows from 1 without leaving a hole in the profile. */
TEST_F(sample, start_of_frequency)
{
	const __u64 hertz = 99, work = SIM_OR_REAL(50000000, 2000000000);
	__u64 last = 0, longest = 0, steady;
	struct perf_event_mmap_page *ring;
	const struct sample *next;
	int fd, clock;

	/* Instructions on both vendors. For the generic event, Intel guesses the first period. */
	self->attr.type = PERF_TYPE_RAW;
	self->attr.config = 0xc0;
	self->attr.freq = 1;
	self->attr.sample_freq = hertz;
	fd = event_open(&self->attr, 0, -1, -1);
	ring = ring_map(fd, 16);
	clock = open_sibling(event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK), fd);
	spin_enabled(fd, work);

	while ((next = ring_next_sample(ring))) {
		longest = MAX(longest, next->count - last);
		last = next->count;
	}
	longest = MAX(longest, event_read(fd) - last);
	steady = work * NSEC_PER_SEC / event_read(clock) / hertz;

	compare("frequency | longest gap at the start | %.1f periods | at most 2",
		(double)longest / steady);
	EXPECT_LE(longest, 2 * steady);
}

/* A PMI takes far longer than ten instructions. */
TEST_F(sample, short_period_is_throttled)
{
	const struct perf_event_header *record;
	struct perf_event_mmap_page *ring;
	int fd, throttles = 0;

	/* A debug kernel's handler is too slow to reach the usual limit. */
	if (is_debug_kernel() && !geteuid())
		self->rate = swap_sample_rate(5000);

	self->attr.sample_period = 10;
	self->attr.sample_type = 0;
	fd = event_open(&self->attr, 0, -1, -1);
	ring = ring_map(fd, 16);
	spin_enabled(fd, SIM_OR_REAL(10000, 1000000));

	while ((record = ring_next(ring)))
		throttles += record->type == PERF_RECORD_THROTTLE;
	EXPECT_GT(throttles, 0);
}

TEST_F(sample, full_buffer)
{
	struct {
		__u64 count, lost;
	} values;
	struct perf_event_mmap_page *ring;
	int fd;

	self->attr.read_format = PERF_FORMAT_LOST;
	fd = event_open(&self->attr, 0, -1, -1);
	ring = ring_map(fd, 1);
	spin_enabled(fd, 150 * PERIOD + PERIOD / 2);

	ASSERT_EQ(sizeof(values), read(fd, &values, sizeof(values)));
	EXPECT_GT(values.lost, 0);
	EXPECT_EQ(150, ring_count_samples(ring) + values.lost);
}

TEST_HARNESS_MAIN
