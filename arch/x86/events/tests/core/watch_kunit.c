// SPDX-License-Identifier: GPL-2.0-only
/* Sampling counters that are cleared or set back while nobody reads them. */
#include "../../perf_event.h"
#include "../lib/fixture.h"

#define PERIOD		100000

/* So long that a counter cannot have got to zero by counting */
#define LONG_PERIOD	BIT_ULL(40)

static struct pmu_test_event *instructions(struct kunit *test, u64 period)
{
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS, .sample_period = period);

	return pmu_test_create(test, &attr);
}

static void retire(struct kunit *test, u64 count)
{
	pmu_test_retire(test, PMUSIM_USER, count);
}

/* A long sleep would stop the tick. */
static void pass_ticks(unsigned int count)
{
	unsigned long end = jiffies + count;

	while (time_before(jiffies, end))
		schedule_timeout_uninterruptible(1);
}

static u64 figure(const char *file)
{
	return pmu_test_figure(x86_get_pmu(PMU_TEST_CPU)->dev, file);
}

static void expect_sample_after(struct kunit *test, struct pmu_test_event *event, u64 count)
{
	retire(test, count - 1);
	KUNIT_EXPECT_EQ(test, event->samples, 0);
	retire(test, 1);
	KUNIT_EXPECT_EQ(test, event->samples, 1);
}

/* It strikes @ticks after the counter was loaded, and has as long to be found. */
static void check_fault(struct kunit *test, u64 period, const char *command, unsigned int ticks,
			const char *file, u64 counted)
{
	struct pmu_test_event *event = instructions(test, period);
	u64 faults = figure(file);

	pmu_test_allow_faults();
	pass_ticks(ticks);
	retire(test, 500);
	pmu_test_inject(test, "%s", command);
	retire(test, counted);
	pass_ticks(ticks + 2);

	KUNIT_EXPECT_EQ(test, figure(file) - faults, 1);
	expect_sample_after(test, event, period - counted);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), period);
}

static void zeroed(struct kunit *test)
{
	check_fault(test, LONG_PERIOD, "zero active", 0, "resets", 70);
}

static void zeroed_late_in_period(struct kunit *test)
{
	check_fault(test, LONG_PERIOD, "zero active", 20, "resets", 70);
}

static void all_registers_lost(struct kunit *test)
{
	check_fault(test, PERIOD, "reset", 0, "resets", 0);
}

static void set_far_back(struct kunit *test)
{
	check_fault(test, PERIOD, "rollback active 1000000000", 0, "rollbacks", 0);
}

/* The driver holds on to the earlier reading, which must not pass for the counter's value. */
static void set_slightly_back(struct kunit *test)
{
	check_fault(test, PERIOD, "rollback active 1000", 0, "rollbacks", 0);
}

/* No PMI comes, so no later NMI may make a sample of it. */
static void zeroed_within_reach(struct kunit *test)
{
	struct pmu_test_event *event = instructions(test, PERIOD);
	u64 resets = figure("resets");
	struct pmu_test_event *other;

	pmu_test_allow_faults();
	pmu_test_inject(test, "zero active");
	retire(test, PERIOD);
	pass_ticks(6);
	KUNIT_EXPECT_EQ(test, figure("resets") - resets, 1);

	other = instructions(test, PERIOD / 10);
	expect_sample_after(test, event, PERIOD);
	KUNIT_EXPECT_EQ(test, other->samples, 10);

	/* It may have been a lost PMI, so the first period counts. */
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 3 * PERIOD);
}

/* With a long period, sampling resumes on time. */
static void zeroed_beyond_skid(struct kunit *test)
{
	struct pmu_test_event *event = instructions(test, BIT_ULL(30));

	pmu_test_allow_faults();
	pmu_test_inject(test, "zero active");
	retire(test, BIT_ULL(24));
	pass_ticks(6);
	expect_sample_after(test, event, BIT_ULL(30) - BIT_ULL(24));
}

/*
 * Before the tick has found it, this is just what two overflows that share a
 * PMI look like. It costs one early sample and the rest of one period.
 */
static void zeroed_just_before_nmi(struct kunit *test)
{
	struct pmu_test_event *event = instructions(test, PERIOD);

	retire(test, 500);
	pmu_test_inject(test, "zero active");
	pmu_test_inject(test, "pmi");
	KUNIT_EXPECT_EQ(test, event->samples, 1);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), PERIOD);

	event->samples = 0;
	expect_sample_after(test, event, PERIOD);
}

