// SPDX-License-Identifier: GPL-2.0
/* An operation comes between an overflow and its PMI. */
#include <unistd.h>

#include "parity.h"

#define ROUNDS		3

/* The task is away for longer than any PMI takes. */
#define NAP		(3 * MAX_LATENCY)

/* The overflow comes so long before the multiplexing timer. */
#define BEFORE_TICK	(15 * USEC)

enum {
	INHERITED	= 1 << 0,
	GROUPED		= 1 << 1,
	UNMAPPED	= 1 << 2,
	ALONE		= 1 << 3,
};

static struct counter *sampler;
static bool precise;

/* Longer than the skids of a round together, so that a PMI stands for one period. */
static __u64 random_period(void)
{
	return 4 * MAX_LATENCY + below(1000) * STEP;
}

static void open_counter(struct counter *counter, struct counter *leader, unsigned int flags)
{
	counter->attr.exclude_kernel = one_in(2);
	counter->attr.inherit = !!(flags & INHERITED);
	counter->per_cpu = sampler->per_cpu;
	counter_open(counter, leader);
	if (!(flags & UNMAPPED))
		counter_map(counter);
}

/* A sampling event and up to two more, which leave the watchdog a counter even on K10. */
static void open_counters(unsigned int flags)
{
	unsigned int others = flags & ALONE ? 0 : below(flags & GROUPED ? 2 : 3);
	bool grouped = flags & GROUPED || one_in(2);

	sampler = counter_new(precise ? INSTRUCTIONS : below(BRANCH_MISSES), random_period());
	if (precise)
		counter_make_precise(sampler);
	sampler->per_cpu = !(flags & INHERITED) && one_in(4);
	if (!sampler->per_cpu && one_in(3)) {
		sampler->attr.sigtrap = 1;
		sampler->attr.remove_on_exec = 1;
	}
	open_counter(sampler, NULL, flags);

	while (others--) {
		__u64 period = one_in(3) ? sampler->period : 0;

		open_counter(counter_new(below(period ? BRANCH_MISSES : NR_KINDS), period),
			     grouped ? sampler : NULL, flags);
	}
}

/* Half of the time, the counter is left at exactly zero. */
static void overflow(void)
{
	retire(sampler->left + below(2) * STEP);
}

static void run_rounds(void (*operation)(void))
{
	for (int round = 0; round < ROUNDS; round++) {
		start_step();
		overflow();
		operation();
		await_pmi(retire);
		report_counts();
	}
}

static void conclude(void)
{
	await_pmi(retire);
	report_overflows();
	if (!pmi_races())
		report_deliveries();
}

static void trial(void (*operation)(void))
{
	open_counters(0);
	run_rounds(operation);
	conclude();
}

void test_steady(void)
{
	open_counters(0);
	for (int round = 0; round < ROUNDS; round++) {
		struct cost cost;

		start_step();
		cost = cost_begin();
		overflow();
		await_pmi(retire);
		cost_end("a PMI", cost);
		report_counts();
	}
	report_overflows();
	report_deliveries();
}

/* The second overflow comes before the first PMI, whose handler finds both. */
void test_pair(void)
{
	__u64 gap = (setting.skid / STEP * 3 / 4) * STEP + STEP;

	open_counters(ALONE);
	open_counter(counter_new(below(BRANCH_MISSES), sampler->period + gap),
		     one_in(2) ? sampler : NULL, 0);

	start_step();
	retire(sampler->left);
	spin_until(now() + setting.late / 2);
	retire(gap);
	await_pmi(retire);
	report_counts();
	report_deliveries();
}

void test_read(void)
{
	open_counters(0);
	for (int round = 0; round < ROUNDS; round++) {
		start_step();
		overflow();
		report_counts_before_pmi();
		report_counts();
	}
	conclude();
}

static void nap(void)
{
	sleep_until(now() + NAP);
}

