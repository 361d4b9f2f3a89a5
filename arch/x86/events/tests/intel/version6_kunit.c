// SPDX-License-Identifier: GPL-2.0-only
/* What version 6 adds: counter snapshots in PEBS records, and auto counter reload. */
#include "pebs.h"

#define SKID	37

static struct pmu_test_event *record_group(struct kunit *test, enum pebs_mode mode,
					   struct pmu_test_event *leader)
{
	struct perf_event_attr attr = pebs_attr(mode, PERIOD);

	attr.sample_type |= PERF_SAMPLE_READ;
	attr.read_format = PERF_FORMAT_GROUP;
	attr.disabled = !leader;
	return pmu_test_record(test, &attr, leader);
}

/* A sample has the counts of its own instruction, however late the PMI is. */
static void check_snapshots(struct kunit *test, enum pebs_mode mode)
{
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS);
	struct pmu_test_event *leader = record_group(test, mode, NULL);
	struct pmu_test_event *member = pmu_test_open(test, &attr, leader);
	struct pmu_test_sample sample;
	u64 apart;

	perf_event_enable(leader->perf);
	apart = PERIOD + pebs_wait(leader);
	pmu_test_inject(test, "skid %d", SKID);
	pmu_test_retire(test, PMUSIM_USER, 5 * PERIOD + 500);
	perf_event_disable(leader->perf);

	while (pmu_test_next_sample(test, leader, &sample)) {
		u64 retired = sample.word[0] - pmu_test_address(PMUSIM_USER, 0);

		KUNIT_EXPECT_EQ(test, sample.word[1], 2);
		KUNIT_EXPECT_EQ(test, sample.word[3], retired);
		if (mode != PEBS_SINGLE) {
			KUNIT_EXPECT_EQ(test, retired, leader->samples * apart);
			KUNIT_EXPECT_EQ(test, sample.word[2], retired);
		}
	}
	KUNIT_EXPECT_EQ(test, leader->samples, 5);
	KUNIT_EXPECT_EQ(test, pmu_test_read(member), 5 * PERIOD + 500);

	/* The handler reloads a leader from its snapshot, and may drop the skid. */
	KUNIT_EXPECT_LE(test, 5 * PERIOD + 500 - pmu_test_read(leader),
			mode == PEBS_SINGLE ? 5 * SKID : 0);
}

static void snapshots_single(struct kunit *test)
{
	check_snapshots(test, PEBS_SINGLE);
}

static void snapshots_large(struct kunit *test)
{
	check_snapshots(test, PEBS_LARGE);
}

/* The member's own PMI reloads it while older values of it wait in the buffer. */
static void snapshots_of_sampling_member(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS, .sample_period = 2 * PERIOD + 300);
	struct pmu_test_event *leader = record_group(test, PEBS_LARGE, NULL);
	struct pmu_test_event *member = pmu_test_open(test, &attr, leader);

	perf_event_enable(leader->perf);
	pmu_test_retire(test, PMUSIM_USER, 10 * PERIOD + 500);
	perf_event_disable(leader->perf);

	KUNIT_EXPECT_EQ(test, pmu_test_recorded(test, leader), 10);
	KUNIT_EXPECT_EQ(test, member->samples, 4);
	KUNIT_EXPECT_EQ(test, pmu_test_read(member), 10 * PERIOD + 500);
}

static void snapshot_behind_is_ignored(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS);
	struct pmu_test_event *leader = record_group(test, PEBS_LARGE, NULL);
	struct pmu_test_event *member = pmu_test_open(test, &attr, leader);

	pmu_test_allow_faults();
	perf_event_enable(leader->perf);
	pmu_test_retire(test, PMUSIM_USER, 2 * PERIOD);
	pmu_test_inject(test, "rollback gp%d 1500", member->perf->hw.idx);
	pmu_test_retire(test, PMUSIM_USER, 2 * PERIOD + 500);
	perf_event_disable(leader->perf);
	KUNIT_EXPECT_EQ(test, pmu_test_read(member), 3 * PERIOD);
}

static void read_goes_beyond_snapshots(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS);
	struct pmu_test_event *leader = record_group(test, PEBS_LARGE, NULL);
	struct pmu_test_event *member = pmu_test_open(test, &attr, leader);

	perf_event_enable(leader->perf);
	for (int i = 1; i <= 5; i++) {
		pmu_test_retire(test, PMUSIM_USER, 700);
		KUNIT_EXPECT_EQ(test, pmu_test_read(member), i * 700);
		KUNIT_EXPECT_EQ(test, pmu_test_read(leader), i * 700);
	}
}

