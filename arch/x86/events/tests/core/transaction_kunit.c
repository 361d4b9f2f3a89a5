// SPDX-License-Identifier: GPL-2.0-only
/* A group that does not fit leaves the driver's state as it found it. */
#include <linux/static_call.h>

#include "../../perf_event.h"
#include "../lib/fixture.h"

#define MAX_GROUP	8

#define BRANCHES	0x00c4
#define AMD_BRANCHES	0x00c2
#define LOADS		0x81d0
#define FLOPS		0xff03
#define SLOTS		INTEL_TD_SLOTS

/**
 * struct txn_case - Two groups that fit alone but not together
 * @name:	What stands in the way
 * @needs:	The features that it takes
 * @running:	Raw events of the group that is on the PMU, ended by zero
 * @refused:	Those of the group that is then added
 * @add_fails:	It is refused by pmu::add(), before pmu::commit_txn()
 */
struct txn_case {
	const char	*name;
	u64		needs;
	u64		running[MAX_GROUP + 1];
	u64		refused[MAX_GROUP + 1];
	bool		add_fails;
};

static const struct txn_case txn_cases[] = {
	{ "a constraint", PMU_TEST_INTEL | PMU_TEST_NO(PMU_TEST_ATOM),
	  { LOADS, LOADS, LOADS }, { LOADS, LOADS } },
	{ "slots", PMU_TEST_METRICS, { SLOTS, INTEL_TD_METRIC_RETIRING },
	  { SLOTS, INTEL_TD_METRIC_BE_BOUND, INTEL_TD_METRIC_FE_BOUND } },
	{ "too many events", PMU_TEST_INTEL | PMU_TEST_NO(PMU_TEST_ATOM),
	  { [0 ... 7] = BRANCHES }, { [0 ... 7] = BRANCHES }, true },
	{ "too many events", PMU_TEST_AMD, { [0 ... 2] = AMD_BRANCHES },
	  { [0 ... 3] = AMD_BRANCHES }, true },
	{ "too many events, with pairs", PMU_TEST_PAIRS, { [0 ... 4] = AMD_BRANCHES },
	  { FLOPS, FLOPS }, true },
	{ "no pair left", PMU_TEST_PAIRS, { FLOPS, AMD_BRANCHES }, { FLOPS, FLOPS } },
	{ "six pairs", PMU_TEST_PAIRS, { FLOPS, FLOPS, FLOPS }, { FLOPS, FLOPS, FLOPS } },
};

PMU_TEST_PARAM(txn, txn_cases);

/* A list that is longer than the machine has general counters is cut short. */
static int open_group(struct kunit *test, const u64 *configs, struct pmu_test_event **group)
{
	int n;

	for (n = 0; configs[n] && n < pmusim_machine()->nr_gp; n++) {
		struct perf_event_attr attr = PMU_TEST_RAW(configs[n], .disabled = !n);

		group[n] = pmu_test_open(test, &attr, n ? group[0] : NULL);
	}
	return n;
}

/* What group_sched_in() does with a group that fails. Returns how many were added. */
static int try_group(struct pmu *pmu, struct pmu_test_event **group, int n)
{
	int i, added = 0;

	pmu->start_txn(pmu, PERF_PMU_TXN_ADD);
	while (added < n && !pmu->add(group[added]->perf, PERF_EF_START))
		added++;
	if (added == n && !pmu->commit_txn(pmu))
		return -EEXIST;

	for (i = 0; i < added; i++)
		pmu->del(group[i]->perf, 0);
	pmu->cancel_txn(pmu);
	return added;
}

static void snapshot(struct pmu *pmu, struct cpu_hw_events *copy)
{
	int i;

	/* An empty transaction resets what only matters within one. */
	pmu->start_txn(pmu, PERF_PMU_TXN_ADD);
	pmu->cancel_txn(pmu);

	memcpy(copy, this_cpu_ptr(&cpu_hw_events), sizeof(*copy));
	for (i = copy->n_events; i < X86_PMC_IDX_MAX; i++)
		copy->event_list[i] = NULL;
}

