// SPDX-License-Identifier: GPL-2.0-only
/* The core PMU drivers' counts, against the simulator's truth. */
#include <linux/delay.h>

#include "event_rows.h"
#include "../lib/fixture.h"

#define USER_RUN	3000017
#define KERNEL_RUN	1000003

static void run_both_rings(struct kunit *test)
{
	pmu_test_retire(test, PMUSIM_USER, USER_RUN);
	pmu_test_retire(test, PMUSIM_KERNEL, KERNEL_RUN);
}

static void expect_truth(struct kunit *test, struct pmu_test_event *event,
			 enum pmusim_signal signal, enum pmusim_rings rings)
{
	u64 truth = pmu_test_truth(test, signal, rings);

	KUNIT_EXPECT_GT(test, truth, 0);
	KUNIT_EXPECT_EQ_MSG(test, pmu_test_read(event), truth, "%s in rings %d",
			    pmusim_signal_names[signal], rings);
}

static void counts_in_each_ring(struct kunit *test)
{
	const struct event_row *row = test->param_value;

	for (int rings = PMUSIM_USER; rings <= PMUSIM_BOTH; rings++) {
		struct perf_event_attr attr = PMU_TEST_ATTR(row->type, row->config);
		u64 before = pmu_test_truth(test, row->signal, rings);
		struct pmu_test_event *event;

		attr.exclude_user = !(rings & PMUSIM_USER);
		attr.exclude_kernel = !(rings & PMUSIM_KERNEL);
		event = pmu_test_create(test, &attr);

		run_both_rings(test);
		KUNIT_EXPECT_GT(test, pmu_test_read(event), 0);
		KUNIT_EXPECT_EQ_MSG(test, pmu_test_read(event),
				    pmu_test_truth(test, row->signal, rings) - before,
				    "rings %d", rings);
		pmu_test_close(test, event);
	}
}

static void group_counts_with_its_leader(struct kunit *test)
{
	struct perf_event_attr cycles = PMU_TEST_HW(CPU_CYCLES, .disabled = 1);
	struct perf_event_attr instructions = PMU_TEST_HW(INSTRUCTIONS, .sample_period = 1000000);
	struct pmu_test_event *leader = pmu_test_open(test, &cycles, NULL);
	struct pmu_test_event *sibling = pmu_test_open(test, &instructions, leader);

	perf_event_enable(leader->perf);
	run_both_rings(test);
	expect_truth(test, leader, PMUSIM_CYCLES, PMUSIM_BOTH);

	perf_event_disable(leader->perf);
	run_both_rings(test);
	KUNIT_EXPECT_EQ(test, pmu_test_read(sibling), USER_RUN + KERNEL_RUN);
	KUNIT_EXPECT_EQ(test, sibling->samples, 4);
}

static void disabled_event_holds(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS, .disabled = 1);
	struct pmu_test_event *event = pmu_test_create(test, &attr);

	pmu_test_retire(test, PMUSIM_USER, 1);
	perf_event_enable(event->perf);
	pmu_test_retire(test, PMUSIM_USER, 20);
	perf_event_disable(event->perf);
	pmu_test_retire(test, PMUSIM_USER, 300);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 20);

	perf_event_enable(event->perf);
	pmu_test_retire(test, PMUSIM_USER, 4000);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 4020);
}

/* Nobody reads the counters on the way, so only their PMIs extend them. */
static void count_outgrows_the_counter(struct kunit *test)
{
	struct perf_event_attr instructions = PMU_TEST_HW(INSTRUCTIONS);
	struct perf_event_attr branches = PMU_TEST_HW(BRANCH_INSTRUCTIONS);
	struct pmu_test_event *first = pmu_test_create(test, &instructions);
	struct pmu_test_event *second = pmu_test_create(test, &branches);

	pmu_test_retire(test, PMUSIM_USER, 11 * pmu_test_max_period());
	expect_truth(test, first, PMUSIM_INSTRUCTIONS, PMUSIM_BOTH);
	expect_truth(test, second, PMUSIM_BRANCHES, PMUSIM_BOTH);
	KUNIT_EXPECT_GE(test, pmu_test_delta(test, core.pmis), 11);
	KUNIT_EXPECT_EQ(test, first->samples + second->samples, 0);
}

