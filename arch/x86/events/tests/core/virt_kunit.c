// SPDX-License-Identifier: GPL-2.0-only
/* What the core drivers tell KVM, and how they keep host and guest events apart. */
#include <linux/kvm_host.h>

#include "../lib/fixture.h"

#define RUN	100000

static void capabilities(struct kunit *test)
{
	const struct pmusim_machine *machine = pmusim_machine();
	struct x86_pmu_capability cap;

	if (pmu_test_has(PMU_TEST_HYBRID))
		kunit_skip(test, "KVM offers no PMU on a hybrid");

	perf_get_x86_pmu_capability(&cap);
	KUNIT_EXPECT_EQ(test, cap.num_counters_gp, machine->nr_gp);
	KUNIT_EXPECT_EQ(test, cap.num_counters_fixed, machine->nr_fixed);
	KUNIT_EXPECT_EQ(test, cap.bit_width_gp, 48);
	KUNIT_EXPECT_EQ(test, cap.bit_width_fixed, machine->nr_fixed ? 48 : 0);
	KUNIT_EXPECT_EQ(test, cap.version >= 2, pmusim_has_global_regs(machine));
}

static void generic_event_codes(struct kunit *test)
{
	u64 config = perf_get_hw_event_config(PERF_COUNT_HW_BRANCH_MISSES);
	const struct pmusim_event *event = pmusim_find_event(pmusim_machine(), config & 0xff,
							     config >> 8);

	KUNIT_ASSERT_NOT_NULL(test, event);
	KUNIT_EXPECT_EQ(test, event->signal, PMUSIM_BRANCH_MISSES);
	KUNIT_EXPECT_EQ(test, perf_get_hw_event_config(PERF_COUNT_HW_MAX), 0);
}

static struct pmu_test_event *create(struct kunit *test, bool in_host, bool in_guest)
{
	struct perf_event_attr attr = PMU_TEST_HW(BRANCH_INSTRUCTIONS, .exclude_host = !in_host,
						  .exclude_guest = !in_guest);

	return pmu_test_create(test, &attr);
}

/* The simulated CPU is always the host. */
static void only_host_events_count(struct kunit *test)
{
	struct pmu_test_event *host = create(test, true, false);
	struct pmu_test_event *guest = create(test, false, true);
	struct pmu_test_event *neither = create(test, false, false);

	pmu_test_retire(test, PMUSIM_USER, RUN);
	KUNIT_EXPECT_EQ(test, pmu_test_read(host),
			pmu_test_truth(test, PMUSIM_BRANCHES, PMUSIM_BOTH));
	KUNIT_EXPECT_EQ(test, pmu_test_read(guest), 0);
	KUNIT_EXPECT_EQ(test, pmu_test_read(neither), 0);
}

static bool is_host_only(struct kunit *test, struct pmu_test_event *event)
{
	return pmu_test_now(test)->core.counters[event->perf->hw.idx].select & PMUSIM_SEL_HOST;
}

/* With SVM off, AMD's host-only bit would stop the counter. */
static void host_only_bit_follows_svm(struct kunit *test)
{
	struct pmu_test_event *event = create(test, true, false);

	KUNIT_EXPECT_FALSE(test, is_host_only(test, event));

	scoped_guard(irqsave)
		amd_pmu_enable_virt();
	KUNIT_EXPECT_TRUE(test, is_host_only(test, event));
	KUNIT_EXPECT_EQ(test, pmusim_retire(PMU_TEST_CPU, PMUSIM_USER, RUN), 0);

	scoped_guard(irqsave)
		amd_pmu_disable_virt();
	KUNIT_EXPECT_FALSE(test, is_host_only(test, event));
	pmu_test_retire(test, PMUSIM_USER, RUN);

	KUNIT_EXPECT_EQ(test, pmu_test_read(event),
			pmu_test_truth(test, PMUSIM_BRANCHES, PMUSIM_BOTH));
}

static struct perf_guest_switch_msr control_at_vm_entry(void)
{
	static struct kvm_pmu without_pebs;
	int nr;

	guard(irqsave)();
	return *perf_guest_get_msrs(&nr, &without_pebs);
}

/* A record would go to the host's address in the guest's page tables. */
static void vm_entry_stops_pebs(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(BRANCH_INSTRUCTIONS, .sample_period = RUN,
						  .precise_ip = 2);
	u64 counter = BIT_ULL(pmu_test_create(test, &attr)->perf->hw.idx);

	KUNIT_EXPECT_TRUE(test, control_at_vm_entry().host & counter);
	KUNIT_EXPECT_FALSE(test, control_at_vm_entry().guest & counter);
}

static void vm_entry_swaps_the_counters(struct kunit *test)
{
	u64 host = BIT_ULL(create(test, true, false)->perf->hw.idx);
	u64 guest = BIT_ULL(create(test, false, true)->perf->hw.idx);
	struct perf_guest_switch_msr control = control_at_vm_entry();

	KUNIT_EXPECT_EQ(test, control.msr, MSR_CORE_PERF_GLOBAL_CTRL);
	KUNIT_EXPECT_EQ(test, control.host & (host | guest), host);
	KUNIT_EXPECT_EQ(test, control.guest & (host | guest), guest);
}

static const struct pmu_test_check checks[] = {
	PMU_TEST_CHECK(only_host_events_count, PMU_TEST_NO(PMU_TEST_KVM)),
	PMU_TEST_CHECK(host_only_bit_follows_svm, PMU_TEST_AMD | PMU_TEST_NO(PMU_TEST_KVM)),
	PMU_TEST_CHECK(vm_entry_swaps_the_counters, PMU_TEST_INTEL),
	PMU_TEST_CHECK(vm_entry_stops_pebs, PMU_TEST_PEBS),
};

PMU_TEST_PARAM(exclusion, checks);

static struct kunit_case virt_cases[] = {
	KUNIT_CASE(capabilities),
	KUNIT_CASE(generic_event_codes),
	PMU_TEST_CHECKS(exclusion),
	{ }
};

static struct kunit_suite virt_suite = {
	.name		= "x86_pmu_virt",
	.init		= pmu_test_init,
	.test_cases	= virt_cases,
};

kunit_test_suite(virt_suite);
