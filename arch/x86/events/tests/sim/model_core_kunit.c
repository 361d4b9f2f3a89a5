// SPDX-License-Identifier: GPL-2.0-only
/*
 * The model of a core, against the vendors' manuals.
 *
 * Addresses and bits come from the kernel's headers or are spelt out, so that
 * a mistake in the model's own definitions shows.
 */
#include <asm/msr-index.h>

#include "../../sim/meter.h"
#include "private.h"

#define RANGE		BIT_ULL(48)
#define PATTERN		0xff0123456789ULL

#define USR		ARCH_PERFMON_EVENTSEL_USR
#define OS		ARCH_PERFMON_EVENTSEL_OS
#define PMI		ARCH_PERFMON_EVENTSEL_INT
#define ENABLE		ARCH_PERFMON_EVENTSEL_ENABLE
#define THRESHOLD(n)	((n) << 24)
#define INSTRUCTIONS	0xc0
#define COUNTING	(INSTRUCTIONS | USR | OS | ENABLE)

#define RDPMC_FIXED	INTEL_PMC_FIXED_RDPMC_BASE
#define RDPMC_METRICS	INTEL_PMC_FIXED_RDPMC_METRICS

/* The checks are facts about documented processors, which Zhaoxin's are not. */
MACHINE_PARAM(all, PMU_TEST_NO(PMU_TEST_ZHAOXIN));
MACHINE_PARAM(intel, PMU_TEST_INTEL);
MACHINE_PARAM(amd, PMU_TEST_AMD);
MACHINE_PARAM(pairs, PMU_TEST_PAIRS);
MACHINE_PARAM(legacy_amd, PMU_TEST_AMD | PMU_TEST_NO(PMU_TEST_GLOBAL_REGS));
MACHINE_PARAM(perfmon_v2, PMU_TEST_AMD | PMU_TEST_GLOBAL_REGS);
MACHINE_PARAM(global, PMU_TEST_GLOBAL_REGS | PMU_TEST_NO(PMU_TEST_ZHAOXIN));
MACHINE_PARAM(restricted, PMU_TEST_RESTRICTED);
MACHINE_PARAM(metrics, PMU_TEST_METRICS);

static int core_init(struct kunit *test)
{
	test->priv = new_core(test, test->param_value);
	return 0;
}

static struct pmusim_core *core_of(struct kunit *test)
{
	return test->priv;
}

static bool has(struct kunit *test, u64 needs)
{
	return pmu_test_suits(test->param_value, needs);
}

static const struct pmu_test_facts *facts(struct kunit *test)
{
	return pmu_test_facts(test, test->param_value);
}

/* A copy of the machine, for the caller to vary. */
static struct pmusim_machine *copy_machine(struct kunit *test)
{
	struct pmusim_machine *copy = kunit_kmalloc(test, sizeof(*copy), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, copy);
	*copy = *core_of(test)->machine;
	return copy;
}

static u64 get(struct kunit *test, u32 msr)
{
	u64 value;

	KUNIT_ASSERT_EQ_MSG(test, pmusim_core_rdmsr(core_of(test), msr, &value), 0, "%#x", msr);
	return value;
}

static void set(struct kunit *test, u32 msr, u64 value)
{
	KUNIT_ASSERT_EQ_MSG(test, pmusim_core_wrmsr(core_of(test), msr, value), 0, "%#x", msr);
}

static u64 pmc(struct kunit *test, u32 index)
{
	u64 value;

	KUNIT_ASSERT_EQ_MSG(test, pmusim_core_rdpmc(core_of(test), index, &value), 0, "%#x", index);
	return value;
}

static bool read_faults(struct kunit *test, u32 msr)
{
	u64 value;

	return pmusim_core_has_msr(msr) && pmusim_core_rdmsr(core_of(test), msr, &value) == -EIO;
}

static bool write_faults(struct kunit *test, u32 msr, u64 value)
{
	return pmusim_core_has_msr(msr) && pmusim_core_wrmsr(core_of(test), msr, value) == -EIO;
}

