// SPDX-License-Identifier: GPL-2.0-only
/* Counters that are held off, the ways out of a parked PMU, and events that write through. */
#include <linux/kvm_host.h>
#include <linux/syscore_ops.h>

#include <asm/apic.h>

#include "../../perf_event.h"
#include "../../shadow.h"
#include "../lib/checker.h"
#include "../lib/fixture.h"

#define SHADOWED	PMU_TEST_GLOBAL_REGS
#define WORK		10000

#define core_now(test)	(&pmu_test_now(test)->core)

/* One event for a fixed counter, where there are any, and two for general ones. */
static const struct {
	u64			config;
	enum pmusim_signal	signal;
} kinds[] = {
	{ PERF_COUNT_HW_INSTRUCTIONS,		PMUSIM_INSTRUCTIONS },
	{ PERF_COUNT_HW_BRANCH_INSTRUCTIONS,	PMUSIM_BRANCHES },
	{ PERF_COUNT_HW_CACHE_REFERENCES,	PMUSIM_CACHE_REFERENCES },
};

struct trio {
	struct pmu_test_event	*event[ARRAY_SIZE(kinds)];
};

static bool is_shadowed(void)
{
	return pmu_test_has(SHADOWED);
}

static u32 global_ctrl_msr(void)
{
	return pmu_test_has(PMU_TEST_AMD) ? MSR_AMD64_PERF_CNTR_GLOBAL_CTL :
					    MSR_CORE_PERF_GLOBAL_CTRL;
}

/* The counters that the global control alone keeps from counting, or lets count. */
static unsigned int nr_enabled(struct kunit *test)
{
	const struct pmusim_core *core = core_now(test);
	unsigned int enabled = 0;

	for (unsigned int i = 0; i < PMUSIM_NR_COUNTERS; i++)
		enabled += core->counters[i].rings != PMUSIM_NO_RING;
	return enabled;
}

static void enable_trio(struct trio *trio)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(kinds); i++)
		perf_event_enable(trio->event[i]->perf);
}

static struct trio *create_trio(struct kunit *test)
{
	struct trio *trio = kunit_kzalloc(test, sizeof(*trio), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, trio);
	for (unsigned int i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct perf_event_attr attr = PMU_TEST_ATTR(PERF_TYPE_HARDWARE, kinds[i].config,
							    .exclude_guest = 1);

		trio->event[i] = pmu_test_open(test, &attr, i ? trio->event[0] : NULL);
	}
	return trio;
}

static void expect_parked(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, core_now(test)->global_ctrl, 0);
	KUNIT_EXPECT_EQ(test, nr_enabled(test), ARRAY_SIZE(kinds));
}

/* As Linux leaves an idle PMU when it has no shadow. */
static void expect_unparked(struct kunit *test)
{
	KUNIT_EXPECT_NE(test, core_now(test)->global_ctrl, 0);
	KUNIT_EXPECT_EQ(test, nr_enabled(test), 0);
}

/* The group leaves as a whole, as at a context switch. */
static void switch_out(struct trio *trio)
{
	perf_event_disable(trio->event[0]->perf);
}

static struct trio *park(struct kunit *test)
{
	struct trio *trio = create_trio(test);

	switch_out(trio);
	if (is_shadowed())
		expect_parked(test);
	return trio;
}

/* Enable the events if need be, and check that they count. */
static void expect_exact(struct kunit *test, struct trio *trio)
{
	s64 error[ARRAY_SIZE(kinds)];
	unsigned int i;

	enable_trio(trio);
	for (i = 0; i < ARRAY_SIZE(kinds); i++)
		error[i] = pmu_test_read(trio->event[i]) -
			   pmu_test_truth(test, kinds[i].signal, PMUSIM_BOTH);

	pmu_test_retire(test, PMUSIM_USER, WORK);

	for (i = 0; i < ARRAY_SIZE(kinds); i++)
		KUNIT_EXPECT_EQ(test, pmu_test_read(trio->event[i]) - error[i],
				pmu_test_truth(test, kinds[i].signal, PMUSIM_BOTH));
}

