// SPDX-License-Identifier: GPL-2.0-only
/* With real events: the kernel's own counts, and snapshots of its branches. */
#include <linux/static_call.h>

#include <asm/msr.h>

#include "../lib/fixture.h"

#define LAPS		100
#define FEW		3

static int real_init(struct kunit *test)
{
	int err = pmu_test_init(test);

	if (!err && !pmusim_machine()->real)
		kunit_skip(test, "No real events");
	return err;
}

static noinline void plain_loop(unsigned long laps)
{
	unsigned long word = 0;

	asm volatile("1: incq %1; dec %0; jnz 1b" : "+r" (laps), "+m" (word) : : "cc");
}

/* Each lap adds a simulated RDMSR, and the move of its address. */
static noinline void loop_with_rdmsr(unsigned long laps)
{
	unsigned long word = 0;

	asm volatile("1: incq %1; mov %[msr], %%edi; call pmusim_read_msr; dec %0; jnz 1b"
		     : "+b" (laps), "+m" (word), ASM_CALL_CONSTRAINT
		     : [msr] "i" (MSR_IA32_DEBUGCTLMSR)
		     : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "cc", "memory");
}

struct tally {
	u64	instructions;
	u64	branches;
	u64	loads;
	u64	stores;
};

static long add_truth(struct pmusim_cpu *sim, void *data)
{
	const struct pmusim_workload *truth = &sim->core.workload;
	struct tally *tally = data;

	tally->instructions = pmusim_workload_count(truth, PMUSIM_INSTRUCTIONS, PMUSIM_KERNEL) -
			      tally->instructions;
	tally->branches = pmusim_workload_count(truth, PMUSIM_BRANCHES, PMUSIM_KERNEL) -
			  tally->branches;
	tally->loads = pmusim_workload_count(truth, PMUSIM_LOADS, PMUSIM_KERNEL) - tally->loads;
	tally->stores = pmusim_workload_count(truth, PMUSIM_STORES, PMUSIM_KERNEL) - tally->stores;
	return 0;
}

static noinline void measure(void (*loop)(unsigned long laps), unsigned long laps,
			     struct tally *tally)
{
	guard(irqsave)();
	pmusim_call(PMU_TEST_CPU, add_truth, tally);
	loop(laps);
	pmusim_call(PMU_TEST_CPU, add_truth, tally);
}

static void expect_per_lap(struct kunit *test, void (*loop)(unsigned long laps), u64 instructions)
{
	struct tally few = { }, more = { };

	measure(loop, LAPS, &few);
	measure(loop, 2 * LAPS, &more);
	KUNIT_EXPECT_EQ(test, more.instructions - few.instructions, LAPS * instructions);
	KUNIT_EXPECT_EQ(test, more.branches - few.branches, LAPS);
	KUNIT_EXPECT_EQ(test, more.loads - few.loads, LAPS);
	KUNIT_EXPECT_EQ(test, more.stores - few.stores, LAPS);
}

static void simulator_is_left_out(struct kunit *test)
{
	pmu_test_inject(test, "thaw");
	expect_per_lap(test, plain_loop, 3);
	expect_per_lap(test, loop_with_rdmsr, 5);
}

/* The drivers decode the instruction that a record comes from. */
static noinline unsigned long conditional_branch(void)
{
	unsigned long address;

	asm volatile("lea 1f(%%rip), %0; test %0, %0; 1: " ANNOTATE_NOENDBR "\njz 2f; nop; 2:"
		     : "=r" (address) : : "cc");
	return address;
}

static long take_branches(struct pmusim_cpu *sim, void *nr)
{
	unsigned long from = conditional_branch();

	for (unsigned long i = 1; i <= (unsigned long)nr; i++)
		pmusim_record_branch(&sim->core.lbr.ring, from, from + i, PMUSIM_BR_FORWARD, 0);
	return 0;
}

/* Return: The entries of a snapshot after @nr branches. A context switch would wipe those. */
static int snapshot_after(struct kunit *test, unsigned long nr)
{
	struct perf_branch_entry *entries;
	int found;

	entries = kunit_kcalloc(test, PMUSIM_MAX_RECORDS, sizeof(*entries), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, entries);

	scoped_guard(preempt) {
		pmusim_call(PMU_TEST_CPU, take_branches, (void *)nr);
		found = static_call(perf_snapshot_branch_stack)(entries, PMUSIM_MAX_RECORDS);
	}

	for (int i = 0; i < min(found, FEW); i++)
		KUNIT_EXPECT_EQ(test, entries[i].to, conditional_branch() + nr - i);
	return found;
}

static struct pmu_test_event *create_recorder(struct kunit *test, unsigned int precise)
{
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS, .sample_period = 1000,
						  .sample_type = PERF_SAMPLE_BRANCH_STACK,
						  .precise_ip = precise);

	if (!pmusim_lbr_type(pmusim_machine()))
		kunit_skip(test, "No branch records");

	attr.branch_sample_type = PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_KERNEL;
	return pmu_test_create(test, &attr);
}

static void expect_fresh_snapshots(struct kunit *test, unsigned int precise)
{
	struct pmu_test_event *event = create_recorder(test, 0);

	KUNIT_EXPECT_GT(test, snapshot_after(test, PMUSIM_MAX_RECORDS), FEW);
	pmu_test_close(test, event);
	KUNIT_EXPECT_EQ(test, snapshot_after(test, FEW), 0);

	create_recorder(test, precise);
	KUNIT_EXPECT_EQ(test, snapshot_after(test, FEW), FEW);
}

static void snapshot_has_no_old_entries(struct kunit *test)
{
	expect_fresh_snapshots(test, 0);
}

/* No PMI reads the registers for such an event. */
static void snapshot_beside_pebs(struct kunit *test)
{
	if (!pmu_test_has(PMU_TEST_PEBS))
		kunit_skip(test, "No PEBS");

	expect_fresh_snapshots(test, 2);
}

static void take_snapshot(struct pmu_test_event *event, struct perf_sample_data *data,
			  struct pt_regs *regs)
{
	static_call(perf_snapshot_branch_stack)(event->data, 1);
}

static void snapshot_in_pmi_beside_pebs(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(BRANCH_INSTRUCTIONS, .sample_period = 20);
	struct perf_branch_entry newest = { };
	struct pmu_test_event *event;

	if (!pmu_test_has(PMU_TEST_PEBS))
		kunit_skip(test, "No PEBS");

	create_recorder(test, 2);
	event = pmu_test_create(test, &attr);
	event->data = &newest;
	event->on_sample = take_snapshot;
	snapshot_after(test, FEW);

	scoped_guard(preempt) {
		pmusim_call(PMU_TEST_CPU, take_branches, (void *)1);
		pmusim_retire(PMU_TEST_CPU, PMUSIM_KERNEL, 100);
	}
	KUNIT_EXPECT_EQ(test, event->samples, 1);
	KUNIT_EXPECT_EQ(test, newest.to, conditional_branch() + 1);
}

static struct kunit_case real_cases[] = {
	KUNIT_CASE(simulator_is_left_out),
	KUNIT_CASE(snapshot_has_no_old_entries),
	KUNIT_CASE(snapshot_beside_pebs),
	KUNIT_CASE(snapshot_in_pmi_beside_pebs),
	{ }
};

static struct kunit_suite real_suite = {
	.name		= "x86_pmu_real_events",
	.init		= real_init,
	.test_cases	= real_cases,
};

kunit_test_suite(real_suite);
