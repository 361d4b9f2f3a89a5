// SPDX-License-Identifier: GPL-2.0-only
/* Late PMIs of PEBS, TopDown and auto counter reload events. */
#include "../lib/nmis.h"
#include "pebs.h"

static struct pmu_test_event *open_pebs_of(struct kunit *test, enum pebs_mode mode,
					   u64 sample_type)
{
	struct perf_event_attr attr = pebs_attr(mode, PERIOD);

	attr.disabled = 1;
	attr.sample_type |= sample_type;
	return pmu_test_record(test, &attr, NULL);
}

static struct pmu_test_event *open_pebs(struct kunit *test, enum pebs_mode mode)
{
	return open_pebs_of(test, mode, 0);
}

static void overflow(struct kunit *test, struct pmu_test_event *event)
{
	perf_event_enable(event->perf);
	KUNIT_ASSERT_EQ(test, event->perf->state, PERF_EVENT_STATE_ACTIVE);
	pmu_test_inject(test, "hold");
	pmu_test_retire(test, PMUSIM_USER, PERIOD);
}

static void record(struct kunit *test, struct pmu_test_event *event)
{
	overflow(test, event);
	pmu_test_retire(test, PMUSIM_USER, pebs_wait(event));
}

/* Take the counters that have precise distribution. */
static void make_others_wait(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS, .pinned = 1);
	u64 taken = 0;

	while (pmusim_machine()->pebs_exact & ~taken)
		taken |= BIT_ULL(pmu_test_create(test, &attr)->perf->hw.idx);
}

static void check_nothing_owed(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, pmu_test_now(test)->core.status, 0);
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, unknown_nmis), 0);
	KUNIT_EXPECT_EQ(test, count_swallowed(test), 0);
}

static void check_late_pmi(struct kunit *test)
{
	fsleep(LATE_MS * USEC_PER_MSEC);
	KUNIT_EXPECT_TRUE(test, deliver_one());
	check_nothing_owed(test);
}

static void deliver_at_zero(struct pmusim_cpu *sim, enum pmusim_access access, u32 reg, u64 value)
{
	int *countdown = sim->on_access_data;

	if (!(*countdown)--)
		release_oldest(sim, NULL);
}

/* The PMI comes at each access while one PEBS event replaces another, and then after. */
static void sweep_replacement(struct kunit *test, enum pebs_mode mode)
{
	int *countdown = kunit_kzalloc(test, sizeof(*countdown), GFP_KERNEL);
	int at = 0;

	KUNIT_ASSERT_NOT_NULL(test, countdown);
	do {
		struct pmu_test_event *event = open_pebs(test, mode);
		struct pmu_test_event *next = open_pebs(test, mode);

		record(test, event);
		*countdown = at;
		pmu_test_on_access(test, deliver_at_zero, countdown);
		perf_event_disable(event->perf);
		perf_event_enable(next->perf);
		pmu_test_on_access(test, NULL, NULL);
		deliver_one();

		KUNIT_EXPECT_EQ(test, next->perf->hw.idx, event->perf->hw.idx);
		KUNIT_EXPECT_EQ_MSG(test, pmu_test_recorded(test, event), 1, "access %d", at);
		KUNIT_EXPECT_EQ_MSG(test, pmu_test_lost(event), 0, "access %d", at);
		KUNIT_EXPECT_EQ_MSG(test, pmu_test_read(event), PERIOD, "access %d", at);
		KUNIT_EXPECT_EQ_MSG(test, pmu_test_recorded(test, next), 0, "access %d", at);
		KUNIT_EXPECT_EQ_MSG(test, pmu_test_read(next), 0, "access %d", at);
		check_nothing_owed(test);

		pmu_test_close_recorded(test, event);
		pmu_test_close_recorded(test, next);
		at++;
	} while (*countdown < 0);
	KUNIT_EXPECT_GT(test, at, 5);
}

static void pebs_every_access(struct kunit *test)
{
	sweep_replacement(test, PEBS_SINGLE);
}

static void pebs_auto_reload_every_access(struct kunit *test)
{
	sweep_replacement(test, PEBS_AUTO_RELOAD);
}

static void pebs_after_close(struct kunit *test)
{
	struct pmu_test_event *event = open_pebs(test, PEBS_SINGLE);

	record(test, event);
	perf_event_disable(event->perf);
	KUNIT_EXPECT_EQ(test, pmu_test_recorded(test, event), 1);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), PERIOD);

	/* Unless it was acknowledged, the PMI could have drained the buffer in mid-drain. */
	KUNIT_EXPECT_EQ(test, pmu_test_now(test)->core.status, 0);

	pmu_test_close_recorded(test, event);
	check_late_pmi(test);
}