/* The leader is added as an ordinary event, and removed as one that has snapshots. */
static void snapshots_after_late_joiner(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS);
	struct pmu_test_event *leader = pmu_test_open(test, &attr, NULL);
	struct pmu_test_event *event;

	record_group(test, PEBS_LARGE, leader);
	perf_event_disable(leader->perf);

	event = record_group(test, PEBS_LARGE, NULL);
	perf_event_enable(event->perf);
	pmu_test_retire(test, PMUSIM_USER, 5 * PERIOD + 500);
	perf_event_disable(event->perf);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 5 * PERIOD + 500);
}

/* The records keep the counter of a member that has gone, whoever has it next. */
static void snapshots_spare_other_events(struct kunit *test)
{
	struct perf_event_attr attr = pebs_attr(PEBS_LARGE, PERIOD);
	struct pmu_test_event *leader, *member, *other;
	int idx;

	attr.sample_type |= PERF_SAMPLE_READ;
	attr.pinned = 1;
	leader = pmu_test_record(test, &attr, NULL);

	attr = (struct perf_event_attr)PMU_TEST_HW(BRANCH_INSTRUCTIONS, .sample_period = 470);
	member = pmu_test_open(test, &attr, leader);
	idx = member->perf->hw.idx;
	pmu_test_close(test, member);
	other = pmu_test_open(test, &attr, NULL);
	KUNIT_ASSERT_EQ(test, other->perf->hw.idx, idx);

	pmu_test_retire(test, PMUSIM_USER, 5 * PERIOD + 500);
	pmu_test_read(leader);
	KUNIT_EXPECT_EQ(test, pmu_test_read(other),
			pmu_test_truth(test, PMUSIM_BRANCHES, PMUSIM_BOTH));
}

/* The records that wait have the counter's value from before it had this event. */
static void check_older_snapshots(struct kunit *test, enum pebs_mode mode)
{
	struct perf_event_attr attr = pebs_attr(mode, PERIOD);
	struct pmu_test_event *leader, *member;

	attr.sample_type |= PERF_SAMPLE_READ;
	attr.pinned = 1;
	leader = pmu_test_record(test, &attr, NULL);

	attr = (struct perf_event_attr)PMU_TEST_HW(BRANCH_INSTRUCTIONS);
	member = pmu_test_open(test, &attr, leader);
	pmu_test_retire(test, PMUSIM_USER, 2 * PERIOD);
	pmu_test_close(test, member);
	pmu_test_inject(test, "hold");
	pmu_test_retire(test, PMUSIM_USER, 2 * PERIOD);

	attr = pebs_attr(PEBS_SINGLE, PERIOD);
	attr.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
	attr.sample_type |= PERF_SAMPLE_READ;
	member = pmu_test_record(test, &attr, NULL);
	pmu_test_inject(test, "release");
	pmu_test_retire(test, PMUSIM_USER, 500);
	KUNIT_EXPECT_EQ(test, pmu_test_read(member), 100);
}

static void snapshots_are_older_than_event(struct kunit *test)
{
	check_older_snapshots(test, PEBS_LARGE);
}

static void snapshot_waits_for_late_pmi(struct kunit *test)
{
	check_older_snapshots(test, PEBS_SINGLE);
}

/* Each record has both counters, and the handler reloads one before it gets to the other's. */
static void snapshots_of_two_groups(struct kunit *test)
{
	struct pmu_test_event *events[2];

	for (int i = 0; i < ARRAY_SIZE(events); i++)
		events[i] = record_group(test, PEBS_SINGLE, NULL);
	for (int i = 0; i < ARRAY_SIZE(events); i++)
		perf_event_enable(events[i]->perf);

	pmu_test_inject(test, "skid %d", SKID);
	pmu_test_retire(test, PMUSIM_USER, 5 * PERIOD + 500);

	for (int i = 0; i < ARRAY_SIZE(events); i++) {
		KUNIT_EXPECT_LE(test, 5 * PERIOD + 500 - pmu_test_read(events[i]), 5 * SKID);
		KUNIT_EXPECT_EQ(test, pmu_test_recorded(test, events[i]), 5);
	}
}

static void snapshots_keep_the_period(struct kunit *test)
{
	struct pmu_test_event *event = record_group(test, PEBS_LARGE, NULL);

	for (int i = 0; i < 4; i++) {
		perf_event_enable(event->perf);
		pmu_test_retire(test, PMUSIM_USER, 2 * PERIOD + 600);
		perf_event_disable(event->perf);
	}
	KUNIT_EXPECT_EQ(test, pmu_test_recorded(test, event), 10);
}