static void slow_pmi_is_no_fault(struct kunit *test)
{
	struct pmu_test_event *event = instructions(test, PERIOD);

	pmu_test_inject(test, "hold");
	retire(test, 2 * PERIOD - 1);
	pass_ticks(8);
	pmu_test_inject(test, "release");
	KUNIT_EXPECT_EQ(test, event->samples, 1);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 2 * PERIOD - 1);
}

static void late_status_is_no_fault(struct kunit *test)
{
	pmu_test_inject(test, "late-status");
	slow_pmi_is_no_fault(test);
}

/* Each tick finds the counter more than a period past zero, but never for the same overflow. */
static void slow_pmis_at_every_tick(struct kunit *test)
{
	struct pmu_test_event *event = instructions(test, PERIOD);

	if (x86_pmu.status_msr)
		pmu_test_inject(test, "late-status");

	for (int i = 0; i < 4; i++) {
		guard(irqsave)();
		pmusim_inject(PMU_TEST_CPU, "hold");
		pmusim_retire(PMU_TEST_CPU, PMUSIM_USER, 2 * PERIOD);
		event->perf->pmu->read(event->perf);
		perf_event_task_tick();
		pmusim_inject(PMU_TEST_CPU, "release");
	}
	KUNIT_EXPECT_EQ(test, event->samples, 4);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 8 * PERIOD);
}

/* The kernel's own sampling events open even where no PMI can ever come. */
static void no_apic_is_no_fault(struct kunit *test)
{
	struct pmu_test_event *event = instructions(test, PERIOD);
	u64 resets = figure("resets");

	pmu_test_inject(test, "hold");
	x86_pmu.apic = 0;
	pmusim_retire(PMU_TEST_CPU, PMUSIM_USER, 3 * PERIOD);
	pass_ticks(6);
	x86_pmu.apic = 1;
	pmu_test_inject(test, "release");

	KUNIT_EXPECT_EQ(test, figure("resets"), resets);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 3 * PERIOD);
}

static u64 reads(struct kunit *test)
{
	return pmu_test_delta(test, accesses[PMUSIM_RDPMC]) +
	       pmu_test_delta(test, accesses[PMUSIM_RDMSR]);
}

static void healthy_counters_cost_little(struct kunit *test)
{
	u64 before;

	instructions(test, 0);
	before = reads(test);
	pass_ticks(6);
	KUNIT_EXPECT_EQ(test, reads(test), before);

	/* After 2, 4, 8, 16 and 32 jiffies, and perhaps at a full second */
	instructions(test, PERIOD);
	before = reads(test);
	pass_ticks(40);
	KUNIT_EXPECT_GE(test, reads(test) - before, 4);
	KUNIT_EXPECT_LE(test, reads(test) - before, 6);
}

static const struct pmu_test_check checks[] = {
	PMU_TEST_CHECK(zeroed, PMU_TEST_ANY),
	PMU_TEST_CHECK(zeroed_late_in_period, PMU_TEST_ANY),
	PMU_TEST_CHECK(all_registers_lost, PMU_TEST_ANY),
	PMU_TEST_CHECK(set_far_back, PMU_TEST_ANY),
	PMU_TEST_CHECK(set_slightly_back, PMU_TEST_ANY),
	PMU_TEST_CHECK(zeroed_within_reach, PMU_TEST_ANY),
	PMU_TEST_CHECK(zeroed_beyond_skid, PMU_TEST_ANY),
	PMU_TEST_CHECK(zeroed_just_before_nmi, PMU_TEST_NO(PMU_TEST_GLOBAL_REGS)),
	PMU_TEST_CHECK(slow_pmi_is_no_fault, PMU_TEST_ANY),
	PMU_TEST_CHECK(late_status_is_no_fault, PMU_TEST_GLOBAL_REGS),
	PMU_TEST_CHECK(slow_pmis_at_every_tick, PMU_TEST_ANY),
	PMU_TEST_CHECK(no_apic_is_no_fault, PMU_TEST_NO(PMU_TEST_GLOBAL_REGS)),
	PMU_TEST_CHECK(healthy_counters_cost_little, PMU_TEST_ANY),
};

PMU_TEST_PARAM(unread, checks);

static struct kunit_case watch_cases[] = {
	PMU_TEST_CHECKS(unread),
	{ }
};

static struct kunit_suite watch_suite = {
	.name		= "x86_pmu_watch",
	.init		= pmu_test_init,
	.test_cases	= watch_cases,
};

kunit_test_suite(watch_suite);