/* Write Intel's sysfs file. Other PMUs have none. */
static void set_freeze_on_smi(void *text)
{
	const struct attribute_group **group;
	struct device_attribute *attr;

	for (group = x86_pmu.attr_update; group && *group; group++) {
		for (unsigned int i = 0; (*group)->attrs && (*group)->attrs[i]; i++) {
			attr = container_of((*group)->attrs[i], struct device_attribute, attr);
			if (!strcmp(attr->attr.name, "freeze_on_smi"))
				attr->store(NULL, attr, text, strlen(text));
		}
	}
}

static void expect_smi_starts_nothing(struct kunit *test)
{
	pmu_test_inject(test, "smi");
	KUNIT_EXPECT_EQ(test, core_now(test)->running, 0);
}

static void smi_while_out(struct kunit *test)
{
	struct trio *trio = park(test);

	expect_smi_starts_nothing(test);

	/* Both for a PMU that is parked already, and for one that would be. */
	set_freeze_on_smi("1");
	expect_smi_starts_nothing(test);
	expect_exact(test, trio);
	switch_out(trio);
	expect_smi_starts_nothing(test);
}

/* KVM lets a guest set the bit, but has no such freeze to offer. */
static void freeze_is_not_offered(struct kunit *test)
{
	x86_pmu.intel_cap.smm_freeze = 0;
	set_freeze_on_smi("1");
	x86_pmu.intel_cap.smm_freeze = 1;
	park(test);
	set_freeze_on_smi("0");
}

static void nothing_counts_while_out(struct kunit *test)
{
	struct trio *trio = park(test);

	KUNIT_EXPECT_EQ(test, core_now(test)->running, 0);
	pmu_test_retire(test, PMUSIM_USER, WORK);
	expect_exact(test, trio);
	KUNIT_EXPECT_EQ(test, pmu_test_read(trio->event[0]), WORK);
}

static void another_event_comes(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(BRANCH_MISSES);
	struct trio *trio = park(test);
	struct pmu_test_event *other = pmu_test_create(test, &attr);

	KUNIT_EXPECT_EQ(test, hweight_long(core_now(test)->running), 1);
	pmu_test_retire(test, PMUSIM_USER, WORK);
	KUNIT_EXPECT_EQ(test, pmu_test_read(other),
			pmu_test_truth(test, PMUSIM_BRANCH_MISSES, PMUSIM_BOTH));

	perf_event_disable(other->perf);
	expect_exact(test, trio);
}

/* Switch the trio out beside an event that stays, as the NMI watchdog's does. */
static struct trio *hold_off(struct kunit *test, struct pmu_test_event **resident)
{
	struct perf_event_attr attr = PMU_TEST_HW(CPU_CYCLES, .pinned = 1, .sample_period = WORK,
						  .exclude_guest = 1);
	struct trio *trio;

	*resident = pmu_test_create(test, &attr);
	trio = create_trio(test);
	switch_out(trio);

	KUNIT_EXPECT_EQ(test, nr_enabled(test), ARRAY_SIZE(kinds) + 1);
	KUNIT_EXPECT_EQ(test, hweight_long(core_now(test)->running), 1);
	return trio;
}

static void pmi_while_held_off(struct kunit *test)
{
	struct pmu_test_event *resident;
	struct trio *trio = hold_off(test, &resident);

	pmu_test_retire(test, PMUSIM_USER, 3 * WORK);
	KUNIT_EXPECT_EQ(test, resident->samples, 2);
	KUNIT_EXPECT_EQ(test, hweight_long(core_now(test)->running), 1);
	expect_exact(test, trio);
}

/* The PMI's reload of its own counter says nothing about the others. */
static void registers_lost_while_held_off(struct kunit *test)
{
	struct pmu_test_event *resident;
	struct trio *trio = hold_off(test, &resident);

	pmu_test_allow_faults();

	/* With no skid, the PMI would find its counter at zero, which looks like a reset. */
	pmu_test_inject(test, "skid 10");
	pmu_test_retire(test, PMUSIM_USER, 3 * WORK);
	pmu_test_inject(test, "reset");
	expect_exact(test, trio);

	/* This time the driver finds the fault while they are out. */
	switch_out(trio);
	pmu_test_inject(test, "reset");
	pmu_test_read(resident);
	expect_exact(test, trio);
}