/* Branches run on any general counter, and on no fixed one. */
static struct pmu_test_event **create_branches(struct kunit *test, unsigned int nr, bool pinned)
{
	struct perf_event_attr attr = PMU_TEST_HW(BRANCH_INSTRUCTIONS, .pinned = pinned);
	struct pmu_test_event **events = kunit_kcalloc(test, nr, sizeof(*events), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, events);
	for (unsigned int i = 0; i < nr; i++)
		events[i] = pmu_test_create(test, &attr);
	return events;
}

static void every_counter_at_once(struct kunit *test)
{
	static const enum pmusim_signal signals[] = {
		PMUSIM_INSTRUCTIONS, PMUSIM_CYCLES, PMUSIM_REF_CYCLES, PMUSIM_SLOTS,
	};
	static struct perf_event_attr attrs[] = {
		PMU_TEST_HW(INSTRUCTIONS), PMU_TEST_HW(CPU_CYCLES), PMU_TEST_HW(REF_CPU_CYCLES),
		PMU_TEST_RAW(INTEL_SLOTS),
	};
	const struct pmu_test_facts *facts = pmu_test_facts(test, pmusim_machine());
	unsigned int i, nr_gp = facts->nr_gp, nr_fixed = facts->nr_fixed;
	struct pmu_test_event **general = create_branches(test, nr_gp, false);
	struct pmu_test_event *fixed[ARRAY_SIZE(attrs)];

	for (i = 0; i < nr_fixed; i++)
		fixed[i] = pmu_test_create(test, &attrs[i]);
	run_both_rings(test);

	KUNIT_EXPECT_EQ(test, pmu_test_now(test)->core.running,
			(BIT(nr_gp) - 1) | (BIT(nr_fixed) - 1) << PMUSIM_FIXED);
	for (i = 0; i < nr_gp; i++)
		expect_truth(test, general[i], PMUSIM_BRANCHES, PMUSIM_BOTH);
	for (i = 0; i < nr_fixed; i++)
		expect_truth(test, fixed[i], signals[i], PMUSIM_BOTH);
}

/* Skymont has a fixed counter for three of the four shares. */
static void topdown_counters(struct kunit *test)
{
	static const enum pmusim_signal signals[] = {
		PMUSIM_BAD_SPEC, PMUSIM_FE_BOUND, PMUSIM_RETIRING,
	};
	u64 mask = pmu_test_facts(test, pmusim_machine())->topdown_counters;
	struct pmu_test_event *events[ARRAY_SIZE(signals)];

	if (!mask)
		kunit_skip(test, "no fixed counters for TopDown");

	for (int i = 0; i < ARRAY_SIZE(signals); i++) {
		struct perf_event_attr attr = PMU_TEST_RAW(0x0500 + 0x100 * i);

		events[i] = pmu_test_create(test, &attr);
	}
	run_both_rings(test);

	KUNIT_EXPECT_EQ(test, pmu_test_now(test)->core.running, mask << PMUSIM_FIXED);
	for (int i = 0; i < ARRAY_SIZE(signals); i++)
		expect_truth(test, events[i], signals[i], PMUSIM_BOTH);
}

static void pinned_event_without_a_counter_fails(struct kunit *test)
{
	unsigned int nr_gp = pmusim_machine()->nr_gp;
	struct pmu_test_event **events = create_branches(test, nr_gp + 1, true);

	run_both_rings(test);
	for (unsigned int i = 0; i < nr_gp; i++)
		expect_truth(test, events[i], PMUSIM_BRANCHES, PMUSIM_BOTH);
	KUNIT_EXPECT_EQ(test, events[nr_gp]->perf->state, PERF_EVENT_STATE_ERROR);
	KUNIT_EXPECT_EQ(test, pmu_test_read(events[nr_gp]), 0);
}

/* An event, and the general counters that the PMU has for each that it can run. */
static const struct crowd_row {
	const char		*name;
	u64			needs;
	u32			type;
	u64			config;
	enum pmusim_signal	signal;
	unsigned int		counters;
} crowd_rows[] = {
	{ "single", PMU_TEST_ANY, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
	  PMUSIM_BRANCHES, 1 },
	{ "paired", PMU_TEST_PAIRS, PERF_TYPE_RAW, AMD_FLOPS, PMUSIM_FLOPS, 2 },
	{ "restricted", PMU_TEST_RESTRICTED, PERF_TYPE_RAW, 0x81d0, PMUSIM_LOADS, 1 },
};

