/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Seeded operations on the simulated PMU, for comparing two kernels.
 *
 * This program passes no verdict. It prints what it sees beside what is true,
 * and whatever the reference kernel gets right, the other one has to get right.
 *
 * The kernels' paths differ in length, and must meet the same situations all
 * the same. So real instructions are frozen, each step starts just after a tick
 * and ends before the next, and no random number depends on what a kernel did.
 */
#ifndef SELFTESTS_PERF_PARITY_H
#define SELFTESTS_PERF_PARITY_H

#include <sys/types.h>

#include "kselftest.h"

#include "../lib/portable.h"
#include "../lib/ring.h"
#include "../lib/sim_features.h"
#include "../lib/sysfs.h"

#define USEC		1000ULL
#define MSEC		(1000 * USEC)
#define TICK		(4 * MSEC)
#define MAX_LATENCY	(100 * USEC)

/* From an overflow to the end of the operation that follows it, at most */
#define RACE		(40 * USEC)

/* Every event occurs a whole number of times in so many instructions. */
#define STEP		1000

/* Where the simulator puts the instructions of "retire user", one byte each */
#define USER_TEXT	0x0000100000000000ULL

/* setting.c: the conditions of a trial */

enum fault { NO_FAULT, LATE_STATUS, NO_PORT, SMI, NR_FAULTS };

struct setting {
	bool		watchdog;
	__u64		late;
	__u64		skid;
	enum fault	fault;
};

extern struct setting setting;

void setting_choose(const char *test, __u64 seed, unsigned int trial);
void setting_apply(void);
void setting_check_watchdog(void);
bool driver_waits(void);
bool pmi_races(void);

__u64 below(__u64 limit);
#define one_in(n)	(!below(n))

/* machine.c: the simulator and the clock */

struct kind {
	const char	*name;
	__u64		config;
	__u64		per_step;
};

/* Those before BRANCH_MISSES are frequent enough to be sampled. */
enum { INSTRUCTIONS, CYCLES, BRANCHES, BRANCH_MISSES, NR_KINDS };

extern struct kind kinds[NR_KINDS];

void machine_init(void);
void machine_freeze(void);
__printf(1, 2) void inject(const char *fmt, ...);
__u64 statistic(const char *name);
__u64 accesses(void);
__u64 now(void);
void spin_until(__u64 time);
void sleep_until(__u64 time);
__u64 next_tick(void);
void start_step(void);
pid_t fork_resident(void);
void __noreturn leave(void);
void reap(pid_t child);

/* report.c: the output */

struct cost {
	__u64	accesses;
	__u64	time;
};

__printf(1, 2) void describe(const char *fmt, ...);
void report_required(const char *what, __s64 seen, __s64 truth);
void report_exact(const char *what, __s64 seen, __s64 truth);
void report_delivered(const char *what, __s64 seen, __s64 truth);
struct cost cost_begin(void);
void cost_end(const char *what, struct cost start);
void complaints_init(void);
void complaints_report(void);

/* counter.c: events that know what they should have counted */

struct counter {
	const struct kind		*kind;
	struct perf_event_attr		attr;
	bool				per_cpu;
	struct counter			*leader;
	int				fd;
	struct perf_event_mmap_page	*page;
	/* Whether it is meant to be on the PMU while its task runs */
	bool				counting;
	/* These three are in instructions. */
	__u64				period;
	__u64				left;
	__u64				counted;
	__u64				overflows;
	__u64				signals;
	/* The instructions at which it has overflowed */
	__u64				addresses[32];
};

void counters_init(void);
struct counter *counter_new(int kind, __u64 period);
void counter_make_precise(struct counter *counter);
void counter_open(struct counter *counter, struct counter *leader);
void counter_map(struct counter *counter);
void counter_set_counting(struct counter *leader, bool counting);
void counter_restart_period(struct counter *counter);
__u64 next_address(void);
void retire(__u64 instructions);
void retire_elsewhere(__u64 instructions);
void await_pmi(void (*run)(__u64 instructions));
void report_counts(void);
void report_counts_before_pmi(void);
void report_deliveries(void);
void report_overflows(void);

/* The tests. Each call is one trial, in a process of its own. */

void test_steady(void);
void test_read(void);
void test_sleep(void);
void test_switch(void);
void test_disable(void);
void test_period(void);
void test_refresh(void);
void test_reset(void);
void test_reschedule(void);
void test_multiplex(void);
void test_inherit(void);
void test_close(void);
void test_pair(void);
void test_live(void);
void test_nmi(void);
void test_open(void);
void test_topdown(void);
void test_rdpmc(void);
void test_sampled_read(void);
void test_pebs(void);
void test_ibs(void);
void test_branches(void);

#endif /* SELFTESTS_PERF_PARITY_H */
