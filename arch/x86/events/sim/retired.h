/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Simulated PMU: what a real instruction can do, and the ring of branch records.
 *
 * The QEMU plugin includes this too, so it needs nothing of the kernel.
 */
#ifndef _PMUSIM_RETIRED_H
#define _PMUSIM_RETIRED_H

#include <linux/types.h>

/* A set of rings, encoded like bits 17:16 of an event select. */
enum pmusim_rings {
	PMUSIM_NO_RING,
	PMUSIM_USER,
	PMUSIM_KERNEL,
	PMUSIM_BOTH,
	PMUSIM_NR_RING_SETS,
};

enum pmusim_branch {
	PMUSIM_BR_NOT_TAKEN,
	PMUSIM_BR_BACKWARD,
	PMUSIM_BR_FORWARD,
	PMUSIM_BR_JUMP,
	PMUSIM_BR_INDIRECT_JUMP,
	PMUSIM_BR_CALL,
	PMUSIM_BR_INDIRECT_CALL,
	PMUSIM_BR_RETURN,
	/* SYSCALL, IRET and the like. Interrupts are recorded as such, but not counted. */
	PMUSIM_BR_FAR,
	PMUSIM_NR_BRANCHES,
};

/* A branch is one of these, by its kind and by whether it was predicted. */
enum pmusim_action {
	PMUSIM_DO_PREDICTED,
	PMUSIM_DO_MISPREDICTED = PMUSIM_DO_PREDICTED + PMUSIM_NR_BRANCHES,
	PMUSIM_DO_INSTRUCTION = PMUSIM_DO_MISPREDICTED + PMUSIM_NR_BRANCHES,
	PMUSIM_DO_LOAD,
	PMUSIM_DO_STORE,
	/* The accesses that have missed L1, by where they ended */
	PMUSIM_DO_LOAD_LLC,
	PMUSIM_DO_LOAD_DRAM,
	PMUSIM_DO_STORE_LLC,
	PMUSIM_DO_STORE_DRAM,
	PMUSIM_NR_ACTIONS,
};

/* Sets of kinds of branches */
#define PMUSIM_BR(kind)		(1U << PMUSIM_BR_##kind)
#define PMUSIM_BR_ANY		((1U << PMUSIM_NR_BRANCHES) - 1)
#define PMUSIM_BR_TAKEN		(PMUSIM_BR_ANY & ~PMUSIM_BR(NOT_TAKEN))
#define PMUSIM_BR_COND_TAKEN	(PMUSIM_BR(BACKWARD) | PMUSIM_BR(FORWARD))
#define PMUSIM_BR_COND		(PMUSIM_BR_COND_TAKEN | PMUSIM_BR(NOT_TAKEN))
#define PMUSIM_BR_CALLS		(PMUSIM_BR(CALL) | PMUSIM_BR(INDIRECT_CALL))
#define PMUSIM_BR_INDIRECT	(PMUSIM_BR(INDIRECT_JUMP) | PMUSIM_BR(INDIRECT_CALL))

/* Sets of actions */
#define PMUSIM_DO(action)	(1U << PMUSIM_DO_##action)
#define PMUSIM_MISSED(kinds)	((kinds) << PMUSIM_DO_MISPREDICTED)
#define PMUSIM_RETIRED(kinds)	((kinds) * (PMUSIM_DO(PREDICTED) | PMUSIM_DO(MISPREDICTED)))
#define PMUSIM_LOAD_MISSES	(PMUSIM_DO(LOAD_LLC) | PMUSIM_DO(LOAD_DRAM))
#define PMUSIM_STORE_MISSES	(PMUSIM_DO(STORE_LLC) | PMUSIM_DO(STORE_DRAM))
#define PMUSIM_ANY_MISSES	(PMUSIM_LOAD_MISSES | PMUSIM_STORE_MISSES)
#define PMUSIM_DRAM_ACCESSES	(PMUSIM_DO(LOAD_DRAM) | PMUSIM_DO(STORE_DRAM))

/* Add up those of @counts, which has one for each action, that are in @actions. */
static inline __u64 pmusim_sum(const __u64 *counts, __u32 actions)
{
	__u64 sum = 0;

	for (; actions; actions &= actions - 1)
		sum += counts[__builtin_ctz(actions)];
	return sum;
}

