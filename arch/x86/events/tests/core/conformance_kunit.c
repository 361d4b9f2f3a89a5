// SPDX-License-Identifier: GPL-2.0-only
/* What the core PMU drivers find at boot, and how they respond to the documented hardware. */
#include <linux/delay.h>
#include <linux/nmi.h>

#include "../../perf_event.h"
#include "../lib/fixture.h"

#define PERIOD		100000
#define MAX_WRITES	32

static struct pmu_test_event *sample_instructions(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS, .sample_period = PERIOD);

	return pmu_test_create(test, &attr);
}

static u64 fixed_counters(const struct pmu_test_facts *facts)
{
	return (BIT_ULL(facts->nr_fixed) - 1) | facts->topdown_counters;
}

static void counters_are_found(struct kunit *test)
{
	const struct pmu_test_facts *facts = pmu_test_facts(test, pmusim_machine());

	KUNIT_EXPECT_EQ(test, hybrid(x86_get_pmu(PMU_TEST_CPU), cntr_mask64),
			BIT(facts->nr_gp) - 1);
	KUNIT_EXPECT_EQ(test, hybrid(x86_get_pmu(PMU_TEST_CPU), fixed_cntr_mask64),
			fixed_counters(facts));
	KUNIT_EXPECT_EQ(test, x86_pmu.cntval_bits, 48);
	KUNIT_EXPECT_EQ(test, x86_pmu.max_period, pmu_test_max_period());
}

static void control_mask_and_aliases_are_found(struct kunit *test)
{
	const struct pmu_test_facts *facts = pmu_test_facts(test, pmusim_machine());
	u64 counters = (BIT_ULL(facts->nr_gp) - 1) | fixed_counters(facts) << 32;
	u32 first = pmusim_machine()->full_width ? MSR_IA32_PMC0 : MSR_ARCH_PERFMON_PERFCTR0;

	KUNIT_EXPECT_EQ(test, hybrid(x86_get_pmu(PMU_TEST_CPU), intel_ctrl),
			counters | (facts->nr_metrics ? BIT_ULL(48) : 0));
	KUNIT_EXPECT_EQ(test, x86_pmu.perfctr,
			pmusim_machine()->version >= 6 ? MSR_IA32_PMC_V6_GP0_CTR : first);
}

static void driver_unmasks_lvtpc(struct kunit *test)
{
	struct pmu_test_event *event = sample_instructions(test);
	u64 writes = pmu_test_delta(test, accesses[PMUSIM_LVTPC_WRITE]);

	pmu_test_retire(test, PMUSIM_USER, 2 * PERIOD);
	KUNIT_EXPECT_EQ(test, event->samples, 2);
	KUNIT_EXPECT_EQ(test, pmu_test_now(test)->core.lvtpc, APIC_DM_NMI);
	KUNIT_EXPECT_GE(test, pmu_test_delta(test, accesses[PMUSIM_LVTPC_WRITE]), writes + 2);
}

/* The fixture fails the case if the model logs a misplaced event. */
static void driver_obeys_restrictions(struct kunit *test)
{
	const struct pmu_test_facts *facts = pmu_test_facts(test, pmusim_machine());
	struct perf_event_attr restricted = PMU_TEST_RAW(facts->restricted_event);
	struct perf_event_attr branches = PMU_TEST_HW(BRANCH_INSTRUCTIONS);
	const struct pmusim_core *core;
	unsigned long found = 0;
	unsigned int idx;

	/* Take the counters that it needs, and then ask for more than there are. */
	for (idx = 0; idx < 4; idx++)
		pmu_test_create(test, &branches);
	for (idx = 0; idx < 5; idx++)
		pmu_test_create(test, &restricted);

	core = &pmu_test_now(test)->core;
	for_each_set_bit(idx, &core->running, PMUSIM_FIXED)
		__assign_bit(idx, &found, (u16)core->counters[idx].select == restricted.config);
	KUNIT_EXPECT_EQ(test, found, BIT(facts->restricted_counters) - 1);
}

struct writes {
	unsigned int	nr;
	struct {
		u32	msr;
		u64	value;
	}		log[MAX_WRITES];
};

static void log_write(struct pmusim_cpu *sim, enum pmusim_access access, u32 reg, u64 value)
{
	struct writes *writes = sim->on_access_data;

	if (access == PMUSIM_WRMSR && writes->nr < MAX_WRITES) {
		writes->log[writes->nr].msr = reg;
		writes->log[writes->nr++].value = value;
	}
}

static unsigned int find_write(const struct writes *writes, u32 msr, u64 value)
{
	unsigned int i = 0;

	while (i < writes->nr && (writes->log[i].msr != msr || writes->log[i].value != value))
		i++;
	return i;
}

