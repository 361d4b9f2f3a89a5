/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Simulated PMU: the interface for in-kernel tests. It is not for drivers,
 * which must not know that they are simulated.
 */
#ifndef _PMUSIM_PMUSIM_H
#define _PMUSIM_PMUSIM_H

#include <linux/compiler.h>

#include "model.h"
#include "uncore.h"

enum pmusim_access {
	PMUSIM_RDMSR,
	PMUSIM_WRMSR,
	PMUSIM_RDPMC,
	PMUSIM_USER_RDPMC,
	PMUSIM_LVTPC_WRITE,
	PMUSIM_NR_ACCESSES,
};

/**
 * struct pmusim_cpu - The simulated PMU of a running CPU
 * @core:	Its model
 * @uncore:	The model of its die
 * @meters:	Its own energy and residency
 * @frozen:	Real instructions do not count; only pmusim_retire() does. Nor does
 *		halted time count as residency.
 * @accesses:	Accesses to the registers of all three, by kind
 * @unknown_nmis: NMIs that nobody claimed, other than injected foreign ones
 * @foreign_nmis: Injected foreign NMIs that reached their owner
 * @swallowed_nmis: Injected foreign NMIs with no reason that somebody else claimed
 * @foreign_at:	When to inject the next foreign NMI, or PMUSIM_FOREVER
 * @foreign_reason: What port 0x61 will say about it
 * @latched_reason: What the port says, until the owner has been called
 * @no_port:	The port is absent, and reads as all ones
 * @port_reads:	How often it has been read
 * @on_access:	Called, like a &pmusim_fn, before each of @accesses. An NMI
 *		that it causes is taken right after the access.
 * @on_access_data: For @on_access
 */
struct pmusim_cpu {
	struct pmusim_core	core;
	struct pmusim_uncore	*uncore;
	struct pmusim_meters	*meters;
	bool			frozen;
	u64			accesses[PMUSIM_NR_ACCESSES];
	u64			unknown_nmis;
	u64			foreign_nmis;
	u64			swallowed_nmis;
	u64			foreign_at;
	u8			foreign_reason;
	u8			latched_reason;
	bool			no_port;
	u64			port_reads;
	void			(*on_access)(struct pmusim_cpu *sim, enum pmusim_access access,
					     u32 reg, u64 value);
	void			*on_access_data;
};

/**
 * typedef pmusim_fn - Code that runs inside the simulator
 * @sim:	The PMU, up to date, to be read or changed at will
 * @data:	What pmusim_call() was given
 *
 * It runs with interrupts and NMIs held off, and counts in no counter. It
 * must use the model's functions, not RDMSR and WRMSR.
 *
 * Return: The result of pmusim_call().
 */
typedef long (*pmusim_fn)(struct pmusim_cpu *sim, void *data);

const struct pmusim_machine *pmusim_machine(void);
long pmusim_call(unsigned int cpu, pmusim_fn fn, void *data);
int pmusim_retire(unsigned int cpu, enum pmusim_rings ring, u64 instructions);
__printf(2, 3) int pmusim_inject(unsigned int cpu, const char *fmt, ...);

#endif /* _PMUSIM_PMUSIM_H */
