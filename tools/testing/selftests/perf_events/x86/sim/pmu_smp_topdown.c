// SPDX-License-Identifier: GPL-2.0
/* TopDown groups follow their task between CPUs, and survive CPU hotplug. */
#include <stdio.h>
#include <unistd.h>

#include "kselftest_harness.h"

#include "lib/cpus.h"
#include "lib/topdown.h"

#define IDLE_SECONDS	100

FIXTURE(smp) {
	struct perf_event_attr attr;
};

FIXTURE_SETUP(smp)
{
	REQUIRE_FROZEN_TOPDOWN();
	if (!cpu_can_hotplug(1) || cpu_is_atom(1))
		SKIP(return, "there is no second CPU with PERF_METRICS");

	sim_inject(1, "freeze");
	self->attr = td_attr(TD_SLOTS);
	self->attr.config1 = td_autoclear();
}

FIXTURE_TEARDOWN(smp)
{
	if (!sim_machine())
		return;
	sim_inject(0, "heal");
	sim_try_inject(1, "heal");
}

TEST_F(smp, migration)
{
	struct td_group group = td_open(self->attr, 0, -1);
	struct td_counts seen;

	sim_inject(0, TD_MOSTLY_RETIRING);
	sim_inject(1, TD_MOSTLY_STALLED);
	for (int i = 0; i < 10; i++) {
		pin_to_cpu(i % 2);
		sim_inject(i % 2, "retire user 1000000");
	}
	seen = td_read(&group);

	EXPECT_TRUE(td_consistent(&seen));
	EXPECT_NEAR(4000, 100 * td_percent(&seen, TD_RETIRING), 50);
	EXPECT_NEAR(4000, 100 * td_percent(&seen, TD_BE_BOUND), 50);
}

/* The CPU comes back before the timer of its first group is due. */
TEST_F(smp, cleared_after_hotplug)
{
	struct td_group group = td_open(self->attr, -1, 1);

	cpu_set_online(1, false);
	cpu_set_online(1, true);
	td_close(&group);

	sim_inject(1, "freeze");
	group = td_open(self->attr, -1, 1);
	sim_inject(1, "retire user 1000000");
	pin_to_cpu(1);
	td_await_timer();
	EXPECT_EQ(0, sim_register(1, "fixed3"));
	EXPECT_GE(event_read(group.fd[TD_SLOTS]), 4000000);
}

static long timer_interrupts_of_cpu1(void)
{
	FILE *file = fopen("/proc/interrupts", "r");
	char line[1024];
	long count;

	while (file && fgets(line, sizeof(line), file)) {
		if (sscanf(line, " LOC: %*d %ld", &count) == 1) {
			fclose(file);
			return count;
		}
	}
	ksft_exit_fail_msg("/proc/interrupts has no local timer\n");
}

static long interrupts_while_idle(void)
{
	long before = timer_interrupts_of_cpu1();

	sleep(IDLE_SECONDS);
	return timer_interrupts_of_cpu1() - before;
}

/* The tick stops for an idle CPU as it does for a nohz_full one. */
TEST_F_TIMEOUT(smp, stopped_tick_stays_stopped, 10 * IDLE_SECONDS)
{
	long without, with;

	sleep(IDLE_SECONDS);
	without = interrupts_while_idle();
	td_open(self->attr, -1, 1);
	with = interrupts_while_idle();

	TH_LOG("%ld timer interrupts without a group, %ld with one", without, with);
	EXPECT_LT(with, without + IDLE_SECONDS / 2);
}

TEST_HARNESS_MAIN
