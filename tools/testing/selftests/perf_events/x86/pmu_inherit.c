// SPDX-License-Identifier: GPL-2.0
/* An event includes exactly those descendants that it was asked to, in all that it reports. */
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "kselftest_harness.h"

#include "lib/compare.h"
#include "lib/portable.h"
#include "lib/ring.h"

/* Every sum of these is different. */
#define OWN		1000000
#define THREAD		2000000
#define CHILD		4000000
#define GRANDCHILD	8000000

/* The C library's share of starting them */
#define SLACK		100000

FIXTURE(inherit) {
};

FIXTURE_VARIANT(inherit) {
	bool	inherit;
	bool	only_threads;
	__u64	expected;
};

FIXTURE_VARIANT_ADD(inherit, none) {
	.expected	= OWN,
};

FIXTURE_VARIANT_ADD(inherit, threads) {
	.inherit	= true,
	.only_threads	= true,
	.expected	= OWN + THREAD,
};

FIXTURE_VARIANT_ADD(inherit, all) {
	.inherit	= true,
	.expected	= OWN + THREAD + CHILD + GRANDCHILD,
};

FIXTURE_SETUP(inherit)
{
	REQUIRE_USER_COUNTING();
}

FIXTURE_TEARDOWN(inherit)
{
}

static void *thread_main(void *unused)
{
	spin(THREAD);
	return NULL;
}

static int child_main(void)
{
	pid_t grandchild = fork();

	spin(grandchild ? CHILD : GRANDCHILD);
	return grandchild && wait(NULL) < 0;
}

TEST_F(inherit, group)
{
	struct perf_event_attr attr = instructions_attr();
	int leader, sibling, status;
	pthread_t thread;
	pid_t child;

	attr.inherit = variant->inherit;
	attr.inherit_thread = variant->only_threads;
	leader = event_open(&attr, 0, -1, -1);
	sibling = open_sibling(attr, leader);
	event_enable(leader);

	child = fork();
	if (!child)
		_exit(child_main());
	ASSERT_GT(child, 0);
	ASSERT_EQ(0, pthread_create(&thread, NULL, thread_main, NULL));
	spin(OWN);

	ASSERT_EQ(0, pthread_join(thread, NULL));
	ASSERT_EQ(child, wait(&status));
	ASSERT_EQ(0, status);
	event_disable(leader);

	EXPECT_NEAR(variant->expected, event_read(leader), SLACK);
	EXPECT_NEAR(variant->expected, event_read(sibling), SLACK);
}

FIXTURE(heirs) {
	struct perf_event_attr attr;
};

FIXTURE_SETUP(heirs)
{
	REQUIRE_USER_COUNTING();
	self->attr = instructions_attr();
	self->attr.disabled = 0;
	self->attr.inherit = 1;
}

FIXTURE_TEARDOWN(heirs)
{
}

static void run_child(void)
{
	if (!fork()) {
		spin(CHILD);
		_exit(0);
	}
	wait(NULL);
}

/* A child gets the event for any CPU before the one for CPU 0. */
TEST_F(heirs, stat_in_another_order)
{
	int instructions, branches;

	self->attr.inherit_stat = 1;
	instructions = event_open(&self->attr, 0, 0, -1);
	self->attr.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
	branches = event_open(&self->attr, 0, -1, -1);

	spin(OWN);
	run_child();

	EXPECT_NEAR(OWN + CHILD, event_read(instructions), SLACK);
	EXPECT_NEAR(SPIN_BRANCHES(OWN + CHILD), event_read(branches), SLACK);
}

/* A switch to the child may have given it the parent's own events. */
TEST_F_TIMEOUT(heirs, child_removes_only_its_own, EXEC_TIMEOUT)
{
	__u64 group[3];
	int leader;

	self->attr.remove_on_exec = 1;
	self->attr.read_format = PERF_FORMAT_GROUP;
	leader = event_open(&self->attr, 0, -1, -1);
	event_open(&self->attr, 0, -1, leader);

	/* It takes a switch straight from the parent to a child. */
	for (int i = 0; i < 10; i++) {
		if (!fork()) {
			execl("/bin/true", "true", NULL);
			_exit(1);
		}
		wait(NULL);
	}

	EXPECT_EQ(sizeof(group), read(leader, group, sizeof(group)));
}