static void only_the_watchdog_is_left(struct kunit *test)
{
	struct pmu_test_event *resident;
	struct trio *trio = hold_off(test, &resident);
	u64 holding = core_now(test)->global_ctrl;

	for (unsigned int i = ARRAY_SIZE(kinds); i--;)
		pmu_test_close(test, trio->event[i]);

	KUNIT_EXPECT_EQ(test, nr_enabled(test), 1);
	KUNIT_EXPECT_EQ(test, hweight64(core_now(test)->global_ctrl ^ holding), ARRAY_SIZE(kinds));
}

static void smi_while_held_off(struct kunit *test)
{
	struct pmu_test_event *resident;
	struct trio *trio = hold_off(test, &resident);

	set_freeze_on_smi("1");
	pmu_test_inject(test, "smi");
	KUNIT_EXPECT_EQ(test, hweight_long(core_now(test)->running), 1);
	expect_exact(test, trio);
}

static void nmi_while_parked(struct kunit *test)
{
	struct trio *trio = park(test);

	pmu_test_inject(test, "status 1");
	pmu_test_inject(test, "pmi");
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, core.pmis), 1);
	expect_parked(test);
	expect_exact(test, trio);
}

/* The handler gives up, and intel_pmu_reset() clears every select. */
static void stuck_status_while_parked(struct kunit *test)
{
	struct trio *trio = park(test);

	pmu_test_expect_report("irq loop stuck");
	pmu_test_expect_report("intel_pmu_handle_irq");
	pmu_test_inject(test, "stuck 1");
	pmu_test_inject(test, "pmi");
	pmu_test_inject(test, "stuck 0");
	expect_exact(test, trio);
}

static void registers_lost_while_counting(struct kunit *test)
{
	struct trio *trio = create_trio(test);

	pmu_test_allow_faults();

	/* Found by the switch out, and then by a read. */
	pmu_test_inject(test, "reset");
	switch_out(trio);
	expect_exact(test, trio);

	pmu_test_inject(test, "reset");
	pmu_test_read(trio->event[0]);
	expect_exact(test, trio);
}

/* Its counter reads as zero, like one whose PMI is on the way. */
static void registers_lost_while_sampling(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(BRANCH_INSTRUCTIONS, .sample_period = WORK,
						  .exclude_guest = 1);
	struct perf_event_attr joiner = PMU_TEST_HW(BRANCH_MISSES, .disabled = 1);
	struct pmu_test_event *event = pmu_test_create(test, &attr), *other;
	u64 before;

	pmu_test_allow_faults();

	/* The shadow learns the select at the second start. */
	perf_event_disable(event->perf);
	perf_event_enable(event->perf);

	/* An event that joins keeps the PMU from being parked. */
	other = pmu_test_open(test, &joiner, NULL);
	pmu_test_inject(test, "reset");
	perf_event_enable(other->perf);

	before = pmu_test_read(event);
	pmu_test_retire(test, PMUSIM_USER, WORK);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event) - before, WORK / 5);
}

/* No event is there to notice, so it is no fault either. */
static void registers_lost_while_out(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(BRANCH_INSTRUCTIONS);
	struct trio *trio = park(test);
	struct pmu_test_event *other;

	pmu_test_inject(test, "reset");
	expect_exact(test, trio);

	/* Another event needs the very select that was lost. */
	switch_out(trio);
	pmu_test_inject(test, "reset");
	attr.exclude_guest = 1;
	other = pmu_test_create(test, &attr);
	pmu_test_retire(test, PMUSIM_USER, WORK);
	KUNIT_EXPECT_EQ(test, pmu_test_read(other), WORK / 5);
}