static bool pmc_faults(struct kunit *test, u32 index)
{
	u64 value;

	return pmusim_core_rdpmc(core_of(test), index, &value) == -EIO;
}

static u32 select_msr(struct kunit *test, unsigned int idx)
{
	if (core_of(test)->machine->version >= 6)
		return MSR_IA32_PMC_V6_GP0_CFG_A + idx * MSR_IA32_PMC_V6_STEP;
	if (has(test, PMU_TEST_INTEL))
		return MSR_ARCH_PERFMON_EVENTSEL0 + idx;
	return has(test, PMU_TEST_CORE_EXT) ? MSR_F15H_PERF_CTL + 2 * idx : MSR_K7_EVNTSEL0 + idx;
}

static u32 counter_msr(struct kunit *test, unsigned int idx)
{
	if (core_of(test)->machine->version >= 6)
		return MSR_IA32_PMC_V6_GP0_CTR + idx * MSR_IA32_PMC_V6_STEP;
	if (has(test, PMU_TEST_INTEL))
		return MSR_IA32_PMC0 + idx;
	return has(test, PMU_TEST_CORE_EXT) ? MSR_F15H_PERF_CTR + 2 * idx : MSR_K7_PERFCTR0 + idx;
}

static u32 control_msr(struct kunit *test)
{
	return has(test, PMU_TEST_AMD) ? MSR_AMD64_PERF_CNTR_GLOBAL_CTL : MSR_CORE_PERF_GLOBAL_CTRL;
}

static u32 status_msr(struct kunit *test)
{
	return has(test, PMU_TEST_AMD) ? MSR_AMD64_PERF_CNTR_GLOBAL_STATUS :
					 MSR_CORE_PERF_GLOBAL_STATUS;
}

static unsigned int nr_gp(struct kunit *test)
{
	return facts(test)->nr_gp;
}

static unsigned int nr_fixed(struct kunit *test)
{
	return facts(test)->nr_fixed;
}

static void run(struct kunit *test, u64 instructions)
{
	pmusim_core_retire(core_of(test), PMUSIM_USER, instructions);
}

/* Let counter @idx overflow in @period instructions. */
static void arm(struct kunit *test, unsigned int idx, u64 period, u64 flags)
{
	set(test, counter_msr(test, idx), RANGE - period);
	set(test, select_msr(test, idx), COUNTING | flags);
}

static void unmask_lvtpc(struct kunit *test)
{
	core_of(test)->lvtpc = APIC_DM_NMI;
}

static unsigned int take_nmis(struct kunit *test)
{
	unsigned int nmis = core_of(test)->nmis;

	core_of(test)->nmis = 0;
	return nmis;
}

static u64 logged(struct kunit *test, enum pmusim_rule rule)
{
	return core_of(test)->log.count[rule];
}

static void expect_cpuid(struct kunit *test, u32 leaf)
{
	u32 regs[4] = { };

	pmusim_cpuid(test->param_value, leaf, 0, regs);
	pmusim_meters_cpuid(test->param_value, leaf, regs);
	KUNIT_EXPECT_MEMEQ(test, regs, facts(test)->cpuid, sizeof(regs));
}

static void intel_enumeration(struct kunit *test)
{
	expect_cpuid(test, 0xa);
	KUNIT_EXPECT_EQ(test, get(test, MSR_IA32_PERF_CAPABILITIES), facts(test)->capabilities);
}

static void amd_enumeration(struct kunit *test)
{
	u32 features[4] = { };

	pmusim_cpuid(test->param_value, 0x80000001, 0, features);
	pmusim_meters_cpuid(test->param_value, 0x80000001, features);
	KUNIT_EXPECT_EQ(test, features[2], facts(test)->capabilities);
	expect_cpuid(test, 0x80000022);
}

