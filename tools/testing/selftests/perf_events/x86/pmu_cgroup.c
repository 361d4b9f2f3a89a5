// SPDX-License-Identifier: GPL-2.0
/* A cgroup event's count and times grow while a task of the cgroup runs, and only then. */
#include <sched.h>
#include <time.h>

#include "kselftest_harness.h"

#include "lib/cgroup.h"
#include "lib/compare.h"
#include "lib/portable.h"

#define OUTER		"pmu_cgroup"
#define INNER		OUTER "/inner"
#define OTHER		"pmu_cgroup_other"

/* Long beside the time that it takes to open an event */
#define WORK		SIM_OR_REAL(is_debug_kernel() ? 20000000ULL : 2000000ULL, 200000000ULL)
#define SLACK		(WORK / 50)

struct reading {
	__u64	count;
	__u64	enabled;
	__u64	running;
};

FIXTURE(cgroup) {
	struct perf_event_attr attr;
};

FIXTURE_SETUP(cgroup)
{
	REQUIRE_KERNEL_COUNTING();
	REQUIRE_CGROUPS();

	cgroup_create(OUTER);
	cgroup_create(INNER);
	cgroup_create(OTHER);
	cgroup_enter(INNER, 0);

	self->attr = instructions_attr();
	self->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
}

FIXTURE_TEARDOWN_PARENT(cgroup)
{
	cgroup_remove(INNER);
	cgroup_remove(OUTER);
	cgroup_remove(OTHER);
}

static __u64 cpu_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static struct reading take_reading(int fd)
{
	struct reading reading;

	if (read(fd, &reading, sizeof(reading)) != sizeof(reading))
		ksft_exit_fail_perror("read()");
	return reading;
}

/* Returns the time that WORK has taken. */
static __u64 work(void)
{
	__u64 start = cpu_time();

	spin(WORK);
	return cpu_time() - start;
}

/* The event has seen one WORK, which took @ns. */
static void expect_work(struct __test_metadata *_metadata, int fd, __u64 ns)
{
	struct reading reading = take_reading(fd);

	EXPECT_NEAR(WORK, reading.count, SLACK);
	EXPECT_NEAR(ns, reading.enabled, ns / 5);
	EXPECT_EQ(reading.enabled, reading.running);
}

/* The CPU's own time then runs all along, as it does for the NMI watchdog. */
static void occupy_cpu(void)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	attr.disabled = 0;
	attr.pinned = 1;
	event_open(&attr, -1, 0, -1);
}

TEST_F(cgroup, counts_descendants)
{
	int outer, inner, other;
	__u64 ns;

	self->attr.disabled = 0;
	outer = cgroup_event_open(&self->attr, OUTER, 0, -1);
	inner = cgroup_event_open(&self->attr, INNER, 0, -1);
	other = cgroup_event_open(&self->attr, OTHER, 0, -1);
	ns = work();

	expect_work(_metadata, outer, ns);
	expect_work(_metadata, inner, ns);
	EXPECT_EQ(0, take_reading(other).count);
	EXPECT_EQ(0, take_reading(other).enabled);
}

TEST_F(cgroup, opened_disabled)
{
	int fd = cgroup_event_open(&self->attr, OUTER, 0, -1);
	__u64 ns;

	work();
	event_enable(fd);
	ns = work();
	event_disable(fd);

	compare("cgroup | time enabled of an event that was opened disabled | %llu us | %llu us",
		take_reading(fd).enabled / 1000, ns / 1000);
	expect_work(_metadata, fd, ns);
}

TEST_F(cgroup, beside_a_cpu_event)
{
	int fd;

	occupy_cpu();
	self->attr.disabled = 0;
	fd = cgroup_event_open(&self->attr, OUTER, 0, -1);
	expect_work(_metadata, fd, work());
}

TEST_F(cgroup, left_while_disabled)
{
	struct reading before;
	int fd;

	self->attr.disabled = 0;
	fd = cgroup_event_open(&self->attr, OUTER, 0, -1);
	event_disable(fd);
	before = take_reading(fd);

	cgroup_enter(OTHER, 0);
	event_enable(fd);
	work();

	EXPECT_EQ(before.count, take_reading(fd).count);
	EXPECT_EQ(before.enabled, take_reading(fd).enabled);
}

/* Each event that the task opens for itself stops and starts the task's context. */
TEST_F(cgroup, task_has_events)
{
	struct perf_event_attr own = instructions_attr();
	__u64 ns;
	int fd;

	self->attr.disabled = 0;
	fd = cgroup_event_open(&self->attr, OUTER, 0, -1);
	ns = work();

	for (int i = 0; i < 2; i++) {
		close(event_open(&own, 0, -1, -1));
		event_open(&own, 0, -1, -1);
	}
	expect_work(_metadata, fd, ns);
}

/* A pinned event of a task takes the CPU's flexible events out for a moment. */
TEST_F(cgroup, task_has_a_pinned_event)
{
	struct perf_event_attr own = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	int fd;

	self->attr.disabled = 0;
	own.disabled = 0;
	own.pinned = 1;
	event_open(&own, 0, -1, -1);

	/* A context switch would cover it up, so try more than once. */
	for (int i = 0; i < 4; i++) {
		fd = cgroup_event_open(&self->attr, OUTER, 0, -1);
		event_open(&own, 0, -1, -1);
		expect_work(_metadata, fd, work());
		close(fd);
	}
}

TEST_F(cgroup, cpu_event_after_another_cgroups)
{
	int fd;

	self->attr.disabled = 0;
	cgroup_event_open(&self->attr, OTHER, 0, -1);

	self->attr.disabled = 1;
	fd = event_open(&self->attr, -1, 0, -1);
	event_enable(fd);
	spin(WORK);
	EXPECT_GE(take_reading(fd).count, WORK);
}

/* The pinned event finds the PMU taken when its cgroup comes in, and goes into error state. */
TEST_F(cgroup, last_event_fails_at_a_switch)
{
	struct perf_event_attr own = instructions_attr();
	int pinned, fd;

	self->attr.disabled = 0;
	self->attr.pinned = 1;
	pinned = cgroup_event_open(&self->attr, OTHER, 0, -1);
	own.exclusive = 1;
	fd = event_open(&own, 0, -1, -1);
	event_enable(fd);

	/* After a context switch, the pinned event would come first. */
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		SKIP(return, "this task may not have a real-time priority");
	cgroup_enter(OTHER, 0);
	spin(WORK);

	ASSERT_EQ(0, read(pinned, &(struct reading){ }, sizeof(struct reading)));
	compare("cgroup | another event, once a pinned one has failed | %llu | about %llu",
		event_read(fd), WORK);
	EXPECT_NEAR(WORK, event_read(fd), SLACK);
}

TEST_HARNESS_MAIN
