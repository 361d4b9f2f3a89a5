// SPDX-License-Identifier: GPL-2.0
/* What the events of one IIO port have to count. The port is idle between operations. */
#include "lib/sysfs.h"

#include "oracle.h"

/* The driver waits for the register to make up for a step of up to this. */
#define MAX_HOLD	_BITUL(16)

/* How far the driver believes that a counter can get soon after a reading */
#define REACH		_BITULL(33)

static int cpus_per_die;
static __u64 units_seen[NR_TEST_CPUS];

void iio_init(void)
{
	const char *last_die = "/sys/devices/system/cpu/cpu3/topology/die_id";

	cpus_per_die = NR_TEST_CPUS / (1 + read_long_or(last_die, 0));
}

/* A die goes by its first CPU. */
int die_of(int cpu)
{
	return cpu - cpu % cpus_per_die;
}

static bool counts_port(const struct event *ev, int die)
{
	return ev->kind->family == IIO_BYTES && die_of(ev->cpu) == die;
}

/* What has passed the port since the last call, in counts of its counter */
__u64 iio_new_units(int die)
{
	__u64 before = units_seen[die];

	report_take(die, "truth");
	units_seen[die] = report_value(IIO_PORT, 0) / sim_iio()->unit;
	return units_seen[die] - before;
}

/* The events of a die move on to its next CPU, until there is none. */
void iio_note_offline(struct event *ev, int cpu)
{
	int die = die_of(cpu);

	if (die_of(ev->cpu) != die)
		return;

	/* A member arrives before its leader, and waits for that. */
	ev->crowded |= ev->leader != ev;

	for (cpu = die; cpu < die + cpus_per_die; cpu++) {
		if (!cpu_offline[cpu])
			return;
	}

	ev->orphaned = true;
	ev->erratic = true;
	event_ungroup(ev);
}

void iio_note_traffic(int die, __u64 units)
{
	for (struct event *ev = NULL; next_event(&ev);) {
		__u64 made_up = min(ev->behind, units);

		if (!counts_port(ev, die) || !event_is_on(ev))
			continue;

		/* To switch to a task with pinned events takes all others out. */
		ev->least += this_round.pinning ? 0 : units - made_up;
		ev->behind -= made_up;
		ev->most += units;
		ev->has_news = true;
	}
}

void iio_observe(int die)
{
	for (struct event *ev = NULL; next_event(&ev);) {
		if (counts_port(ev, die) && !event_observe(ev))
			ev->erratic = true;
	}
}

/* Whether the counter has yet to make up for a step back */
bool iio_is_behind(int die)
{
	for (struct event *ev = NULL; next_event(&ev);) {
		if (counts_port(ev, die) && ev->behind)
			return true;
	}
	return false;
}

/* The counter has stepped @back, in a rollback or, if @zero, in a reset. */
void iio_note_fault(int die, __u64 back, bool zero)
{
	/* A reset passes for a wrap, if that is within reach. */
	__u64 wrap = zero && iio_mask() - back < REACH ? iio_mask() - back + 1 : 0;

	for (struct event *ev = NULL; next_event(&ev);) {
		if (!counts_port(ev, die))
			continue;

		ev->most += wrap;
		if (!zero && back <= MAX_HOLD)
			ev->behind += back;
	}
}