static void expect_reset_state(struct kunit *test)
{
	for (unsigned int i = 0; i < nr_gp(test); i++) {
		KUNIT_EXPECT_EQ(test, get(test, counter_msr(test, i)), 0);
		KUNIT_EXPECT_EQ(test, get(test, select_msr(test, i)), 0);
	}
	for (unsigned int i = 0; i < nr_fixed(test); i++)
		KUNIT_EXPECT_EQ(test, get(test, MSR_CORE_PERF_FIXED_CTR0 + i), 0);
	if (nr_fixed(test))
		KUNIT_EXPECT_EQ(test, get(test, MSR_CORE_PERF_FIXED_CTR_CTRL), 0);

	if (has(test, PMU_TEST_GLOBAL_REGS)) {
		KUNIT_EXPECT_EQ(test, get(test, status_msr(test)), 0);
		KUNIT_EXPECT_EQ(test, get(test, control_msr(test)), BIT(nr_gp(test)) - 1);
	}
}

static void reset_clears_the_registers(struct kunit *test)
{
	expect_reset_state(test);
	KUNIT_EXPECT_TRUE(test, core_of(test)->lvtpc & APIC_LVT_MASKED);

	for (unsigned int i = 0; i < nr_gp(test); i++)
		arm(test, i, 10, 0);
	if (nr_fixed(test)) {
		set(test, MSR_CORE_PERF_FIXED_CTR_CTRL, 0x333);
		set(test, MSR_CORE_PERF_GLOBAL_CTRL, 0x70000000f);
	}
	run(test, 100);

	pmusim_core_reset(core_of(test));
	run(test, 100);
	expect_reset_state(test);
}

static void narrow_write_extends_sign(struct kunit *test)
{
	set(test, MSR_ARCH_PERFMON_PERFCTR0, 0x80000000);
	KUNIT_EXPECT_EQ(test, get(test, MSR_ARCH_PERFMON_PERFCTR0), 0xffff80000000);
}

static void narrow_write_drops_upper_half(struct kunit *test)
{
	set(test, MSR_ARCH_PERFMON_PERFCTR0, 0xffffff0123456789);
	KUNIT_EXPECT_EQ(test, get(test, MSR_ARCH_PERFMON_PERFCTR0), 0x23456789);
	KUNIT_EXPECT_EQ(test, get(test, MSR_IA32_PMC0), 0x23456789);
}

static void full_width_write_keeps_48_bits(struct kunit *test)
{
	set(test, MSR_IA32_PMC0, PATTERN);
	KUNIT_EXPECT_EQ(test, get(test, MSR_ARCH_PERFMON_PERFCTR0), PATTERN);
	KUNIT_EXPECT_EQ(test, get(test, MSR_IA32_PMC0), PATTERN);
	KUNIT_EXPECT_EQ(test, pmc(test, 0), PATTERN);
}

static void too_wide_write_faults(struct kunit *test)
{
	set(test, MSR_IA32_PMC0, PATTERN);
	KUNIT_EXPECT_TRUE(test, write_faults(test, MSR_IA32_PMC0, RANGE));
	KUNIT_EXPECT_EQ(test, pmc(test, 0), PATTERN);
}

static void no_alias_without_capability(struct kunit *test)
{
	struct pmusim_machine *narrow = copy_machine(test);

	narrow->full_width = false;
	pmusim_core_init(core_of(test), narrow);

	KUNIT_EXPECT_FALSE(test, get(test, MSR_IA32_PERF_CAPABILITIES) & BIT(13));
	KUNIT_EXPECT_TRUE(test, read_faults(test, MSR_IA32_PMC0));
	KUNIT_EXPECT_TRUE(test, write_faults(test, MSR_IA32_PMC0, 0));
}

static void fixed_counter_is_full_width(struct kunit *test)
{
	set(test, MSR_CORE_PERF_FIXED_CTR0, PATTERN);
	KUNIT_EXPECT_EQ(test, pmc(test, RDPMC_FIXED), PATTERN);
}

static void reserved_writes_fault(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, write_faults(test, MSR_CORE_PERF_GLOBAL_STATUS, 0));
	KUNIT_EXPECT_TRUE(test, write_faults(test, MSR_IA32_PERF_CAPABILITIES, 0));
	KUNIT_EXPECT_TRUE(test, write_faults(test, select_msr(test, 0), COUNTING | BIT_ULL(63)));
	KUNIT_EXPECT_TRUE(test, write_faults(test, MSR_CORE_PERF_GLOBAL_CTRL, BIT(nr_gp(test))));
	KUNIT_EXPECT_TRUE(test, write_faults(test, MSR_CORE_PERF_FIXED_CTR_CTRL, BIT_ULL(33)));
	expect_reset_state(test);
}

