// SPDX-License-Identifier: GPL-2.0-only
/* Simulated PMU: the events that count what the guest really does. */
#include "machine.h"

#define NEAR_TAKEN	(PMUSIM_BR_TAKEN & ~PMUSIM_BR(FAR))

/* What stands in for the synthetic rate of a signal */
const u32 pmusim_real_signals[PMUSIM_NR_SIGNALS + 1] = {
	[PMUSIM_BRANCHES]		= PMUSIM_RETIRED(PMUSIM_BR_ANY),
	[PMUSIM_BRANCH_MISSES]		= PMUSIM_MISSED(PMUSIM_BR_ANY),
	[PMUSIM_CALLS]			= PMUSIM_RETIRED(PMUSIM_BR_CALLS),
	[PMUSIM_CACHE_REFERENCES]	= PMUSIM_ANY_MISSES,
	[PMUSIM_CACHE_MISSES]		= PMUSIM_DRAM_ACCESSES,
	[PMUSIM_LOADS]			= PMUSIM_DO(LOAD),
	[PMUSIM_STORES]			= PMUSIM_DO(STORE),
	[PMUSIM_L1D_MISSES]		= PMUSIM_LOAD_MISSES,
	[PMUSIM_SLOW_LOADS]		= PMUSIM_LOAD_MISSES,
};

static const struct pmusim_real_event intel_core[] = {
	{ 0xc4, 0x02, PMUSIM_RETIRED(PMUSIM_BR_CALLS) },
	{ 0xc5, 0x02, PMUSIM_MISSED(PMUSIM_BR_CALLS) },
	{ 0xc4, 0x08, PMUSIM_RETIRED(PMUSIM_BR(RETURN)) },
	{ 0xc5, 0x08, PMUSIM_MISSED(PMUSIM_BR(RETURN)) },
	{ 0xc4, 0x10, PMUSIM_RETIRED(PMUSIM_BR(NOT_TAKEN)) },
	{ 0xc5, 0x10, PMUSIM_MISSED(PMUSIM_BR(NOT_TAKEN)) },
	{ 0xc4, 0x20, PMUSIM_RETIRED(NEAR_TAKEN) },
	{ 0xc5, 0x20, PMUSIM_MISSED(NEAR_TAKEN) },
	{ 0xc4, 0x40, PMUSIM_RETIRED(PMUSIM_BR(FAR)) },
	{ 0xc5, 0x40, PMUSIM_MISSED(PMUSIM_BR(FAR)) },
	{ 0xd1, 0x04, PMUSIM_DO(LOAD_LLC) },
	{ 0xd1, 0x20, PMUSIM_DO(LOAD_DRAM) },
	{ }
};

const struct pmusim_real_event pmusim_skylake_real_events[] = {
	{ 0xc4, 0x01, PMUSIM_RETIRED(PMUSIM_BR_COND) },
	{ 0xc5, 0x01, PMUSIM_MISSED(PMUSIM_BR_COND) },
	{ 0xc4, 0x04, PMUSIM_RETIRED(PMUSIM_BR_ANY) },
	{ 0xc5, 0x04, PMUSIM_MISSED(PMUSIM_BR_ANY) },
	{ .more = intel_core }
};

const struct pmusim_real_event pmusim_sunny_cove_real_events[] = {
	{ 0xc4, 0x01, PMUSIM_RETIRED(PMUSIM_BR_COND_TAKEN) },
	{ 0xc5, 0x01, PMUSIM_MISSED(PMUSIM_BR_COND_TAKEN) },
	{ 0xc4, 0x11, PMUSIM_RETIRED(PMUSIM_BR_COND) },
	{ 0xc5, 0x11, PMUSIM_MISSED(PMUSIM_BR_COND) },
	{ 0xc4, 0x80, PMUSIM_RETIRED(PMUSIM_BR_INDIRECT) },
	{ 0xc5, 0x80, PMUSIM_MISSED(PMUSIM_BR_INDIRECT) },
	{ .more = intel_core }
};

const struct pmusim_real_event pmusim_lion_cove_real_events[] = {
	{ 0xc4, 0x001, PMUSIM_RETIRED(PMUSIM_BR(BACKWARD)) },
	{ 0xc5, 0x001, PMUSIM_MISSED(PMUSIM_BR(BACKWARD)) },
	{ 0xc4, 0x011, PMUSIM_RETIRED(PMUSIM_BR(BACKWARD) | PMUSIM_BR(NOT_TAKEN)) },
	{ 0xc5, 0x011, PMUSIM_MISSED(PMUSIM_BR(BACKWARD) | PMUSIM_BR(NOT_TAKEN)) },
	{ 0xc4, 0x080, PMUSIM_RETIRED(PMUSIM_BR_INDIRECT) },
	{ 0xc5, 0x080, PMUSIM_MISSED(PMUSIM_BR_INDIRECT) },
	{ 0xc4, 0x100, PMUSIM_RETIRED(PMUSIM_BR(FORWARD)) },
	{ 0xc5, 0x100, PMUSIM_MISSED(PMUSIM_BR(FORWARD)) },
	{ 0xc4, 0x101, PMUSIM_RETIRED(PMUSIM_BR_COND_TAKEN) },
	{ 0xc5, 0x101, PMUSIM_MISSED(PMUSIM_BR_COND_TAKEN) },
	{ 0xc4, 0x111, PMUSIM_RETIRED(PMUSIM_BR_COND) },
	{ 0xc5, 0x111, PMUSIM_MISSED(PMUSIM_BR_COND) },
	{ .more = intel_core }
};

