// SPDX-License-Identifier: GPL-2.0
/* A cgroup event is right when it is read from another CPU, and when CPUs are added up. */
#include "kselftest_harness.h"

#include "lib/cgroup.h"
#include "lib/command.h"
#include "lib/cpus.h"
#include "lib/portable.h"

#define CGROUP		"pmu_smp_cgroup"
#define CPU		1
#define READINGS	8

FIXTURE(cgroup) {
};

FIXTURE_SETUP(cgroup)
{
	REQUIRE_TEST_CPUS_OF_ANY_TYPE();
	REQUIRE_KERNEL_COUNTING();
	REQUIRE_CGROUPS();
	cgroup_create(CGROUP);
}

FIXTURE_TEARDOWN_PARENT(cgroup)
{
	cgroup_remove(CGROUP);
}

TEST_F(cgroup, read_from_another_cpu)
{
	struct perf_event_attr attr = instructions_attr();
	struct {
		__u64 count, enabled, running;
	} last = { }, now;
	int fd;

	pin_to_cpu(0);

	/* No event gets a counter beside one that is pinned and exclusive. */
	attr.disabled = 0;
	attr.pinned = 1;
	attr.exclusive = 1;
	event_open(&attr, -1, CPU, -1);
	attr.pinned = 0;
	attr.exclusive = 0;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

	/* Every task is below the root, the idle task too. */
	fd = cgroup_event_open(&attr, "", CPU, -1);

	for (int i = 0; i < READINGS; i++) {
		ASSERT_EQ(sizeof(now), read(fd, &now, sizeof(now)));
		ASSERT_EQ(0, now.running);
		EXPECT_GT(now.enabled, last.enabled);
		last = now;
	}
}

/* The cgroup's only tasks are bound to CPU 0. */
TEST_F_TIMEOUT(cgroup, per_socket, EXEC_TIMEOUT)
{
	__u64 count = 0;
	int fields;

	REQUIRE_PERF_TOOL();
	cgroup_enter(CGROUP, 0);

	ASSERT_EQ(0, command_run("perf stat -x, -a --per-socket -e %s/instructions/ -G %s true",
				 core_pmu, CGROUP));
	fields = sscanf(command_output, "S%*d,%*d,%llu", &count);
	EXPECT_EQ(1, fields);
	EXPECT_GT(count, 0);
}

TEST_HARNESS_MAIN