static __always_inline enum pmusim_rings pmusim_ring_of(__u64 address)
{
	return address >> 63 ? PMUSIM_KERNEL : PMUSIM_USER;
}

#define PMUSIM_MAX_RECORDS	32
#define PMUSIM_INFO_MISSED	0x8000000000000000ULL
#define PMUSIM_INFO_CYCLES	0xffffULL
#define PMUSIM_CALL_SIZE	5
#define PMUSIM_RATE_UNIT	65536

/**
 * struct pmusim_branch_record - A branch that was taken
 * @from:	Its address
 * @to:		Its target
 * @info:	The rest, laid out as in Intel's LBR_INFO
 */
struct pmusim_branch_record {
	__u64	from;
	__u64	to;
	__u64	info;
};

/**
 * struct pmusim_branch_ring - The last branches, and which ones to keep
 * @kinds:	The set of kinds that it takes; empty while it is off or frozen
 * @rings:	The rings in which they have to end
 * @either_end:	They may start there instead. An end in another ring is hidden.
 * @call_stack:	A return removes the newest record
 * @mask:	The number of records, less one
 * @top:	The index of the newest
 * @cycle_rate:	Cycles per PMUSIM_RATE_UNIT instructions
 * @info:	What each kind has in &pmusim_branch_record.info
 * @records:	The records
 */
struct pmusim_branch_ring {
	__u32				kinds;
	__u8				rings;
	__u8				either_end;
	__u8				call_stack;
	__u8				mask;
	__u32				top;
	__u32				cycle_rate;
	__u64				info[PMUSIM_NR_BRANCHES];
	struct pmusim_branch_record	records[PMUSIM_MAX_RECORDS];
};

/* pmusim_record_branch(), for a branch that is known to pass the filter */
static __always_inline void pmusim_push_branch(struct pmusim_branch_ring *ring, __u64 from,
					       __u64 to, __u64 info, __u64 instructions)
{
	__u64 cycles = instructions * ring->cycle_rate / PMUSIM_RATE_UNIT;
	unsigned int top = (ring->top + 1) & ring->mask % PMUSIM_MAX_RECORDS;

	ring->top = top;
	ring->records[top].from = from;
	ring->records[top].to = to;
	ring->records[top].info =
		info | (cycles < PMUSIM_INFO_CYCLES ? cycles : PMUSIM_INFO_CYCLES);
}

/**
 * pmusim_record_branch - Offer a branch to the ring
 * @ring:		The ring
 * @from:		The address of the branch, or of the interrupted instruction
 * @to:			Where execution goes on
 * @action:		Its kind, plus PMUSIM_DO_MISPREDICTED if it was that
 * @instructions:	How many have retired since the ring last took one
 *
 * Return: Whether the ring has taken it.
 */
static __always_inline int pmusim_record_branch(struct pmusim_branch_ring *ring, __u64 from,
						__u64 to, unsigned int action, __u64 instructions)
{
	unsigned int missed = action >= PMUSIM_DO_MISPREDICTED;
	unsigned int kind = action - missed * PMUSIM_DO_MISPREDICTED;
	unsigned int mask = ring->mask % PMUSIM_MAX_RECORDS;
	unsigned int starts, ends;

	if (!(ring->kinds >> kind & 1))
		return 0;

	starts = ring->rings & pmusim_ring_of(from);
	ends = ring->rings & pmusim_ring_of(to);
	if (!ends && !(starts && ring->either_end))
		return 0;

	if (ring->call_stack && kind == PMUSIM_BR_RETURN) {
		ring->records[ring->top & mask] = (struct pmusim_branch_record){ };
		ring->top = (ring->top - 1) & mask;
		return 1;
	}

	/* Such a call only fetches its own address, and never returns. */
	if (ring->call_stack && kind == PMUSIM_BR_CALL && to == from + PMUSIM_CALL_SIZE)
		return 0;

	pmusim_push_branch(ring, starts || !ring->either_end ? from : ~0ULL, ends ? to : ~0ULL,
			   ring->info[kind] | missed * PMUSIM_INFO_MISSED, instructions);
	return 1;
}

#endif /* _PMUSIM_RETIRED_H */
