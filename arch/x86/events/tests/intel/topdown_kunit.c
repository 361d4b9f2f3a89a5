// SPDX-License-Identifier: GPL-2.0-only
/* TopDown: the driver's shares against the true ones, and PMIs in the middle of its work. */
#include <linux/delay.h>
#include <linux/nmi.h>

#include "../../perf_event.h"
#include "../../intel/topdown.h"
#include "../../intel/topdown_window.h"
#include "../lib/fixture.h"

#define REG_SLOTS	0x30c
#define REG_METRICS	0x329
#define REG_FIXED_CTRL	0x38d
#define REG_GLOBAL_CTRL	0x38f

static const u8 retiring[PMUSIM_NR_METRICS] = { 70, 10, 10, 10, 60, 3, 10, 1 };
static const u8 stalled[PMUSIM_NR_METRICS] = { 10, 10, 10, 70, 2, 10, 1, 55 };

static u64 level1(const u64 *parts)
{
	return parts[0] + parts[1] + parts[2] + parts[3];
}

static void load(struct kunit *test, struct pmusim_core *core, u64 slots, u64 metrics)
{
	KUNIT_ASSERT_EQ(test, pmusim_core_wrmsr(core, REG_SLOTS, slots), 0);
	KUNIT_ASSERT_EQ(test, pmusim_core_wrmsr(core, REG_METRICS, metrics), 0);
}

/* A private PMU that counts slots and metrics. */
static struct pmusim_core *new_core(struct kunit *test, bool truncate)
{
	struct pmusim_core *core = kunit_kzalloc(test, sizeof(*core), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, core);
	pmusim_core_init(core, pmusim_machine());
	core->faults.truncate = truncate;
	KUNIT_ASSERT_EQ(test, pmusim_core_wrmsr(core, REG_FIXED_CTRL, 0x3000), 0);
	KUNIT_ASSERT_EQ(test, pmusim_core_wrmsr(core, REG_GLOBAL_CTRL,
						BIT_ULL(35) | PMUSIM_GLOBAL_METRICS), 0);
	load(test, core, 0, 0);
	return core;
}

static void models_round_differently(struct kunit *test)
{
	/* Out of 255: 2.55, 5.1, 22.95 and 224.4, with each child as large as its parent. */
	static const u8 shares[PMUSIM_NR_METRICS] = { 1, 2, 9, 88, 1, 2, 9, 88 };
	static const u64 expected[] = { 0xe0160502e0170503, 0xe0170503e1170502 };

	for (unsigned int truncate = 0; truncate < 2; truncate++) {
		struct pmusim_core *core = new_core(test, truncate);

		pmusim_core_set_shares(core, shares);
		pmusim_core_retire(core, PMUSIM_USER, 1000000);
		KUNIT_EXPECT_EQ(test, pmusim_metrics_read(core), expected[truncate]);
	}
}

/* Retiring falls from 76.5 to 75.9 of 255 in steps of 0.3, with restores in between. */
static void models_restore_differently(struct kunit *test)
{
	static const u8 idle[PMUSIM_NR_METRICS] = { 0, 10, 20, 70 };
	u8 moved[2];

	for (unsigned int truncate = 0; truncate < 2; truncate++) {
		struct pmusim_core *core = new_core(test, truncate);
		u64 first, metrics;

		pmusim_core_retire(core, PMUSIM_USER, 1000000);
		first = pmusim_metrics_read(core);
		pmusim_core_set_shares(core, idle);

		for (unsigned int step = 0; step < 2; step++) {
			metrics = pmusim_metrics_read(core);
			load(test, core, core->counters[PMUSIM_SLOTS_COUNTER].value, metrics);
			KUNIT_EXPECT_EQ(test, (u32)pmusim_metrics_read(core), (u32)metrics);
			pmusim_core_retire(core, PMUSIM_USER, 4000);
		}
		moved[truncate] = first - pmusim_metrics_read(core);
	}
	KUNIT_EXPECT_EQ(test, moved[false], 0);
	KUNIT_EXPECT_EQ(test, moved[true], 1);
}

