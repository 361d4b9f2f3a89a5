// SPDX-License-Identifier: GPL-2.0-only
/* Core counters that are reloaded behind the back of an update. */
#include "../../perf_event.h"
#include "../lib/fixture.h"

#define PERIOD	100000

static struct pmu_test_event *sampling_event(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS, .sample_period = PERIOD);

	return pmu_test_create(test, &attr);
}

static void release_pmi(struct pmusim_cpu *sim, enum pmusim_access access, u32 reg, u64 value)
{
	if (access == PMUSIM_RDPMC) {
		sim->core.faults.late = 0;
		pmusim_core_release(&sim->core);
	}
}

/* The PMI loads the very value that the interrupted update started from. */
static void pmi_after_rdpmc(struct kunit *test)
{
	struct pmu_test_event *event = sampling_event(test);

	pmu_test_inject(test, "hold");
	pmu_test_retire(test, PMUSIM_USER, PERIOD);
	pmu_test_on_access(test, release_pmi, NULL);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), PERIOD);
	KUNIT_EXPECT_EQ(test, event->samples, 1);

	pmu_test_retire(test, PMUSIM_USER, 500);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), PERIOD + 500);
}

/*
 * Few machines have auto counter reload. Mark an event as the driver
 * would, read it 3/4 into its period, and reload its register by hand.
 */
static u64 count_across_reload(struct kunit *test, bool by_itself)
{
	struct pmu_test_event *event = sampling_event(test);
	struct hw_perf_event *hwc = &event->perf->hw;
	u64 count;

	pmu_test_retire(test, PMUSIM_USER, PERIOD * 3 / 4);
	pmu_test_read(event);

	hwc->flags |= PERF_X86_EVENT_ACR;
	hwc->config1 = BIT_ULL(by_itself ? hwc->idx : hwc->idx + 1);
	wrmsrq(hwc->event_base, -PERIOD & x86_pmu.cntval_mask);
	pmusim_retire(PMU_TEST_CPU, PMUSIM_USER, 500);
	count = pmu_test_read(event);
	hwc->flags &= ~PERF_X86_EVENT_ACR;
	hwc->config1 = 0;

	KUNIT_EXPECT_EQ(test, local64_read(&hwc->period_left), PERIOD - 500);
	return count;
}

static void auto_reload_by_another_counter(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, count_across_reload(test, false), PERIOD * 3 / 4 + 500);
}

static void auto_reload_by_itself(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, count_across_reload(test, true), PERIOD + 500);
}

/* The period of a counting event does not fit the 32 bits of a reload value. */
static void auto_reload_of_counting_event(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS, .exclude_kernel = 1);
	struct pmu_test_event *event = pmu_test_create(test, &attr);
	struct hw_perf_event *hwc = &event->perf->hw;
	u64 reload = (u32)-hwc->sample_period | GENMASK_ULL(63, 32);
	u64 counts[2];

	hwc->flags |= PERF_X86_EVENT_ACR;
	hwc->config1 = BIT_ULL(hwc->idx + 1);
	scoped_guard(irqsave)
		x86_perf_event_set_period(event->perf);

	for (unsigned int i = 0; i < ARRAY_SIZE(counts); i++) {
		pmusim_retire(PMU_TEST_CPU, PMUSIM_USER, PERIOD);
		pmu_test_read(event);
		wrmsrq(hwc->event_base, reload & x86_pmu.cntval_mask);
		pmusim_retire(PMU_TEST_CPU, PMUSIM_USER, 500);
		counts[i] = pmu_test_read(event);
	}
	hwc->flags &= ~PERF_X86_EVENT_ACR;
	hwc->config1 = 0;

	KUNIT_EXPECT_EQ(test, counts[0], PERIOD + 500);
	KUNIT_EXPECT_EQ(test, counts[1], 2 * (PERIOD + 500));
}

/* The P4 driver writes each period twice. That works on any counter. */
static void p4_second_write(struct kunit *test)
{
	struct pmu_test_event *event = sampling_event(test);

	pmu_test_retire(test, PMUSIM_USER, 500);
	pmu_test_read(event);
	scoped_guard(irqsave)
		p4_pmu_set_period(event->perf);

	pmu_test_retire(test, PMUSIM_USER, 100);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 600);
	pmu_test_retire(test, PMUSIM_USER, PERIOD - 600);
	KUNIT_EXPECT_EQ(test, event->samples, 1);
}

static struct kunit_case reload_counts_cases[] = {
	KUNIT_CASE(pmi_after_rdpmc),
	KUNIT_CASE(auto_reload_by_another_counter),
	KUNIT_CASE(auto_reload_by_itself),
	KUNIT_CASE(auto_reload_of_counting_event),
	KUNIT_CASE(p4_second_write),
	{ }
};

static struct kunit_suite reload_counts_suite = {
	.name		= "x86_pmu_reload_counts",
	.init		= pmu_test_init,
	.test_cases	= reload_counts_cases,
};

kunit_test_suite(reload_counts_suite);