static void bad_rdpmc_faults(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, pmc_faults(test, 64));
	KUNIT_EXPECT_TRUE(test, pmc_faults(test, BIT(31)));
	KUNIT_EXPECT_TRUE(test, pmc_faults(test, nr_gp(test)));
	KUNIT_EXPECT_FALSE(test, pmc_faults(test, nr_gp(test) - 1));
	KUNIT_EXPECT_EQ(test, pmc_faults(test, RDPMC_FIXED + 3), nr_fixed(test) <= 3);
	KUNIT_EXPECT_EQ(test, pmc_faults(test, RDPMC_METRICS), !facts(test)->nr_metrics);
}

static void both_enables_are_needed(struct kunit *test)
{
	set(test, control_msr(test), 0);
	set(test, select_msr(test, 0), COUNTING);
	run(test, 1);

	set(test, select_msr(test, 0), COUNTING & ~ENABLE);
	set(test, control_msr(test), 1);
	run(test, 10);

	set(test, select_msr(test, 0), COUNTING);
	run(test, 100);
	KUNIT_EXPECT_EQ(test, pmc(test, 0), 100);
}

static void rings_are_filtered(struct kunit *test)
{
	set(test, select_msr(test, 0), COUNTING & ~OS);
	set(test, select_msr(test, 1), COUNTING & ~USR);
	set(test, select_msr(test, 2), COUNTING);
	set(test, select_msr(test, 3), COUNTING & ~(USR | OS));
	pmusim_core_retire(core_of(test), PMUSIM_USER, 100);
	pmusim_core_retire(core_of(test), PMUSIM_KERNEL, 50);

	KUNIT_EXPECT_EQ(test, pmc(test, 0), 100);
	KUNIT_EXPECT_EQ(test, pmc(test, 1), 50);
	KUNIT_EXPECT_EQ(test, pmc(test, 2), 150);
	KUNIT_EXPECT_EQ(test, pmc(test, 3), 0);
}

static void threshold_invert_and_edge(struct kunit *test)
{
	static const unsigned int cycles[] = { 1, 2, 3, 0 };

	set(test, select_msr(test, 0), COUNTING);
	set(test, select_msr(test, 1), COUNTING | THRESHOLD(2));
	set(test, select_msr(test, 2), COUNTING | THRESHOLD(2) | ARCH_PERFMON_EVENTSEL_INV);
	set(test, select_msr(test, 3), COUNTING | THRESHOLD(2) | ARCH_PERFMON_EVENTSEL_EDGE);
	for (unsigned int i = 0; i < ARRAY_SIZE(cycles); i++)
		pmusim_core_cycle(core_of(test), PMUSIM_USER, PMUSIM_INSTRUCTIONS, cycles[i]);

	KUNIT_EXPECT_EQ(test, pmc(test, 0), 6);
	KUNIT_EXPECT_EQ(test, pmc(test, 1), 2);
	KUNIT_EXPECT_EQ(test, pmc(test, 2), 2);
	KUNIT_EXPECT_EQ(test, pmc(test, 3), 1);

	/* So far inverting has made no difference to the sum. */
	pmusim_core_cycle(core_of(test), PMUSIM_USER, PMUSIM_INSTRUCTIONS, 1);
	KUNIT_EXPECT_EQ(test, pmc(test, 1), 2);
	KUNIT_EXPECT_EQ(test, pmc(test, 2), 3);
}

static void overflow_by_one(struct kunit *test, u64 flags)
{
	unmask_lvtpc(test);
	arm(test, 0, 10, flags);
	run(test, 9);
	KUNIT_EXPECT_EQ(test, core_of(test)->overflows, 0);

	run(test, 2);
	KUNIT_EXPECT_EQ(test, pmc(test, 0), 1);
	KUNIT_EXPECT_EQ(test, core_of(test)->overflows, 1);
	if (has(test, PMU_TEST_GLOBAL_REGS))
		KUNIT_EXPECT_EQ(test, get(test, status_msr(test)), 1);
}

