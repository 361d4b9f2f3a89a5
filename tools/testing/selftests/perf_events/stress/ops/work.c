// SPDX-License-Identifier: GPL-2.0
/* What there is to count: instructions, their TopDown shares, and time. */
#include "ops.h"

#define MAX_WORK	_BITUL(28)

/* PMIs are slow, so a piece of work has only so many of the shortest period. */
#define MAX_PERIODS	3

/* Several context switches' worth */
#define SPIN_NS		200000

/* About as many instructions as an operation has */
#define BRINK		8000

static __u64 instructions_for(const struct event *ev, __u64 count)
{
	return (__uint128_t)count * MILLION / ev->kind->rate;
}

static __u64 work_limit(int cpu, int task)
{
	__u64 limit = this_round.leaps ? 2 * LEAP : MAX_WORK;

	for (struct event *ev = NULL; next_event(&ev);) {
		if (ev->kind->family == CORE && ev->attr.sample_period && !ev->attr.freq &&
		    event_is_on(ev) && event_counts(ev, cpu, task))
			limit = min(limit, MAX_PERIODS * instructions_for(ev, ev->min_period));
	}
	return limit;
}

static bool has_task(int cpu)
{
	for (int task = 0; task < MAX_TASKS; task++) {
		if (tasks[task].alive && tasks[task].cpu == cpu)
			return true;
	}
	return false;
}

static bool is_counting(const struct event *ev)
{
	return event_is_core(ev) && event_is_on(ev) && !ev->orphaned;
}

bool op_work(void)
{
	struct event *ev = event_random_if(is_counting);
	int task = task_random(), cpu = cpu_random();
	__u64 limit;
	bool probe;

	if (!ev && !one_in(16))
		return false;

	/* Mostly work where some event will see it. */
	if (ev && !one_in(4)) {
		if (ev->task == ANY)
			cpu = ev->cpu;
		else if (!(ev->tasks & 1 << task))
			task = ev->task;

		for (int i = 0; ev->task == ANY && i < MAX_TASKS && tasks[task].cpu != cpu; i++) {
			if (tasks[i].alive)
				task = i;
		}
		for (int i = 0; ev->cgroup != ANY && i < MAX_TASKS; i++) {
			if (tasks[i].alive && tasks[i].cpu == cpu && !event_counts(ev, cpu, task))
				task = i;
		}
		if (ev->task != ANY)
			cpu = tasks[task].cpu;
	}

	if (has_task(cpu))
		cpu = tasks[task].cpu;
	else
		task = ANY;

	limit = work_limit(cpu, task);
	limit = one_in(4) ? random_size(limit) : 1 + random_below(limit);

	/* Over so short a time, a multiplexed event counts all or nothing. */
	probe = ev && oracle_is_crowded() && one_in(4);
	if (probe)
		event_observe(ev);
	task_retire(task, cpu, one_in(2), limit);
	if (probe)
		event_observe(ev);
	return true;
}

/* Bring a counter so close to its overflow that this falls into the next race. */
bool op_brink(void)
{
	struct event *ev = event_random();
	__u64 period, work, margin = random_size(BRINK);
	int cpu = tasks[0].cpu;

	if (!this_round.races || !ev || ev->kind->family != CORE || !ev->attr.sample_period ||
	    ev->attr.freq || !event_is_on(ev) || !event_counts(ev, cpu, 0))
		return false;

	period = ev->attr.sample_period;
	work = instructions_for(ev, period);
	if (work <= margin || work > work_limit(cpu, 0))
		return false;

	race_next(false);
	event_set_period(ev, period);
	task_retire(0, cpu, ev->rings == SIM_USER, work - margin);
	race_soon();
	return true;
}

/* Long enough, at times, for a tick to rotate and unthrottle the events. */
bool op_sleep(void)
{
	__u64 ns = one_in(2) ? random_size(TICK_NS) : TICK_NS + random_below(TICK_NS);

	trace_op("sleep %llu", ns);
	race_begin(NULL);
	sleep_ns(ns);
	time_slept(ns);
	return true;
}

static __u64 own_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000 * MILLION + time.tv_nsec;
}

/* Time in which nothing counts. */
bool op_spin(void)
{
	long switches = own_switches();
	__u64 end = own_time() + SPIN_NS;

	trace_op("spin");
	while (own_time() < end)
		spin(SPIN_NS / 8);

	/* Across a switch, the task's CPU time can grow by more than it has run. */
	if (own_switches() == switches)
		time_spun(SPIN_NS);
	return true;
}

void shares_choose(int cpu)
{
	unsigned int *share = true_shares[cpu], left = 100, first = random_below(LEVEL1);
	const char *model = one_in(2) ? "nearest" : "truncate";

	for (int n = 0; n < LEVEL1; n++) {
		int i = (first + n) % LEVEL1;

		share[i] = n == LEVEL1 - 1 ? left : random_below(left + 1);
		share[i + LEVEL1] = random_below(share[i] + 1);
		left -= share[i];
	}

	trace_op("shares %u %u %u %u on CPU %d, %s", share[0], share[1], share[2], share[3],
		 cpu, model);
	inject(cpu, "topdown %u %u %u %u %u %u %u %u", share[0], share[1], share[2], share[3],
	       share[4], share[5], share[6], share[7]);
	inject(cpu, "metrics %s", model);
}

bool op_shares(void)
{
	int cpu = cpu_random();

	if (!this_round.topdown || !is_like_cpu0(cpu))
		return false;

	shares_choose(cpu);
	return true;
}