/* Return: The records that it has taken to reach the threshold. */
static u64 fill_buffer(struct kunit *test, struct pmu_test_event *event)
{
	u64 records = 0;

	perf_event_enable(event->perf);
	pmu_test_inject(test, "hold");

	guard(preempt)();
	while (!pmu_test_now(test)->core.nr_in_flight && ++records < 3000)
		pmusim_retire(PMU_TEST_CPU, PMUSIM_USER, PERIOD + pebs_wait(event));
	return records;
}

/* Only the last record of a drain in the PMI would see the callback. */
static void close_with_full_buffer(struct kunit *test, perf_overflow_handler_t handler)
{
	struct pmu_test_event *event = open_pebs(test, PEBS_LARGE);
	u64 records;

	event->perf->overflow_handler = handler;
	records = fill_buffer(test, event);
	perf_event_disable(event->perf);

	KUNIT_EXPECT_EQ(test, pmu_test_recorded(test, event), records);
	KUNIT_EXPECT_EQ(test, pmu_test_lost(event), 0);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), records * PERIOD);
	pmu_test_close_recorded(test, event);
	check_late_pmi(test);
}

static void large_pebs_after_close(struct kunit *test)
{
	close_with_full_buffer(test, perf_event_output_forward);
}

/* The overflow has armed PEBS, but the event that would be recorded never comes. */
static void pebs_without_record(struct kunit *test)
{
	struct pmu_test_event *event;

	make_others_wait(test);
	event = open_pebs(test, PEBS_SINGLE);
	overflow(test, event);
	perf_event_disable(event->perf);

	KUNIT_EXPECT_FALSE(test, deliver_one());
	KUNIT_EXPECT_EQ(test, pmu_test_recorded(test, event), 0);
	KUNIT_EXPECT_EQ(test, pmu_test_lost(event), 1);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), PERIOD);
	check_nothing_owed(test);
	pmu_test_close_recorded(test, event);
}

static struct pmu_test_event *create_sampler(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS, .sample_period = PERIOD);

	return pmu_test_create(test, &attr);
}

static void drop_sample(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
}

/* A stop cannot run the callback, and must not write what that might have dropped. */
static void pebs_with_callback(struct kunit *test)
{
	struct pmu_test_event *event;

	event = open_pebs(test, PEBS_SINGLE);
	event->perf->overflow_handler = drop_sample;
	record(test, event);
	perf_event_disable(event->perf);

	KUNIT_EXPECT_EQ(test, pmu_test_recorded(test, event), 0);
	KUNIT_EXPECT_EQ(test, pmu_test_lost(event), 1);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), PERIOD);
	pmu_test_close_recorded(test, event);
	check_late_pmi(test);
}

static atomic_t callbacks;

static void count_callback(struct perf_event *event, struct perf_sample_data *data,
			   struct pt_regs *regs)
{
	atomic_inc(&callbacks);
}

static void pebs_stop_waits_for_pmi(struct kunit *test)
{
	struct pmu_test_event *event;

	event = open_pebs(test, PEBS_SINGLE);
	event->perf->overflow_handler = count_callback;
	atomic_set(&callbacks, 0);

	perf_event_enable(event->perf);
	pmu_test_inject(test, "late %ld", 90 * NSEC_PER_USEC);
	pmu_test_retire(test, PMUSIM_USER, PERIOD + pebs_wait(event));
	perf_event_disable(event->perf);

	KUNIT_EXPECT_EQ(test, atomic_read(&callbacks), 1);
	KUNIT_EXPECT_EQ(test, pmu_test_lost(event), 0);
	check_nothing_owed(test);
	pmu_test_close_recorded(test, event);
}

/* The stack that a stop would unwind is perf's own. */
static void pebs_with_call_chain(struct kunit *test)
{
	struct pmu_test_event *event;

	event = open_pebs_of(test, PEBS_AUTO_RELOAD, PERF_SAMPLE_CALLCHAIN);
	record(test, event);
	record(test, event);
	perf_event_disable(event->perf);

	KUNIT_EXPECT_EQ(test, pmu_test_recorded(test, event), 0);
	KUNIT_EXPECT_EQ(test, pmu_test_lost(event), 2);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 2 * PERIOD);

	pmu_test_inject(test, "release");
	pmu_test_close_recorded(test, event);
}