static void counter_changed_while_out(struct kunit *test)
{
	struct trio *trio = park(test);
	u64 before = pmu_test_read(trio->event[0]);

	pmu_test_inject(test, "advance %s 7", pmusim_machine()->nr_fixed ? "fixed0" : "gp0");
	expect_exact(test, trio);
	KUNIT_EXPECT_EQ(test, pmu_test_read(trio->event[0]) - before, WORK);
}

static void throttling(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(BRANCH_INSTRUCTIONS, .sample_period = WORK / 5);
	struct pmu_test_event *event = pmu_test_create(test, &attr);
	unsigned int enabled;

	scoped_guard(irqsave) {
		pmusim_retire(PMU_TEST_CPU, PMUSIM_USER, WORK);
		event->perf->hw.interrupts = U32_MAX;
		pmusim_retire(PMU_TEST_CPU, PMUSIM_USER, 3 * WORK);
		enabled = nr_enabled(test);

		perf_event_task_tick();
		pmusim_retire(PMU_TEST_CPU, PMUSIM_USER, WORK);
	}

	KUNIT_EXPECT_EQ(test, enabled, 0);
	KUNIT_EXPECT_EQ(test, event->samples, 3);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 3 * attr.sample_period);
}

/* Return: The counters that run, in the guest or after it, given KVM's list. */
static unsigned long run_guest(struct kunit *test)
{
	struct perf_guest_switch_msr *msrs;
	unsigned long running;
	static struct kvm_pmu without_pebs;
	int nr;

	guard(irqsave)();
	msrs = perf_guest_get_msrs(&nr, &without_pebs);
	KUNIT_EXPECT_EQ(test, msrs->host, core_now(test)->global_ctrl);

	wrmsrq(msrs->msr, msrs->guest);
	running = core_now(test)->running;
	wrmsrq(msrs->msr, msrs->host);
	return running | core_now(test)->running;
}

static void guest_msr_list(struct kunit *test)
{
	struct trio *trio = park(test);

	KUNIT_EXPECT_EQ(test, run_guest(test), 0);
	expect_parked(test);

	/* The guest's value stops these events, which the checker takes amiss. */
	enable_trio(trio);
	scoped_guard(irqsave) {
		KUNIT_EXPECT_EQ(test, hweight_long(run_guest(test)), ARRAY_SIZE(kinds));
		KUNIT_EXPECT_EQ(test, pmu_checker_take(), PMU_FINDING_STOPPED);
	}
	expect_exact(test, trio);
}

static void guest_while_held_off(struct kunit *test)
{
	struct pmu_test_event *resident;
	struct trio *trio = hold_off(test, &resident);

	scoped_guard(irqsave) {
		KUNIT_EXPECT_EQ(test, hweight_long(run_guest(test)), 1);
		KUNIT_EXPECT_EQ(test, pmu_checker_take(), PMU_FINDING_STOPPED);
	}
	expect_exact(test, trio);
}

/* As KVM does, with interrupts off. */
static void switch_svm(bool on)
{
	guard(irqsave)();
	if (on)
		amd_pmu_enable_virt();
	else
		amd_pmu_disable_virt();
}

static void svm_is_switched_on(struct kunit *test)
{
	struct trio *trio = park(test);

	switch_svm(true);
	KUNIT_EXPECT_EQ(test, core_now(test)->running, 0);
	expect_exact(test, trio);

	/* Now the running events' selects lose their host-only bit. */
	switch_svm(false);
	switch_out(trio);
	switch_svm(true);
	expect_exact(test, trio);
	KUNIT_EXPECT_TRUE(test, core_now(test)->counters[0].select & PMUSIM_SEL_HOST);
	switch_svm(false);
}

static void last_event_is_released(struct kunit *test)
{
	struct trio *trio = park(test);

	for (unsigned int i = ARRAY_SIZE(kinds); i--;)
		pmu_test_close(test, trio->event[i]);
	expect_unparked(test);
}

/* This is all that kernel_kexec() tells perf, once the CPU events are gone. */
static void kexec(struct kunit *test)
{
	struct trio *trio = park(test);

	syscore_shutdown();
	expect_unparked(test);

	/* Monitored tasks go on running until their CPUs are stopped. */
	expect_exact(test, trio);
	switch_out(trio);
	expect_unparked(test);

	scoped_guard(irqsave)
		x86_shadow_start();
	expect_exact(test, trio);
}

