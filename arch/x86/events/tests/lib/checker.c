// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks the core drivers against the simulated registers, whatever test runs.
 *
 * It looks whenever the global control is set, a counter is read or the timer
 * is programmed. A register that a test has changed behind the driver's back is
 * left alone until it is next written.
 */
#include <linux/irq_work.h>
#include <linux/sched.h>

#include "../../perf_event.h"
#include "../../sim/observer.h"
#include "checker.h"

/* PERF_METRICS follows the counters. */
#define METRICS		PMUSIM_NR_COUNTERS

#define RINGS		(PMUSIM_SEL_USER | PMUSIM_SEL_KERNEL)
#define SELECT_BITS	(PMUSIM_SEL_EVENT | PMUSIM_SEL_UMASK | RINGS | PMUSIM_SEL_EDGE |	\
			 PMUSIM_SEL_PMI | PMUSIM_SEL_ENABLE | PMUSIM_SEL_INVERT |		\
			 PMUSIM_SEL_THRESHOLD | PMUSIM_SEL_EVENT_HIGH | PMUSIM_SEL_GUEST |	\
			 PMUSIM_SEL_HOST)

static const char * const messages[] = {
	[PMU_FINDING_SELECT]	= "is not programmed for its event",
	[PMU_FINDING_STOPPED]	= "is stopped although its event is active",
	[PMU_FINDING_STRAY]	= "runs without an event",
	[PMU_FINDING_LEAK]	= "shows RDPMC another process's count",
};

/**
 * struct reading - The kernel's last reading of a counter
 * @value:	What it read
 * @mm:		Whose count that was, or NULL if it was no process's
 */
struct reading {
	u64			value;
	const struct mm_struct	*mm;
};

/**
 * struct checker - What has been seen on one CPU
 * @select:	Each select, as it was last written
 * @global_ctrl: The global control, likewise
 * @by_driver:	The selects that were written while the driver had events
 * @last:	The last reading of each counter
 * @finding:	What is wrong and has not been reported yet
 * @counter:	Where
 * @work:	Reports it, outside the simulator
 */
struct checker {
	u64			select[PMUSIM_NR_COUNTERS];
	u64			global_ctrl;
	unsigned long		by_driver;
	struct reading		last[METRICS + 1];
	enum pmu_finding	finding;
	unsigned int		counter;
	struct irq_work		work;
};

static void report(struct irq_work *work);

static DEFINE_PER_CPU(struct checker, checkers) = { .work = IRQ_WORK_INIT_HARD(report) };

/**
 * pmu_checker_take - Collect this CPU's finding, so that it causes no warning
 *
 * Context: Interrupts disabled since before the finding was provoked.
 * Return: The first finding since the last one was collected or reported.
 */
enum pmu_finding pmu_checker_take(void)
{
	return this_cpu_xchg(checkers.finding, PMU_FINDING_NONE);
}

static void report(struct irq_work *work)
{
	unsigned int counter = this_cpu_read(checkers.counter);
	enum pmu_finding finding = pmu_checker_take();

	WARN_ONCE(finding, "PMU checker: %s counter %u %s\n",
		  counter < PMUSIM_FIXED ? "general" : "fixed", counter % PMUSIM_FIXED,
		  messages[finding]);
}

static void found(struct checker *checker, enum pmu_finding finding, unsigned int counter)
{
	if (checker->finding)
		return;

	checker->finding = finding;
	checker->counter = counter;
	irq_work_queue(&checker->work);
}

/* The driver's number for one of the model's counters. */
static unsigned int driver_idx(unsigned int counter)
{
	return __ffs64(pmusim_global_bit(counter == METRICS ? PMUSIM_SLOTS_COUNTER : counter));
}

static bool is_active(struct cpu_hw_events *cpuc, unsigned int counter)
{
	u64 bits = pmusim_global_bit(counter);

	if (counter == PMUSIM_SLOTS_COUNTER)
		bits |= INTEL_PMC_MSK_TOPDOWN;
	return cpuc->active_mask[0] & bits;
}

static bool is_programmed(const struct pmusim_core *core, struct cpu_hw_events *cpuc,
			  unsigned int counter, const struct perf_event *event)
{
	u64 select = (event->hw.config | PMUSIM_SEL_ENABLE) & ~cpuc->perf_ctr_virt_mask;
	u64 bits = counter < PMUSIM_FIXED ? SELECT_BITS : RINGS;

	/* KVM drops these from what its guest writes. */
	if (core->machine->kvm)
		bits &= ~(PMUSIM_SEL_GUEST | PMUSIM_SEL_HOST);

	return !((core->counters[counter].select ^ select) & bits);
}