const struct pmusim_real_event pmusim_atom_real_events[] = {
	{ 0xc4, 0x7e, PMUSIM_RETIRED(PMUSIM_BR_COND) },
	{ 0xc5, 0x7e, PMUSIM_MISSED(PMUSIM_BR_COND) },
	{ 0xc4, 0x7f, PMUSIM_RETIRED(PMUSIM_BR(NOT_TAKEN)) },
	{ 0xc5, 0x7f, PMUSIM_MISSED(PMUSIM_BR(NOT_TAKEN)) },
	{ 0xc4, 0x80, PMUSIM_RETIRED(PMUSIM_BR_TAKEN) },
	{ 0xc5, 0x80, PMUSIM_MISSED(PMUSIM_BR_TAKEN) },
	{ 0xc4, 0xbf, PMUSIM_RETIRED(PMUSIM_BR(FAR)) },
	{ 0xc5, 0xbf, PMUSIM_MISSED(PMUSIM_BR(FAR)) },
	{ 0xc4, 0xc0, PMUSIM_RETIRED(NEAR_TAKEN) },
	{ 0xc5, 0xc0, PMUSIM_MISSED(NEAR_TAKEN) },
	{ 0xc4, 0xdf, PMUSIM_RETIRED(PMUSIM_BR(JUMP)) },
	{ 0xc5, 0xdf, PMUSIM_MISSED(PMUSIM_BR(JUMP)) },
	{ 0xc4, 0xeb, PMUSIM_RETIRED(PMUSIM_BR_INDIRECT) },
	{ 0xc5, 0xeb, PMUSIM_MISSED(PMUSIM_BR_INDIRECT) },
	{ 0xc4, 0xef, PMUSIM_RETIRED(PMUSIM_BR(INDIRECT_JUMP)) },
	{ 0xc5, 0xef, PMUSIM_MISSED(PMUSIM_BR(INDIRECT_JUMP)) },
	{ 0xc4, 0xf7, PMUSIM_RETIRED(PMUSIM_BR(RETURN)) },
	{ 0xc5, 0xf7, PMUSIM_MISSED(PMUSIM_BR(RETURN)) },
	{ 0xc4, 0xf9, PMUSIM_RETIRED(PMUSIM_BR_CALLS) },
	{ 0xc5, 0xf9, PMUSIM_MISSED(PMUSIM_BR_CALLS) },
	{ 0xc4, 0xfb, PMUSIM_RETIRED(PMUSIM_BR(INDIRECT_CALL)) },
	{ 0xc5, 0xfb, PMUSIM_MISSED(PMUSIM_BR(INDIRECT_CALL)) },
	{ 0xc4, 0xfd, PMUSIM_RETIRED(PMUSIM_BR(CALL)) },
	{ 0xc5, 0xfd, PMUSIM_MISSED(PMUSIM_BR(CALL)) },
	{ 0xc4, 0xfe, PMUSIM_RETIRED(PMUSIM_BR_COND_TAKEN) },
	{ 0xc5, 0xfe, PMUSIM_MISSED(PMUSIM_BR_COND_TAKEN) },
	{ }
};

const struct pmusim_real_event pmusim_k10_real_events[] = {
	{ 0xc4, 0x00, PMUSIM_RETIRED(PMUSIM_BR_TAKEN) },
	{ 0xc5, 0x00, PMUSIM_MISSED(PMUSIM_BR_TAKEN) },
	{ 0xc6, 0x00, PMUSIM_RETIRED(PMUSIM_BR(FAR)) },
	{ 0xc8, 0x00, PMUSIM_RETIRED(PMUSIM_BR(RETURN)) },
	{ 0xc9, 0x00, PMUSIM_MISSED(PMUSIM_BR(RETURN)) },
	{ 0xca, 0x00, PMUSIM_MISSED(PMUSIM_BR_INDIRECT) },
	{ }
};

const struct pmusim_real_event pmusim_zen_real_events[] = {
	{ 0x29, 0x01, PMUSIM_DO(LOAD) },
	{ 0x29, 0x02, PMUSIM_DO(STORE) },
	{ 0x29, 0x03, PMUSIM_DO(LOAD) | PMUSIM_DO(STORE) },
	{ 0xcc, 0x00, PMUSIM_RETIRED(PMUSIM_BR_INDIRECT) },
	{ 0xd1, 0x00, PMUSIM_RETIRED(PMUSIM_BR_COND) },
	{ 0xd2, 0x00, PMUSIM_MISSED(PMUSIM_BR_COND) },
	{ .more = pmusim_k10_real_events }
};

/**
 * pmusim_find_real_event - Look up an event that may have no synthetic rate
 * @machine:	The machine
 * @code:	Event number
 * @umask:	Unit mask, with Intel's second one above it
 *
 * Return: The set of actions that it counts, which is empty if it is unknown.
 */
u32 pmusim_find_real_event(const struct pmusim_machine *machine, u16 code, u16 umask)
{
	const struct pmusim_real_event *event = machine->real ? machine->real_events : NULL;

	for (; event; event = event->code ? event + 1 : event->more) {
		if (event->code == code && event->umask == umask)
			return event->actions;
	}
	return 0;
}