static void overflow_raises_one_pmi(struct kunit *test)
{
	overflow_by_one(test, PMI);
	KUNIT_EXPECT_EQ(test, take_nmis(test), 1);
}

static void overflow_without_pmi_sets_status(struct kunit *test)
{
	overflow_by_one(test, 0);
	KUNIT_EXPECT_EQ(test, take_nmis(test), 0);
}

static void only_status_reset_clears_status(struct kunit *test)
{
	arm(test, 0, 1, 0);
	arm(test, 1, 1, 0);
	run(test, 1);

	/* Neither of these clears a bit. */
	set(test, counter_msr(test, 0), 0);
	set(test, select_msr(test, 1), 0);
	KUNIT_EXPECT_EQ(test, get(test, MSR_CORE_PERF_GLOBAL_STATUS), 3);

	set(test, MSR_CORE_PERF_GLOBAL_OVF_CTRL, 1);
	KUNIT_EXPECT_EQ(test, get(test, MSR_CORE_PERF_GLOBAL_STATUS), 2);
	KUNIT_EXPECT_EQ(test, get(test, MSR_CORE_PERF_GLOBAL_OVF_CTRL), 0);
}

static void overflow_twice(struct kunit *test)
{
	unmask_lvtpc(test);
	arm(test, 0, 10, PMI);
	arm(test, 1, 20, PMI);
	run(test, 10);
	KUNIT_EXPECT_EQ(test, take_nmis(test), 1);
	run(test, 10);
}

static void pmi_masks_lvtpc(struct kunit *test)
{
	overflow_twice(test);
	KUNIT_EXPECT_EQ(test, core_of(test)->lvtpc, APIC_DM_NMI | APIC_LVT_MASKED);
	KUNIT_EXPECT_EQ(test, get(test, MSR_CORE_PERF_GLOBAL_STATUS), 3);
	KUNIT_EXPECT_EQ(test, take_nmis(test), 0);

	/* It was dropped, and does not wait for the unmasking. */
	unmask_lvtpc(test);
	run(test, 10);
	KUNIT_EXPECT_EQ(test, take_nmis(test), 0);
}

static void pmi_leaves_lvtpc(struct kunit *test)
{
	overflow_twice(test);
	KUNIT_EXPECT_EQ(test, core_of(test)->lvtpc, APIC_DM_NMI);
	KUNIT_EXPECT_EQ(test, take_nmis(test), 1);
}

static void write_drops_upper_bits(struct kunit *test)
{
	set(test, counter_msr(test, 0), 0xffffff0123456789);
	KUNIT_EXPECT_EQ(test, get(test, counter_msr(test, 0)), PATTERN);

	set(test, counter_msr(test, 0), 0x80000000);
	KUNIT_EXPECT_EQ(test, get(test, counter_msr(test, 0)), 0x80000000);
}

static void legacy_aliases(struct kunit *test)
{
	set(test, MSR_K7_PERFCTR1, PATTERN);
	set(test, MSR_K7_EVNTSEL1, COUNTING);

	if (!has(test, PMU_TEST_CORE_EXT)) {
		KUNIT_EXPECT_TRUE(test, read_faults(test, MSR_F15H_PERF_CTL));
		KUNIT_EXPECT_TRUE(test, write_faults(test, MSR_F15H_PERF_CTL, 0));
	} else {
		KUNIT_EXPECT_EQ(test, get(test, 0xc0010202), COUNTING);
		KUNIT_EXPECT_EQ(test, get(test, 0xc0010203), PATTERN);
	}
}

static void no_global_registers(struct kunit *test)
{
	for (u32 msr = 0xc0000300; msr <= 0xc0000303; msr++) {
		KUNIT_EXPECT_TRUE(test, read_faults(test, msr));
		KUNIT_EXPECT_TRUE(test, write_faults(test, msr, 0));
	}
}