static void large_pebs_with_callback(struct kunit *test)
{
	close_with_full_buffer(test, drop_sample);
}

/* What throttling does to each member of a group. */
static void stop_sibling(struct pmu_test_event *event, struct perf_sample_data *data,
			 struct pt_regs *regs)
{
	struct perf_event *sibling = event->data;

	sibling->pmu->stop(sibling, 0);
}

static void pebs_throttled_without_record(struct kunit *test)
{
	struct pmu_test_event *leader, *event;

	make_others_wait(test);
	leader = create_sampler(test);
	event = open_pebs(test, PEBS_SINGLE);
	leader->data = event->perf;
	leader->on_sample = stop_sibling;

	overflow(test, event);
	KUNIT_EXPECT_TRUE(test, deliver_one());
	KUNIT_EXPECT_EQ(test, leader->samples, 1);
	KUNIT_EXPECT_EQ(test, pmu_test_lost(event), 1);
	check_nothing_owed(test);
	pmu_test_close(test, leader);

	/* Unthrottling does not reload the counter, yet it has to overflow again. */
	scoped_guard(irqsave) {
		perf_pmu_disable(event->perf->pmu);
		event->perf->pmu->start(event->perf, 0);
		perf_pmu_enable(event->perf->pmu);
	}
	pmu_test_retire(test, PMUSIM_USER, PERIOD);
	KUNIT_EXPECT_EQ(test, pmu_test_now(test)->core.status, BIT_ULL(event->perf->hw.idx));
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 2 * PERIOD);
	pmu_test_close_recorded(test, event);
}

/* A record holds the member's counter from before its overflow is settled. */
static void snapshots_precede_reload(struct kunit *test)
{
	struct perf_event_attr sampled = PMU_TEST_HW(INSTRUCTIONS, .sample_period = PERIOD + 100);
	struct perf_event_attr attr = pebs_attr(PEBS_LARGE, PERIOD);
	struct pmu_test_event *member, *event;

	attr.sample_type |= PERF_SAMPLE_READ;
	attr.read_format = PERF_FORMAT_GROUP;
	attr.disabled = 1;
	event = pmu_test_record(test, &attr, NULL);
	member = pmu_test_open(test, &sampled, event);

	record(test, event);
	pmu_test_retire(test, PMUSIM_USER, 200);
	KUNIT_ASSERT_EQ(test, perf_event_period(member->perf, 10 * PERIOD), 0);
	while (deliver_one())
		;

	KUNIT_EXPECT_EQ(test, pmu_test_lost(member), 1);
	KUNIT_EXPECT_EQ(test, member->samples, 0);
	KUNIT_EXPECT_EQ(test, pmu_test_read(member), PERIOD + 200);
	KUNIT_EXPECT_EQ(test, pmu_test_recorded(test, event), 1);
}

/* Return: An event that the overflows of the members in @mask reload. It is the second. */
static struct pmu_test_event *open_reloaded(struct kunit *test, u64 mask)
{
	struct perf_event_attr other = PMU_TEST_HW(CPU_CYCLES, .sample_period = 100 * PERIOD,
						   .disabled = 1);
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS, .sample_period = PERIOD,
						  .config2 = mask);
	struct pmu_test_event *leader = pmu_test_open(test, &other, NULL);
	struct pmu_test_event *event = pmu_test_open(test, &attr, leader);

	event->data = leader;
	perf_event_enable(leader->perf);
	return event;
}

static void acr_after_close(struct kunit *test)
{
	struct pmu_test_event *event = open_reloaded(test, BIT(0)), *leader = event->data;

	overflow(test, event);
	perf_event_disable(leader->perf);
	KUNIT_EXPECT_EQ(test, pmu_test_lost(event), 1);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), PERIOD);

	pmu_test_close(test, event);
	pmu_test_close(test, leader);
	check_late_pmi(test);
}

/* Such an event raises no PMI. */
static void acr_reloads_itself(struct kunit *test)
{
	struct pmu_test_event *event = open_reloaded(test, BIT(1)), *leader = event->data;

	overflow(test, event);
	perf_event_disable(leader->perf);
	KUNIT_EXPECT_FALSE(test, deliver_one());
	KUNIT_EXPECT_EQ(test, pmu_test_lost(event), 0);

	/* Its status bit is all that is left of the overflow. */
	KUNIT_EXPECT_LE(test, count_swallowed(test), 1);
	KUNIT_EXPECT_EQ(test, count_swallowed(test), 0);
}

