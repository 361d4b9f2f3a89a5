// SPDX-License-Identifier: GPL-2.0-only
/* The AMD IOMMU driver's counts, given scripted readings. */
#include <linux/amd-iommu.h>

#include "../../amd/iommu.h"
#include "script.h"

static int script_get_reg(struct amd_iommu *iommu, u8 bank, u8 cntr, u8 fxn, u64 *value)
{
	*value = scripted_value;
	return 0;
}

static int script_set_reg(struct amd_iommu *iommu, u8 bank, u8 cntr, u8 fxn, u64 *value)
{
	if (fxn == IOMMU_PC_COUNTER_REG)
		scripted_value = *value;
	return 0;
}

#define amd_iommu_pc_get_reg	script_get_reg
#define amd_iommu_pc_set_reg	script_set_reg

#undef pr_fmt
#include "../../amd/iommu.c"

static struct perf_event *iommu_event(struct kunit *test)
{
	struct perf_amd_iommu *iommu = kunit_kzalloc(test, sizeof(*iommu), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, iommu);
	iommu->pmu.attr_groups = amd_iommu_attr_groups;
	iommu->pmu.read = perf_iommu_read;
	return script_event(test, &iommu->pmu, 0);
}

static void second_read_adds_the_difference(struct kunit *test)
{
	struct perf_event *event = iommu_event(test);

	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;

	for (unsigned int round = 1; round <= 2; round++) {
		/* The second start is that of an unthrottled group. */
		perf_iommu_start(event, round == 1 ? PERF_EF_RELOAD : 0);
		scripted_value += 100;
		perf_iommu_read(event);
		scripted_value += 150;
		perf_iommu_read(event);
		scripted_value += 50;
		perf_iommu_stop(event, PERF_EF_UPDATE);

		/* Power gating */
		scripted_value = 0;
		perf_iommu_read(event);
		KUNIT_EXPECT_EQ(test, local64_read(&event->count), 300 * round);
	}
	KUNIT_EXPECT_EQ(test, script_figure(test, event->pmu, "resets"), 0);
}

static void cleared_counter_is_no_wrap(struct kunit *test)
{
	static const u64 readings[] = { 0, BIT_ULL(40), 5 };

	KUNIT_EXPECT_EQ(test, script_count(iommu_event(test), readings), BIT_ULL(40) + 5);
}

static void lower_reading_is_absorbed(struct kunit *test)
{
	static const struct script scripts[] = {
		{ "wrap",	0, { BIT_ULL(48) - 5, 5, 6 },	11 },
		{ "rollback",	0, { 900000, 899000, 900500 },	500, .rollbacks = 1 },
		{ "reset",	0, { BIT_ULL(40), 300, 800 },	800, .resets = 1 },
	};
	struct perf_event *event = iommu_event(test);

	script_run_all(test, event, scripts);
}

static struct kunit_case iommu_counts_cases[] = {
	KUNIT_CASE(second_read_adds_the_difference),
	KUNIT_CASE(cleared_counter_is_no_wrap),
	KUNIT_CASE(lower_reading_is_absorbed),
	{ }
};

static struct kunit_suite iommu_counts_suite = {
	.name		= "x86_pmu_iommu_counts",
	.test_cases	= iommu_counts_cases,
};

kunit_test_suite(iommu_counts_suite);
