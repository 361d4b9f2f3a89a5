// SPDX-License-Identifier: GPL-2.0-only
/* What the drivers make of an event's attributes, and what they refuse. */
#include <linux/delay.h>
#include <linux/nmi.h>

#include "../../perf_event.h"
#include "../lib/fixture.h"

#define INTEL_SLOTS	0x0400
#define UNCORE_FIXED	0xff
#define PCU_BAND(n)	(0x0b + (n))
#define XMM0		(3ULL << PERF_REG_X86_XMM0)

#define CACHE(cache, op, result) ((cache) | (op) << 8 | (result) << 16)
#define CACHE_ATTR(...)	PMU_TEST_ATTR(PERF_TYPE_HW_CACHE, CACHE(__VA_ARGS__))

static const struct refusal {
	const char		*name;
	u64			needs;
	int			error;
	struct perf_event_attr	attr;
	const char		*pmu;
	bool			offcore;
} refusals[] = {
	{ "unknown generic event", PMU_TEST_ANY, -EINVAL, PMU_TEST_HW(MAX) },
	{ "missing generic event", PMU_TEST_AMD, -ENOENT, PMU_TEST_HW(BUS_CYCLES) },
	{ "unknown cache", PMU_TEST_ANY, -EINVAL, CACHE_ATTR(PERF_COUNT_HW_CACHE_MAX, 0, 0) },
	{ "unknown cache operation", PMU_TEST_ANY, -EINVAL,
	  CACHE_ATTR(0, PERF_COUNT_HW_CACHE_OP_MAX, 0) },
	{ "unknown cache result", PMU_TEST_ANY, -EINVAL,
	  CACHE_ATTR(0, 0, PERF_COUNT_HW_CACHE_RESULT_MAX) },
	{ "write to the instruction cache", PMU_TEST_ANY, -EINVAL,
	  CACHE_ATTR(PERF_COUNT_HW_CACHE_L1I, PERF_COUNT_HW_CACHE_OP_WRITE, 0) },
	{ "XMM registers without PEBS", PMU_TEST_ANY, -EINVAL,
	  PMU_TEST_HW(INSTRUCTIONS, .sample_period = 1000, .sample_type = PERF_SAMPLE_REGS_INTR,
		      .sample_regs_intr = XMM0) },
	{ "reserved offcore bits", PMU_TEST_INTEL, -EINVAL, PMU_TEST_RAW(0, .config1 = U64_MAX),
	  .offcore = true },
	{ "AUX output without PEBS", PMU_TEST_INTEL, -EINVAL,
	  PMU_TEST_HW(INSTRUCTIONS, .sample_period = 1000, .aux_output = 1) },
	{ "branch counters", PMU_TEST_INTEL, -EINVAL,
	  PMU_TEST_HW(INSTRUCTIONS, .sample_period = 1000, .sample_type = PERF_SAMPLE_BRANCH_STACK,
		      .branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_COUNTERS) },
	{ "slots with config1", PMU_TEST_METRICS, -EINVAL,
	  PMU_TEST_RAW(INTEL_SLOTS, .config1 = 4) },
	{ "slots with config2", PMU_TEST_METRICS, -EINVAL,
	  PMU_TEST_RAW(INTEL_SLOTS, .config2 = 1) },
	{ "slots with a threshold", PMU_TEST_METRICS, -EINVAL,
	  PMU_TEST_RAW(INTEL_SLOTS | 1 << 24) },
	{ "uncore sampling", PMU_TEST_IIO, -EINVAL, PMU_TEST_RAW(0x01, .sample_period = 1000),
	  "uncore_iio_0" },
	{ "missing fixed counter", PMU_TEST_IIO, -EINVAL, PMU_TEST_RAW(UNCORE_FIXED),
	  "uncore_iio_0" },
	{ "missing free-running counter", PMU_TEST_IIO, -EINVAL, PMU_TEST_RAW(0x11ff),
	  "uncore_iio_free_running_0" },
};