static void expect_bypass(struct kunit *test, struct trio *trio, struct pmu_test_event *leader)
{
	perf_event_disable(leader->perf);
	expect_unparked(test);

	expect_exact(test, trio);
	switch_out(trio);
	expect_parked(test);
}

static void topdown_group(struct kunit *test)
{
	struct perf_event_attr slots = PMU_TEST_RAW(INTEL_TD_SLOTS, .disabled = 1);
	struct perf_event_attr retiring = PMU_TEST_RAW(INTEL_TD_METRIC_RETIRING);
	struct pmu_test_event *leader = pmu_test_open(test, &slots, NULL);
	struct trio *trio = park(test);

	pmu_test_open(test, &retiring, leader);
	perf_event_enable(leader->perf);
	expect_bypass(test, trio, leader);
}

/* Slots on its own parks the very fixed control that a TopDown group needs. */
static void registers_lost_before_topdown(struct kunit *test)
{
	struct perf_event_attr slots = PMU_TEST_RAW(INTEL_TD_SLOTS, .disabled = 1);
	struct perf_event_attr retiring = PMU_TEST_RAW(INTEL_TD_METRIC_RETIRING);
	struct pmu_test_event *leader = pmu_test_open(test, &slots, NULL);
	struct pmu_test_event *alone = pmu_test_open(test, &slots, NULL);

	pmu_test_open(test, &retiring, leader);
	perf_event_enable(alone->perf);
	perf_event_disable(alone->perf);
	KUNIT_ASSERT_EQ(test, core_now(test)->global_ctrl, 0);

	pmu_test_inject(test, "reset");
	perf_event_enable(leader->perf);
	pmu_test_retire(test, PMUSIM_USER, WORK);
	KUNIT_EXPECT_EQ(test, pmu_test_read(leader),
			pmu_test_truth(test, PMUSIM_SLOTS, PMUSIM_BOTH));
}

/* Its second counter's select is one that the shadow holds. */
static void counter_pair(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_RAW(0xff03);
	struct trio *trio = park(test);
	struct pmu_test_event *flops = pmu_test_create(test, &attr);

	KUNIT_EXPECT_TRUE(test, core_now(test)->counters[0].merged);
	pmu_test_retire(test, PMUSIM_USER, WORK);
	KUNIT_EXPECT_EQ(test, pmu_test_read(flops),
			pmu_test_truth(test, PMUSIM_FLOPS, PMUSIM_BOTH));
	expect_bypass(test, trio, flops);
}

/* These cannot be opened on the simulator, so dress an ordinary event up. */
static void other_bypasses(struct kunit *test)
{
	static const struct {
		unsigned int	precise_ip;
		unsigned int	extra_reg;
		int		flags;
	} rows[] = {
		{ .precise_ip = 1 },
		{ .extra_reg = MSR_OFFCORE_RSP_0 },
		{ .flags = PERF_X86_EVENT_ACR },
		{ .flags = PERF_X86_EVENT_BRANCH_COUNTERS },
		{ .flags = PERF_X86_EVENT_PEBS_CNTR },
	};
	struct perf_event *fake = kunit_kzalloc(test, sizeof(*fake), GFP_KERNEL);
	struct trio *trio = create_trio(test);

	KUNIT_ASSERT_NOT_NULL(test, fake);
	fake->pmu = trio->event[0]->perf->pmu;
	fake->group_leader = fake;
	fake->hw.idx = trio->event[1]->perf->hw.idx;

	for (unsigned int i = 0; i < ARRAY_SIZE(rows); i++) {
		fake->attr.precise_ip = rows[i].precise_ip;
		fake->hw.extra_reg.reg = rows[i].extra_reg;
		fake->hw.flags = rows[i].flags;

		scoped_guard(irqsave)
			x86_shadow_admit(fake);
		expect_bypass(test, trio, trio->event[0]);
		enable_trio(trio);
	}
}

