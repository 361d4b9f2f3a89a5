// SPDX-License-Identifier: GPL-2.0
/*
 * TopDown shares are within half a point of the truth, whichever way the
 * hardware rounds. TOPDOWN_SWITCHES in the environment lengthens two cases.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kselftest_harness.h"

#include "lib/ring.h"
#include "lib/topdown.h"

#define SLOTS		2400000

/* In the guest's seconds, which pass quickly while it sleeps. */
#define TIMEOUT		3600

FIXTURE(shares) {
	struct perf_event_attr attr;
	struct td_counts start;
	unsigned int switches;
};

FIXTURE_VARIANT(shares) {
	const char *model;
};

FIXTURE_VARIANT_ADD(shares, nearest) { "nearest" };
FIXTURE_VARIANT_ADD(shares, truncate) { "truncate" };
FIXTURE_VARIANT_ADD(shares, sum_254) { "254" };
FIXTURE_VARIANT_ADD(shares, sum_256) { "256" };

FIXTURE_SETUP(shares)
{
	REQUIRE_FROZEN_TOPDOWN();
	sim_inject(0, "metrics %s", variant->model);
	self->attr = td_attr(TD_SLOTS);
	self->attr.config1 = td_autoclear();
	self->start = td_truth(SIM_USER);
	self->switches = atoi(getenv("TOPDOWN_SWITCHES") ?: "200");
	sim_inject(0, TD_MOSTLY_RETIRING);
}

FIXTURE_TEARDOWN(shares)
{
	if (sim_machine())
		sim_inject(0, "heal");
}

static void expect_true(struct __test_metadata *_metadata, struct td_counts seen,
			struct td_counts truth)
{
	TH_LOG("%llu slots, worst share off by %.3f points", seen.of[TD_SLOTS],
	       td_error(&seen, &truth));
	EXPECT_GT(truth.of[TD_SLOTS], 0);
	EXPECT_NEAR(truth.of[TD_SLOTS], seen.of[TD_SLOTS], 1);
	EXPECT_TRUE(td_error(&seen, &truth) < 0.5);
	EXPECT_TRUE(td_consistent(&seen));
}

static struct td_counts since(struct td_counts start)
{
	return td_since(td_truth(SIM_USER), start);
}

static void two_phases(unsigned int switches, __u64 instructions)
{
	sim_inject(0, "thaw");
	td_work(switches / 2, instructions);
	sim_inject(0, TD_MOSTLY_STALLED);
	td_work(switches / 2, instructions);
	sim_inject(0, "freeze");
}

TEST_F_TIMEOUT(shares, per_task, TIMEOUT)
{
	struct td_group group = td_open(self->attr, 0, -1);

	two_phases(self->switches, 2000);
	expect_true(_metadata, td_read(&group), since(self->start));
}

TEST_F_TIMEOUT(shares, per_cpu, TIMEOUT)
{
	struct td_counts start = td_truth(SIM_BOTH);
	struct td_group group;

	self->attr.exclude_kernel = 0;
	group = td_open(self->attr, -1, 0);
	two_phases(self->switches, 2000);
	expect_true(_metadata, td_read(&group), td_since(td_truth(SIM_BOTH), start));
}

/* Losing a slot per metric and switch would be several points here. */
TEST_F(shares, short_slices)
{
	struct td_group group = td_open(self->attr, 0, -1);

	for (int i = 0; i < 100; i++) {
		td_retire(sim_issue_width() == 8 ? 32 : 24);
		usleep(100);
	}
	expect_true(_metadata, td_read(&group), since(self->start));
}

/* Without metrics_autoclear, each switch is a small step in one long window. */
TEST_F(shares, one_window)
{
	struct td_group group = td_open(td_attr(TD_SLOTS), 0, -1);

	td_retire(1000ULL * SLOTS);
	sim_inject(0, TD_MOSTLY_STALLED);
	for (int i = 0; i < 100; i++) {
		usleep(100);
		td_retire(SLOTS);
	}
	expect_true(_metadata, td_read(&group), since(self->start));
}

/* Each interval is right by itself, also a short one after a long one. */
TEST_F(shares, intervals)
{
	struct td_group group = td_open(td_attr(TD_SLOTS), 0, -1);
	struct td_counts now, last = { };

	for (int i = 0; i < 4; i++) {
		self->start = td_truth(SIM_USER);
		sim_inject(0, i % 2 ? TD_MOSTLY_RETIRING : TD_MOSTLY_STALLED);
		td_retire(i % 2 ? SLOTS : 1000ULL * SLOTS);
		now = td_read(&group);
		expect_true(_metadata, td_since(now, last), since(self->start));
		last = now;
	}
}

