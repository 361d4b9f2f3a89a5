// SPDX-License-Identifier: GPL-2.0-only
/* The model of PEBS, IBS and a KVM guest, where no driver would take it. */
#include <linux/perf_event.h>

#include <asm/intel_ds.h>
#include <asm/msr-index.h>

#include "../../sim/meter.h"
#include "private.h"

#define RANGE		BIT_ULL(48)
#define PERIOD		100
#define COUNTING	(0xc0 | ARCH_PERFMON_EVENTSEL_USR | ARCH_PERFMON_EVENTSEL_ENABLE)

/* No machine has precise distribution on this counter. */
#define COUNTER		3

MACHINE_PARAM(pebs, PMU_TEST_PEBS);
MACHINE_PARAM(adaptive, PMU_TEST_PEBS_GROUPS);
MACHINE_PARAM(ibs, PMU_TEST_IBS);
MACHINE_PARAM(zen4, PMU_TEST_IBS_ZEN4);
MACHINE_PARAM(server, PMU_TEST_INTEL | PMU_TEST_NO(PMU_TEST_HYBRID));

struct bench {
	struct pmusim_machine	machine;
	struct pmusim_core	core;
	struct debug_store	ds;
	u64			buffer[128];
};

static int bench_init(struct kunit *test)
{
	struct bench *bench = kunit_kzalloc(test, sizeof(*bench), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, bench);
	bench->machine = *(const struct pmusim_machine *)test->param_value;
	pmusim_core_init(&bench->core, &bench->machine);
	test->priv = bench;
	return 0;
}

static u64 get(struct kunit *test, u32 msr)
{
	struct bench *bench = test->priv;
	u64 value;

	KUNIT_ASSERT_EQ_MSG(test, pmusim_core_rdmsr(&bench->core, msr, &value), 0, "%#x", msr);
	return value;
}

static int try_set(struct kunit *test, u32 msr, u64 value)
{
	struct bench *bench = test->priv;

	return pmusim_core_wrmsr(&bench->core, msr, value);
}

static void set(struct kunit *test, u32 msr, u64 value)
{
	KUNIT_ASSERT_EQ_MSG(test, try_set(test, msr, value), 0, "MSR %#x", msr);
}

static void run(struct kunit *test, u64 instructions)
{
	struct bench *bench = test->priv;

	pmusim_core_retire(&bench->core, PMUSIM_USER, instructions);
}

static void vary(struct kunit *test, const char *option)
{
	struct bench *bench = test->priv;

	KUNIT_ASSERT_TRUE(test, pmusim_vary_machine(&bench->machine, option));
	pmusim_core_init(&bench->core, &bench->machine);
}

static unsigned int record_size(struct bench *bench)
{
	return bench->machine.pebs_format < 4 ? 200 : sizeof(struct pebs_basic);
}

/* A buffer for three records, which interrupts at the second. */
static struct bench *start_pebs(struct kunit *test, u64 select)
{
	struct bench *bench = test->priv;
	u64 base = (unsigned long)bench->buffer;

	bench->ds.pebs_index = base;
	bench->ds.pebs_interrupt_threshold = base + 2 * record_size(bench);
	bench->ds.pebs_absolute_maximum = base + 3 * record_size(bench);
	bench->ds.pebs_event_reset[COUNTER] = RANGE - PERIOD;
	bench->core.lvtpc = APIC_DM_NMI;

	set(test, MSR_IA32_DS_AREA, (unsigned long)&bench->ds);
	set(test, MSR_IA32_PEBS_ENABLE, BIT(COUNTER));
	set(test, MSR_IA32_PMC0 + COUNTER, RANGE - PERIOD);
	set(test, MSR_ARCH_PERFMON_EVENTSEL0 + COUNTER, select);
	return bench;
}

static void overflow_only_arms(struct kunit *test)
{
	struct bench *bench = start_pebs(test, COUNTING);

	run(test, PERIOD);
	KUNIT_EXPECT_EQ(test, bench->core.pebs.records, 0);
	KUNIT_EXPECT_EQ(test, get(test, MSR_CORE_PERF_GLOBAL_STATUS), BIT(COUNTER));

	run(test, 1);
	KUNIT_EXPECT_EQ(test, bench->ds.pebs_index,
			(unsigned long)bench->buffer + record_size(bench));
	KUNIT_EXPECT_EQ(test, get(test, MSR_IA32_PMC0 + COUNTER), RANGE - PERIOD);
	KUNIT_EXPECT_EQ(test, get(test, MSR_CORE_PERF_GLOBAL_STATUS), 0);
	KUNIT_EXPECT_EQ(test, bench->core.nmis, 0);
}

