// SPDX-License-Identifier: GPL-2.0-only
/* The counts of AMD's power driver, given scripted readings. */
#include "script.h"

static u64 script_ptsc;

#undef rdmsrq
#define rdmsrq(msr, result)	((result) = (msr) == MSR_F15H_PTSC ? script_ptsc : scripted_value)

#include "../../amd/power.c"

#define RATIO		4
#define MAX_ENERGY	(3 * BIT_ULL(48))
#define SECOND		100000000ULL

/* 20 W, as the count gives it in microwatts */
#define POWER		20000000
#define ENERGY(ticks)	((ticks) * (POWER / 1000 / RATIO))

static struct perf_event *start_at(struct kunit *test, u64 energy, u64 ptsc)
{
	struct perf_event *event = script_event(test, &pmu_class, 0);

	cpu_pwr_sample_ratio = RATIO;
	max_cu_acc_power = MAX_ENERGY;
	scripted_value = energy;
	script_ptsc = ptsc;
	pmu_event_add(event, PERF_EF_START);
	return event;
}

static u64 added_at(struct perf_event *event, u64 energy, u64 ptsc)
{
	scripted_value = energy;
	script_ptsc = ptsc;
	pmu_event_read(event);
	return local64_xchg(&event->count, 0);
}

static void wrap_is_counted(struct kunit *test)
{
	u64 energy = ENERGY(SECOND);

	KUNIT_EXPECT_EQ(test, added_at(start_at(test, 7, 9), 7 + energy, 9 + SECOND), POWER);
	KUNIT_EXPECT_EQ(test, added_at(start_at(test, MAX_ENERGY - 7, 0), energy - 7, SECOND),
			POWER);
	KUNIT_EXPECT_EQ(test, added_at(start_at(test, 0, BIT_ULL(40) - 9), energy, SECOND - 9),
			POWER);
}

static void long_run_keeps_its_power(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, added_at(start_at(test, 0, 0), ENERGY(50 * SECOND), 50 * SECOND),
			POWER);
}

/* At 200 W, energy in the count's unit outgrows 64 bits, and the PTSC wraps. */
static void hourly_reads_keep_their_power(struct kunit *test)
{
	u64 faults = script_figure(test, &pmu_class, "rollbacks") +
		     script_figure(test, &pmu_class, "resets");
	struct perf_event *event = start_at(test, 0, 0);

	for (unsigned int hour = 1; hour <= 5; hour++) {
		u64 ticks = hour * 3600 * SECOND;

		KUNIT_EXPECT_EQ(test, added_at(event, 10 * ENERGY(ticks), ticks % BIT_ULL(40)),
				10 * POWER);
	}
	KUNIT_EXPECT_EQ(test, script_figure(test, &pmu_class, "rollbacks") +
			      script_figure(test, &pmu_class, "resets"), faults);
}

static void check_fault(struct kunit *test, const char *file, u64 energy, u64 ptsc)
{
	struct perf_event *event = start_at(test, BIT_ULL(47), 10 * SECOND);
	u64 before = script_figure(test, &pmu_class, file);

	KUNIT_EXPECT_EQ(test, added_at(event, energy, ptsc), 0);
	KUNIT_EXPECT_EQ(test, added_at(event, energy + ENERGY(SECOND), ptsc + SECOND), POWER);
	KUNIT_EXPECT_EQ(test, script_figure(test, &pmu_class, file) - before, 1);
}

static void lower_reading_is_absorbed(struct kunit *test)
{
	check_fault(test, "rollbacks", BIT_ULL(47) - 1000, 11 * SECOND);
	check_fault(test, "resets", 300, 11 * SECOND);
	check_fault(test, "rollbacks", BIT_ULL(47) + ENERGY(SECOND), 8 * SECOND);
}

static struct kunit_case power_counts_cases[] = {
	KUNIT_CASE(wrap_is_counted),
	KUNIT_CASE(long_run_keeps_its_power),
	KUNIT_CASE(hourly_reads_keep_their_power),
	KUNIT_CASE(lower_reading_is_absorbed),
	{ }
};

static struct kunit_suite power_counts_suite = {
	.name		= "x86_pmu_power_counts",
	.test_cases	= power_counts_cases,
};

kunit_test_suite(power_counts_suite);