static void expect_exact_count(struct kunit *test, struct pmu_test_event *event)
{
	u64 config = event->perf->attr.config, truth;
	enum pmusim_signal signal = PMUSIM_SLOTS;

	if (config != SLOTS)
		signal = pmusim_find_event(pmusim_machine(), config & 0xff, config >> 8)->signal;

	truth = pmu_test_truth(test, signal, PMUSIM_BOTH);
	pmu_test_retire(test, PMUSIM_USER, 1000000);
	truth = pmu_test_truth(test, signal, PMUSIM_BOTH) - truth;

	KUNIT_EXPECT_GT(test, truth, 0);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), truth);
}

static void test_refused_group(struct kunit *test)
{
	struct cpu_hw_events *state = kunit_kcalloc(test, 2, sizeof(*state), GFP_KERNEL);
	struct pmu_test_event *running[MAX_GROUP], *refused[MAX_GROUP];
	const struct txn_case *param = test->param_value;
	struct pmu *pmu = x86_get_pmu(PMU_TEST_CPU);
	int n, added, offset = 0;

	KUNIT_ASSERT_NOT_NULL(test, state);
	open_group(test, param->running, running);
	n = open_group(test, param->refused, refused);
	perf_event_enable(running[0]->perf);
	KUNIT_ASSERT_EQ(test, running[0]->perf->state, PERF_EVENT_STATE_ACTIVE);

	scoped_guard(irqsave) {
		perf_pmu_disable(pmu);
		snapshot(pmu, &state[0]);
		added = try_group(pmu, refused, n);
		snapshot(pmu, &state[1]);
		perf_pmu_enable(pmu);
	}
	KUNIT_ASSERT_GE(test, added, 1);
	KUNIT_EXPECT_EQ(test, added < n, param->add_fails);

	while (offset < sizeof(*state) && ((u8 *)&state[0])[offset] == ((u8 *)&state[1])[offset])
		offset++;
	KUNIT_EXPECT_EQ_MSG(test, offset, sizeof(*state), "struct cpu_hw_events has changed");

	expect_exact_count(test, running[0]);

	/* The refused group is none the worse for it. */
	perf_event_disable(running[0]->perf);
	perf_event_enable(refused[0]->perf);
	expect_exact_count(test, refused[0]);
}

/*
 * The simulator has no PT, LBR, branch counters or SMT erratum. The cases below
 * script the state that those leave in the driver, and keep it away from
 * the registers.
 */
static struct cpu_hw_events *test_cpuc(void)
{
	return per_cpu_ptr(&cpu_hw_events, PMU_TEST_CPU);
}

static struct perf_event *open_branches(struct kunit *test, bool pinned)
{
	struct perf_event_attr attr = PMU_TEST_HW(BRANCH_INSTRUCTIONS, .disabled = 1,
						  .pinned = pinned);

	return pmu_test_create(test, &attr)->perf;
}

/* Is @second let into a transaction after @first, which may be NULL? */
static bool try_pair(struct perf_event *first, struct perf_event *second)
{
	struct pmu *pmu = second->pmu;
	bool added;

	pmu->start_txn(pmu, PERF_PMU_TXN_ADD);
	if (first)
		WARN_ON(pmu->add(first, 0));
	added = !pmu->add(second, 0);
	if (added)
		pmu->del(second, 0);
	if (first)
		pmu->del(first, 0);
	pmu->cancel_txn(pmu);
	return added;
}

static void pebs_output(struct kunit *test)
{
	struct perf_event *ds = open_branches(test, false), *pt = open_branches(test, false);
	u64 data_cfg = test_cpuc()->pebs_data_cfg;
	bool ds_alone, pt_alone, pt_after_ds, ds_after_pt;

	/* The driver forgets everything on an empty PMU. */
	perf_event_enable(open_branches(test, true));

	ds->attr.precise_ip = 1;
	pt->attr.precise_ip = 1;
	pt->hw.flags |= PERF_X86_EVENT_PEBS_VIA_PT;
	pt->aux_event = ds;

	scoped_guard(irqsave) {
		perf_pmu_disable(ds->pmu);
		ds_alone = try_pair(NULL, ds);
		pt_alone = try_pair(NULL, pt);
		pt_after_ds = try_pair(ds, pt);
		ds_after_pt = pt_alone && try_pair(pt, ds);
		test_cpuc()->pebs_data_cfg = data_cfg;
		perf_pmu_enable(ds->pmu);
	}
	pt->aux_event = NULL;

	KUNIT_EXPECT_TRUE(test, ds_alone);
	KUNIT_EXPECT_TRUE(test, pt_alone);
	KUNIT_EXPECT_FALSE(test, pt_after_ds);
	KUNIT_EXPECT_FALSE(test, ds_after_pt);
}