static void snapshots_of_new_period(struct kunit *test)
{
	struct pmu_test_event *event = record_group(test, PEBS_LARGE, NULL);

	perf_event_enable(event->perf);
	pmu_test_retire(test, PMUSIM_USER, 2 * PERIOD + 500);
	KUNIT_EXPECT_EQ(test, perf_event_period(event->perf, 7 * PERIOD), 0);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 2 * PERIOD + 500);
}

static void snapshots_of_topdown(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_RAW(INTEL_TD_SLOTS, .disabled = 1);
	struct perf_event_attr metric = PMU_TEST_RAW(INTEL_TD_METRIC_RETIRING);
	struct pmu_test_event *slots = pmu_test_open(test, &attr, NULL);
	struct pmu_test_event *retiring = pmu_test_open(test, &metric, slots);
	struct pmu_test_event *event = record_group(test, PEBS_LARGE, slots);
	u64 per_period, all;
	struct pmu_test_sample sample;

	pmu_test_inject(test, "topdown 20 20 20 40");
	perf_event_enable(slots->perf);
	pmu_test_retire(test, PMUSIM_USER, PERIOD);
	per_period = pmu_test_truth(test, PMUSIM_SLOTS, PMUSIM_BOTH);
	pmu_test_retire(test, PMUSIM_USER, 4 * PERIOD + 500);

	all = pmu_test_truth(test, PMUSIM_SLOTS, PMUSIM_BOTH);
	KUNIT_EXPECT_EQ(test, pmu_test_read(slots), all);
	KUNIT_EXPECT_LE(test, abs_diff(pmu_test_read(retiring), all / 5), 6);
	perf_event_disable(slots->perf);

	while (pmu_test_next_sample(test, event, &sample)) {
		KUNIT_EXPECT_EQ(test, sample.word[2], event->samples * per_period);
		KUNIT_EXPECT_LE(test, abs_diff(sample.word[3], sample.word[2] / 5), event->samples);
	}
	KUNIT_EXPECT_EQ(test, event->samples, 5);
}

/*
 * Sample branches when @period of them come within PERIOD instructions: either
 * counter's overflow reloads the branches, and the instructions reload themselves.
 */
static struct pmu_test_event *sample_ratio_at(struct kunit *test, u64 period, int precise_ip)
{
	struct perf_event_attr base = PMU_TEST_HW(INSTRUCTIONS, .sample_period = PERIOD,
						  .config2 = BIT(0), .disabled = 1);
	struct perf_event_attr attr = PMU_TEST_HW(BRANCH_INSTRUCTIONS, .sample_period = period,
						  .config2 = BIT(0), .precise_ip = precise_ip);
	struct pmu_test_event *leader = pmu_test_open(test, &base, NULL);
	struct pmu_test_event *event = pmu_test_open(test, &attr, leader);

	event->data = leader;
	perf_event_enable(leader->perf);
	return event;
}

static struct pmu_test_event *sample_ratio(struct kunit *test, u64 period)
{
	return sample_ratio_at(test, period, 0);
}

/* One instruction in five is a branch. */
static void expect_ratio_below(struct kunit *test, struct pmu_test_event *event)
{
	struct pmu_test_event *leader = event->data;

	pmu_test_retire(test, PMUSIM_USER, 20 * PERIOD + 500);
	KUNIT_EXPECT_EQ(test, event->samples, 0);
	KUNIT_EXPECT_EQ(test, leader->samples, 0);
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, core.pmis), 0);
}

static void ratio_is_not_reached(struct kunit *test)
{
	expect_ratio_below(test, sample_ratio(test, PERIOD / 4));
}

static void ratio_is_exceeded(struct kunit *test)
{
	struct pmu_test_event *event = sample_ratio(test, PERIOD / 8);

	pmu_test_retire(test, PMUSIM_USER, 20 * PERIOD);
	KUNIT_EXPECT_EQ(test, event->samples, 20);
}

/* The hardware does not say how often it has reloaded, so a count is a lower bound. */
static void reloads_are_no_faults(struct kunit *test)
{
	struct pmu_test_event *event = sample_ratio(test, PERIOD / 4);
	u64 last = 0, count;

	for (int i = 0; i < 20; i++) {
		pmu_test_retire(test, PMUSIM_USER, 370);
		count = pmu_test_read(event);
		KUNIT_EXPECT_GT(test, count, last);
		KUNIT_EXPECT_LE(test, count, pmu_test_truth(test, PMUSIM_BRANCHES, PMUSIM_BOTH));
		KUNIT_EXPECT_EQ(test, pmu_test_read(event->data), (i + 1) * 370);
		last = count;
	}
}