TEST_F(heirs, reset_after_exit)
{
	int fd = event_open(&self->attr, 0, -1, -1);

	/* One of two may exit with the parent's own event. */
	run_child();
	run_child();
	event_disable(fd);
	ASSERT_GT(event_read(fd), 2 * CHILD);

	event_ioctl(fd, PERF_EVENT_IOC_RESET, 0);
	compare("inherit | a reset after two children have exited | %llu | 0", event_read(fd));
	EXPECT_EQ(0, event_read(fd));
}

TEST_F(heirs, lost_while_a_child_lives)
{
	struct {
		__u64 nr;
		struct {
			__u64 count, lost;
		} events[2];
	} alone, beside;
	struct perf_event_mmap_page *ring;
	int leader, sibling;
	pid_t child;

	self->attr.sample_period = SIM_OR_REAL(50000, 2000000);
	self->attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_LOST;
	leader = event_open(&self->attr, 0, 0, -1);
	sibling = event_open(&self->attr, 0, 0, leader);
	ring = ring_map(leader, 1);
	event_ioctl(sibling, PERF_EVENT_IOC_SET_OUTPUT, leader);

	/* A paused buffer loses every sample. */
	event_ioctl(leader, PERF_EVENT_IOC_PAUSE_OUTPUT, 1);
	spin(10 * self->attr.sample_period);
	event_disable(leader);
	ASSERT_EQ(sizeof(alone), read(leader, &alone, sizeof(alone)));
	ASSERT_LE(10, ring_count_samples(ring) + alone.events[0].lost);

	child = fork();
	if (!child)
		_exit(pause());
	EXPECT_EQ(sizeof(beside), read(leader, &beside, sizeof(beside)));
	kill(child, SIGKILL);
	wait(NULL);

	EXPECT_EQ(alone.events[0].lost, beside.events[0].lost);
	EXPECT_EQ(alone.events[1].lost, beside.events[1].lost);
}

#define HITS	10
#define NOBODY	65534

FIXTURE(probe) {
	struct perf_event_attr attr;
	char name[PATH_MAX];
};

FIXTURE_VARIANT(probe) {
	const char *pmu;
};

FIXTURE_VARIANT_ADD(probe, kernel) {
	.pmu = "kprobe",
};

FIXTURE_VARIANT_ADD(probe, user) {
	.pmu = "uprobe",
};

static noinline void probed(void)
{
	getppid();
}

FIXTURE_SETUP(probe)
{
	int type = pmu_type(variant->pmu);

	if (type < 0 || geteuid())
		SKIP(return, "there is no %s PMU, or no privilege for it", variant->pmu);

	self->attr = event_attr(type, 0);
	self->attr.exclude_kernel = 0;
	self->attr.disabled = 0;
	self->attr.inherit = 1;
	self->attr.config1 = (unsigned long)self->name;

	if (!strcmp(variant->pmu, "kprobe")) {
		strcpy(self->name, "__x64_sys_getppid");
		return;
	}

	ASSERT_NE(NULL, realpath("/proc/self/exe", self->name));

	/* The program headers are in the first page of the file. */
	self->attr.probe_offset = (unsigned long)probed - (getauxval(AT_PHDR) & -getpagesize());
}

FIXTURE_TEARDOWN(probe)
{
}

static void expect_hits_of_child(struct __test_metadata *_metadata, int fd)
{
	pid_t child = fork();

	ASSERT_LE(0, child);
	if (!child) {
		for (int i = 0; i < HITS; i++)
			probed();
		_exit(0);
	}

	wait(NULL);
	EXPECT_EQ(HITS, event_read(fd));
}

/* The attributes point to the name, which means nothing once the event is open. */
TEST_F(probe, name_is_gone)
{
	int fd = event_open(&self->attr, 0, -1, -1);

	strcpy(self->name, "something else");
	expect_hits_of_child(_metadata, fd);
}

TEST_F(probe, privilege_is_gone)
{
	int fd = event_open(&self->attr, 0, -1, -1);

	ASSERT_EQ(0, setuid(NOBODY));
	expect_hits_of_child(_metadata, fd);
}

TEST_HARNESS_MAIN