PMU_TEST_PARAM(refusal, refusals);

static int open_error(struct kunit *test, struct perf_event_attr *attr)
{
	return PTR_ERR_OR_ZERO(pmu_test_try_open(test, attr, NULL));
}

static void refused(struct kunit *test)
{
	const struct refusal *row = test->param_value;
	struct perf_event_attr attr = row->attr;

	if (row->pmu)
		attr.type = pmu_test_type(test, row->pmu);
	if (row->offcore)
		attr.config = pmu_test_facts(test, pmusim_machine())->offcore[0];
	KUNIT_EXPECT_EQ(test, open_error(test, &attr), row->error);
}

/* On Intel a period of one branch means BTS, which has to be asked for at the start. */
static void period_cannot_turn_into_bts(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(BRANCH_INSTRUCTIONS, .sample_period = 1000);
	struct pmu_test_event *event = pmu_test_create(test, &attr);

	KUNIT_EXPECT_EQ(test, perf_event_period(event->perf, 1), -EINVAL);
	KUNIT_EXPECT_EQ(test, perf_event_period(event->perf, 2), 0);
}

static u64 first_period(struct kunit *test, u32 type, u64 config)
{
	struct perf_event_attr attr = PMU_TEST_ATTR(type, config, .disabled = 1, .freq = 1,
						    .sample_freq = 1000);

	return pmu_test_create(test, &attr)->perf->hw.sample_period;
}

static void rare_events_start_with_short_periods(struct kunit *test)
{
	u32 type = PERF_TYPE_HARDWARE;

	KUNIT_EXPECT_EQ(test, first_period(test, type, PERF_COUNT_HW_CPU_CYCLES), 499999);
	KUNIT_EXPECT_EQ(test, first_period(test, type, PERF_COUNT_HW_BRANCH_MISSES), 124999);
	KUNIT_EXPECT_EQ(test, first_period(test, type, PERF_COUNT_HW_CACHE_MISSES), 24999);
	KUNIT_EXPECT_EQ(test, first_period(test, PERF_TYPE_HW_CACHE, 0), 24999);
	KUNIT_EXPECT_EQ(test, first_period(test, PERF_TYPE_RAW, 0x00c0), 255);
}

/* The second attempt shows that the first gave back what it had reserved. */
static void counter_has_another_owner(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS);
	unsigned int select = x86_pmu_config_addr(2);

	KUNIT_ASSERT_TRUE(test, reserve_evntsel_nmi(select));
	KUNIT_EXPECT_EQ(test, open_error(test, &attr), -EBUSY);
	release_evntsel_nmi(select);
	KUNIT_EXPECT_EQ(test, open_error(test, &attr), 0);
}

static void tracers_exclude_each_other(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, x86_add_exclusive(x86_lbr_exclusive_lbr), 0);
	KUNIT_EXPECT_EQ(test, x86_add_exclusive(x86_lbr_exclusive_bts), -EBUSY);
	x86_del_exclusive(x86_lbr_exclusive_lbr);

	KUNIT_ASSERT_EQ(test, x86_add_exclusive(x86_lbr_exclusive_bts), 0);
	x86_del_exclusive(x86_lbr_exclusive_bts);
}

static void uncore_fixed_counter(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_ATTR(pmu_test_type(test, "uncore_ubox"),
						    UNCORE_FIXED);
	struct pmu_test_event *event = pmu_test_create(test, &attr);
	u64 count, enabled, running;

	msleep(20);
	count = perf_event_read_value(event->perf, &enabled, &running);

	/* It runs at 800 MHz. */
	KUNIT_EXPECT_GT(test, count, running * 79 / 100);
	KUNIT_EXPECT_LT(test, count, running * 81 / 100);
}