/* These reloads leave no record to tell of them. */
static void precise_count_does_not_fall(struct kunit *test)
{
	struct pmu_test_event *event = sample_ratio_at(test, PERIOD / 4, 1);
	u64 last = 0, count;

	for (int i = 0; i < 20; i++) {
		pmu_test_retire(test, PMUSIM_USER, 370);
		count = pmu_test_read(event);
		KUNIT_EXPECT_GE(test, count, last);
		KUNIT_EXPECT_LE(test, count, pmu_test_truth(test, PMUSIM_BRANCHES, PMUSIM_BOTH));
		last = count;
	}
	KUNIT_EXPECT_GT(test, last, PERIOD / 4);
}

/* Disabling an event leaves its CFG_B as it is. */
static void next_event_is_not_reloaded(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS, .sample_period = PERIOD);
	struct pmu_test_event *event = sample_ratio(test, PERIOD / 4), *leader = event->data;
	struct pmu_test_event *next[8];

	perf_event_disable(leader->perf);
	for (int i = 0; i < ARRAY_SIZE(next); i++)
		next[i] = pmu_test_create(test, &attr);

	pmu_test_inject(test, "skid 137");
	pmu_test_retire(test, PMUSIM_USER, 5 * PERIOD + 500);
	for (int i = 0; i < ARRAY_SIZE(next); i++)
		KUNIT_EXPECT_EQ(test, pmu_test_read(next[i]), 5 * PERIOD + 500);
}

static void reload_after_resume(struct kunit *test)
{
	struct pmu_test_event *event = sample_ratio(test, PERIOD / 4), *leader = event->data;

	perf_event_disable(leader->perf);
	pmu_test_resume(test);
	perf_event_enable(leader->perf);
	expect_ratio_below(test, event);
}

static const struct pmu_test_check checks[] = {
	PMU_TEST_CHECK(snapshots_single, PMU_TEST_SNAPSHOTS),
	PMU_TEST_CHECK(snapshots_large, PMU_TEST_SNAPSHOTS),
	PMU_TEST_CHECK(snapshots_of_sampling_member, PMU_TEST_SNAPSHOTS),
	PMU_TEST_CHECK(snapshot_behind_is_ignored, PMU_TEST_SNAPSHOTS),
	PMU_TEST_CHECK(read_goes_beyond_snapshots, PMU_TEST_SNAPSHOTS),
	PMU_TEST_CHECK(snapshots_spare_other_events, PMU_TEST_SNAPSHOTS),
	PMU_TEST_CHECK(snapshots_are_older_than_event, PMU_TEST_SNAPSHOTS),
	PMU_TEST_CHECK(snapshot_waits_for_late_pmi, PMU_TEST_SNAPSHOTS),
	PMU_TEST_CHECK(snapshots_of_two_groups, PMU_TEST_SNAPSHOTS),
	PMU_TEST_CHECK(snapshots_keep_the_period, PMU_TEST_SNAPSHOTS),
	PMU_TEST_CHECK(snapshots_of_new_period, PMU_TEST_SNAPSHOTS),
	PMU_TEST_CHECK(snapshots_of_topdown, PMU_TEST_SNAPSHOTS | PMU_TEST_METRICS),
	PMU_TEST_CHECK(ratio_is_not_reached, PMU_TEST_ACR),
	PMU_TEST_CHECK(ratio_is_exceeded, PMU_TEST_ACR),
	PMU_TEST_CHECK(reloads_are_no_faults, PMU_TEST_ACR),
	PMU_TEST_CHECK(precise_count_does_not_fall, PMU_TEST_ACR),
	PMU_TEST_CHECK(next_event_is_not_reloaded, PMU_TEST_ACR),
	PMU_TEST_CHECK(reload_after_resume, PMU_TEST_ACR),
	/* Last, as a driver that fails it skips the late setup from then on. */
	PMU_TEST_CHECK(snapshots_after_late_joiner, PMU_TEST_SNAPSHOTS),
};

PMU_TEST_PARAM(groups, checks);

static struct kunit_case version6_cases[] = {
	PMU_TEST_CHECKS(groups),
	{ }
};

static struct kunit_suite version6_suite = {
	.name		= "x86_pmu_version6",
	.init		= pmu_test_init,
	.test_cases	= version6_cases,
};

kunit_test_suite(version6_suite);
