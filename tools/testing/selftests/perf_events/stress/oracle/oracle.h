/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The middle layer of the stress: what each event has to have counted.
 *
 * It is told what the operations do, reads the events when they ask, and fails
 * the run if a reading is out of bounds. It makes no random choice.
 */
#ifndef SELFTESTS_PERF_STRESS_ORACLE_H
#define SELFTESTS_PERF_STRESS_ORACLE_H

#include "lib/ring.h"
#include "stress/control/control.h"

#define MAX_EVENTS	24
#define MAX_TASKS	4
#define ANY		-1

/* model.c */

/* Two faults of different classes can add up to a reading that looks innocent. */
enum register_faults { REGISTERS_SOUND, REGISTERS_BACK, REGISTERS_CLEARED, REGISTERS_STRAY };

struct round {
	unsigned int		nr_events;
	bool			topdown;
	bool			uncore;
	bool			pinning;
	bool			throttling;
	bool			hotplug;
	bool			races;		// Real instructions count during some operations
	bool			delays;		// PMIs skid, are late or are lost
	bool			precise;	// PEBS or IBS is in use
	bool			cgroups;
	bool			heirs;		// All of the test's own events are inherited
	bool			execs;
	bool			signals;
	bool			watchdog;
	bool			leaps;		// Periods and pieces of work near 2^47
	bool			strangers;	// There are NMIs with no overflow behind them
	enum register_faults	registers;
};

extern struct round this_round;

#define NR_CGROUPS	5
#define ROOT_CGROUP	0

extern const char * const cgroup_paths[NR_CGROUPS];

bool cgroup_contains(int outer, int inner);

struct task {
	bool	alive;
	pid_t	pid;
	int	cpu;
	int	cgroup;
	int	socket;
};

/* The first is the test itself. */
extern struct task tasks[MAX_TASKS];
extern bool cpu_offline[NR_TEST_CPUS];

struct event {
	int			fd;		// Zero if the slot is free
	struct kind		*kind;
	struct perf_event_attr	attr;
	struct event		*leader;
	int			cpu;
	int			task;		// Its owner, or ANY
	int			cgroup;		// Or ANY
	unsigned int		tasks;		// The owner and the heirs that are alive
	enum sim_rings		rings;
	__u64			id;
	__u64			min_period;	// Of any heir
	__u64			max_period;	// Ever
	bool			enabled;
	bool			has_news;	// Since op_read() last chose it
	bool			bequeathed;	// Has had an heir
	bool			orphaned;	// Its task or its CPU has gone
	bool			beside_uncore;	// Has been in an uncore group
	bool			snapshots;	// Its PEBS records have its group's counts
	bool			broken;		// A metric without a leader

	/* The last reading, and the least and the most that can have come since */
	__u64			count;
	__u64			time_enabled;
	__u64			time_running;
	__u64			least;
	__u64			most;
	__u64			least_time;	// Enabled
	__u64			most_time;
	__u64			debt;		// What faults may take off the least
	__u64			unread;		// What may have come while it was being read
	__u64			unseen;		// What a fault may add once it is unthrottled
	__u64			behind;		// A step back that is yet to be made up for
	__u64			glimpse;	// The highest value seen in other ways
	bool			excused;	// From the least, until the next reading
	bool			erratic;	// The same for good
	bool			crowded;	// May have to wait for a counter
	bool			regrouped;	// The times may be another event's

	/* Its mapping, and its samples */
	struct perf_event_mmap_page *ring;
	bool			watched;	// TopDown registers are not cleared
	bool			may_throttle;
	bool			throttled;
	bool			was_reset;	// Samples may be from before that
	bool			tallying;
	bool			signalling;
	unsigned int		heard;		// Signals, up to the last drain
	__u64			records;
	__u64			samples;
	__u64			single_steps;	// Pieces of work that counted just one
	__u64			tally_count;
	__u64			tally_lost;
};

extern struct event events[MAX_EVENTS];

/* Step *@ev, which starts as NULL, through the open events. */
static inline bool next_event(struct event **ev)
{
	for (*ev = *ev ? *ev + 1 : events; *ev < events + MAX_EVENTS; ++*ev) {
		if ((*ev)->fd)
			return true;
	}
	return false;
}

/* The same for the group of @of */
static inline bool next_member(struct event **ev, const struct event *of)
{
	while (next_event(ev)) {
		if ((*ev)->leader == of->leader)
			return true;
	}
	return false;
}

static inline int event_nr(const struct event *ev)
{
	return ev - events;
}

static inline bool event_is_on(const struct event *ev)
{
	return ev->enabled && ev->leader->enabled;
}

static inline bool event_is_core(const struct event *ev)
{
	return ev->kind->family == CORE || ev->kind->family == METRIC;
}

static inline bool event_is_uncore(const struct event *ev)
{
	return ev->kind->pmu;
}

/* Whether it stays on its CPU whatever runs there */
static inline bool event_is_cpu_wide(const struct event *ev)
{
	return ev->task == ANY && (ev->cgroup == ANY || ev->cgroup == ROOT_CGROUP);
}