static void pcu_bands_reach_the_filter(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_ATTR(pmu_test_type(test, "uncore_pcu"), 0);
	const u64 bands = 0x8c281e14;

	for (unsigned int band = 0; band < 4; band++) {
		attr.config = PCU_BAND(band);
		attr.config1 = bands & 0xffULL << 8 * band;
		pmu_test_create(test, &attr);
	}
	KUNIT_EXPECT_EQ(test, pmu_test_start()->uncore->pcu_filter, bands);
}

struct dump {
	unsigned int	reads;
	u32		missing;
};

static void note_read(struct pmusim_cpu *sim, enum pmusim_access access, u32 reg, u64 value)
{
	struct dump *dump = sim->on_access_data;

	if (access != PMUSIM_RDMSR)
		return;

	dump->reads++;
	if (pmusim_core_rdmsr(&sim->core, reg, &value))
		dump->missing = reg;
}

/* This is SysRq-p. */
static void dump_reads_only_what_exists(struct kunit *test)
{
	struct dump *dump = kunit_kzalloc(test, sizeof(*dump), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, dump);
	pmu_test_on_access(test, note_read, dump);
	perf_event_print_debug();

	KUNIT_EXPECT_GE(test, dump->reads, 2 * pmusim_machine()->nr_gp);
	KUNIT_EXPECT_EQ(test, dump->missing, 0);
}

/* No simulated machine is hybrid, so a blank PMU stands in for cpu_atom. */
static void leader_on_another_core_pmu(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_RAW(INTEL_SLOTS, .disabled = 1);
	struct perf_event *slots = pmu_test_create(test, &attr)->perf;
	struct perf_event *metric = kunit_kzalloc(test, sizeof(*metric), GFP_KERNEL);
	struct perf_event *leader = kunit_kzalloc(test, sizeof(*leader), GFP_KERNEL);
	struct pmu *atom = kunit_kzalloc(test, sizeof(*atom), GFP_KERNEL);

	KUNIT_ASSERT_TRUE(test, metric && leader && atom);
	atom->capabilities = PERF_PMU_CAP_EXTENDED_HW_TYPE;
	leader->attr = attr;
	leader->pmu = atom;
	metric->attr = attr;
	metric->attr.config = INTEL_TD_METRIC_RETIRING;
	metric->pmu = slots->pmu;
	metric->group_leader = leader;

	KUNIT_EXPECT_EQ(test, x86_pmu.hw_config(metric), -EINVAL);
	KUNIT_EXPECT_NULL(test, leader->pmu_private);

	leader->pmu = slots->pmu;
	KUNIT_EXPECT_EQ(test, x86_pmu.hw_config(metric), 0);
	kfree(leader->pmu_private);
}

static const struct pmu_test_check checks[] = {
	PMU_TEST_CHECK(period_cannot_turn_into_bts, PMU_TEST_INTEL),
	PMU_TEST_CHECK(rare_events_start_with_short_periods, PMU_TEST_INTEL),
	/* The kernel keeps no owners for the registers of version 6. */
	PMU_TEST_CHECK(counter_has_another_owner, PMU_TEST_NO(PMU_TEST_SNAPSHOTS)),
	PMU_TEST_CHECK(tracers_exclude_each_other, PMU_TEST_INTEL),
	PMU_TEST_CHECK(leader_on_another_core_pmu, PMU_TEST_METRICS),
	PMU_TEST_CHECK(uncore_fixed_counter, PMU_TEST_UNCORE),
	PMU_TEST_CHECK(pcu_bands_reach_the_filter, PMU_TEST_UNCORE),
	PMU_TEST_CHECK(dump_reads_only_what_exists, PMU_TEST_ANY),
};

PMU_TEST_PARAM(accepted, checks);

static struct kunit_case config_cases[] = {
	KUNIT_CASE_PARAM(refused, refusal_gen_params),
	PMU_TEST_CHECKS(accepted),
	{ }
};

static struct kunit_suite config_suite = {
	.name		= "x86_pmu_config",
	.init		= pmu_test_init,
	.test_cases	= config_cases,
};

kunit_test_suite(config_suite);
