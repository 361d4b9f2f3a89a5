// SPDX-License-Identifier: GPL-2.0
/*
 * A precise sample names an instruction that its event has counted. As long as
 * all that the event has counted is known, it names one that ends a period.
 */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "oracle.h"

/* Where the simulator puts the instructions of "retire", one byte each */
#define USER_TEXT	0x0000100000000000ULL
#define KERNEL_TEXT	0xffff100000000000ULL
#define TEXT_SIZE	_BITULL(44)

/* Two for each operation of a round */
#define MAX_STRETCHES	1024

static struct trail {
	unsigned int	nr;
	__u64		counted;
	__u64		extra;
	bool		unsure;
	struct stretch {
		__u64	start;
		__u64	length;
		__u64	before;		// The instructions that the event had counted
		__u64	extra;		// How many periods may have been one too long
		__u64	period;		// Zero if that is not known
	} stretches[MAX_STRETCHES];
} trails[MAX_EVENTS];

static __u64 text_of(enum sim_rings ring)
{
	return ring == SIM_USER ? USER_TEXT : KERNEL_TEXT;
}

static bool is_real(__u64 address)
{
	return address - USER_TEXT >= TEXT_SIZE && address - KERNEL_TEXT >= TEXT_SIZE;
}

/* How far @address lies after @start. The addresses of a ring wrap around. */
static __u64 distance(__u64 start, __u64 address)
{
	return (start ^ address) >= TEXT_SIZE ? UINT64_MAX : (address - start) % TEXT_SIZE;
}

void address_forget(struct event *ev)
{
	memset(&trails[event_nr(ev)], 0, offsetof(struct trail, stretches));
}

/* Its periods no longer start at multiples of its period. */
void address_new_period(struct event *ev)
{
	trails[event_nr(ev)].unsure = true;
}

static bool is_predictable(const struct event *ev)
{
	/* A PMI that comes more than a period late starts a new one. */
	if (this_round.races || this_round.throttling ||
	    (this_round.delays && ev->attr.wakeup_events))
		return false;

	return ev->kind->rate == MILLION && !ev->bequeathed && !ev->crowded && !ev->excused &&
	       !ev->erratic;
}

/* Each record can overwrite the one event that it has waited for. */
static bool ends_period(const struct stretch *stretch, __u64 offset)
{
	__u64 nth = stretch->before + offset + 1, periods = nth / stretch->period;

	return periods && nth % stretch->period <= periods + stretch->extra;
}

static void add(struct event *ev, int cpu, enum sim_rings ring, __u64 length)
{
	struct trail *trail = &trails[event_nr(ev)];
	struct stretch *stretch;

	if (!length || (ev->rings != SIM_BOTH && ev->rings != ring))
		return;
	if (trail->nr == MAX_STRETCHES)
		fail("event %d has seen too many pieces of work", event_nr(ev));

	trail->unsure |= !is_predictable(ev);
	stretch = &trail->stretches[trail->nr++];
	*stretch = (struct stretch){
		.start	= text_of(ring) + truth_so_far(cpu, ring) % TEXT_SIZE,
		.length	= length,
		.before	= trail->counted,
		.extra	= trail->extra,
		.period	= trail->unsure ? 0 : ev->attr.sample_period,
	};
	trail->counted += length;

	/* If the counter has just been loaded with one count left, it got two. */
	if (stretch->period && ends_period(stretch, 0))
		stretch->extra = ++trail->extra;
}

/* To be called before the truth is told. */
void address_retired(struct event *ev, int cpu, __u64 user, __u64 kernel)
{
	if (ev->attr.precise_ip) {
		add(ev, cpu, SIM_USER, user);
		add(ev, cpu, SIM_KERNEL, kernel);
	}
}

void address_check(struct event *ev, __u64 address)
{
	const struct trail *trail = &trails[event_nr(ev)];

	if (this_round.races && is_real(address))
		return;

	/* The CPUs use the same addresses, so more than one stretch may have it. */
	for (unsigned int i = 0; i < trail->nr; i++) {
		const struct stretch *stretch = &trail->stretches[i];
		__u64 offset = distance(stretch->start, address);

		if (offset < stretch->length &&
		    (!stretch->period || ends_period(stretch, offset))) {
			verdicts.addresses++;
			verdicts.placed += !!stretch->period;
			return;
		}
	}
	fail("event %d has a sample at %#llx, where no period has ended", event_nr(ev), address);
}

/* For an event of all of @cpu. @since has truth_so_far() for each set of rings. */
bool address_has_retired(int cpu, __u64 address, const __u64 *since)
{
	if (is_real(address))
		return this_round.races;

	verdicts.addresses++;
	for (enum sim_rings ring = SIM_USER; ring <= SIM_KERNEL; ring++) {
		__u64 start = text_of(ring) + since[ring] % TEXT_SIZE;

		if (distance(start, address) < truth_so_far(cpu, ring) - since[ring])
			return true;
	}
	return false;
}
