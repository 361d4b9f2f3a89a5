// SPDX-License-Identifier: GPL-2.0
/* No count is lost when a CPU goes offline, and its PMU works on its return. */
#include "kselftest_harness.h"

#include "lib/cpus.h"
#include "lib/portable.h"
#include "lib/ring.h"
#include "lib/sysfs.h"

#define CPU		(NR_TEST_CPUS - 1)

/* A simulated CPU also counts the others' work, which hotplug leaves plenty of. */
#define WORK		SIM_OR_REAL(20000000ULL, 2000000ULL)
#define SLACK		(WORK / 5)
#define PERIOD		SIM_OR_REAL(1000000ULL, 2000000ULL)

#define LONG_MUX_MS	2000
#define CROWD		14

FIXTURE(hotplug) {
	struct perf_event_attr attr;
	long mux_interval;
};

FIXTURE_SETUP(hotplug)
{
	REQUIRE_TEST_CPUS();
	REQUIRE_KERNEL_COUNTING();
	if (!cpu_can_hotplug(CPU))
		SKIP(return, "CPU %d cannot be taken offline", CPU);
	self->attr = instructions_attr();
	self->mux_interval = number_read(MUX_INTERVAL);
}

FIXTURE_TEARDOWN_PARENT(hotplug)
{
	cpu_set_online(CPU, true);
	if (self->mux_interval)
		number_write(MUX_INTERVAL, self->mux_interval);
}

TEST_F(hotplug, task_event_moves_on)
{
	int fd = event_open(&self->attr, 0, -1, -1);

	pin_to_cpu(CPU);
	event_enable(fd);
	spin(WORK);
	cpu_set_online(CPU, false);
	pin_to_cpu(0);
	spin(WORK);
	EXPECT_NEAR(2 * WORK, event_read(fd), SLACK);
}

TEST_F(hotplug, cpu_event_keeps_its_count)
{
	int fd = event_open(&self->attr, -1, CPU, -1);
	__u64 count;

	pin_to_cpu(CPU);
	event_enable(fd);
	spin(WORK);
	pin_to_cpu(0);
	cpu_set_online(CPU, false);

	count = event_read(fd);
	EXPECT_GE(count, WORK);
	if (pmu_is_simulated)
		EXPECT_LE(count, WORK + SLACK);
	spin(WORK);
	EXPECT_EQ(count, event_read(fd));
	EXPECT_EQ(-ENODEV, event_try_open(&self->attr, -1, CPU, -1));
}

/* The CPU goes down with a sampling event running, too. */
TEST_F(hotplug, samples_after_return)
{
	struct perf_event_mmap_page *ring;
	int fd;

	self->attr.sample_period = PERIOD;
	self->attr.exclude_kernel = 0;
	event_enable(event_open(&self->attr, -1, CPU, -1));
	cpu_set_online(CPU, false);
	cpu_set_online(CPU, true);

	pin_to_cpu(CPU);
	self->attr.exclude_kernel = 1;
	fd = event_open(&self->attr, 0, -1, -1);
	ring = ring_map(fd, 1);
	spin_enabled(fd, 20 * PERIOD + PERIOD / 2);

	EXPECT_NEAR(20 * PERIOD, event_read(fd), 4 * PERIOD);
	EXPECT_NEAR(event_read(fd) / PERIOD, ring_count_samples(ring), 1);
}

TEST_F(hotplug, detached_event_cannot_lead)
{
	int leader = event_open(&self->attr, -1, CPU, -1), sibling;

	cpu_set_online(CPU, false);
	cpu_set_online(CPU, true);

	/* A kernel that accepts it must not free the leader first. */
	sibling = event_try_open(&self->attr, -1, CPU, leader);
	close(sibling);
	EXPECT_EQ(-ENODEV, sibling);
}

/* More events than counters */
static void open_crowd(struct perf_event_attr attr, int *fds)
{
	attr.disabled = 0;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
	for (int i = 0; i < CROWD; i++)
		fds[i] = event_open(&attr, -1, CPU, -1);
}

/* The CPU's multiplexing timer has moved to another CPU, and is still queued there. */
TEST_F(hotplug, multiplexes_after_return)
{
	struct { __u64 count, running; } value;
	int fds[CROWD], starved = 0;

	number_write(MUX_INTERVAL, 1);
	open_crowd(self->attr, fds);
	number_write(MUX_INTERVAL, LONG_MUX_MS);
	usleep(20000);

	cpu_set_online(CPU, false);
	cpu_set_online(CPU, true);

	/* End long before that timer does: it would rotate these on the wrong CPU. */
	number_write(MUX_INTERVAL, 1);
	open_crowd(self->attr, fds);
	usleep(200000);

	for (int i = 0; i < CROWD; i++) {
		ASSERT_EQ(sizeof(value), read(fds[i], &value, sizeof(value)));
		starved += !value.running;
		close(fds[i]);
	}

	/* Keep it from the next test's events too. */
	if (starved)
		usleep(LONG_MUX_MS * 1000);
	EXPECT_EQ(0, starved);
}

TEST_HARNESS_MAIN
