// SPDX-License-Identifier: GPL-2.0
/* No event keeps its task from forking, even one that could not be opened now. */
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/hw_breakpoint.h>

#include "kselftest_harness.h"

#include "lib/compare.h"
#include "lib/event.h"
#include "lib/sim_features.h"

#define INTEL_SLOTS		0x0400
#define INTEL_RETIRING		0x8000
#define INTEL_BRANCHES_ANY	0x2000c4

#define NOBODY			65534
#define KERNEL_ADDRESS		0xffff800000000000ULL
#define SIBLINGS		11
#define WORK			1000000

struct child {
	pid_t	pid;
	int	go[2];
};

FIXTURE(forking) {
	struct perf_event_attr attr;
	struct child child;
};

FIXTURE_SETUP(forking)
{
	REQUIRE_SIM();
	ASSERT_EQ(0, pipe(self->child.go));
	self->attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
	self->attr.inherit = 1;
}

FIXTURE_TEARDOWN(forking)
{
}

/* Fork a child that runs WORK instructions at finish_child(). Returns errno. */
static int start_child(struct child *child, const char *what)
{
	char byte;
	int err;

	child->pid = fork();
	if (!child->pid) {
		close(child->go[1]);
		if (!read(child->go[0], &byte, 1))
			spin(WORK);
		_exit(0);
	}

	err = child->pid < 0 ? errno : 0;
	compare("inheritance | fork() %s | %s | Success", what, strerror(err));
	return err;
}

/* What the child's work adds to the event @fd. */
static __u64 finish_child(struct child *child, int fd)
{
	__u64 before = event_read(fd);

	close(child->go[1]);
	if (waitpid(child->pid, NULL, 0) != child->pid)
		ksft_exit_fail_perror("waitpid()");
	return event_read(fd) - before;
}

TEST_F(forking, oversized_group)
{
	int i, leader = event_open(&self->attr, 0, -1, -1), siblings[SIBLINGS];

	for (i = 0; i < SIBLINGS; i++)
		siblings[i] = event_open(&self->attr, 0, -1, leader);
	event_enable(leader);
	ASSERT_EQ(0, start_child(&self->child, "with more siblings enabled than fit"));

	/* The child has all of the group: its last member counts once there is room. */
	for (i = 0; i < SIBLINGS - 1; i++)
		event_ioctl(siblings[i], PERF_EVENT_IOC_DISABLE, 0);
	event_ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
	event_ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	EXPECT_NEAR(WORK, finish_child(&self->child, siblings[SIBLINGS - 1]), WORK / 50);
}

TEST_F(forking, metric_without_leader)
{
	int slots, fd = event_open(&self->attr, 0, -1, -1);

	if (!sim_metrics())
		SKIP(return, "there is no PERF_METRICS register");

	self->attr.type = PERF_TYPE_RAW;
	self->attr.config = INTEL_SLOTS;
	slots = event_open(&self->attr, 0, -1, -1);
	self->attr.config = INTEL_RETIRING;
	event_open(&self->attr, 0, -1, slots);
	close(slots);

	event_enable(fd);
	ASSERT_EQ(0, start_child(&self->child, "after closing a metric's leader"));
	EXPECT_NEAR(WORK, finish_child(&self->child, fd), WORK / 50);
}

TEST_F(forking, any_thread_without_privilege)
{
	int fd;

	if (!core_pmu_has("format/any") || sim_is_kvm_guest())
		SKIP(return, "there is no AnyThread bit");

	self->attr.type = PERF_TYPE_RAW;
	self->attr.config = INTEL_BRANCHES_ANY;
	fd = event_open(&self->attr, 0, -1, -1);
	event_enable(fd);

	ASSERT_EQ(0, setuid(NOBODY));
	ASSERT_EQ(-EACCES, event_try_open(&self->attr, 0, -1, -1));
	ASSERT_EQ(0, start_child(&self->child, "with an AnyThread event, after setuid()"));

	/* The simulator has a branch in every five instructions. */
	EXPECT_NEAR(WORK / 5, finish_child(&self->child, fd), WORK / 250);
}

/* A task does not get rid of a breakpoint by forking. */
TEST_F(forking, breakpoint_without_privilege)
{
	struct perf_event_attr watch = event_attr(PERF_TYPE_BREAKPOINT, 0);
	__u64 group[4];
	int fd, leader, breakpoint;

	self->attr.read_format = PERF_FORMAT_GROUP;
	leader = event_open(&self->attr, 0, -1, -1);
	self->attr.read_format = 0;
	watch.inherit = 1;
	watch.exclude_kernel = 0;
	watch.bp_type = HW_BREAKPOINT_W;
	watch.bp_addr = KERNEL_ADDRESS;
	watch.bp_len = HW_BREAKPOINT_LEN_1;
	breakpoint = event_open(&watch, 0, -1, leader);
	fd = event_open(&self->attr, 0, -1, leader);
	event_enable(leader);

	ASSERT_EQ(0, setuid(NOBODY));
	ASSERT_EQ(0, start_child(&self->child, "with a kernel breakpoint, after setuid()"));

	/* This fails with ECHILD if the child lacks a member. */
	EXPECT_EQ(sizeof(group), read(leader, group, sizeof(group)));

	/* The task has gained no right to choose a kernel address. */
	watch.bp_addr += sizeof(long);
	EXPECT_EQ(-1, ioctl(breakpoint, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &watch));
	EXPECT_EQ(EPERM, errno);

	EXPECT_NEAR(WORK, finish_child(&self->child, fd), WORK / 50);
}

TEST_HARNESS_MAIN