static void many_windows(struct kunit *test, bool truncate)
{
	struct pmusim_core *core = new_core(test, truncate);
	u64 parts[TOPDOWN_METRICS], counts[TOPDOWN_METRICS] = { };
	struct pmusim_workload *workload = &core->workload;
	struct topdown_window window = { };
	u64 slots = 0;

	for (unsigned int n = 0; n < 100000; n++) {
		if (n % 50000 == 0)
			pmusim_core_set_shares(core, n ? stalled : retiring);

		pmusim_core_retire(core, PMUSIM_USER, 20 + n % 7);
		slots += topdown_window_advance(&window, core->counters[PMUSIM_SLOTS_COUNTER].value,
						pmusim_metrics_read(core), parts);
		for (unsigned int i = 0; i < TOPDOWN_METRICS; i++)
			counts[i] += parts[i];

		topdown_window_restart(&window);
		load(test, core, 0, 0);
	}

	KUNIT_EXPECT_EQ(test, slots, pmusim_workload_count(workload, PMUSIM_SLOTS, PMUSIM_USER));
	KUNIT_EXPECT_EQ(test, level1(counts), slots);
	for (unsigned int i = 0; i < TOPDOWN_METRICS; i++) {
		u64 truth = pmusim_workload_count(workload, PMUSIM_RETIRING + i, PMUSIM_USER);

		KUNIT_EXPECT_LT_MSG(test, abs_diff(counts[i], truth), slots / 200, "metric %u", i);
	}
}

static void many_windows_nearest(struct kunit *test)
{
	many_windows(test, false);
}

static void many_windows_truncate(struct kunit *test)
{
	many_windows(test, true);
}

/* Three metrics stop growing, and must not collect what rounding adds to them. */
static void one_window(struct kunit *test, bool truncate)
{
	static const u8 only_stalled[PMUSIM_NR_METRICS] = { 0, 0, 0, 100, 0, 0, 0, 60 };
	struct pmusim_core *core = new_core(test, truncate);
	u64 parts[TOPDOWN_METRICS], counts[TOPDOWN_METRICS] = { };
	struct topdown_window window = { };

	for (unsigned int n = 0; n < 1000; n++) {
		if (n == 400)
			pmusim_core_set_shares(core, only_stalled);

		pmusim_core_retire(core, PMUSIM_USER, 100000);
		topdown_window_advance(&window, core->counters[PMUSIM_SLOTS_COUNTER].value,
				       pmusim_metrics_read(core), parts);

		for (unsigned int i = 0; i < TOPDOWN_METRICS; i++) {
			u64 truth = pmusim_workload_count(&core->workload, PMUSIM_RETIRING + i,
							  PMUSIM_USER);

			counts[i] += parts[i];
			KUNIT_ASSERT_LT_MSG(test, abs_diff(counts[i], truth), window.slots / 200,
					    "metric %u, reading %u", i, n);
		}
	}
}

static void one_window_nearest(struct kunit *test)
{
	one_window(test, false);
}

static void one_window_truncate(struct kunit *test)
{
	one_window(test, true);
}

/* Slots, level 1 and an event to sample. */
struct group {
	struct pmu_test_event	*slots;
	struct pmu_test_event	*metrics[TOPDOWN_LEVEL1];
	struct pmu_test_event	*sampler;
	unsigned int		countdown;
	unsigned int		skid;
	bool			too_late;
};

static struct group *open_group(struct kunit *test, u64 period)
{
	struct perf_event_attr sampler = PMU_TEST_HW(INSTRUCTIONS, .sample_period = period);
	struct group *group = kunit_kzalloc(test, sizeof(*group), GFP_KERNEL);
	struct perf_event_attr attr = PMU_TEST_RAW(0x400, .exclude_kernel = 1);

	KUNIT_ASSERT_NOT_NULL(test, group);
	attr.config1 = INTEL_TD_CFG_AUTOCLEAR;
	group->slots = pmu_test_open(test, &attr, NULL);
	attr.config1 = 0;
	for (unsigned int i = 0; i < TOPDOWN_LEVEL1; i++) {
		attr.config = 0x8000 + (i << 8);
		group->metrics[i] = pmu_test_open(test, &attr, group->slots);
	}
	group->sampler = pmu_test_open(test, &sampler, group->slots);
	return group;
}

static void expect_level1(struct kunit *test, struct group *group, u64 slots)
{
	u64 counts[TOPDOWN_LEVEL1];

	for (unsigned int i = 0; i < TOPDOWN_LEVEL1; i++)
		counts[i] = pmu_test_read(group->metrics[i]);

	KUNIT_ASSERT_EQ(test, pmu_test_read(group->slots), slots);
	KUNIT_ASSERT_EQ(test, level1(counts), slots);
}