/* The idle task, which @task is if it is ANY, is in the root cgroup. */
static inline bool event_counts(const struct event *ev, int cpu, int task)
{
	if (ev->cgroup != ANY &&
	    !cgroup_contains(ev->cgroup, task == ANY ? ROOT_CGROUP : tasks[task].cgroup))
		return false;

	return (ev->cpu == ANY || ev->cpu == cpu) &&
	       (ev->task == ANY || (task != ANY && ev->tasks & 1 << task));
}

static inline bool event_may_be_on(const struct event *ev, int cpu)
{
	return event_is_core(ev) && event_is_on(ev) && (ev->cpu == ANY || ev->cpu == cpu);
}

void event_ungroup(struct event *leader);

/* truth.c */
#define SIM_RINGS	3
#define LEVEL1		4

/* TopDown shares in percent, in the order of PERF_METRICS */
extern unsigned int true_shares[NR_TEST_CPUS][2 * LEVEL1];

void truth_init(void);

/* What @instructions more in @rings of @cpu amount to. */
__u64 truth_ahead(int cpu, const struct kind *kind, enum sim_rings rings, __u64 instructions);
__u64 truth_so_far(int cpu, enum sim_rings rings);
void truth_retired(int cpu, __u64 user, __u64 kernel);
void truth_catch_up(int cpu, __u64 *user, __u64 *kernel);
void truth_audit(int cpu);

/* counts.c */
struct reading {
	__u64	count;
	__u64	enabled;
	__u64	running;
	__u64	lost;
};

struct verdicts {
	__u64	exact;
	__u64	bounded;
	__u64	capped;		// Only from above
	__u64	other;		// Of an idle or a software event
	__u64	timed;		// Those whose time enabled had a least
	__u64	signalled;	// Drains of samples that had to come with a signal
	__u64	throttles;
	__u64	addresses;	// Of precise samples
	__u64	placed;		// Those that had to end a period
};

extern struct verdicts verdicts;

struct gain {
	__u64	least;
	__u64	most;
	__u64	debt;	// What rounding may take off, also of other gains
};

struct gain oracle_gain(const struct event *ev, int cpu, __u64 user, __u64 kernel);
void oracle_watch(struct event *leader);
void oracle_retire(int cpu, int task, __u64 user, __u64 kernel);
void oracle_reset(struct event *ev, __u64 start);
void oracle_reschedule(void);
bool oracle_is_crowded(void);
void oracle_glimpse(struct event *ev, __u64 count, const char *how);
void oracle_judge(struct event *ev, const struct reading *reading);

/* faults.c */
void oracle_counter_changed(int cpu, unsigned int counter);
void oracle_rolled_back(int cpu, __u64 step);
void oracle_cleared(int cpu, bool all);
void oracle_advanced(int cpu, __u64 step);

/* race.c */

/* Thaw @cpu until race_end(), for an operation on the group of @target, or on all if NULL. */
void race_start(int cpu, const struct event *target);
void race_end(void);

/* These describe the last race, until race_forget(). */
bool race_was_run(void);
__u64 race_slack(const struct event *ev);
void race_forget(void);

/* How often the caller has been switched out */
long own_switches(void);

/* read.c */
bool event_observe(struct event *ev);
void event_check_pinned(struct event *ev);

/* ring.c */
void ring_drain(struct event *ev);
bool ring_may_be_throttled(const struct event *ev);
void ring_tally(struct event *ev, const struct reading *reading);

/* address.c */
void address_forget(struct event *ev);
void address_new_period(struct event *ev);
void address_retired(struct event *ev, int cpu, __u64 user, __u64 kernel);
void address_check(struct event *ev, __u64 address);
bool address_has_retired(int cpu, __u64 address, const __u64 *since);

/* time.c */
void time_pass(void);
void time_reading(struct event *ev, __u64 start);
void time_slept(__u64 ns);
void time_spun(__u64 ns);

/* signals.c */
struct signal_tally {
	unsigned int	sent;
	unsigned int	heard;
	__u64		samples;
};

void signals_init(void);
void signals_start(struct event *ev);
struct signal_tally signals_so_far(const struct event *ev);
void signals_check(struct event *ev, struct signal_tally before);

/* iio.c */
#define IIO_PORT	"iio0.in0"

static inline __u64 iio_mask(void)
{
	return (1ULL << sim_iio()->width) - 1;
}

void iio_init(void);
int die_of(int cpu);
__u64 iio_new_units(int die);
void iio_observe(int die);
bool iio_is_behind(int die);
void iio_note_traffic(int die, __u64 units);
void iio_note_fault(int die, __u64 back, bool zero);
void iio_note_offline(struct event *ev, int cpu);

/* audit.c */

/* What the faults of this round may make the kernel report */
struct allowance {
	__u64	unknown_nmis;
	__u64	foreign_nmis;
	bool	faults;		// Rollbacks or resets may be reported
	bool	warning;
};

extern struct allowance allowed;

void audit_init(void);
void audit_round(void);
void audit_summary(void);

#endif /* SELFTESTS_PERF_STRESS_ORACLE_H */