PMU_TEST_PARAM(crowd, crowd_rows);

static unsigned int room_for(const struct crowd_row *row)
{
	if (row->needs == PMU_TEST_RESTRICTED)
		return 4;
	return pmusim_machine()->nr_gp / row->counters;
}

static void largest_group(struct kunit *test)
{
	const struct crowd_row *row = test->param_value;
	struct perf_event_attr attr = PMU_TEST_ATTR(row->type, row->config);
	struct pmu_test_event *events[PMUSIM_FIXED];
	unsigned int i;

	for (i = 0; i < room_for(row); i++)
		events[i] = pmu_test_open(test, &attr, i ? events[0] : NULL);
	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(pmu_test_try_open(test, &attr, events[0])), -EINVAL);

	run_both_rings(test);
	for (i = 0; i < room_for(row); i++)
		expect_truth(test, events[i], row->signal, PMUSIM_BOTH);
}

static void more_events_than_counters(struct kunit *test)
{
	const struct crowd_row *row = test->param_value;
	struct perf_event_attr attr = PMU_TEST_ATTR(row->type, row->config);
	struct pmu_test_event *events[PMUSIM_FIXED + 2];
	unsigned int i, nr = room_for(row) + 2;
	u64 truth, sum = 0;

	for (i = 0; i < nr; i++)
		events[i] = pmu_test_create(test, &attr);

	/* Events rotate once a tick. Go round twice. */
	for (i = 0; i < 2 * 2 * nr; i++) {
		pmu_test_retire(test, PMUSIM_USER, USER_RUN);
		usleep_range(TICK_USEC / 2, TICK_USEC / 2);
	}

	truth = pmu_test_truth(test, row->signal, PMUSIM_BOTH);
	for (i = 0; i < nr; i++) {
		u64 enabled, running;
		u64 count = perf_event_read_value(events[i]->perf, &enabled, &running);

		KUNIT_EXPECT_GT(test, count, 0);
		KUNIT_EXPECT_LT(test, count, truth);
		KUNIT_EXPECT_LT(test, running, enabled);
		sum += count;
	}

	/* No counter was ever idle, and nothing was lost in a rotation. */
	KUNIT_EXPECT_EQ(test, sum, room_for(row) * truth);
}

/* A new event makes the running ones move, to reach the counters that it needs. */
static void running_events_make_room(struct kunit *test)
{
	const struct crowd_row *row = test->param_value;
	struct perf_event_attr attr = PMU_TEST_ATTR(row->type, row->config);
	unsigned int nr = pmusim_machine()->nr_gp - row->counters;
	struct pmu_test_event **running = create_branches(test, nr, false);
	struct pmu_test_event *event;
	u64 before;

	run_both_rings(test);
	before = pmu_test_truth(test, row->signal, PMUSIM_BOTH);
	event = pmu_test_create(test, &attr);
	run_both_rings(test);

	KUNIT_EXPECT_EQ(test, pmu_test_read(event),
			pmu_test_truth(test, row->signal, PMUSIM_BOTH) - before);
	for (unsigned int i = 0; i < nr; i++)
		expect_truth(test, running[i], PMUSIM_BRANCHES, PMUSIM_BOTH);
}

static struct kunit_case counting_cases[] = {
	KUNIT_CASE_PARAM(counts_in_each_ring, event_gen_params),
	KUNIT_CASE(group_counts_with_its_leader),
	KUNIT_CASE(disabled_event_holds),
	KUNIT_CASE(count_outgrows_the_counter),
	KUNIT_CASE(every_counter_at_once),
	KUNIT_CASE(topdown_counters),
	KUNIT_CASE(pinned_event_without_a_counter_fails),
	KUNIT_CASE_PARAM(largest_group, crowd_gen_params),
	KUNIT_CASE_PARAM(more_events_than_counters, crowd_gen_params),
	KUNIT_CASE_PARAM(running_events_make_room, crowd_gen_params),
	{ }
};

static struct kunit_suite counting_suite = {
	.name		= "x86_pmu_counting",
	.init		= pmu_test_init,
	.test_cases	= counting_cases,
};

kunit_test_suite(counting_suite);
