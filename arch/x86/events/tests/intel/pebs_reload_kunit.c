// SPDX-License-Identifier: GPL-2.0-only
/* PEBS auto-reload whose records never reach the host's DS area. */
#include "pebs.h"

/* The event is stopped after each slice. They add up to 19.98 periods. */
#define SLICE		370
#define SLICES		54

static struct debug_store other_ds;
static u8 other_buffer[PAGE_SIZE];

static struct cpu_hw_events *test_cpuc(void)
{
	return &per_cpu(cpu_hw_events, PMU_TEST_CPU);
}

static struct pmu_test_event *open_pebs(struct kunit *test, enum pebs_mode mode)
{
	struct perf_event_attr attr = pebs_attr(mode, PERIOD);

	other_ds = (struct debug_store){
		.pebs_index			= (unsigned long)other_buffer,
		.pebs_absolute_maximum		= (unsigned long)other_buffer + PAGE_SIZE,
		.pebs_interrupt_threshold	= U64_MAX,
	};
	memset64(other_ds.pebs_event_reset, -PERIOD, ARRAY_SIZE(other_ds.pebs_event_reset));

	attr.disabled = 1;
	return pmu_test_create(test, &attr);
}

/* On most counters, a record overwrites the event that it is about. */
static s64 counted(struct kunit *test)
{
	return SLICES * SLICE - pmu_test_delta(test, core.pebs.uncounted);
}

/* Swap the DS area, as a VM entry and the exit do. */
static void run_slice(struct kunit *test, struct perf_event *perf)
{
	perf_event_enable(perf);

	guard(irqsave)();
	wrmsrq(MSR_IA32_DS_AREA, (unsigned long)&other_ds);
	KUNIT_EXPECT_EQ(test, pmusim_retire(PMU_TEST_CPU, PMUSIM_USER, SLICE), 0);
	wrmsrq(MSR_IA32_DS_AREA, (unsigned long)test_cpuc()->ds);
}

/*
 * The records go to the guest's buffer. KVM adds the event's count to the
 * guest's counter whenever it pauses the event, and takes the next period from
 * that counter. So the count has to fall at a reload.
 */
static void check_guest(struct kunit *test, enum pebs_mode mode)
{
	struct pmu_test_event *event;
	s64 counter = -PERIOD;

	event = open_pebs(test, mode);

	for (int i = 0; i < SLICES; i++) {
		KUNIT_ASSERT_EQ(test, perf_event_period(event->perf, -counter), 0);
		run_slice(test, event->perf);
		counter = sign_extend64(counter + perf_event_pause(event->perf, true), 47);
	}

	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, core.pebs.records), SLICES * SLICE / PERIOD);
	KUNIT_EXPECT_EQ(test, counter, counted(test) % PERIOD - PERIOD);
}

static void guest(struct kunit *test)
{
	check_guest(test, PEBS_LARGE);
}

/* Unless all events use large PEBS, a stop does not drain an empty buffer. */
static void guest_without_drain(struct kunit *test)
{
	check_guest(test, PEBS_AUTO_RELOAD);
}

/* The simulator has no PT. Tell the driver that the records go there. */
static void output_to_pt(struct kunit *test)
{
	struct pmu_test_event *event;

	event = open_pebs(test, PEBS_LARGE);
	test_cpuc()->n_pebs_via_pt = 1;

	for (int i = 0; i < SLICES; i++) {
		run_slice(test, event->perf);
		perf_event_disable(event->perf);
	}
	test_cpuc()->n_pebs_via_pt = 0;

	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, core.pebs.records), SLICES * SLICE / PERIOD);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), counted(test));
}

#define ADAPTIVE	(PMU_TEST_PEBS_GROUPS | PMU_TEST_NO(PMU_TEST_ARCH_PEBS))

static const struct pmu_test_check checks[] = {
	PMU_TEST_CHECK(guest, ADAPTIVE),
	PMU_TEST_CHECK(guest_without_drain, ADAPTIVE),
	PMU_TEST_CHECK(output_to_pt, ADAPTIVE),
};

PMU_TEST_PARAM(records_elsewhere, checks);

static struct kunit_case pebs_reload_cases[] = {
	PMU_TEST_CHECKS(records_elsewhere),
	{ }
};

static struct kunit_suite pebs_reload_suite = {
	.name		= "x86_pmu_pebs_reload",
	.init		= pmu_test_init,
	.test_cases	= pebs_reload_cases,
};

kunit_test_suite(pebs_reload_suite);