/* Stop and start an event, with @fault in between. Return: What the checker finds. */
static enum pmu_finding restart_with(struct perf_event *event, bool start,
				     void (*fault)(struct perf_event *event))
{
	enum pmu_finding finding;

	guard(irqsave)();
	perf_pmu_disable(event->pmu);
	event->pmu->stop(event, PERF_EF_UPDATE);
	fault(event);
	if (start)
		event->pmu->start(event, PERF_EF_RELOAD);
	perf_pmu_enable(event->pmu);

	perf_pmu_disable(event->pmu);
	x86_shadow_invalidate();
	event->pmu->stop(event, PERF_EF_UPDATE);
	finding = pmu_checker_take();
	event->pmu->start(event, PERF_EF_RELOAD);
	perf_pmu_enable(event->pmu);
	return finding;
}

static void no_fault(struct perf_event *event)
{
}

static void overwrite_select(struct perf_event *event)
{
	wrmsrq(event->hw.config_base, 0);
}

static void forget_select(struct perf_event *event)
{
	this_cpu_write(x86_shadow.armed, 0);
}

static void checker_notices_a_broken_shadow(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(BRANCH_INSTRUCTIONS);
	struct perf_event *event = pmu_test_create(test, &attr)->perf;
	u64 global_ctrl = core_now(test)->global_ctrl;

	KUNIT_EXPECT_EQ(test, restart_with(event, true, no_fault), PMU_FINDING_NONE);
	KUNIT_EXPECT_EQ(test, restart_with(event, false, no_fault), PMU_FINDING_NONE);
	KUNIT_EXPECT_EQ(test, restart_with(event, true, overwrite_select), PMU_FINDING_SELECT);
	KUNIT_EXPECT_EQ(test, restart_with(event, false, forget_select), PMU_FINDING_STRAY);

	guard(irqsave)();
	wrmsrq(global_ctrl_msr(), 0);
	event->pmu->read(event);
	wrmsrq(global_ctrl_msr(), global_ctrl);
	KUNIT_EXPECT_EQ(test, pmu_checker_take(), PMU_FINDING_STOPPED);
}

static const struct pmu_test_check checks[] = {
	PMU_TEST_CHECK(nothing_counts_while_out, PMU_TEST_ANY),
	PMU_TEST_CHECK(another_event_comes, PMU_TEST_ANY),
	PMU_TEST_CHECK(pmi_while_held_off, SHADOWED),
	PMU_TEST_CHECK(registers_lost_while_held_off, SHADOWED),
	PMU_TEST_CHECK(only_the_watchdog_is_left, SHADOWED),
	PMU_TEST_CHECK(smi_while_held_off, SHADOWED),
	PMU_TEST_CHECK(guest_while_held_off, PMU_TEST_INTEL),
	PMU_TEST_CHECK(nmi_while_parked, SHADOWED),
	PMU_TEST_CHECK(smi_while_out, SHADOWED),
	PMU_TEST_CHECK(freeze_is_not_offered, PMU_TEST_INTEL),
	PMU_TEST_CHECK(registers_lost_while_counting, PMU_TEST_ANY),
	PMU_TEST_CHECK(registers_lost_while_sampling, PMU_TEST_ANY),
	PMU_TEST_CHECK(registers_lost_while_out, PMU_TEST_ANY),
	PMU_TEST_CHECK(counter_changed_while_out, PMU_TEST_ANY),
	PMU_TEST_CHECK(throttling, PMU_TEST_ANY),
	PMU_TEST_CHECK(guest_msr_list, PMU_TEST_INTEL),
	PMU_TEST_CHECK(svm_is_switched_on, PMU_TEST_AMD | PMU_TEST_NO(PMU_TEST_KVM)),
	PMU_TEST_CHECK(last_event_is_released, SHADOWED),
	PMU_TEST_CHECK(kexec, SHADOWED),
	PMU_TEST_CHECK(topdown_group, PMU_TEST_METRICS),
	PMU_TEST_CHECK(registers_lost_before_topdown, PMU_TEST_METRICS),
	PMU_TEST_CHECK(counter_pair, SHADOWED | PMU_TEST_PAIRS | PMU_TEST_NO(PMU_TEST_KVM)),
	PMU_TEST_CHECK(other_bypasses, SHADOWED),
	PMU_TEST_CHECK(checker_notices_a_broken_shadow, SHADOWED),
	PMU_TEST_CHECK(stuck_status_while_parked, PMU_TEST_INTEL),
};