static void restore_constraint_list(void *list)
{
	test_cpuc()->constraint_list = list;
}

static void allow_dynamic_constraints(struct kunit *test)
{
	struct event_constraint *list;

	list = kunit_kcalloc(test, X86_PMC_IDX_MAX, sizeof(*list), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, list);
	swap(test_cpuc()->constraint_list, list);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, restore_constraint_list, list), 0);
}

static struct perf_event *start_on(struct kunit *test, u64 counters, bool pinned)
{
	struct perf_event *event = open_branches(test, pinned);

	event->hw.dyn_constraint = counters;
	perf_event_enable(event);
	return event;
}

static void dynamic_constraint(struct kunit *test)
{
	static const u64 configs[] = { BRANCHES, BRANCHES, 0 };
	struct pmu_test_event *refused[2];
	struct perf_event *gone, *running;
	u64 counters;

	allow_dynamic_constraints(test);
	open_group(test, configs, refused);
	refused[0]->perf->hw.dyn_constraint = BIT(2);
	refused[1]->perf->hw.dyn_constraint = BIT(2);

	/* This moves the running event up the list. */
	gone = start_on(test, BIT(0), true);
	running = start_on(test, BIT(1), true);
	perf_event_disable(gone);
	KUNIT_ASSERT_PTR_EQ(test, test_cpuc()->event_list[0], running);

	scoped_guard(irqsave) {
		try_group(running->pmu, refused, 2);
		counters = test_cpuc()->event_constraint[0]->idxmsk64;
	}
	KUNIT_EXPECT_EQ(test, counters, BIT(1));

	/* Nor does an event that fits pass its constraint on. */
	KUNIT_EXPECT_EQ(test, start_on(test, BIT(2) | BIT(3), false)->hw.idx, 2);
	KUNIT_EXPECT_EQ(test, running->hw.idx, 1);
}

DECLARE_STATIC_CALL(x86_pmu_start_scheduling, *x86_pmu.start_scheduling);
DECLARE_STATIC_CALL(x86_pmu_commit_scheduling, *x86_pmu.commit_scheduling);
DECLARE_STATIC_CALL(x86_pmu_stop_scheduling, *x86_pmu.stop_scheduling);

static void disable_smt_workaround(void *unused)
{
	x86_pmu.flags &= ~PMU_FL_EXCL_ENABLED;
	test_cpuc()->excl_cntrs = NULL;
	static_call_update(x86_pmu_start_scheduling, x86_pmu.start_scheduling);
	static_call_update(x86_pmu_commit_scheduling, x86_pmu.commit_scheduling);
	static_call_update(x86_pmu_stop_scheduling, x86_pmu.stop_scheduling);
}

/* What the driver sets up at boot on Sandy Bridge to Haswell. */
static struct intel_excl_states *enable_smt_workaround(struct kunit *test)
{
	struct intel_excl_cntrs *excl;

	if (num_online_cpus() > 1)
		kunit_skip(test, "needs a single CPU");

	excl = kunit_kzalloc(test, sizeof(*excl), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, excl);
	raw_spin_lock_init(&excl->lock);

	allow_dynamic_constraints(test);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, disable_smt_workaround, NULL), 0);
	static_call_update(x86_pmu_start_scheduling, intel_start_scheduling);
	static_call_update(x86_pmu_commit_scheduling, intel_commit_scheduling);
	static_call_update(x86_pmu_stop_scheduling, intel_stop_scheduling);
	test_cpuc()->excl_cntrs = excl;
	x86_pmu.flags |= PMU_FL_EXCL_ENABLED;

	return &excl->states[test_cpuc()->excl_thread_id];
}

static void smt_exclusion(struct kunit *test)
{
	static const u64 configs[] = { LOADS, LOADS, LOADS, 0 };
	struct intel_excl_states *states = enable_smt_workaround(test);
	struct pmu_test_event *running[3], *refused[3];
	int i;

	/* The refused events remember the counters that the running ones now have. */
	open_group(test, configs, refused);
	open_group(test, configs, running);
	perf_event_enable(refused[0]->perf);
	perf_event_disable(refused[0]->perf);
	perf_event_enable(running[0]->perf);
	KUNIT_ASSERT_EQ(test, refused[0]->perf->hw.idx, running[0]->perf->hw.idx);

	scoped_guard(irqsave)
		try_group(running[0]->perf->pmu, refused, 3);
	for (i = 0; i < 3; i++)
		KUNIT_EXPECT_EQ(test, states->state[running[i]->perf->hw.idx], INTEL_EXCL_SHARED);

	perf_event_disable(running[0]->perf);
	for (i = 0; i < 3; i++)
		KUNIT_EXPECT_EQ(test, states->state[running[i]->perf->hw.idx], INTEL_EXCL_UNUSED);
}