static void overflow_at_access(struct pmusim_cpu *sim, enum pmusim_access access, u32 reg,
			       u64 value)
{
	struct group *group = sim->on_access_data;

	if (group->countdown && !--group->countdown) {
		sim->core.status |= PMUSIM_GLOBAL_METRICS;
		pmusim_core_raise(&sim->core);
	}
}

/* A metrics overflow after each register access of a read, a stop and a start. */
static void overflow_at_every_access(struct kunit *test)
{
	struct group *group = open_group(test, 0);
	unsigned int access = 0;
	bool missed;

	pmu_test_on_access(test, overflow_at_access, group);
	do {
		pmu_test_retire(test, PMUSIM_USER, 1000);
		WRITE_ONCE(group->countdown, ++access);
		pmu_test_read(group->slots);
		pmu_test_retire(test, PMUSIM_USER, 1000);
		perf_event_disable(group->slots->perf);
		perf_event_enable(group->slots->perf);
		missed = xchg(&group->countdown, 0);

		expect_level1(test, group, pmu_test_truth(test, PMUSIM_SLOTS, PMUSIM_BOTH));
	} while (!missed);

	KUNIT_EXPECT_GT(test, access, 10);
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, core.pmis), access - 1);
}

/* A kernel with slow PMIs would not reach the limit within a tick. */
static void use_up_the_tick(struct pmu_test_event *event, struct perf_sample_data *data,
			    struct pt_regs *regs)
{
	struct hw_perf_event *hwc = &event->perf->hw;

	hwc->interrupts = max_t(u64, hwc->interrupts, sysctl_perf_event_sample_rate);
}

/* Throttling stops the members from the PMI, with no update, and the tick restarts them. */
static void throttled(struct kunit *test)
{
	struct group *group = open_group(test, 1000);
	u64 rate, instructions;

	group->sampler->on_sample = use_up_the_tick;

	/* The sampler's count is the time for which the group ran. */
	for (unsigned int round = 0; round < 2; round++) {
		pmu_test_retire(test, PMUSIM_USER, 100000000);
		schedule_timeout_uninterruptible(2);
	}
	instructions = pmu_test_read(group->sampler);
	rate = pmu_test_now(test)->core.workload.rate[PMUSIM_SLOTS];

	KUNIT_EXPECT_GT(test, instructions, 0);
	KUNIT_EXPECT_LT(test, instructions, 100000000);
	expect_level1(test, group, instructions * rate / 1000000);
}

/* As when the PMI throttles a group, or the tick ends that. */
static void throttle(struct perf_event *leader, bool stop)
{
	void (*change)(struct perf_event *event, int flags);
	struct perf_event *sibling;

	change = stop ? leader->pmu->stop : leader->pmu->start;
	change(leader, 0);
	list_for_each_entry(sibling, &leader->sibling_list, sibling_list)
		change(sibling, 0);
}

static struct perf_event *to_throttle;

static int throttle_in_nmi(unsigned int type, struct pt_regs *regs)
{
	struct perf_event *leader = xchg(&to_throttle, NULL);

	if (!leader)
		return NMI_DONE;

	throttle(leader, true);
	return NMI_HANDLED;
}

static void remove_nmi_handler(void *name)
{
	unregister_nmi_handler(NMI_LOCAL, name);
}

/* Send a PMI as the fold disables the PMU, and have it arrive by the first read. */
static void skid_into_fold(struct pmusim_cpu *sim, enum pmusim_access access, u32 reg, u64 value)
{
	struct group *group = sim->on_access_data;

	if (group->skid) {
		sim->core.faults.skid = group->skid;
		pmusim_core_raise(&sim->core);
		sim->core.faults.skid = 0;
		sim->frozen = false;
		group->skid = 0;
	} else if (!sim->frozen) {
		sim->frozen = true;
		group->too_late = sim->core.nr_in_flight;
		pmusim_core_release(&sim->core);
	}
}

