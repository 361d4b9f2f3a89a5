/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Simulated PMU: what the kernel and the QEMU plugin share.
 *
 * The plugin, in tools/testing/pmusim, reads and writes these in the guest's
 * memory. It leaves a CPU's mailbox alone while that CPU is inside a hook, and
 * the emulator runs one CPU at a time, so nothing here needs a lock.
 */
#ifndef _PMUSIM_MAILBOX_H
#define _PMUSIM_MAILBOX_H

/* The plugin looks for a function that starts with "movl $PMUSIM_DOORBELL, (%rdi)". */
#define PMUSIM_DOORBELL		0x504d5501

#ifndef __ASSEMBLER__

#include "retired.h"

/* Changes with any layout or meaning in this file or in retired.h */
#define PMUSIM_PLUGIN_VERSION	1

#define PMUSIM_PLUGIN_CPUS	8
#define PMUSIM_MAX_LIMITS	20
#define PMUSIM_MAX_UNDECIDED	16

/* What the plugin puts in the code. A change makes QEMU translate it all again. */
enum pmusim_level {
	PMUSIM_LEVEL_OFF,
	PMUSIM_LEVEL_COUNT,
	PMUSIM_LEVEL_CACHE,
};

/**
 * struct pmusim_limit - When the model needs attention
 * @actions:	What to count
 * @rings:	Where
 * @count:	At which sum of &pmusim_mailbox.counts to stop
 */
struct pmusim_limit {
	__u32	actions;
	__u32	rings;
	__u64	count;
};

/**
 * struct pmusim_stop - The instruction that has reached a limit
 * @ring:	Where it ran, or PMUSIM_NO_RING if there is none
 * @actions:	What it did
 * @position:	The instructions of that ring in &pmusim_mailbox.counts after it
 * @ip:		Its address
 * @next:	Where execution went on
 * @sp:		The stack pointer there, if an interrupt or exception came next, or zero
 * @flags:	And the flags
 * @load:	The address that it loaded from, or zero
 * @store:	The address that it stored to, or zero
 */
struct pmusim_stop {
	__u32	ring;
	__u32	actions;
	__u64	position;
	__u64	ip;
	__u64	next;
	__u64	sp;
	__u64	flags;
	__u64	load;
	__u64	store;
};

/**
 * struct pmusim_undecided - An entry that may turn out to be the simulator's own
 * @counts:	What the entry code has done on the way to the hook
 * @nr_branches: How many of @branches are in use
 * @branches:	The branches that it has taken. Their @info is their action.
 */
struct pmusim_undecided {
	__u64				counts[PMUSIM_NR_ACTIONS];
	__u64				nr_branches;
	struct pmusim_branch_record	branches[PMUSIM_MAX_UNDECIDED];
};

/**
 * struct pmusim_mailbox - One CPU's traffic with the plugin
 * @counts:	What each ring has done since the kernel last cleared this
 * @stop:	Set by the plugin, and cleared along with @counts
 * @undecided:	The way of the running NMI or user-mode #UD so far
 * @lost_at:	The last instruction from which the plugin could not follow the CPU
 * @raised:	The plugin has raised an NMI that the kernel has not seen yet
 * @interrupt:	The kernel wants one as soon as the CPU is outside the simulator
 * @hidden:	The entry of @undecided counts nothing, up to and with its IRET
 * @idle:	Nothing counts
 * @armed:	@limits apply
 * @predict:	The branch predictor runs
 * @nr_limits:	How many of @limits are in use
 * @limits:	Where to set @stop, and raise an NMI
 */
struct pmusim_mailbox {
	__u64			counts[PMUSIM_BOTH][PMUSIM_NR_ACTIONS];
	struct pmusim_stop	stop;
	struct pmusim_undecided	undecided;
	__u64			lost_at;
	__u8			raised;
	__u8			interrupt;
	__u8			hidden;
	__u8			idle;
	__u8			armed;
	__u8			predict;
	__u8			nr_limits;
	struct pmusim_limit	limits[PMUSIM_MAX_LIMITS];
};

/**
 * struct pmusim_range - A stretch of the entry code that belongs to the simulator
 * @start:	Its distance from &pmusim_hello.hooks_base
 * @size:	Its size; zero ends a table
 */
struct pmusim_range {
	__s32	start;
	__u32	size;
};

enum pmusim_answer {
	PMUSIM_NO_ANSWER,
	PMUSIM_ACCEPTED,
	/* Counts are exact, but the CPU runs on past a limit. */
	PMUSIM_CANNOT_STOP,
	PMUSIM_REFUSED,
};

/**
 * struct pmusim_hello - What the kernel rings the doorbell with
 * @doorbell:	What it writes to
 * @version:	PMUSIM_PLUGIN_VERSION
 * @answer:	The plugin's &enum pmusim_answer to the first ring
 * @wanted:	The &enum pmusim_level that a later ring asks for
 * @level:	The one that is in force
 * @nr_cpus:	How many of @cpus are in use
 * @self:	The physical address of this, which is in the kernel's image
 * @ram_size:	Where physical memory ends
 * @page_table:	The physical address of the kernel's top level. The rest are virtual.
 * @idt:	The IDT
 * @stubs:	The simulator's stubs
 * @stubs_size:	Their size
 * @hooks:	A table of &struct pmusim_range
 * @hooks_base:	What those are relative to
 * @cpus:	For each CPU, in QEMU's order:
 * @cpus.mailbox: its &struct pmusim_mailbox,
 * @cpus.ring:	its &struct pmusim_branch_ring,
 * @cpus.depth:	and the 32-bit number of hooks that it is inside
 */
struct pmusim_hello {
	__u32	doorbell;
	__u32	version;
	__u32	answer;
	__u32	wanted;
	__u32	level;
	__u32	nr_cpus;
	__u64	self;
	__u64	ram_size;
	__u64	page_table;
	__u64	idt;
	__u64	stubs;
	__u64	stubs_size;
	__u64	hooks;
	__u64	hooks_base;
	struct {
		__u64	mailbox;
		__u64	ring;
		__u64	depth;
	} cpus[PMUSIM_PLUGIN_CPUS];
};

#endif /* !__ASSEMBLER__ */
#endif /* _PMUSIM_MAILBOX_H */