static void set_branch_filter(struct perf_event *event, u32 filter)
{
	event->attr.sample_type = filter ? PERF_SAMPLE_BRANCH_STACK : 0;
	event->hw.branch_reg.reg = filter;
	event->hw.branch_reg.config = filter;
	event->hw.flags &= ~(PERF_X86_EVENT_NEEDS_BRANCH_STACK | PERF_X86_EVENT_LBR_SELECT);
	if (filter)
		event->hw.flags |= PERF_X86_EVENT_NEEDS_BRANCH_STACK | PERF_X86_EVENT_LBR_SELECT;
}

static void branch_filter(struct kunit *test)
{
	struct perf_event *running = open_branches(test, true);
	struct perf_event *stack = open_branches(test, false), *calls = open_branches(test, false);
	bool amd = pmu_test_has(PMU_TEST_AMD);
	void (*add)(struct perf_event *) = amd ? amd_pmu_lbr_add : intel_pmu_lbr_add;
	void (*del)(struct perf_event *) = amd ? amd_pmu_lbr_del : intel_pmu_lbr_del;
	const u32 filter = X86_BR_KERNEL | X86_BR_ANY;
	struct cpu_hw_events *cpuc = test_cpuc();
	int lbr_nr = 1, select;
	u64 br_sel, config;

	/* The LBR is reset for an event that has not run yet. */
	perf_event_enable(running);
	perf_event_disable(running);
	perf_event_enable(running);

	scoped_guard(irqsave) {
		perf_pmu_disable(running->pmu);
		swap(x86_pmu.lbr_nr, lbr_nr);
		set_branch_filter(running, filter);
		set_branch_filter(stack, X86_BR_USER | X86_BR_CALL_STACK);
		set_branch_filter(calls, X86_BR_USER | X86_BR_CALL);
		add(running);

		running->pmu->start_txn(running->pmu, PERF_PMU_TXN_ADD);
		add(stack);
		add(calls);
		del(stack);
		del(calls);
		running->pmu->cancel_txn(running->pmu);

		br_sel = cpuc->br_sel;
		select = cpuc->lbr_select;
		config = amd ? cpuc->lbr_sel->config : filter;

		del(running);
		set_branch_filter(running, 0);
		set_branch_filter(stack, 0);
		set_branch_filter(calls, 0);
		swap(x86_pmu.lbr_nr, lbr_nr);
		perf_pmu_enable(running->pmu);
	}

	KUNIT_EXPECT_EQ(test, br_sel, filter);
	KUNIT_EXPECT_EQ(test, config, filter);
	KUNIT_EXPECT_EQ(test, select, 1);
	KUNIT_EXPECT_EQ(test, cpuc->lbr_select, 0);
	KUNIT_EXPECT_EQ(test, x86_pmu.lbr_callstack_users, 0);
}

static const struct pmu_test_check scripted_checks[] = {
	PMU_TEST_CHECK(pebs_output, PMU_TEST_INTEL),
	PMU_TEST_CHECK(dynamic_constraint, PMU_TEST_INTEL | PMU_TEST_NO(PMU_TEST_ATOM)),
	PMU_TEST_CHECK(smt_exclusion, PMU_TEST_INTEL | PMU_TEST_NO(PMU_TEST_ATOM)),
	PMU_TEST_CHECK(branch_filter, PMU_TEST_ANY),
};

PMU_TEST_PARAM(scripted, scripted_checks);

static struct kunit_case transaction_cases[] = {
	KUNIT_CASE_PARAM(test_refused_group, txn_gen_params),
	PMU_TEST_CHECKS(scripted),
	{ }
};

static struct kunit_suite transaction_suite = {
	.name		= "x86_pmu_transaction",
	.init		= pmu_test_init,
	.test_cases	= transaction_cases,
};

kunit_test_suite(transaction_suite);
