// SPDX-License-Identifier: GPL-2.0
/* A register fault changes the register that it names, and nothing else. */
#include "kselftest_harness.h"

#include "lib/simctl.h"

#define SELECT_ENABLE	0x400000

FIXTURE(fault) {
	char name[64][16];
	unsigned int nr;
};

FIXTURE_SETUP(fault)
{
	REQUIRE_FROZEN_SIM();
	sim_inject(0, "reset");

	for (unsigned int i = 0; i < sim_general_counters(); i++)
		sprintf(self->name[self->nr++], "gp%u", i);

	/* Their numbers can have a gap. */
	for (const char *at = sim_report(0, "registers"); (at = strstr(at, "\nfixed")); at++)
		self->nr += sscanf(at, "%15s", self->name[self->nr]) == 1;
}

FIXTURE_TEARDOWN_PARENT(fault)
{
	simctl_restore(0);
}

TEST_F(fault, each_counter)
{
	__u64 truth = sim_truth(0, "instructions", SIM_BOTH);
	unsigned int i;

	for (i = 0; i < self->nr; i++) {
		sim_inject(0, "load %s %u", self->name[i], 1000 * i + 500);
		sim_inject(0, "advance %s 70", self->name[i]);
		sim_inject(0, "rollback %s 3", self->name[i]);
	}

	/* Zeroing one leaves those after it for the next round to find. */
	for (i = 0; i < self->nr; i++) {
		EXPECT_EQ(1000 * i + 567, sim_register(0, self->name[i]));
		sim_inject(0, "zero %s", self->name[i]);
		EXPECT_EQ(0, sim_register(0, self->name[i]));
	}
	EXPECT_EQ(truth, sim_truth(0, "instructions", SIM_BOTH));
}

TEST_F(fault, only_a_carry_overflows)
{
	__u64 overflows = sim_stat(0, "overflows");

	sim_inject(0, "rollback gp1 10");
	sim_inject(0, "advance gp1 9");
	EXPECT_EQ(COUNTER_MASK, sim_register(0, "gp1"));
	EXPECT_EQ(overflows, sim_stat(0, "overflows"));

	sim_inject(0, "advance gp1 5");
	EXPECT_EQ(4, sim_register(0, "gp1"));
	EXPECT_EQ(overflows + 1, sim_stat(0, "overflows"));
	if (sim_has_global_regs())
		EXPECT_EQ(1 << 1, sim_register(0, "status"));
}

TEST_F(fault, firmware_active_reset)
{
	EXPECT_EQ(-EINVAL, sim_try_inject(0, "zero active"));

	/* They count cycles. */
	sim_inject(0, "firmware gp0");
	sim_inject(0, "firmware gp2");
	sim_inject(0, "retire user 1000");
	EXPECT_TRUE(sim_value(0, "registers", "gp2", 1) & SELECT_ENABLE);

	sim_inject(0, "advance active 7");
	for (unsigned int i = 0; i < self->nr; i++)
		EXPECT_EQ(i == 0 || i == 2 ? 807 : 0, sim_register(0, self->name[i]));

	sim_inject(0, "reset");
	sim_inject(0, "retire user 1000");
	EXPECT_EQ(0, sim_register(0, "gp2"));
	EXPECT_EQ(0, sim_value(0, "registers", "gp2", 1));
	if (sim_has_global_regs())
		EXPECT_EQ((1 << sim_general_counters()) - 1, sim_register(0, "control"));
}

TEST_F(fault, status_bits)
{
	__u32 clear = sim_is_intel() ? 0x390 : 0xc0000302;

	if (!sim_has_global_regs()) {
		EXPECT_EQ(-EINVAL, sim_try_inject(0, "status 1"));
		EXPECT_EQ(-EINVAL, sim_try_inject(0, "stuck 1"));
		return;
	}

	sim_inject(0, "status 0x1000000000000001");
	sim_inject(0, "stuck 4");
	EXPECT_EQ(0x1000000000000005, sim_register(0, "status"));

	simctl_wrmsr(clear, 0x1000000000000005);
	EXPECT_EQ(4, sim_register(0, "status"));
	sim_inject(0, "stuck 0");
	EXPECT_EQ(0, sim_register(0, "status"));

	sim_inject(0, "stuck 2");
	sim_inject(0, "heal");
	EXPECT_EQ(0, sim_register(0, "status"));
}

TEST_F(fault, uncore_counters)
{
	__u64 mask, neighbour;

	if (!sim_has_iio()) {
		EXPECT_EQ(-EINVAL, sim_try_inject(0, "zero iio5.gp3"));
		return;
	}

	mask = (1ULL << sim_iio()->width) - 1;
	neighbour = sim_register(0, "iio5.gp2");
	sim_inject(0, "load iio5.gp3 1234");
	EXPECT_EQ(1234, sim_register(0, "iio5.gp3"));
	EXPECT_EQ(neighbour, sim_register(0, "iio5.gp2"));
	sim_inject(0, "zero iio5.gp3");

	/* A free-running counter stands still only without traffic. */
	sim_inject(0, "traffic iio5.in0 0");
	sim_inject(0, "zero iio5.bw0");
	sim_inject(0, "rollback iio5.bw0 1");
	EXPECT_EQ(mask, sim_register(0, "iio5.bw0"));
	sim_inject(0, "advance iio5.bw0 3");
	EXPECT_EQ(2, sim_register(0, "iio5.bw0"));
	EXPECT_EQ(-EINVAL, sim_try_inject(0, "load iio5.bw0 %llu", mask + 1));
	sim_inject(0, "traffic iio5.in0 100000000");
}

TEST_HARNESS_MAIN