PMU_TEST_PARAM(parking, checks);

#ifdef CONFIG_PERF_GUEST_MEDIATED_PMU
/* What kvm_mediated_pmu_load() and kvm_mediated_pmu_put() do around a guest. */
static void run_mediated_guest(struct kunit *test)
{
	guard(irqsave)();
	perf_load_guest_context();
	wrmsrq(global_ctrl_msr(), 0);
	perf_load_guest_lvtpc(APIC_LVT_MASKED);

	KUNIT_EXPECT_EQ(test, core_now(test)->global_ctrl, 0);
	KUNIT_EXPECT_EQ(test, nr_enabled(test), 0);

	for (unsigned int i = 0; i < pmusim_machine()->nr_gp; i++)
		wrmsrq(x86_pmu_config_addr(i), 0);
	if (pmusim_machine()->nr_fixed)
		wrmsrq(MSR_ARCH_PERFMON_FIXED_CTR_CTRL, 0);

	perf_put_guest_lvtpc();
	perf_put_guest_context();
}

static void mediated_vpmu(struct kunit *test)
{
	struct trio *trio;

	if (!is_shadowed())
		kunit_skip(test, "this PMU cannot be handed to a guest");

	trio = park(test);
	run_mediated_guest(test);
	expect_exact(test, trio);

	/* This time it is the hand-over that parks the PMU. */
	run_mediated_guest(test);
	expect_exact(test, trio);
}
#else
static void mediated_vpmu(struct kunit *test)
{
	kunit_skip(test, "needs CONFIG_X86_PMU_GUEST_KUNIT_TEST");
}
#endif

#ifdef CONFIG_PM_SLEEP
/* The core of a suspend, during which the simulator loses its registers. */
static void suspend(struct kunit *test)
{
	struct trio *trio;
	int err;

	if (num_online_cpus() > 1)
		kunit_skip(test, "needs a single CPU");

	trio = park(test);
	scoped_guard(irqsave) {
		/* As in suspend_enter(): ACPI takes its semaphores on the way back. */
		system_state = SYSTEM_SUSPEND;
		err = syscore_suspend();
		if (!err)
			syscore_resume();
		system_state = SYSTEM_RUNNING;
	}
	KUNIT_ASSERT_EQ(test, err, 0);
	KUNIT_EXPECT_EQ(test, core_now(test)->counters[0].select, 0);

	expect_exact(test, trio);
	switch_out(trio);
	expect_exact(test, trio);
	switch_out(trio);
	if (is_shadowed())
		expect_parked(test);
}
#else
static void suspend(struct kunit *test)
{
	kunit_skip(test, "needs CONFIG_PM_SLEEP");
}
#endif

static int shadow_init(struct kunit *test)
{
	int err;

	err = pmu_test_init(test);
	if (err)
		return err;

	if (this_cpu_read(cpu_hw_events.n_events))
		kunit_skip(test, "the PMU is in use; boot with nmi_watchdog=0");

	err = kunit_add_action(test, set_freeze_on_smi, x86_pmu.attr_freeze_on_smi ? "1" : "0");
	if (!err)
		set_freeze_on_smi("0");
	return err;
}

static struct kunit_case shadow_cases[] = {
	KUNIT_CASE(mediated_vpmu),
	KUNIT_CASE(suspend),
	PMU_TEST_CHECKS(parking),
	{ }
};

static struct kunit_suite shadow_suite = {
	.name		= "x86_pmu_shadow",
	.init		= shadow_init,
	.test_cases	= shadow_cases,
};

kunit_test_suite(shadow_suite);