static void close_with_metrics_overflow(struct kunit *test)
{
	struct perf_event_attr slots = PMU_TEST_RAW(INTEL_TD_SLOTS, .disabled = 1);
	struct perf_event_attr retiring = PMU_TEST_RAW(INTEL_TD_METRIC_RETIRING);
	struct pmu_test_event *leader = pmu_test_open(test, &slots, NULL);
	struct pmu_test_event *metric = pmu_test_open(test, &retiring, leader);

	overflow(test, leader);
	pmu_test_inject(test, "status %llu", BIT_ULL(GLOBAL_STATUS_PERF_METRICS_OVF_BIT));
	perf_event_disable(leader->perf);
	KUNIT_EXPECT_EQ(test, pmu_test_read(leader),
			pmu_test_truth(test, PMUSIM_SLOTS, PMUSIM_BOTH));

	pmu_test_close(test, metric);
	pmu_test_close(test, leader);
}

static void metrics_after_close(struct kunit *test)
{
	close_with_metrics_overflow(test);
	pmu_test_inject(test, "pmi");
	check_late_pmi(test);
}

/* The handler still runs while the last event releases the DS area. */
static void pmi_while_ds_is_released(struct kunit *test)
{
	struct cpu_hw_events *cpuc = per_cpu_ptr(&cpu_hw_events, PMU_TEST_CPU);
	struct pmu_test_event *event = open_pebs(test, PEBS_LARGE);
	struct debug_store *ds;

	fill_buffer(test, event);
	perf_event_disable(event->perf);
	KUNIT_ASSERT_TRUE(test, pmu_test_now(test)->core.status & GLOBAL_STATUS_BUFFER_OVF);

	/* As release_ds_buffer() does, with no register access for a test to wait for. */
	ds = xchg(&cpuc->ds, NULL);
	KUNIT_EXPECT_TRUE(test, deliver_one());
	cpuc->ds = ds;

	check_nothing_owed(test);
}

static void old_status_hides_nothing(struct kunit *test)
{
	close_with_metrics_overflow(test);
	msleep(120);
	KUNIT_EXPECT_EQ(test, count_swallowed(test), 0);
}

static const struct pmu_test_check late_checks[] = {
	PMU_TEST_CHECK(pebs_every_access, PMU_TEST_PEBS),
	PMU_TEST_CHECK(pebs_auto_reload_every_access, PMU_TEST_PEBS),
	PMU_TEST_CHECK(pebs_after_close, PMU_TEST_PEBS),
	PMU_TEST_CHECK(large_pebs_after_close, PMU_TEST_PEBS),
	PMU_TEST_CHECK(pmi_while_ds_is_released, PMU_TEST_PEBS | PMU_TEST_NO(PMU_TEST_ARCH_PEBS)),
	PMU_TEST_CHECK(pebs_without_record, PMU_TEST_PEBS),
	PMU_TEST_CHECK(pebs_with_callback, PMU_TEST_PEBS),
	PMU_TEST_CHECK(pebs_stop_waits_for_pmi, PMU_TEST_PEBS),
	PMU_TEST_CHECK(pebs_with_call_chain, PMU_TEST_PEBS),
	PMU_TEST_CHECK(large_pebs_with_callback, PMU_TEST_PEBS),
	PMU_TEST_CHECK(pebs_throttled_without_record, PMU_TEST_PEBS),
	PMU_TEST_CHECK(snapshots_precede_reload, PMU_TEST_SNAPSHOTS),
	PMU_TEST_CHECK(acr_after_close, PMU_TEST_ACR),
	PMU_TEST_CHECK(acr_reloads_itself, PMU_TEST_ACR),
	PMU_TEST_CHECK(metrics_after_close, PMU_TEST_METRICS),
	PMU_TEST_CHECK(old_status_hides_nothing, PMU_TEST_METRICS),
};

PMU_TEST_PARAM(late, late_checks);

static struct kunit_case intel_pmi_cases[] = {
	PMU_TEST_CHECKS(late),
	{ }
};

static struct kunit_suite intel_pmi_suite = {
	.name		= "x86_pmu_intel_pmi",
	.init		= pmi_init,
	.test_cases	= intel_pmi_cases,
};

kunit_test_suite(intel_pmi_suite);