/* A PMI that is on its way stops the group at each instruction of a fold's start. */
static void throttled_as_a_fold_begins(struct kunit *test)
{
	u64 rate = pmu_test_now(test)->core.workload.rate[PMUSIM_SLOTS];
	struct group *group = open_group(test, 0);
	struct perf_event *leader = group->slots->perf;
	unsigned int skid = 0;

	KUNIT_ASSERT_EQ(test, register_nmi_handler(NMI_LOCAL, throttle_in_nmi, 0, "topdown"), 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, remove_nmi_handler, "topdown"), 0);
	pmu_test_on_access(test, skid_into_fold, group);

	while (!READ_ONCE(group->too_late)) {
		pmu_test_retire(test, PMUSIM_USER, 1000);
		scoped_guard(irqsave) {
			WRITE_ONCE(to_throttle, leader);
			WRITE_ONCE(group->skid, ++skid);
			intel_topdown_flush();

			perf_pmu_disable(leader->pmu);
			throttle(leader, false);
			perf_pmu_enable(leader->pmu);
		}
		KUNIT_ASSERT_NULL(test, to_throttle);
		KUNIT_ASSERT_EQ(test, pmu_test_read(group->slots), skid * rate / 1000);
	}

	KUNIT_EXPECT_GT(test, skid, 10);
	expect_level1(test, group, skid * rate / 1000);
}

/* No simulated machine has PEBS, so these stand in for a record in its buffer. */
static u64 record_slots, record_metrics;

static void take_snapshot(void)
{
	guard(irqsave)();
	record_metrics = rdpmc(INTEL_PMC_FIXED_RDPMC_METRICS);
	record_slots = rdpmc(INTEL_PMC_FIXED_RDPMC_BASE | 3);
}

static void drain_snapshot(struct pt_regs *regs, struct perf_sample_data *data)
{
	if (record_slots)
		intel_topdown_snapshot(record_slots, record_metrics);
	record_slots = 0;
}

static void drain_now(struct perf_event *leader)
{
	guard(irqsave)();
	perf_pmu_disable(leader->pmu);
	drain_snapshot(NULL, NULL);
	perf_pmu_enable(leader->pmu);
}

/* The registers run on after a snapshot, so the next reading includes it. */
static void snapshots_count_once(struct kunit *test)
{
	struct group *group = open_group(test, 0);

	for (unsigned int i = 0; i < 3; i++) {
		pmu_test_retire(test, PMUSIM_USER, 1000);
		take_snapshot();
		drain_now(group->slots->perf);
	}
	pmu_test_retire(test, PMUSIM_USER, 1000);
	expect_level1(test, group, pmu_test_truth(test, PMUSIM_SLOTS, PMUSIM_BOTH));
}

static long clear_metrics(struct pmusim_cpu *sim, void *data)
{
	return pmusim_core_wrmsr(&sim->core, REG_SLOTS, 0) ?:
	       pmusim_core_wrmsr(&sim->core, REG_METRICS, 0);
}

/* In metrics clear mode they start from zero after it. */
static void clearing_snapshots_count_in_full(struct kunit *test)
{
	struct group *group = open_group(test, 0);
	struct perf_event *leader = group->slots->perf;

	for (unsigned int i = 0; i < 3; i++) {
		pmu_test_retire(test, PMUSIM_USER, 1000);
		take_snapshot();
		KUNIT_ASSERT_EQ(test, pmusim_call(PMU_TEST_CPU, clear_metrics, NULL), 0);

		leader->attr.config1 |= INTEL_TD_CFG_METRIC_CLEAR;
		drain_now(leader);
		leader->attr.config1 &= ~INTEL_TD_CFG_METRIC_CLEAR;
	}
	expect_level1(test, group, pmu_test_truth(test, PMUSIM_SLOTS, PMUSIM_BOTH));
}

/* A large PEBS buffer can hold a snapshot for longer than the timer takes. */
static void timer_drains_snapshots(struct kunit *test)
{
	struct group *group = open_group(test, 0);
	struct perf_event *leader = group->slots->perf;

	pmu_test_retire(test, PMUSIM_USER, 1000);
	take_snapshot();
	pmu_test_retire(test, PMUSIM_USER, 1000);

	static_call_update(x86_pmu_drain_pebs, drain_snapshot);
	leader->hw.flags |= PERF_X86_EVENT_PEBS_CNTR;

	/* The timer is deferrable, so it needs a busy tick some time after it is due. */
	msleep(1300);
	mdelay(3 * MSEC_PER_SEC / HZ);

	leader->hw.flags &= ~PERF_X86_EVENT_PEBS_CNTR;
	static_call_update(x86_pmu_drain_pebs, x86_pmu.drain_pebs);

	KUNIT_EXPECT_EQ(test, pmu_test_now(test)->core.counters[PMUSIM_SLOTS_COUNTER].value, 0);
	drain_now(leader);
	expect_level1(test, group, pmu_test_truth(test, PMUSIM_SLOTS, PMUSIM_BOTH));
}

