// SPDX-License-Identifier: GPL-2.0
/* A precise sample names an instruction that its event has counted. */
#include "oracle.h"

/* Where the simulator puts the instructions of "retire", one byte each */
#define USER_TEXT	0x0000100000000000ULL
#define KERNEL_TEXT	0xffff100000000000ULL
#define TEXT_SIZE	(1ULL << 44)

/* Two for each operation of a round */
#define MAX_STRETCHES	1024

static struct trail {
	unsigned int	nr;
	struct stretch {
		__u64	start;
		__u64	length;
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

void address_forget(struct event *ev)
{
	trails[event_nr(ev)].nr = 0;
}

static void add(struct event *ev, int cpu, enum sim_rings ring, __u64 length)
{
	struct trail *trail = &trails[event_nr(ev)];

	if (!length || (ev->rings != SIM_BOTH && ev->rings != ring))
		return;
	if (trail->nr == MAX_STRETCHES)
		fail("event %d has seen too many pieces of work", event_nr(ev));

	trail->stretches[trail->nr++] = (struct stretch){
		text_of(ring) + truth_so_far(cpu, ring), length
	};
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

	verdicts.addresses++;
	for (unsigned int i = 0; i < trail->nr; i++) {
		if (address - trail->stretches[i].start < trail->stretches[i].length)
			return;
	}
	fail("event %d has a sample at %#llx, which it has not counted", event_nr(ev), address);
}

/* For an event of all of @cpu. @since has truth_so_far() for each set of rings. */
bool address_has_retired(int cpu, __u64 address, const __u64 *since)
{
	if (is_real(address))
		return this_round.races;

	verdicts.addresses++;
	for (enum sim_rings ring = SIM_USER; ring <= SIM_KERNEL; ring++) {
		if (address - text_of(ring) - since[ring] < truth_so_far(cpu, ring) - since[ring])
			return true;
	}
	return false;
}