void test_sleep(void)
{
	trial(nap);
}

static int to_partner[2], from_partner[2];

/* Another task, which may take over the counter, and may be running when the PMI comes. */
static void __noreturn partner(bool has_event)
{
	struct perf_event_attr attr = instructions_attr();
	struct perf_event_mmap_page *ring = NULL;
	bool stay = false;

	if (has_event) {
		attr.config = sampler->kind->config;
		attr.sample_period = 100 * sampler->period;
		attr.disabled = 0;
		ring = ring_map(event_open(&attr, 0, -1, -1), 1);
	}

	close(to_partner[1]);
	while (write(from_partner[1], &stay, 1) == 1 && read(to_partner[0], &stay, 1) == 1) {
		if (!stay)
			continue;
		await_pmi(retire_elsewhere);

		/* A counter that was left running overflows meanwhile. */
		if (!sampler->per_cpu)
			retire_elsewhere(sampler->period);
	}

	if (ring && !pmi_races())
		report_exact("samples of another task", ring_count_samples(ring), 0);
	leave();
}

static void await_partner(void)
{
	bool done;

	if (read(from_partner[0], &done, 1) != 1)
		ksft_exit_fail_msg("the other task has gone\n");
}

static void visit_partner(void)
{
	bool stay = one_in(2);

	if (write(to_partner[1], &stay, 1) != 1)
		ksft_exit_fail_perror("write()");
	await_partner();
}

void test_switch(void)
{
	bool has_event = one_in(2);
	pid_t child;

	open_counters(0);

	/* Beside events of the CPU, there may be no counter for it. */
	has_event &= !sampler->per_cpu;
	describe("the other task has %s event", has_event ? "an" : "no");

	if (pipe(to_partner) || pipe(from_partner))
		ksft_exit_fail_perror("pipe()");
	child = fork_resident();
	if (!child)
		partner(has_event);
	close(from_partner[1]);
	await_partner();

	run_rounds(visit_partner);
	conclude();
	close(to_partner[1]);
	reap(child);
}

static void disable_and_enable(void)
{
	event_ioctl(sampler->fd, PERF_EVENT_IOC_DISABLE, 0);
	counter_set_counting(sampler, false);
	if (one_in(2))
		await_pmi(retire);
	event_ioctl(sampler->fd, PERF_EVENT_IOC_ENABLE, 0);
	counter_set_counting(sampler, true);
}

void test_disable(void)
{
	trial(disable_and_enable);
}

static void restart_period(void)
{
	counter_restart_period(sampler);
}

void test_period(void)
{
	trial(restart_period);
}

static void reset_count(void)
{
	event_ioctl(sampler->fd, PERF_EVENT_IOC_RESET, 0);
	sampler->counted = 0;
}

void test_reset(void)
{
	trial(reset_count);
}

/* As a debugger does. The PMI disables the event, so its count has no known truth. */
void test_refresh(void)
{
	open_counters(ALONE);
	for (int round = 0; round < ROUNDS; round++) {
		event_ioctl(sampler->fd, PERF_EVENT_IOC_DISABLE, 0);
		counter_restart_period(sampler);
		event_ioctl(sampler->fd, PERF_EVENT_IOC_REFRESH, 1);

		start_step();
		overflow();
		if (one_in(2))
			nap();
		await_pmi(retire);
	}
	conclude();
}

static int intruder;

static void intrude(void)
{
	event_enable(intruder);
	if (one_in(2))
		await_pmi(retire);
	event_disable(intruder);
}

/* A pinned event of the CPU is scheduled first, and can move the others to new counters. */
void test_reschedule(void)
{
	struct perf_event_attr attr = instructions_attr();

	open_counters(GROUPED);
	attr.config = sampler->kind->config;
	attr.pinned = 1;
	intruder = event_open(&attr, -1, 0, -1);

	run_rounds(intrude);
	conclude();
}