static void only_status_clear_changes_status(struct kunit *test)
{
	arm(test, 1, 1, 0);
	run(test, 1);

	set(test, MSR_AMD64_PERF_CNTR_GLOBAL_STATUS, 1);
	KUNIT_EXPECT_EQ(test, get(test, MSR_AMD64_PERF_CNTR_GLOBAL_STATUS), 2);

	set(test, MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR, U64_MAX);
	KUNIT_EXPECT_EQ(test, get(test, MSR_AMD64_PERF_CNTR_GLOBAL_STATUS), 0);
	KUNIT_EXPECT_EQ(test, logged(test, PMUSIM_RULE_RESERVED), 0);
}

static void merged_pair_counts_large_steps(struct kunit *test)
{
	u64 flops = 0xff03 | USR | ENABLE;

	set(test, select_msr(test, 1), 0xf004000ff);
	set(test, select_msr(test, 0), flops);
	KUNIT_EXPECT_EQ(test, logged(test, PMUSIM_RULE_UNPAIRED), 0);

	set(test, select_msr(test, 2), flops);
	KUNIT_EXPECT_EQ(test, logged(test, PMUSIM_RULE_UNPAIRED), 1);

	for (unsigned int i = 0; i < 10; i++)
		pmusim_core_cycle(core_of(test), PMUSIM_USER, PMUSIM_FLOPS, 64);
	KUNIT_EXPECT_EQ(test, pmc(test, 0), 640);
	KUNIT_EXPECT_EQ(test, pmc(test, 2), 150);

	/* The odd counter takes the carry. */
	set(test, counter_msr(test, 0), RANGE - 1);
	pmusim_core_cycle(core_of(test), PMUSIM_USER, PMUSIM_FLOPS, 64);
	KUNIT_EXPECT_EQ(test, pmc(test, 0), RANGE + 63);
	KUNIT_EXPECT_EQ(test, core_of(test)->overflows, 0);
}

static void misplaced_event_is_logged(struct kunit *test)
{
	unsigned int last = facts(test)->restricted_counters - 1;
	u64 event = facts(test)->restricted_event;

	set(test, select_msr(test, last), event | USR | ENABLE);
	set(test, select_msr(test, last + 1), event | USR);
	KUNIT_EXPECT_EQ(test, logged(test, PMUSIM_RULE_MISPLACED), 0);

	set(test, select_msr(test, last + 1), event | USR | ENABLE);
	KUNIT_EXPECT_EQ(test, logged(test, PMUSIM_RULE_MISPLACED), 1);
	run(test, 1000);
	KUNIT_EXPECT_EQ(test, pmc(test, last + 1), 0);
}

/* At five slots per cycle an instruction takes four, on any machine. */
static void start_slots(struct kunit *test)
{
	struct pmusim_machine *machine = copy_machine(test);

	machine->issue_width = 5;
	pmusim_core_init(core_of(test), machine);
	set(test, MSR_CORE_PERF_FIXED_CTR_CTRL, 0x3000);
	set(test, MSR_CORE_PERF_GLOBAL_CTRL, BIT_ULL(35) | BIT_ULL(48));
}

static void run_slots(struct kunit *test, u64 slots, const u8 *percent)
{
	KUNIT_ASSERT_EQ(test, pmusim_core_set_shares(core_of(test), percent), 0);
	run(test, slots / 4);
}

static void metrics_hold_the_shares(struct kunit *test)
{
	start_slots(test);
	KUNIT_EXPECT_EQ(test, pmc(test, RDPMC_METRICS), 0);

	run_slots(test, 1000, (u8[]){ 40, 20, 20, 20, 20, 0, 20, 0 });
	KUNIT_EXPECT_EQ(test, pmc(test, RDPMC_FIXED + 3), 1000);
	KUNIT_EXPECT_EQ(test, pmc(test, RDPMC_METRICS),
			facts(test)->nr_metrics == 8 ? 0x0033003333333366 : 0x33333366);
	KUNIT_EXPECT_EQ(test, (u32)get(test, MSR_PERF_METRICS), 0x33333366);
}

