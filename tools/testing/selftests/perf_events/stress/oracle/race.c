// SPDX-License-Identifier: GPL-2.0
/* What the events may count while the real instructions of a CPU are thawed. */
#include <sys/resource.h>

#include "oracle.h"

static struct {
	bool		running;
	bool		was_run;
	int		cpu;
	long		switches;
	bool		was_on[MAX_EVENTS];
	bool		touched[MAX_EVENTS];
	__u64		slack[MAX_EVENTS];
} race;

bool race_was_run(void)
{
	return race.was_run;
}

void race_forget(void)
{
	race.was_run = false;
}

long own_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* A child that was preempted after its answer has some instructions left. */
static bool counts_all_that_ran(const struct event *ev, bool switched)
{
	for (int task = 0; task < (switched ? MAX_TASKS : 1); task++) {
		if (tasks[task].alive && tasks[task].cpu == race.cpu &&
		    !event_counts(ev, race.cpu, task))
			return false;
	}
	return true;
}

void race_start(int cpu, const struct event *target)
{
	race.cpu = cpu;
	for (struct event *ev = events; ev < events + MAX_EVENTS; ev++) {
		race.was_on[event_nr(ev)] = ev->fd && event_is_on(ev);
		race.touched[event_nr(ev)] = !target || ev->leader == target->leader;
	}

	race.running = true;
	race.switches = own_switches();
	inject(race.cpu, "thaw");
}

/*
 * The drivers stop the counters for some of the kernel's instructions, but
 * an event that was left alone has to get all of those of user mode.
 */
void race_end(void)
{
	__u64 user, kernel;
	bool switched;

	if (!race.running)
		return;

	inject(race.cpu, "freeze");
	switched = own_switches() != race.switches;
	race.running = false;
	race.was_run = true;
	truth_catch_up(race.cpu, &user, &kernel);
	trace_result("raced with %llu + %llu instructions on CPU %d", user, kernel, race.cpu);

	for (struct event *ev = NULL; next_event(&ev);) {
		int nr = event_nr(ev);

		race.slack[nr] = 0;
		if (!event_is_core(ev) || !(race.was_on[nr] || event_is_on(ev)) ||
		    (ev->cpu != ANY && ev->cpu != race.cpu))
			continue;

		race.slack[nr] = oracle_gain(ev, race.cpu, user, kernel).most;
		ev->most += race.slack[nr];

		if (!race.touched[nr] && ev->rings == SIM_USER &&
		    race.cpu == tasks[0].cpu && counts_all_that_ran(ev, switched)) {
			struct gain gain = oracle_gain(ev, race.cpu, user, 0);

			ev->least += gain.least;
			ev->debt += gain.debt;
		}
	}
	truth_retired(race.cpu, user, kernel);
}

/* The most that the event can have counted in this operation's race */
__u64 race_slack(const struct event *ev)
{
	return race.was_run ? race.slack[event_nr(ev)] : 0;
}
