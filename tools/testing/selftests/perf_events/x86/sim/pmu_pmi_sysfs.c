// SPDX-License-Identifier: GPL-2.0
/* The files late_pmis and pause_in_pmi; see Documentation/arch/x86/pmi.rst. */
#include <errno.h>
#include <unistd.h>

#include "kselftest_harness.h"

#include "lib/event.h"
#include "lib/sysfs.h"
#include "lib/sim_features.h"

#define LATE_PMIS	core_pmu_path("accounting/late_pmis")
#define PAUSE_IN_PMI	core_pmu_path("pause_in_pmi")

#define PERIOD		10000
#define PMIS		10

FIXTURE(sysfs) {
	int sampler;
};

FIXTURE_SETUP(sysfs)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);

	REQUIRE_SIM();
	pin_to_cpu(0);
	attr.sample_period = PERIOD;
	self->sampler = event_open(&attr, -1, 0, -1);
	sim_inject(0, "freeze");
}

FIXTURE_TEARDOWN(sysfs)
{
	if (!sim_machine())
		return;

	sim_inject(0, "heal");
	text_try_write(PAUSE_IN_PMI, "0");
}

TEST_F(sysfs, late_pmis)
{
	long before = number_read(LATE_PMIS);

	if (sim_is_kvm_guest())
		SKIP(return, "a late PMI sets its status bit, and so needs no credit");

	event_enable(self->sampler);
	sim_inject(0, "retire user %d", PMIS * PERIOD);
	EXPECT_EQ(before, number_read(LATE_PMIS));

	for (int i = 0; i < PMIS; i++) {
		event_enable(self->sampler);
		sim_inject(0, "hold");
		sim_inject(0, "retire user %d", PERIOD);
		event_disable(self->sampler);
		sim_inject(0, "release");
	}
	EXPECT_EQ(before + PMIS, number_read(LATE_PMIS));
}

static __u64 writes_per_pmi(void)
{
	__u64 before = sim_stat(0, "wrmsr");

	sim_inject(0, "retire user %d", PMIS * PERIOD);
	return (sim_stat(0, "wrmsr") - before) / PMIS;
}

TEST_F(sysfs, pause_in_pmi)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
	int counters[2];

	if (sim_has_global_regs()) {
		EXPECT_EQ(-ENOENT, text_try_write(PAUSE_IN_PMI, "1"));
		return;
	}

	EXPECT_EQ(0, number_read(PAUSE_IN_PMI));
	EXPECT_EQ(-EINVAL, text_try_write(PAUSE_IN_PMI, "maybe"));
	EXPECT_EQ(0, number_read(PAUSE_IN_PMI));

	attr.exclude_kernel = 0;
	for (int i = 0; i < 2; i++) {
		counters[i] = event_open(&attr, -1, 0, -1);
		event_enable(counters[i]);
	}
	event_enable(self->sampler);

	/* The reload, and then also two for each counter but the user-mode sampler. */
	EXPECT_EQ(1, writes_per_pmi());
	ASSERT_EQ(0, text_try_write(PAUSE_IN_PMI, "1\n"));
	EXPECT_EQ(1, number_read(PAUSE_IN_PMI));
	EXPECT_EQ(1 + 2 * 2, writes_per_pmi());

	for (int i = 0; i < 2; i++)
		EXPECT_EQ(2 * PMIS * PERIOD, event_read(counters[i]));
}

TEST_HARNESS_MAIN