static void expect_consistent_metrics(struct kunit *test)
{
	u64 metrics = pmc(test, RDPMC_METRICS);
	unsigned int sum = 0;

	for (unsigned int i = 0; i < 4; i++) {
		u8 parent = metrics >> (8 * i), child = metrics >> (8 * i + 32);

		KUNIT_ASSERT_LE_MSG(test, child, parent, "%#llx", metrics);
		sum += parent;
	}
	KUNIT_ASSERT_EQ_MSG(test, sum, 255 + core_of(test)->faults.excess, "%#llx", metrics);
}

static void metrics_add_up(struct kunit *test)
{
	u8 percent[PMUSIM_NR_METRICS];
	struct rnd_state rnd;

	prandom_seed_state(&rnd, 28);
	set(test, MSR_CORE_PERF_FIXED_CTR_CTRL, 0x3000);
	set(test, MSR_CORE_PERF_GLOBAL_CTRL, BIT_ULL(35) | BIT_ULL(48));

	for (unsigned int round = 0; round < 1000; round++) {
		if (round % 4 == 0) {
			set(test, MSR_CORE_PERF_FIXED_CTR3, 0);
			set(test, MSR_PERF_METRICS, 0);
		}
		random_shares(&rnd, percent);
		KUNIT_ASSERT_EQ(test, pmusim_core_set_shares(core_of(test), percent), 0);
		run(test, 1 + random_bits(&rnd, 40));
		for (int excess = -1; excess <= 1; excess++) {
			core_of(test)->faults.excess = excess;
			expect_consistent_metrics(test);
		}
	}
}

static void metrics_resume_after_restore(struct kunit *test)
{
	u8 retiring;

	start_slots(test);
	set(test, MSR_CORE_PERF_FIXED_CTR3, 1000);
	set(test, MSR_PERF_METRICS, 0x33333366);
	run_slots(test, 1000, (u8[]){ 100, 0, 0, 0, 0, 0, 0, 0 });

	retiring = pmc(test, RDPMC_METRICS);
	KUNIT_EXPECT_GE(test, retiring, 178);
	KUNIT_EXPECT_LE(test, retiring, 179);
	KUNIT_EXPECT_FALSE(test, core_of(test)->log.unread);
}

static void metrics_before_slots_is_logged(struct kunit *test)
{
	start_slots(test);
	set(test, MSR_PERF_METRICS, 0x33333366);
	set(test, MSR_CORE_PERF_FIXED_CTR3, 1000);
	KUNIT_EXPECT_EQ(test, logged(test, PMUSIM_RULE_METRICS_ORDER), 1);

	run(test, 1000);
	pmc(test, RDPMC_METRICS);
	KUNIT_EXPECT_EQ(test, logged(test, PMUSIM_RULE_METRICS_STALE), 1);
}

static void slots_overflow_flags_the_metrics(struct kunit *test)
{
	start_slots(test);
	unmask_lvtpc(test);
	set(test, MSR_CORE_PERF_FIXED_CTR_CTRL, 0xb000);
	set(test, MSR_CORE_PERF_FIXED_CTR3, RANGE - 4);
	set(test, MSR_PERF_METRICS, 0xff);
	run(test, 1);

	KUNIT_EXPECT_EQ(test, get(test, MSR_CORE_PERF_GLOBAL_STATUS), BIT_ULL(35) | BIT_ULL(48));
	KUNIT_EXPECT_EQ(test, take_nmis(test), 1);
}

static void skid_delays_the_pmi(struct kunit *test)
{
	core_of(test)->faults.skid = 400;
	unmask_lvtpc(test);
	arm(test, 0, 100000, PMI);

	run(test, 100399);
	KUNIT_EXPECT_EQ(test, take_nmis(test), 0);
	run(test, 1);
	KUNIT_EXPECT_EQ(test, take_nmis(test), 1);
	KUNIT_EXPECT_EQ(test, pmc(test, 0), 400);
}

static u32 level1(struct kunit *test, bool truncate)
{
	core_of(test)->faults.truncate = truncate;
	return pmc(test, RDPMC_METRICS);
}

