// SPDX-License-Identifier: GPL-2.0
/* The members of a group count together, and a group that cannot is refused. */
#include "kselftest_harness.h"

#include "lib/portable.h"
#include "lib/sysfs.h"

#define WORK		2000000
#define SLACK		SIM_OR_REAL(200, WORK / 200)
#define MAX_COUNTERS	64

FIXTURE(group) {
	struct perf_event_attr attr;
};

FIXTURE_SETUP(group)
{
	REQUIRE_USER_COUNTING();
	self->attr = instructions_attr();
}

FIXTURE_TEARDOWN(group)
{
}

TEST_F(group, one_read)
{
	struct {
		__u64 nr;
		struct {
			__u64 count, id;
		} member[3];
	} values;
	__u64 id;
	int fd[3];

	self->attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	fd[0] = event_open(&self->attr, 0, -1, -1);
	fd[1] = open_sibling(self->attr, fd[0]);
	fd[2] = open_sibling(self->attr, fd[0]);
	spin_enabled(fd[0], WORK);

	ASSERT_EQ(sizeof(values), read(fd[0], &values, sizeof(values)));
	ASSERT_EQ(3, values.nr);
	for (int i = 0; i < 3; i++) {
		event_ioctl(fd[i], PERF_EVENT_IOC_ID, (unsigned long)&id);
		EXPECT_EQ(id, values.member[i].id);
		EXPECT_NEAR(WORK, values.member[i].count, SLACK);
		EXPECT_NEAR(values.member[0].count, values.member[i].count, SIM_OR_REAL(0, SLACK));
	}
}

TEST_F(group, leader_gates_siblings)
{
	int leader = event_open(&self->attr, 0, -1, -1);
	int sibling = open_sibling(self->attr, leader);

	spin(WORK);
	EXPECT_EQ(0, event_read(sibling));

	spin_enabled(leader, WORK);
	event_ioctl(sibling, PERF_EVENT_IOC_DISABLE, 0);
	spin_enabled(leader, WORK);
	EXPECT_NEAR(2 * WORK, event_read(leader), SLACK);
	EXPECT_NEAR(WORK, event_read(sibling), SLACK);
}

/* No fixed counter counts branches. */
TEST_F(group, capacity)
{
	int fd[MAX_COUNTERS + 1], nr;

	self->attr.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
	fd[0] = event_open(&self->attr, 0, -1, -1);

	self->attr.disabled = 0;
	for (nr = 1; nr <= MAX_COUNTERS; nr++) {
		fd[nr] = event_try_open(&self->attr, 0, -1, fd[0]);
		if (fd[nr] < 0)
			break;
	}
	ASSERT_LE(nr, MAX_COUNTERS);
	EXPECT_EQ(-EINVAL, fd[nr]);
	ASSERT_GE(nr, 2);

	/* The watchdog may hold a counter, which validation does not know. */
	if (read_long_or("/proc/sys/kernel/nmi_watchdog", 0))
		close(fd[--nr]);

	spin_enabled(fd[0], WORK);
	for (int i = 0; i < nr; i++)
		EXPECT_NEAR(SPIN_BRANCHES(WORK), event_read(fd[i]), SLACK);
}

TEST_HARNESS_MAIN