/* A group that needs every general counter but the watchdog's. */
static void open_rival(void)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES);
	unsigned int nr = sim_general_counters();
	int leader;

	if (setting.watchdog && !sim_is_intel())
		nr--;

	leader = event_open(&attr, sampler->per_cpu ? -1 : 0, sampler->per_cpu ? 0 : -1, -1);
	attr.disabled = 0;
	while (--nr)
		event_open(&attr, sampler->per_cpu ? -1 : 0, sampler->per_cpu ? 0 : -1, leader);
	event_enable(leader);
}

/* The timer rotates a task's events only while it runs. */
static void approach_tick(__u64 margin)
{
	__u64 tick = next_tick();

	sleep_until(tick - NAP);
	spin_until(tick - margin);
}

static void pass_tick(void)
{
	spin_until(now() + NAP);
}

/* The page of a large PEBS event allows no RDPMC, and so does not tell. */
static void require_on_pmu(const char *what, bool on)
{
	if (sampler->page->cap_user_rdpmc || !precise)
		report_required(what, !!sampler->page->index, on);
}

void test_multiplex(void)
{
	/* Such a PMI comes in the middle of overflow(), which has to end before the tick. */
	bool interrupted = !setting.late && setting.skid <= STEP;

	start_step();
	open_counters(GROUPED);
	open_counter(counter_new(BRANCH_MISSES, 0), sampler, 0);
	open_rival();

	for (int round = 0; round < ROUNDS; round++) {
		approach_tick(interrupted ? NAP / 2 : BEFORE_TICK);
		overflow();
		if (interrupted)
			require_on_pmu("the group has seen all of the overflow's work", true);
		pass_tick();
		require_on_pmu("the group is on the PMU", false);
		counter_set_counting(sampler, false);
		if (one_in(2))
			await_pmi(retire);

		approach_tick(BEFORE_TICK);
		pass_tick();
		require_on_pmu("the group is on the PMU", true);
		counter_set_counting(sampler, true);
		await_pmi(retire);
		report_counts();
	}
	conclude();
}

/* The child's events send their signals, samples and counts to the parent's. */
void test_inherit(void)
{
	void (*operation)(void) = one_in(2) ? nap : disable_and_enable;
	pid_t child;

	open_counters(INHERITED);
	describe("the child %s", operation == nap ? "sleeps" : "disables them");

	child = fork_resident();
	if (!child) {
		run_rounds(operation);
		await_pmi(retire);
		leave();
	}
	reap(child);

	report_counts();
	if (!pmi_races())
		report_deliveries();
}

/* Closing ends the event's signals, so what remains to be seen is who claims the PMI. */
void test_close(void)
{
	open_counters(ALONE | UNMAPPED);

	start_step();
	if (one_in(2)) {
		describe("a PMI has just been handled");
		overflow();
		await_pmi(retire);
	}
	overflow();
	close(sampler->fd);
	counter_set_counting(sampler, false);

	await_pmi(retire);
	retire(sampler->period);
	report_overflows();
}

/* Any of the above, with a sampling event that uses PEBS */
void test_pebs(void)
{
	static const struct {
		const char	*name;
		void		(*run)(void);
		bool		stops;
	} tests[] = {
		{ "steady", test_steady },
		{ "pair", test_pair },
		{ "read", test_read },
		{ "sleep", test_sleep, true },
		{ "switch", test_switch, true },
		{ "disable", test_disable, true },
		{ "period", test_period, true },
		{ "reset", test_reset, true },
		{ "refresh", test_refresh, true },
		{ "reschedule", test_reschedule, true },
		{ "multiplex", test_multiplex, true },
		{ "inherit", test_inherit, true },
		{ "close", test_close, true },
	};
	unsigned int n = below(ARRAY_SIZE(tests));

	describe("as in %s%s", tests[n].name, tests[n].stops ? ", with a stop" : "");
	precise = true;
	tests[n].run();
}