static void write_disarms(struct kunit *test)
{
	struct bench *bench = start_pebs(test, COUNTING);

	run(test, PERIOD);
	set(test, MSR_IA32_PMC0 + COUNTER, 0);
	run(test, PERIOD);
	KUNIT_EXPECT_EQ(test, bench->core.pebs.records, 0);
}

static void buffer_interrupts_and_fills(struct kunit *test)
{
	struct bench *bench = start_pebs(test, COUNTING);

	run(test, 2 * (PERIOD + 1));
	KUNIT_EXPECT_EQ(test, get(test, MSR_CORE_PERF_GLOBAL_STATUS), GLOBAL_STATUS_BUFFER_OVF);
	KUNIT_EXPECT_EQ(test, bench->core.nmis, 1);

	run(test, 3 * (PERIOD + 1));
	KUNIT_EXPECT_EQ(test, bench->ds.pebs_index, bench->ds.pebs_absolute_maximum);
	KUNIT_EXPECT_EQ(test, bench->core.pebs.dropped, 2);
}

static void missing_buffer_is_logged(struct kunit *test)
{
	struct bench *bench = start_pebs(test, COUNTING);

	set(test, MSR_IA32_DS_AREA, 0);
	run(test, PERIOD + 1);
	KUNIT_EXPECT_EQ(test, bench->core.log.count[PMUSIM_RULE_PEBS_BUFFER], 1);
}

static void groups_need_the_select_bit(struct kunit *test)
{
	struct bench *bench = start_pebs(test, COUNTING);
	struct pebs_basic *records = (void *)bench->buffer;

	bench->ds.pebs_absolute_maximum = (unsigned long)bench->buffer + sizeof(bench->buffer);
	set(test, MSR_PEBS_DATA_CFG, PEBS_DATACFG_MEMINFO | PEBS_DATACFG_GP);
	run(test, PERIOD + 1);
	set(test, MSR_ARCH_PERFMON_EVENTSEL0 + COUNTER, COUNTING | ICL_EVENTSEL_ADAPTIVE);
	run(test, PERIOD + 1);

	KUNIT_EXPECT_EQ(test, (u64)records[0].format_size, sizeof(*records));
	KUNIT_EXPECT_EQ(test, (u64)records[1].format_size,
			sizeof(*records) + sizeof(struct pebs_meminfo) + sizeof(struct pebs_gprs));
	KUNIT_EXPECT_EQ(test, records[1].applicable_counters, BIT(COUNTER));
	KUNIT_EXPECT_EQ(test, records[1].ip, PMUSIM_USER_TEXT + 2 * (PERIOD + 1) - 1);
	KUNIT_EXPECT_EQ(test, try_set(test, MSR_PEBS_DATA_CFG, PEBS_DATACFG_LBRS), -EIO);
}

static void no_precise_has_no_pebs(struct kunit *test)
{
	vary(test, "No-Precise");
	KUNIT_EXPECT_EQ(test, get(test, MSR_IA32_PERF_CAPABILITIES) & PERF_CAP_PEBS_MASK, 0);
	KUNIT_EXPECT_EQ(test, try_set(test, MSR_IA32_DS_AREA, 0), -EIO);
	KUNIT_EXPECT_EQ(test, try_set(test, MSR_IA32_PEBS_ENABLE, 1), -EIO);
}

static void ibs_waits_for_software(struct kunit *test)
{
	struct bench *bench = test->priv;

	/* 160 cycles are 200 instructions. The LVTPC is masked, and has no say. */
	bench->core.setup.extended_lvt = APIC_DM_NMI;
	set(test, MSR_AMD64_IBSOPCTL, IBS_OP_ENABLE | 160 >> 4);
	run(test, 1000);

	KUNIT_EXPECT_EQ(test, bench->core.nmis, 1);
	KUNIT_EXPECT_EQ(test, get(test, MSR_AMD64_IBSOPCTL), IBS_OP_VAL | IBS_OP_ENABLE | 160 >> 4);
	KUNIT_EXPECT_EQ(test, get(test, MSR_AMD64_IBSOPRIP), PMUSIM_USER_TEXT + 199);
}

