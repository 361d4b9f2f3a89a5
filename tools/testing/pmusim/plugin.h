/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of the plugin share. main.c says how they fit together. */
#ifndef PMUSIM_PLUGIN_H
#define PMUSIM_PLUGIN_H

#include "mailbox.h"

#include "cache.h"
#include "decode.h"
#include "predictor.h"
#include "qemu.h"

#define PAGE_SIZE	4096

/**
 * struct step - A block up to and with one of its instructions
 * @block:	The block
 * @size:	The bytes so far
 * @counted:	The instructions so far that are not the simulator's own
 * @loads:	How many of those load
 * @stores:	How many store
 * @flags:	The INSN_* of this instruction
 */
struct step {
	struct block	*block;
	__u16		size;
	__u16		counted;
	__u16		loads;
	__u16		stores;
	__u8		flags;
};

/* Instructions, loads and stores in one word. A CPU's turn is too short to overflow them. */
#define SUM_BITS	21
#define SUM_MASK	((1U << SUM_BITS) - 1)

/* In place of an action: this end of a block needs finish() */
#define UNUSUAL		0xff

/**
 * struct block - The instructions that QEMU has translated together
 * @pc:		Its address
 * @next:	The address after it
 * @from:	That of its last instruction
 * @sums:	What it counts if all of it retires, but for its branch
 * @length:	@n, or more than any headroom if it needs a look before it starts
 * @ends:	Its last action if execution goes on elsewhere, and if at @next
 * @older:	The block before it in the list of all
 * @gate:	If it starts with the first push of a handler, that handler
 * @n:		Its number of instructions
 * @branch:	The &enum pmusim_branch of the last, or NO_BRANCH
 * @own_branch:	That is the simulator's
 * @stub:	It lies in the simulator's stubs
 * @announced:	Its first instruction has had a callback before it ran
 * @steps:	From none of its instructions to all
 */
struct block {
	__u64			pc;
	__u64			next;
	__u64			from;
	__u64			sums;
	__u32			length;
	__u8			ends[2];
	__u16			n;
	struct block		*older;
	const struct gate	*gate;
	__u8			branch;
	bool			own_branch;
	bool			stub;
	bool			announced;
	struct step		steps[];
};

/**
 * struct gate - The handler of an interrupt or exception
 * @start:	Its address
 * @push:	That of its first push
 * @lead:	The instructions between the two
 * @vector:	Its vector
 */
struct gate {
	__u64		start;
	__u64		push;
	unsigned int	lead;
	unsigned int	vector;
};

/* Whose work a CPU is doing, when it is not inside a hook */
enum mode {
	GUEST,
	/* On the way to the hook that will know */
	UNDECIDED,
	/* The simulator's, until the IRET of this NMI or exception */
	HIDDEN,
};

/**
 * struct cpu - A CPU of the guest
 * @block:	The block that has started and is not counted yet, or NULL
 * @headroom:	The instructions that can start before a limit needs a look
 * @sums:	What the blocks before @block have counted, and is not in @counts yet
 * @counts:	The one of @sinks that @block is for
 * @watching:	Branches go through the predictor, or to the records
 * @pushed:	The kinds that the records take in @block's ring with no more ado
 * @sinks:	Where the counts of each ring go
 * @retired:	The instructions that it has run outside hooks, but for those in @sums
 * @inside:	It is inside a hook, where the plugin looks at nothing
 * @counting:	What it does now goes to the mailbox's counts
 * @predicting:	And through the predictor
 * @entering:	The first push of a handler is about to run
 * @mode:	See &enum mode
 * @nested:	Interrupts that have come while @mode is not GUEST, and not returned
 * @last:	The instruction that ran last, if its block is counted
 * @outcome:	If that was a branch, its action; otherwise PMUSIM_DO_INSTRUCTION
 * @toucher:	The last instruction of @block that is known to have accessed memory
 * @repeater:	The address of that, if it has not retired, as in a REP
 * @touched:	The INSN_MEMORY bits for which it has an address
 * @misses:	The actions of its accesses that missed L1
 * @load:	Where it loaded from
 * @store:	Where it stored to
 * @recorded:	@retired, when the ring last took a branch
 * @steps_left:	The instructions that are still to run one at a time
 * @turn_end:	The value of @retired at which another CPU gets a turn
 * @started:	What the global of that name holds for it, while another CPU runs
 * @index:	QEMU's number for it
 * @box:	Its mailbox
 * @ring:	Its branch records
 * @depth:	The number of hooks that it is inside
 * @discarded:	A sink for what does not count
 * @predictor:	Its branch predictor
 * @cache:	Its caches
 */
struct cpu {
	const struct block		*block;
	long				headroom;
	__u64				sums;
	__u64				*counts;
	bool				watching;
	__u32				pushed;
	__u64				*sinks[2];
	__u64				retired;
	bool				inside;
	bool				counting;
	bool				predicting;
	bool				entering;
	enum mode			mode;
	unsigned int			nested;
	const struct step		*last;
	unsigned int			outcome;
	const struct step		*toucher;
	__u64				repeater;
	unsigned int			touched;
	__u32				misses;
	__u64				load;
	__u64				store;
	__u64				recorded;
	unsigned int			steps_left;
	__u64				turn_end;
	__u64				started;
	unsigned int			index;
	struct pmusim_mailbox		*box;
	struct pmusim_branch_ring	*ring;
	const __u32			*depth;
	__u64				discarded[PMUSIM_NR_ACTIONS];
	struct predictor		predictor;
	struct cache			cache;
};

/* main.c */
extern enum pmusim_level level;
extern unsigned int nr_cpus;

/* guest.c */
extern struct cpu cpus[PMUSIM_PLUGIN_CPUS];

const char *guest_attach(const struct pmusim_hello *hello);
__u64 guest_read(__u64 address);
bool guest_in_stubs(__u64 pc);
bool guest_in_hook_site(__u64 pc);
const struct gate *guest_find_gate(__u64 pc);

/* translate.c */
void translate(struct qemu_tb *tb);
void forget_blocks(__u64 id);

/* count.c */
extern __u64 started;

struct cpu *running(unsigned int index);
void restart(struct cpu *cpu);
void set_mode(struct cpu *cpu, enum mode mode);
void record(struct cpu *cpu, __u64 from, __u64 to, unsigned int action);
void finish(struct cpu *cpu, __u64 pc, bool fault);
void begin(struct cpu *cpu, const struct block *block);
qemu_exec_fn on_block;
qemu_access_fn on_access;

/* entry.c */
qemu_exec_fn before_entry;
qemu_access_fn on_entry;

/* stop.c */
bool stop_init(bool wanted);
void stop_memory_callbacks(void);
void stop_stepping(struct cpu *cpu);
bool note_stop(struct cpu *cpu, __u64 pc);
void look_ahead(struct cpu *cpu, const struct block *block, void *host_pc);

#endif /* PMUSIM_PLUGIN_H */
