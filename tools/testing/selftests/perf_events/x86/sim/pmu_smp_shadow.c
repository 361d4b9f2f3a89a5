// SPDX-License-Identifier: GPL-2.0
/* A CPU that goes offline while parked keeps no event select, and assumes none. */
#include <stdio.h>
#include <unistd.h>

#include "kselftest_harness.h"

#include "lib/cpus.h"
#include "lib/portable.h"
#include "lib/sim_features.h"
#include "lib/sysfs.h"

#define CPU		(NR_TEST_CPUS - 1)
#define WORK		2000000ULL
#define SELECT_ENABLE	0x400000
#define FREEZE_ON_SMI	core_pmu_path("freeze_on_smi")

FIXTURE(shadow) {
	bool froze;
};

FIXTURE_SETUP(shadow)
{
	REQUIRE_SIM();
	REQUIRE_TEST_CPUS_OF_ANY_TYPE();
	self->froze = !access(FREEZE_ON_SMI, F_OK) && swap_setting(FREEZE_ON_SMI, 0);
}

FIXTURE_TEARDOWN_PARENT(shadow)
{
	cpu_set_online(CPU, true);
	if (self->froze)
		swap_setting(FREEZE_ON_SMI, 1);
}

static bool gp0_is_enabled(void)
{
	return sim_value(CPU, "registers", "gp0", 1) & SELECT_ENABLE;
}

TEST_F(shadow, hotplug)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE,
						 PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
	int fd = event_open(&attr, 0, CPU, -1);
	__u64 count, truth;

	/* The first visit may be the one that puts the shadow to use. */
	event_enable(fd);
	for (int visit = 0; visit < 2; visit++) {
		pin_to_cpu(CPU);
		pin_to_cpu(0);
	}
	ASSERT_EQ(sim_has_global_regs(), gp0_is_enabled());

	cpu_set_online(CPU, false);
	EXPECT_FALSE(gp0_is_enabled());
	sim_inject(CPU, "reset");
	cpu_set_online(CPU, true);

	count = event_read(fd);
	truth = sim_truth(CPU, "branches", SIM_USER);
	pin_to_cpu(CPU);
	spin(WORK);
	pin_to_cpu(0);
	count = event_read(fd) - count;
	truth = sim_truth(CPU, "branches", SIM_USER) - truth;

	EXPECT_GE(truth, WORK / 10);
	EXPECT_NEAR(truth, count, truth / 100);
}

TEST_HARNESS_MAIN