static void ibs_fetch_count_needs_an_edge(struct kunit *test)
{
	struct bench *bench = test->priv;
	u64 control = IBS_FETCH_ENABLE | 1600 >> 4;

	set(test, MSR_AMD64_IBSFETCHCTL, control);
	run(test, 640);
	set(test, MSR_AMD64_IBSFETCHCTL, control);
	KUNIT_EXPECT_EQ(test, get(test, MSR_AMD64_IBSFETCHCTL) & IBS_FETCH_CNT,
			bench->machine.family == 0x17 ? 160 >> 4 << 16 : 0);
}

static void memory_controller_saturates(struct kunit *test)
{
	struct pmusim_meters *meters = kunit_kzalloc(test, sizeof(*meters), GFP_KERNEL);
	struct bench *bench = test->priv;
	u64 value;

	KUNIT_ASSERT_NOT_NULL(test, meters);
	pmusim_meters_init(meters, &bench->machine, false);
	pmusim_meters_wrmsr(meters, MSR_F19H_UMC_PERF_CTR, RANGE - 5, 0, &bench->core.log);
	pmusim_meters_wrmsr(meters, MSR_F19H_UMC_PERF_CTL, AMD64_PERFMON_V2_ENABLE_UMC, 0,
			    &bench->core.log);

	KUNIT_ASSERT_EQ(test, pmusim_meters_rdmsr(meters, MSR_F19H_UMC_PERF_CTR, &value, 1000), 0);
	KUNIT_EXPECT_EQ(test, value, 2 * RANGE - 1);
}

static void kvm_refuses_what_it_lacks(struct kunit *test)
{
	vary(test, "kvm");
	KUNIT_EXPECT_EQ(test, try_set(test, MSR_CORE_PERF_FIXED_CTR3, 0), -EIO);
	KUNIT_EXPECT_EQ(test, try_set(test, MSR_PERF_METRICS, 0), -EIO);
	KUNIT_EXPECT_EQ(test, try_set(test, MSR_PEBS_DATA_CFG, 0), -EIO);
	KUNIT_EXPECT_EQ(test, try_set(test, MSR_IA32_DEBUGCTLMSR, DEBUGCTLMSR_FREEZE_IN_SMM), -EIO);
	KUNIT_EXPECT_EQ(test, try_set(test, MSR_ARCH_PERFMON_EVENTSEL0, ARCH_PERFMON_EVENTSEL_ANY),
			-EIO);

	/* It cuts the value of a fixed counter to size. */
	set(test, MSR_CORE_PERF_FIXED_CTR0, RANGE + 5);
	KUNIT_EXPECT_EQ(test, get(test, MSR_CORE_PERF_FIXED_CTR0), 5);
}

static void kvm_sets_the_status_late(struct kunit *test)
{
	struct bench *bench = test->priv;

	vary(test, "kvm");
	bench->core.faults.skid = 10;
	set(test, MSR_IA32_PMC0, RANGE - PERIOD);
	set(test, MSR_ARCH_PERFMON_EVENTSEL0, COUNTING | ARCH_PERFMON_EVENTSEL_INT);

	run(test, PERIOD + 9);
	KUNIT_EXPECT_EQ(test, get(test, MSR_CORE_PERF_GLOBAL_STATUS), 0);
	run(test, 1);
	KUNIT_EXPECT_EQ(test, get(test, MSR_CORE_PERF_GLOBAL_STATUS), 1);
}

static struct kunit_case precise_cases[] = {
	KUNIT_CASE_PARAM(overflow_only_arms, on_pebs),
	KUNIT_CASE_PARAM(write_disarms, on_pebs),
	KUNIT_CASE_PARAM(buffer_interrupts_and_fills, on_pebs),
	KUNIT_CASE_PARAM(missing_buffer_is_logged, on_pebs),
	KUNIT_CASE_PARAM(groups_need_the_select_bit, on_adaptive),
	KUNIT_CASE_PARAM(no_precise_has_no_pebs, on_pebs),
	KUNIT_CASE_PARAM(ibs_waits_for_software, on_ibs),
	KUNIT_CASE_PARAM(ibs_fetch_count_needs_an_edge, on_ibs),
	KUNIT_CASE_PARAM(memory_controller_saturates, on_zen4),
	KUNIT_CASE_PARAM(kvm_refuses_what_it_lacks, on_server),
	KUNIT_CASE_PARAM(kvm_sets_the_status_late, on_server),
	{ }
};

static struct kunit_suite precise_suite = {
	.name		= "pmusim_model_precise",
	.init		= bench_init,
	.test_cases	= precise_cases,
};

kunit_test_suite(precise_suite);
