// SPDX-License-Identifier: GPL-2.0
/* A PMI that throttles a group costs no member a sample, and leaves nothing behind. */
#include <sys/mman.h>
#include <unistd.h>

#include "kselftest_harness.h"

#include "lib/compare.h"
#include "lib/event.h"
#include "lib/ring.h"
#include "lib/sim_features.h"
#include "lib/sysfs.h"

#define ROUNDS		50
#define PERIOD		10000
#define TICK_US		4000

#define SAMPLE_RATE	"/proc/sys/kernel/perf_event_max_sample_rate"
#define WARN_COUNT	"/sys/kernel/warn_count"

FIXTURE(throttle) {
	struct perf_event_attr attr;
	long sample_rate;
	long warnings;
};

FIXTURE_SETUP(throttle)
{
	REQUIRE_SIM();
	pin_to_cpu(0);
	self->attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
	self->attr.sample_period = PERIOD;
	self->sample_rate = number_read(SAMPLE_RATE);
	self->warnings = number_read(WARN_COUNT);

	/* Let the kernel forget the PMIs of earlier tests. */
	usleep(200000);
}

FIXTURE_TEARDOWN(throttle)
{
	if (!self->sample_rate)
		return;

	sim_inject(0, "heal");
	swap_sample_rate(self->sample_rate);
}

#define warnings()	(number_read(WARN_COUNT) - self->warnings)

/* Two sampling events that overflow together. */
static void open_pair(struct perf_event_attr *attr, int pid, int fds[2],
		      struct perf_event_mmap_page *rings[2])
{
	fds[0] = event_open(attr, pid, 0, -1);
	attr->disabled = 0;
	fds[1] = event_open(attr, pid, 0, fds[0]);
	attr->disabled = 1;

	for (int i = 0; i < 2; i++)
		rings[i] = ring_map(fds[i], 8);
}

static bool saw_throttle(struct perf_event_mmap_page *ring)
{
	const struct perf_event_header *header;

	while ((header = ring_next(ring))) {
		if (header->type == PERF_RECORD_THROTTLE)
			return true;
	}
	return false;
}

TEST_F(throttle, close_while_throttled)
{
	struct perf_event_mmap_page *rings[2];
	__u64 status, reads;
	int fds[2], fd, i;

	swap_sample_rate(2500);
	self->attr.config = PERF_COUNT_HW_CPU_CYCLES;
	self->attr.sample_period = 2000;
	open_pair(&self->attr, 0, fds, rings);

	event_enable(fds[0]);
	for (i = 0; i < 1000 && !saw_throttle(rings[0]); i++)
		spin(1000);
	event_ioctl(fds[0], PERF_EVENT_IOC_DISABLE, 0);
	ASSERT_LT(i, 1000);

	for (i = 0; i < 2; i++) {
		munmap(rings[i], rings[i]->data_offset + rings[i]->data_size);
		close(fds[i]);
	}
	status = sim_has_global_regs() ? sim_register(0, "status") : 0;

	/* Two counting events, which take the same two counters. */
	self->attr.sample_period = 0;
	open_pair(&self->attr, 0, fds, rings);
	fd = fds[0];
	event_enable(fd);
	reads = sim_stat(0, "rdmsr");
	usleep(100);
	reads = sim_stat(0, "rdmsr") - reads;

	compare("throttling | warnings, closing a throttled group | %ld | 0", warnings());
	compare("throttling | status bits left | %#llx | 0", status);
	compare("throttling | RDMSRs in a later switch out and in | %llu | at most 4", reads);
	EXPECT_EQ(0, warnings());
	EXPECT_EQ(0, status);
	EXPECT_LE(reads, 4);
}

static void throttled_pair(struct __test_metadata *_metadata, FIXTURE_DATA(throttle) * self,
			   unsigned int per_tick)
{
	struct perf_event_mmap_page *rings[2];
	unsigned int leader, sibling;
	int fds[2];

	swap_sample_rate(per_tick * 1000000 / TICK_US);
	open_pair(&self->attr, -1, fds, rings);

	event_enable(fds[0]);
	for (int i = 0; i < ROUNDS; i++) {
		spin((per_tick + 2) * PERIOD);
		usleep(TICK_US);
	}
	event_disable(fds[0]);

	leader = ring_count_samples(rings[0]);
	sibling = ring_count_samples(rings[1]);
	compare("throttling | samples of leader and sibling, at %u a tick | %u, %u | equal",
		per_tick, leader, sibling);
	EXPECT_GE(leader, ROUNDS * per_tick * 9 / 10);
	EXPECT_NEAR(leader, sibling, 1);
	EXPECT_EQ(0, warnings());
}

TEST_F(throttle, throttled_group)
{
	throttled_pair(_metadata, self, 10);
}

TEST_F(throttle, always_throttled_group)
{
	throttled_pair(_metadata, self, 1);
}

#define SWEEP_START	200
#define SWEEP_STRETCH	400
#define SWEEP_LIMIT	100000

/* Return whether any of these periods ends before the second call has replaced it. */
static bool sweep_overflows(int fd, int from)
{
	__u64 pmis = sim_stat(0, "pmis");

	for (int period = from; period < from + SWEEP_STRETCH; period += 4) {
		event_change_period(fd, period);
		event_change_period(fd, 1ULL << 30);
		spin(400);
	}
	return sim_stat(0, "pmis") != pmis;
}

TEST_F(throttle, throttled_while_stopping)
{
	__u64 unknown = sim_stat(0, "unknown-nmis");
	int fd, period = SWEEP_START;

	swap_sample_rate(1000000 / TICK_US);
	self->attr.exclude_kernel = 0;
	self->attr.sample_period = 1ULL << 30;
	fd = event_open(&self->attr, 0, -1, -1);
	event_enable(fd);
	sim_inject(0, "skid 300");

	/* The overflow moves through the second call, a few instructions at a time. */
	while (period < SWEEP_LIMIT && sweep_overflows(fd, period))
		period += SWEEP_STRETCH;
	event_disable(fd);

	compare("throttling | warnings, with an overflow swept across IOC_PERIOD | %ld | 0",
		warnings());
	EXPECT_GT(period, SWEEP_START);
	EXPECT_LT(period, SWEEP_LIMIT);
	EXPECT_EQ(0, warnings());
	EXPECT_EQ(unknown, sim_stat(0, "unknown-nmis"));
}

TEST_HARNESS_MAIN
