// SPDX-License-Identifier: GPL-2.0-only
/* Simulated PMU: the events that count what the guest really does. */
#include "machine.h"

#define NEAR_TAKEN	(PMUSIM_BR_TAKEN & ~PMUSIM_BR(FAR))

/* Intel has the same unit masks for the branches and for their mispredicts. */
#define BRANCHES(umask, kinds)			\
	{ 0xc4, umask, PMUSIM_RETIRED(kinds) },	\
	{ 0xc5, umask, PMUSIM_MISSED(kinds) }

#define LOAD_SOURCES					\
	{ 0xd1, 0x04, PMUSIM_DO(LOAD_LLC) },		\
	{ 0xd1, 0x20, PMUSIM_DO(LOAD_DRAM) }

#define INTEL_CORE					\
	BRANCHES(0x02, PMUSIM_BR_CALLS),		\
	BRANCHES(0x08, PMUSIM_BR(RETURN)),		\
	BRANCHES(0x10, PMUSIM_BR(NOT_TAKEN)),		\
	BRANCHES(0x20, NEAR_TAKEN),			\
	BRANCHES(0x40, PMUSIM_BR(FAR)),			\
	LOAD_SOURCES

#define AMD						\
	{ 0xc4, 0x00, PMUSIM_RETIRED(PMUSIM_BR_TAKEN) },	\
	{ 0xc5, 0x00, PMUSIM_MISSED(PMUSIM_BR_TAKEN) },		\
	{ 0xc6, 0x00, PMUSIM_RETIRED(PMUSIM_BR(FAR)) },		\
	{ 0xc8, 0x00, PMUSIM_RETIRED(PMUSIM_BR(RETURN)) },	\
	{ 0xc9, 0x00, PMUSIM_MISSED(PMUSIM_BR(RETURN)) },	\
	{ 0xca, 0x00, PMUSIM_MISSED(PMUSIM_BR_INDIRECT) }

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

const struct pmusim_real_event pmusim_skylake_real_events[] = {
	INTEL_CORE,
	BRANCHES(0x01, PMUSIM_BR_COND),
	BRANCHES(0x04, PMUSIM_BR_ANY),
	{ }
};

const struct pmusim_real_event pmusim_sunny_cove_real_events[] = {
	INTEL_CORE,
	BRANCHES(0x01, PMUSIM_BR_COND_TAKEN),
	BRANCHES(0x11, PMUSIM_BR_COND),
	BRANCHES(0x80, PMUSIM_BR_INDIRECT),
	{ }
};

const struct pmusim_real_event pmusim_lion_cove_real_events[] = {
	INTEL_CORE,
	BRANCHES(0x001, PMUSIM_BR(BACKWARD)),
	BRANCHES(0x011, PMUSIM_BR(BACKWARD) | PMUSIM_BR(NOT_TAKEN)),
	BRANCHES(0x080, PMUSIM_BR_INDIRECT),
	BRANCHES(0x100, PMUSIM_BR(FORWARD)),
	BRANCHES(0x101, PMUSIM_BR_COND_TAKEN),
	BRANCHES(0x111, PMUSIM_BR_COND),
	{ }
};

const struct pmusim_real_event pmusim_atom_real_events[] = {
	BRANCHES(0x7e, PMUSIM_BR_COND),
	BRANCHES(0x7f, PMUSIM_BR(NOT_TAKEN)),
	BRANCHES(0x80, PMUSIM_BR_TAKEN),
	BRANCHES(0xbf, PMUSIM_BR(FAR)),
	BRANCHES(0xc0, NEAR_TAKEN),
	BRANCHES(0xdf, PMUSIM_BR(JUMP)),
	BRANCHES(0xeb, PMUSIM_BR_INDIRECT),
	BRANCHES(0xef, PMUSIM_BR(INDIRECT_JUMP)),
	BRANCHES(0xf7, PMUSIM_BR(RETURN)),
	BRANCHES(0xf9, PMUSIM_BR_CALLS),
	BRANCHES(0xfb, PMUSIM_BR(INDIRECT_CALL)),
	BRANCHES(0xfd, PMUSIM_BR(CALL)),
	BRANCHES(0xfe, PMUSIM_BR_COND_TAKEN),
	{ }
};

const struct pmusim_real_event pmusim_k10_real_events[] = {
	AMD,
	{ }
};

const struct pmusim_real_event pmusim_zen_real_events[] = {
	AMD,
	{ 0x29, 0x01, PMUSIM_DO(LOAD) },
	{ 0x29, 0x02, PMUSIM_DO(STORE) },
	{ 0x29, 0x03, PMUSIM_DO(LOAD) | PMUSIM_DO(STORE) },
	{ 0xcc, 0x00, PMUSIM_RETIRED(PMUSIM_BR_INDIRECT) },
	{ 0xd1, 0x00, PMUSIM_RETIRED(PMUSIM_BR_COND) },
	{ 0xd2, 0x00, PMUSIM_MISSED(PMUSIM_BR_COND) },
	{ }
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

	for (; event && event->code; event++) {
		if (event->code == code && event->umask == umask)
			return event->actions;
	}
	return 0;
}
