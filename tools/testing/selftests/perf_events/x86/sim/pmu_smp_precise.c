// SPDX-License-Identifier: GPL-2.0
/* A CPU that has been offline has lost the registers that the driver writes only once. */
#include "kselftest_harness.h"

#include "lib/cpus.h"
#include "lib/ring.h"
#include "lib/simctl.h"

/* On a hybrid, it is not of CPU 0's type. */
#define CPU	1
#define PERIOD	1000

FIXTURE(hotplug) {
	struct perf_event_attr attr;
};

FIXTURE_SETUP(hotplug)
{
	REQUIRE_SIM();
	REQUIRE_TEST_CPUS_OF_ANY_TYPE();
	pin_to_cpu(0);

	self->attr = instructions_attr();
	self->attr.sample_period = PERIOD;
	self->attr.sample_type = PERF_SAMPLE_IP;
}

FIXTURE_TEARDOWN(hotplug)
{
	cpu_set_online(CPU, true);
	sim_inject(CPU, "heal");
}

static void restart_cpu(void)
{
	cpu_set_online(CPU, false);
	sim_inject(CPU, "power-off");
	cpu_set_online(CPU, true);
	sim_inject(CPU, "freeze");
}

static void run(int fd)
{
	event_enable(fd);
	sim_inject(CPU, "retire user %d", 10 * PERIOD + 500);
	event_disable(fd);
}

TEST_F(hotplug, samples_have_registers)
{
	if (!sim_has_pebs() || sim_is_kvm_guest())
		SKIP(return, "the machine has no PEBS records with registers");

	self->attr.precise_ip = 2;
	self->attr.sample_type |= PERF_SAMPLE_REGS_INTR;
	self->attr.sample_regs_intr = 1;	/* AX */

	for (int round = 0; round < 2; round++) {
		struct perf_event_mmap_page *ring;
		unsigned int samples = 0;
		const __u64 *sample;
		int fd;

		restart_cpu();
		fd = event_open(&self->attr, -1, CPU, -1);
		ring = ring_map(fd, 1);
		run(fd);

		/* The simulator's registers end in the number of the instruction. */
		for (; (sample = ring_next_sample(ring)); samples++)
			EXPECT_EQ((__u32)sample[1], (__u32)sample[3]);
		EXPECT_EQ(10, samples);
	}
}

/* The instructions reload the branches before those can overflow. */
TEST_F(hotplug, counters_are_reloaded)
{
	struct perf_event_attr branches = self->attr;

	if (access(PMUS_DIR "cpu_atom/format/acr_mask", F_OK) || !cpu_is_atom(CPU))
		SKIP(return, "CPU 1 has no auto counter reload");

	self->attr.config2 = 1;
	branches.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
	branches.config2 = 1;
	branches.sample_period = PERIOD / 4;
	branches.disabled = 0;

	for (int round = 0; round < 2; round++) {
		struct perf_event_mmap_page *ring;
		int leader;

		restart_cpu();
		leader = event_open(&self->attr, -1, CPU, -1);
		ring = ring_map(event_open(&branches, -1, CPU, leader), 1);
		run(leader);
		EXPECT_EQ(0, ring_count_samples(ring));
	}
}

TEST_HARNESS_MAIN