static enum pmu_finding check_counter(const struct checker *checker,
				      const struct pmusim_core *core, unsigned int counter)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);
	unsigned int idx = driver_idx(counter);
	const struct perf_event *event = cpuc->events[idx];

	if (core->counters[counter].select != checker->select[counter])
		return PMU_FINDING_NONE;

	if (!is_active(cpuc, counter)) {
		return core->running & checker->by_driver & BIT(counter) ?
		       PMU_FINDING_STRAY : PMU_FINDING_NONE;
	}

	/* An NMI can come halfway through a start, and a restart is the cure. */
	if (!cpuc->enabled || in_nmi() || !event || test_bit(idx, cpuc->restart_mask))
		return PMU_FINDING_NONE;

	if (!is_programmed(core, cpuc, counter, event))
		return PMU_FINDING_SELECT;

	if (core->global_ctrl == checker->global_ctrl && !event->attr.exclude_host &&
	    !(core->global_ctrl & pmusim_global_bit(counter)))
		return PMU_FINDING_STOPPED;

	return PMU_FINDING_NONE;
}

static void check_counters(struct checker *checker, const struct pmusim_core *core)
{
	u64 active = this_cpu_ptr(&cpu_hw_events)->active_mask[0];
	unsigned long counters = core->running | (active & GENMASK(PMUSIM_FIXED - 1, 0)) |
				 (active >> INTEL_PMC_IDX_FIXED) << PMUSIM_FIXED;
	unsigned int counter;

	for_each_set_bit(counter, &counters, PMUSIM_NR_COUNTERS) {
		enum pmu_finding finding = check_counter(checker, core, counter);

		if (finding)
			found(checker, finding, counter);
	}
}

static void note_select(struct checker *checker, const struct pmusim_core *core,
			unsigned int counter)
{
	checker->select[counter] = core->counters[counter].select;
	__assign_bit(counter, &checker->by_driver, __this_cpu_read(cpu_hw_events.n_events));
}

static void note_write(struct checker *checker, const struct pmusim_core *core, u32 msr)
{
	unsigned int counter;

	switch (msr) {
	case MSR_CORE_PERF_GLOBAL_CTRL:
	case MSR_AMD64_PERF_CNTR_GLOBAL_CTL:
		checker->global_ctrl = core->global_ctrl;
		if (core->global_ctrl)
			check_counters(checker, core);
		break;
	case MSR_ARCH_PERFMON_FIXED_CTR_CTRL:
		for (counter = PMUSIM_FIXED; counter < PMUSIM_NR_COUNTERS; counter++)
			note_select(checker, core, counter);
		break;
	default:
		counter = msr - x86_pmu.eventsel;
		if (x86_pmu.eventsel == MSR_F15H_PERF_CTL)
			counter = counter & 1 ? UINT_MAX : counter / 2;
		if (x86_pmu.eventsel == MSR_IA32_PMC_V6_GP0_CFG_A)
			counter = counter & 3 ? UINT_MAX : counter / 4;
		if (counter < core->machine->nr_gp)
			note_select(checker, core, counter);
	}
}

static unsigned int rdpmc_counter(u32 index)
{
	if (index == INTEL_PMC_FIXED_RDPMC_METRICS)
		return METRICS;
	if (index & INTEL_PMC_FIXED_RDPMC_BASE)
		return PMUSIM_FIXED + (index & ~INTEL_PMC_FIXED_RDPMC_BASE);
	return index;
}

static const struct perf_event *event_on(unsigned int counter)
{
	return __this_cpu_read(cpu_hw_events.events[driver_idx(counter)]);
}

/* An event is read as it leaves its counter, while its task is still current. */
static void note_reading(struct checker *checker, unsigned int counter, u64 value)
{
	const struct perf_event *event = event_on(counter);

	checker->last[counter].value = value;
	checker->last[counter].mm = event && event->hw.target ? current->mm : NULL;
}

static void check_user_reading(struct checker *checker, unsigned int counter, u64 value)
{
	const struct reading *last = &checker->last[counter];

	if (value && value == last->value && last->mm && last->mm != current->mm &&
	    !event_on(counter))
		found(checker, PMU_FINDING_LEAK,
		      counter == METRICS ? PMUSIM_SLOTS_COUNTER : counter);
}

static void observe(const struct pmusim_core *core, enum pmusim_access access, u32 reg, u64 value)
{
	struct checker *checker = this_cpu_ptr(&checkers);

	/* AMD's uncore has the indices after the core's. */
	if (access == PMUSIM_RDPMC || access == PMUSIM_USER_RDPMC) {
		if (core->machine->vendor == PMUSIM_AMD && reg >= core->machine->nr_gp)
			return;
	}

	if (access == PMUSIM_WRMSR)
		note_write(checker, core, reg);
	else if (access == PMUSIM_RDPMC)
		note_reading(checker, rdpmc_counter(reg), value);
	else if (access == PMUSIM_USER_RDPMC)
		check_user_reading(checker, rdpmc_counter(reg), value);

	if (access == PMUSIM_RDPMC || access == PMUSIM_USER_RDPMC || access == PMUSIM_TIMER_WRITE)
		check_counters(checker, core);
}

static int __init pmu_checker_init(void)
{
	pmusim_observe(observe);
	return 0;
}
core_initcall(pmu_checker_init);