/* Taking another event away makes the driver stop and start those after it. */
static void reprogrammed(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(BRANCH_INSTRUCTIONS, .pinned = 1);
	struct pmu_test_event *before = pmu_test_create(test, &attr);
	struct group *group = open_group(test, 0);

	pmu_test_retire(test, PMUSIM_USER, 1000);
	pmu_test_close(test, before);
	pmu_test_retire(test, PMUSIM_USER, 1000);
	pmu_test_close(test, group->sampler);
	pmu_test_create(test, &attr);
	pmu_test_retire(test, PMUSIM_USER, 1000);

	expect_level1(test, group, pmu_test_truth(test, PMUSIM_SLOTS, PMUSIM_BOTH));
}

/* The handler gives up on a stuck status bit, and zeroes every counter. */
static void survives_a_pmu_reset(struct kunit *test)
{
	struct group *group = open_group(test, 0);

	pmu_test_retire(test, PMUSIM_USER, 1000);
	pmu_test_read(group->slots);

	pmu_test_expect_report("intel_pmu_handle_irq");
	pmu_test_inject(test, "stuck 0x80");
	pmu_test_inject(test, "pmi");
	pmu_test_inject(test, "stuck 0");
	KUNIT_EXPECT_GT(test, pmu_test_delta(test, accesses[PMUSIM_RDMSR]), 100);

	pmu_test_retire(test, PMUSIM_USER, 1000);
	expect_level1(test, group, pmu_test_truth(test, PMUSIM_SLOTS, PMUSIM_BOTH));
}

/* Slots that overflow set the metrics' status bit too, with no group to fold. */
static void slots_alone_can_be_sampled(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_RAW(0x400, .sample_period = 100003);
	struct pmu_test_event *slots = pmu_test_create(test, &attr);
	u64 truth;

	pmu_test_inject(test, "skid 100");
	pmu_test_retire(test, PMUSIM_USER, 260000);
	truth = pmu_test_truth(test, PMUSIM_SLOTS, PMUSIM_BOTH);

	KUNIT_EXPECT_EQ(test, pmu_test_read(slots), truth);
	KUNIT_EXPECT_EQ(test, slots->samples, truth / attr.sample_period);
}

static const struct pmu_test_check checks[] = {
	PMU_TEST_CHECK(models_round_differently, PMU_TEST_LEVEL2),
	PMU_TEST_CHECK(models_restore_differently, PMU_TEST_LEVEL2),
	PMU_TEST_CHECK(many_windows_nearest, PMU_TEST_LEVEL2),
	PMU_TEST_CHECK(many_windows_truncate, PMU_TEST_LEVEL2),
	PMU_TEST_CHECK(one_window_nearest, PMU_TEST_LEVEL2),
	PMU_TEST_CHECK(one_window_truncate, PMU_TEST_LEVEL2),
	PMU_TEST_CHECK(overflow_at_every_access, PMU_TEST_METRICS),
	PMU_TEST_CHECK(throttled, PMU_TEST_METRICS),
	PMU_TEST_CHECK(throttled_as_a_fold_begins, PMU_TEST_METRICS),
	PMU_TEST_CHECK(snapshots_count_once, PMU_TEST_METRICS),
	PMU_TEST_CHECK(clearing_snapshots_count_in_full, PMU_TEST_METRICS),
	PMU_TEST_CHECK(timer_drains_snapshots, PMU_TEST_METRICS),
	PMU_TEST_CHECK(reprogrammed, PMU_TEST_METRICS),
	PMU_TEST_CHECK(survives_a_pmu_reset, PMU_TEST_METRICS),
	PMU_TEST_CHECK(slots_alone_can_be_sampled, PMU_TEST_METRICS),
};

PMU_TEST_PARAM(topdown, checks)

static struct kunit_case topdown_cases[] = {
	PMU_TEST_CHECKS(topdown),
	{ }
};

static struct kunit_suite topdown_suite = {
	.name		= "x86_pmu_topdown",
	.init		= pmu_test_init,
	.test_cases	= topdown_cases,
};

kunit_test_suite(topdown_suite);