static void metrics_overflow_zeroes_slots_first(struct kunit *test)
{
	struct perf_event_attr slots = PMU_TEST_RAW(INTEL_TD_SLOTS, .disabled = 1);
	struct perf_event_attr retiring = PMU_TEST_RAW(INTEL_TD_METRIC_RETIRING);
	struct writes *writes = kunit_kzalloc(test, sizeof(*writes), GFP_KERNEL);
	struct pmu_test_event *leader = pmu_test_open(test, &slots, NULL);

	KUNIT_ASSERT_NOT_NULL(test, writes);
	pmu_test_open(test, &retiring, leader);
	perf_event_enable(leader->perf);
	pmu_test_retire(test, PMUSIM_USER, 1000000);

	pmu_test_inject(test, "status %llu", BIT_ULL(48));
	pmu_test_on_access(test, log_write, writes);
	pmu_test_inject(test, "pmi");
	pmu_test_on_access(test, NULL, NULL);

	KUNIT_EXPECT_LT(test, find_write(writes, MSR_CORE_PERF_GLOBAL_OVF_CTRL, BIT_ULL(48)),
			writes->nr);
	KUNIT_EXPECT_LT(test, find_write(writes, MSR_CORE_PERF_FIXED_CTR3, 0),
			find_write(writes, MSR_PERF_METRICS, 0));
	KUNIT_EXPECT_LT(test, find_write(writes, MSR_PERF_METRICS, 0), writes->nr);
	KUNIT_EXPECT_EQ(test, pmu_test_now(test)->core.status, 0);

	pmu_test_retire(test, PMUSIM_USER, 1000000);
	KUNIT_EXPECT_EQ(test, pmu_test_read(leader),
			pmu_test_truth(test, PMUSIM_SLOTS, PMUSIM_BOTH));
}

/*
 * How long an empty NMI is claimed is the driver's choice. But one that comes
 * right after an NMI which served two overflows has to be, and none for ever.
 */
static void empty_nmi_is_claimed_only_briefly(struct kunit *test)
{
	struct pmu_test_event *first = sample_instructions(test);
	struct pmu_test_event *second = sample_instructions(test);

	pmu_test_retire(test, PMUSIM_USER, PERIOD);
	KUNIT_ASSERT_EQ(test, first->samples + second->samples, 2);

	/* Keep the NMI core from taking it for a back-to-back one. */
	local_touch_nmi();
	pmu_test_inject(test, "pmi");
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, core.pmis), 2);
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, unknown_nmis), 0);

	pmu_test_retire(test, PMUSIM_USER, PERIOD);
	msleep(500);
	local_touch_nmi();
	pmu_test_inject(test, "nmi unknown");
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, foreign_nmis), 1);
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, swallowed_nmis), 0);
}

static void sampling_survives_reserved_status_bit(struct kunit *test)
{
	struct pmu_test_event *event = sample_instructions(test);

	/* It explains no NMI. Outlast any time for which the driver claims them all. */
	msleep(110);
	pmu_test_inject(test, "status %lu", BIT(10));
	local_touch_nmi();
	pmu_test_inject(test, "nmi unknown");
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, foreign_nmis), 1);

	for (unsigned int i = 1; i <= 3; i++) {
		pmu_test_inject(test, "status %lu", BIT(10));
		pmu_test_retire(test, PMUSIM_USER, PERIOD);
		KUNIT_EXPECT_EQ(test, event->samples, i);
		KUNIT_EXPECT_EQ(test, pmu_test_now(test)->core.status, 0);
	}
}

static void skid_shortens_next_period(struct kunit *test)
{
	struct pmu_test_event *event = sample_instructions(test);
	const struct pmusim_core *core;

	pmu_test_inject(test, "skid 400");
	pmu_test_retire(test, PMUSIM_USER, PERIOD + 400);
	KUNIT_EXPECT_EQ(test, event->samples, 1);

	core = &pmu_test_now(test)->core;
	KUNIT_ASSERT_EQ(test, hweight_long(core->running), 1);
	KUNIT_EXPECT_EQ(test, core->counters[__ffs(core->running)].value, BIT_ULL(48) - 99600);

	pmu_test_retire(test, PMUSIM_USER, 9 * PERIOD);
	KUNIT_EXPECT_EQ(test, event->samples, 10);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 10 * PERIOD + 400);
}

static const struct pmu_test_check driver_checks[] = {
	PMU_TEST_CHECK(counters_are_found, PMU_TEST_ANY),
	PMU_TEST_CHECK(control_mask_and_aliases_are_found, PMU_TEST_INTEL),
	PMU_TEST_CHECK(driver_unmasks_lvtpc, PMU_TEST_INTEL),
	PMU_TEST_CHECK(driver_obeys_restrictions, PMU_TEST_RESTRICTED),
	PMU_TEST_CHECK(metrics_overflow_zeroes_slots_first, PMU_TEST_METRICS),
	PMU_TEST_CHECK(empty_nmi_is_claimed_only_briefly, PMU_TEST_AMD),
	PMU_TEST_CHECK(sampling_survives_reserved_status_bit, PMU_TEST_AMD | PMU_TEST_GLOBAL_REGS),
	PMU_TEST_CHECK(skid_shortens_next_period, PMU_TEST_ANY),
};

PMU_TEST_PARAM(driver, driver_checks);

static struct kunit_case conformance_cases[] = {
	PMU_TEST_CHECKS(driver),
	{ }
};

static struct kunit_suite conformance_suite = {
	.name		= "x86_pmu_conformance",
	.init		= pmu_test_init,
	.test_cases	= conformance_cases,
};

kunit_test_suite(conformance_suite);