TEST_F_TIMEOUT(shares, cleared_without_a_switch, TIMEOUT)
{
	struct td_group group;

	td_settle_timers();
	group = td_open(self->attr, -1, 0);
	for (int i = 0; i < 3; i++) {
		td_retire(SLOTS);
		td_await_timer();
		EXPECT_EQ(0, sim_register(0, "fixed3"));
		sim_inject(0, TD_MOSTLY_STALLED);
	}
	expect_true(_metadata, td_read(&group), since(self->start));
}

TEST_F(shares, multiplexed)
{
	struct td_group a = td_open(self->attr, -1, 0), b = td_open(self->attr, -1, 0);
	struct td_counts seen, other;

	for (int i = 0; i < 60; i++) {
		if (i == 30)
			sim_inject(0, TD_MOSTLY_STALLED);
		td_retire(SLOTS);
		usleep(1000);
	}
	seen = td_read(&a);
	other = td_read(&b);
	EXPECT_GT(seen.of[TD_SLOTS], 15 * SLOTS);
	EXPECT_GT(other.of[TD_SLOTS], 15 * SLOTS);
	EXPECT_TRUE(td_consistent(&other));

	/* One or the other has seen every slot. */
	for (int i = 0; i < TD_MAX_MEMBERS; i++)
		seen.of[i] += other.of[i];
	expect_true(_metadata, seen, since(self->start));
}

TEST_F(shares, inherited)
{
	struct td_group group;

	self->attr.inherit = 1;
	group = td_open(self->attr, 0, -1);
	td_retire(100 * SLOTS);
	sim_inject(0, TD_MOSTLY_STALLED);

	for (int child = 0; child < 3; child++) {
		if (fork())
			continue;
		for (int i = 0; i < 30; i++) {
			td_retire(SLOTS);
			usleep(100);
		}
		_exit(0);
	}
	while (wait(NULL) > 0)
		;

	expect_true(_metadata, td_read(&group), since(self->start));
	EXPECT_EQ(190 * SLOTS, event_read(group.fd[TD_SLOTS]));
}

TEST_F(shares, metrics_overflow)
{
	struct td_group group = td_open(td_attr(TD_SLOTS), 0, -1);

	for (int i = 0; i < 4; i++) {
		td_retire(SLOTS);
		usleep(100);
		sim_inject(0, "status %#llx", 1ULL << 48);
		sim_inject(0, "pmi");
		EXPECT_EQ(0, sim_register(0, "fixed3"));
		sim_inject(0, TD_MOSTLY_STALLED);
	}
	expect_true(_metadata, td_read(&group), since(self->start));
}

/* More than the counter holds, in a group that keeps its registers and never switches. */
TEST_F_TIMEOUT(shares, past_48_bits, TIMEOUT)
{
	struct perf_event_mmap_page *page;
	const __u64 step = 24ULL << 39;
	struct td_group group;

	td_settle_timers();
	group = td_open(td_attr(TD_SLOTS), -1, 0);
	page = ring_map(group.fd[TD_SLOTS], 0);
	for (int i = 1; i <= 24; i++) {
		if (i == 13)
			sim_inject(0, TD_MOSTLY_STALLED);
		td_retire(step);
		ASSERT_EQ(i * step, user_page_count(page));
		if (i <= 20)
			ASSERT_EQ(i * step, rdpmc(TD_RDPMC_SLOTS));
		td_await_timer();
	}
	expect_true(_metadata, td_read(&group), since(self->start));
}

/* {slots,metrics,instructions}:S */
TEST_F(shares, read_by_samples)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
	struct td_group group = td_open(self->attr, 0, -1);
	struct td_counts now = { }, last = { }, step;
	const struct perf_event_header *record;
	struct perf_event_mmap_page *ring;
	unsigned int samples = 0;

	attr.disabled = 0;
	attr.sample_period = 700;
	attr.sample_type = PERF_SAMPLE_READ;
	attr.read_format = PERF_FORMAT_GROUP;
	ring = ring_map(event_open(&attr, 0, -1, group.fd[TD_SLOTS]), 64);

	td_retire(SLOTS / 100);
	expect_true(_metadata, td_read(&group), since(self->start));

	while ((record = ring_next(ring))) {
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		memcpy(now.of, (const __u64 *)(record + 1) + 1, td_nr_members() * sizeof(__u64));
		step = td_since(now, last);
		ASSERT_TRUE(td_consistent(&step));
		EXPECT_NEAR(7000, 100 * td_percent(&step, TD_RETIRING), 50);
		last = now;
		samples++;
	}
	EXPECT_GE(samples, 5);
}

TEST_HARNESS_MAIN