static void restore(struct kunit *test, bool truncate, u64 metrics)
{
	core_of(test)->faults.truncate = truncate;
	set(test, MSR_CORE_PERF_FIXED_CTR3, 1000);
	set(test, MSR_PERF_METRICS, metrics);
}

/* Rounding is undocumented, so this only checks that the two models differ as they claim. */
static void metrics_models(struct kunit *test)
{
	const u32 nearest = 0x6633194d, truncated = 0x66331a4c;

	/* Out of 255, the shares are 76.5, 25.5, 51 and 102. */
	start_slots(test);
	run_slots(test, 1000, (u8[]){ 30, 10, 20, 40, 0, 0, 0, 0 });
	KUNIT_EXPECT_EQ(test, level1(test, false), nearest);
	KUNIT_EXPECT_EQ(test, level1(test, true), truncated);

	/* Only a truncating write keeps the halves. */
	restore(test, true, truncated);
	KUNIT_EXPECT_EQ(test, level1(test, false), nearest);
	restore(test, false, truncated);
	KUNIT_EXPECT_EQ(test, level1(test, false), truncated);
}

static struct kunit_case core_cases[] = {
	KUNIT_CASE_PARAM(intel_enumeration, on_intel),
	KUNIT_CASE_PARAM(amd_enumeration, on_amd),
	KUNIT_CASE_PARAM(reset_clears_the_registers, on_all),
	KUNIT_CASE_PARAM(narrow_write_extends_sign, on_intel),
	KUNIT_CASE_PARAM(narrow_write_drops_upper_half, on_intel),
	KUNIT_CASE_PARAM(full_width_write_keeps_48_bits, on_intel),
	KUNIT_CASE_PARAM(too_wide_write_faults, on_intel),
	KUNIT_CASE_PARAM(no_alias_without_capability, on_intel),
	KUNIT_CASE_PARAM(fixed_counter_is_full_width, on_intel),
	KUNIT_CASE_PARAM(reserved_writes_fault, on_intel),
	KUNIT_CASE_PARAM(bad_rdpmc_faults, on_all),
	KUNIT_CASE_PARAM(both_enables_are_needed, on_global),
	KUNIT_CASE_PARAM(rings_are_filtered, on_all),
	KUNIT_CASE_PARAM(threshold_invert_and_edge, on_all),
	KUNIT_CASE_PARAM(overflow_raises_one_pmi, on_all),
	KUNIT_CASE_PARAM(overflow_without_pmi_sets_status, on_all),
	KUNIT_CASE_PARAM(only_status_reset_clears_status, on_intel),
	KUNIT_CASE_PARAM(pmi_masks_lvtpc, on_intel),
	KUNIT_CASE_PARAM(pmi_leaves_lvtpc, on_amd),
	KUNIT_CASE_PARAM(write_drops_upper_bits, on_amd),
	KUNIT_CASE_PARAM(legacy_aliases, on_amd),
	KUNIT_CASE_PARAM(no_global_registers, on_legacy_amd),
	KUNIT_CASE_PARAM(only_status_clear_changes_status, on_perfmon_v2),
	KUNIT_CASE_PARAM(merged_pair_counts_large_steps, on_pairs),
	KUNIT_CASE_PARAM(misplaced_event_is_logged, on_restricted),
	KUNIT_CASE_PARAM(metrics_hold_the_shares, on_metrics),
	KUNIT_CASE_PARAM(metrics_add_up, on_metrics),
	KUNIT_CASE_PARAM(metrics_resume_after_restore, on_metrics),
	KUNIT_CASE_PARAM(metrics_before_slots_is_logged, on_metrics),
	KUNIT_CASE_PARAM(slots_overflow_flags_the_metrics, on_metrics),
	KUNIT_CASE_PARAM(skid_delays_the_pmi, on_all),
	KUNIT_CASE_PARAM(metrics_models, on_metrics),
	{ }
};

static struct kunit_suite core_suite = {
	.name		= "pmusim_model_core",
	.init		= core_init,
	.test_cases	= core_cases,
};

kunit_test_suite(core_suite);
