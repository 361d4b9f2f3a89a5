// SPDX-License-Identifier: GPL-2.0
/* A fault hits the CPU whose file it was written to, and no CPU holds up the others. */
#include <sys/wait.h>

#include "kselftest_harness.h"

#include "lib/cpus.h"
#include "lib/ring.h"
#include "lib/simctl.h"

#define LAST		(NR_TEST_CPUS - 1)
#define LVTPC_MASKED	0x10000

FIXTURE(cpus) {
};

FIXTURE_SETUP(cpus)
{
	REQUIRE_SIM();
	REQUIRE_TEST_CPUS_OF_ANY_TYPE();
	pin_to_cpu(0);
	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++)
		sim_inject(cpu, "freeze");
}

FIXTURE_TEARDOWN_PARENT(cpus)
{
	cpu_set_online(LAST, true);
	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++)
		simctl_restore(cpu);
}

TEST_F(cpus, registers_and_truth)
{
	__u64 truth[NR_TEST_CPUS];
	int cpu;

	for (cpu = 0; cpu < NR_TEST_CPUS; cpu++)
		truth[cpu] = sim_truth(cpu, "instructions", SIM_BOTH);

	for (cpu = 0; cpu < NR_TEST_CPUS; cpu++) {
		sim_inject(cpu, "load gp1 %d", 100 + cpu);
		sim_inject(cpu, "retire kernel %d", 200 + cpu);
	}

	for (cpu = 0; cpu < NR_TEST_CPUS; cpu++) {
		EXPECT_EQ(100 + cpu, sim_register(cpu, "gp1"));
		EXPECT_EQ(truth[cpu] + 200 + cpu, sim_truth(cpu, "instructions", SIM_BOTH));
	}

	/* CPUs 0 and 1 are on one die, and so share an uncore. */
	if (sim_has_iio()) {
		sim_inject(1, "load iio5.gp3 77");
		EXPECT_EQ(77, sim_register(0, "iio5.gp3"));
		sim_inject(0, "zero iio5.gp3");
	}
}

TEST_F(cpus, interrupts)
{
	struct perf_event_mmap_page *ring[NR_TEST_CPUS];
	__u64 foreign[NR_TEST_CPUS];
	int cpu;

	/* Outlast any time for which a driver claims NMIs after a PMI. */
	usleep(300000);
	for (cpu = 0; cpu < NR_TEST_CPUS; cpu++) {
		ring[cpu] = ring_map(simctl_open_sampler(cpu), 1);
		foreign[cpu] = sim_stat(cpu, "foreign-nmis");
	}

	sim_inject(1, "nmi serr");
	sim_inject(2, "hold");
	for (cpu = 0; cpu < NR_TEST_CPUS; cpu++)
		sim_inject(cpu, "retire user %llu", LONG_PERIOD);
	usleep(1000);

	for (cpu = 0; cpu < NR_TEST_CPUS; cpu++) {
		EXPECT_EQ(cpu == 1, sim_stat(cpu, "foreign-nmis") - foreign[cpu]);
		EXPECT_EQ(cpu == 2, sim_stat(cpu, "pmis-in-flight"));
		EXPECT_EQ(cpu != 2, ring_count_samples(ring[cpu]));
	}

	sim_inject(2, "release");
	usleep(1000);
	EXPECT_EQ(1, ring_count_samples(ring[2]));
}

TEST_F(cpus, offline)
{
	bool driver_clears_status = !sim_is_intel() && sim_has_global_regs();
	__u64 truth, lvtpc = sim_stat(LAST, "lvtpc-writes");
	struct perf_event_mmap_page *ring;

	sim_inject(LAST, "thaw");
	cpu_set_online(LAST, false);
	EXPECT_GT(sim_stat(LAST, "lvtpc-writes"), lvtpc);
	EXPECT_TRUE(sim_register(LAST, "lvtpc") & LVTPC_MASKED);

	truth = sim_truth(LAST, "instructions", SIM_BOTH);
	sim_inject(0, "load gp1 1");
	sim_inject(LAST, "load gp1 1234");
	EXPECT_EQ(1234, sim_register(LAST, "gp1"));
	sim_inject(LAST, "reset");
	EXPECT_EQ(0, sim_register(LAST, "gp1"));
	EXPECT_EQ(1, sim_register(0, "gp1"));
	EXPECT_EQ(-EINVAL, sim_try_inject(LAST, "load gp1"));
	EXPECT_EQ(truth, sim_truth(LAST, "instructions", SIM_BOTH));

	/* What is set while it is away holds when it is back. */
	sim_inject(LAST, "freeze");
	sim_inject(LAST, "load gp3 99");
	if (driver_clears_status)
		sim_inject(LAST, "status 0x3f");
	cpu_set_online(LAST, true);
	EXPECT_EQ(99, sim_register(LAST, "gp3"));
	/* Except for stale overflows, which AMD's driver clears. */
	if (driver_clears_status)
		EXPECT_EQ(0, sim_register(LAST, "status"));
	EXPECT_EQ(truth, sim_truth(LAST, "instructions", SIM_BOTH));

	ring = ring_map(simctl_open_sampler(LAST), 1);
	sim_inject(LAST, "retire user %llu", LONG_PERIOD);
	usleep(1000);
	EXPECT_EQ(1, ring_count_samples(ring));
}

/* Return: Whether a sampling event has counted a loop, system calls and page faults. */
static bool sample_both_rings(int cpu, __u64 period)
{
	struct perf_event_attr attr = instructions_attr();
	int fd;

	pin_to_cpu(cpu);
	attr.sample_period = period;
	attr.exclude_kernel = 0;
	fd = event_open(&attr, 0, cpu, -1);

	event_enable(fd);
	for (int i = 0; i < 100; i++) {
		spin(10000);
		memset(malloc(getpagesize()), getppid(), getpagesize());
	}
	return event_read(fd) >= period;
}

/* Each CPU's alarm comes due while the emulator runs the others. */
TEST_F(cpus, all_sample_at_once)
{
	static const __u64 periods[] = { 50021, 50000, 30011, 20011 };
	int status;

	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++)
		sim_inject(cpu, "thaw");

	for (int i = 0; i < ARRAY_SIZE(periods); i++) {
		for (int cpu = LAST; cpu >= 0; cpu--) {
			if (!fork())
				_exit(!sample_both_rings(cpu, periods[i]));
		}
		while (wait(&status) > 0)
			EXPECT_EQ(0, status);
	}
}

TEST_HARNESS_MAIN
