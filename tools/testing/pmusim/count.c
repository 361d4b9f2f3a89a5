// SPDX-License-Identifier: GPL-2.0-only
/*
 * Count each block once it is known where execution has gone on.
 *
 * One rule covers faults, REP, device accesses and code that changes itself:
 * the last instruction that has started has retired, unless execution goes on
 * at that very instruction. A branch to itself is the exception.
 */
#include "plugin.h"

/*
 * How many instructions of the running block have started. The translated code
 * can only add to a global, so its value moves with the running CPU.
 */
__u64 started;

static struct cpu *current = cpus;

static noinline void switch_to(unsigned int index)
{
	stop_stepping(current);
	current->started = started;
	current = &cpus[index];
	started = current->started;
}

/* Every callback starts with this. */
struct cpu *running(unsigned int index)
{
	if (unlikely(index != current->index))
		switch_to(index);
	return current;
}

/* Also takes up what the kernel has changed in the mailbox. */
void set_mode(struct cpu *cpu, enum mode mode)
{
	struct pmusim_mailbox *box = cpu->box;
	bool shown = !box->idle && !cpu->nested && mode != HIDDEN;
	__u64 *other = shown ? box->undecided.counts : cpu->discarded;

	cpu->mode = mode;
	cpu->counting = shown && mode == GUEST;
	cpu->predicting = cpu->counting && box->predict;
	cpu->watching = cpu->predicting || (shown && cpu->ring->kinds);
	cpu->sinks[0] = cpu->counting ? box->counts[PMUSIM_USER] : other;
	cpu->sinks[1] = cpu->counting ? box->counts[PMUSIM_KERNEL] : other;
	cpu->headroom = 0;
	stop_stepping(cpu);
}

/* Start to follow a CPU from wherever it is. */
void restart(struct cpu *cpu)
{
	cpu->block = NULL;
	cpu->sums = 0;
	cpu->last = NULL;
	cpu->nested = 0;
	cpu->inside = *cpu->depth;
	cpu->box->hidden = false;
	set_mode(cpu, GUEST);
}

/* The stubs keep the kernel's count of hooks, so any of their blocks may have changed it. */
static noinline void after_stub(struct cpu *cpu)
{
	struct pmusim_mailbox *box = cpu->box;
	enum mode mode = cpu->mode;
	bool was_inside = cpu->inside;

	cpu->inside = *cpu->depth;
	if (cpu->inside)
		stop_stepping(cpu);
	if (cpu->inside || !was_inside)
		return;

	if (mode == UNDECIDED && !cpu->nested) {
		box->undecided = (struct pmusim_undecided){ };
		mode = GUEST;
	}
	if (box->hidden && !cpu->nested)
		mode = HIDDEN;

	box->hidden = false;
	set_mode(cpu, mode);
}

static noinline void after_iret(struct cpu *cpu)
{
	enum mode mode = cpu->nested ? cpu->mode : GUEST;

	cpu->nested -= !!cpu->nested;
	set_mode(cpu, mode);
}

static noinline void record_undecided(struct cpu *cpu, __u64 from, __u64 to, unsigned int action)
{
	struct pmusim_undecided *undecided = &cpu->box->undecided;

	if (cpu->sinks[1] == undecided->counts && undecided->nr_branches < PMUSIM_MAX_UNDECIDED)
		undecided->branches[undecided->nr_branches++] =
			(struct pmusim_branch_record){ from, to, action };
}

static __u64 retired(const struct cpu *cpu)
{
	return cpu->retired + (cpu->sums & SUM_MASK);
}

/* Offer a branch to the branch records. */
void record(struct cpu *cpu, __u64 from, __u64 to, unsigned int action)
{
	if (!cpu->ring->kinds)
		return;

	if (unlikely(!cpu->counting))
		record_undecided(cpu, from, to, action);
	else if (pmusim_record_branch(cpu->ring, from, to, action, retired(cpu) - cpu->recorded))
		cpu->recorded = retired(cpu);
}

static void count_branch(struct cpu *cpu, __u64 *counts, const struct step *step, __u64 to)
{
	const struct block *block = step->block;
	__u64 from = block->from, next = block->next;
	unsigned int action = block->branch;

	if (action <= PMUSIM_BR_FORWARD) {
		action = to == next ? PMUSIM_BR_NOT_TAKEN : action;
	} else if (unlikely(guest_in_stubs(to)) && action < PMUSIM_BR_RETURN) {
		/* The call of a stub stands for the instruction that the stub emulates. */
		counts[PMUSIM_DO_LOAD] -= step->loads - step[-1].loads;
		counts[PMUSIM_DO_STORE] -= step->stores - step[-1].stores;
		return;
	}

	if (cpu->predicting && mispredicts(&cpu->predictor, action, from, next, to))
		action += PMUSIM_DO_MISPREDICTED;

	counts[action]++;
	cpu->outcome = action;
	record(cpu, from, to, action);

	/* With CONFIG_DEBUG_ENTRY, an NMI starts with an IRET to the next instruction. */
	if (unlikely(step->flags & INSN_IRET) && cpu->mode != GUEST && to != next)
		after_iret(cpu);
}

/**
 * finish - Count the block that has started, if there is one
 * @cpu:	The running CPU
 * @pc:		Where execution goes on, or will after a handler
 * @fault:	That handler is for an instruction that did not complete
 */
void finish(struct cpu *cpu, __u64 pc, bool fault)
{
	const struct block *block = cpu->block;
	const struct step *step;
	__u64 *counts = cpu->counts, instructions;
	bool branch;

	if (!block)
		return;

	step = &block->steps[started];
	branch = started == block->n && block->branch != NO_BRANCH;

	cpu->block = NULL;
	cpu->last = step;
	cpu->outcome = PMUSIM_DO_INSTRUCTION;

	if (unlikely(!branch || fault)) {
		if (pc == block->pc + step[-1].size) {
			cpu->repeater = cpu->toucher == step ? pc : cpu->repeater;
			step--;
			branch = false;
		} else if (!branch && pc != block->pc + step->size && cpu->counting) {
			cpu->box->lost_at = block->pc + step[-1].size;
		}
	}

	instructions = step->counted + (cpu->sums & SUM_MASK);
	cpu->retired += instructions;
	cpu->recorded += cpu->counting ? 0 : instructions;
	counts[PMUSIM_DO_INSTRUCTION] += instructions;
	counts[PMUSIM_DO_LOAD] += step->loads + (cpu->sums >> SUM_BITS & SUM_MASK);
	counts[PMUSIM_DO_STORE] += step->stores + (cpu->sums >> 2 * SUM_BITS);
	cpu->sums = 0;

	if (branch && !block->own_branch)
		count_branch(cpu, counts, step, pc);
	if (unlikely(block->stub))
		after_stub(cpu);
}

void begin(struct cpu *cpu, const struct block *block)
{
	const struct pmusim_branch_ring *ring = cpu->ring;
	bool plain = cpu->counting && !ring->call_stack &&
		     (ring->rings & pmusim_ring_of(block->pc));

	cpu->pushed = plain ? ring->kinds : 0;
	cpu->counts = cpu->sinks[block->pc >> 63];
	cpu->block = block;
	cpu->toucher = NULL;
	started = 1;
}

static noinline void on_any_block(unsigned int index, const struct block *block, void *host_pc)
{
	struct cpu *cpu = running(index);

	finish(cpu, block->pc, false);
	if (cpu->inside && !block->stub)
		return;

	cpu->headroom -= block->n;
	if (!cpu->inside && cpu->headroom <= 0)
		look_ahead(cpu, block, host_pc);
	begin(cpu, block);
}

static noinline void record_slowly(struct cpu *cpu, __u64 from, __u64 to, unsigned int action)
{
	record(cpu, from, to, action);
}

/* count_branch(), for a near branch that does not lead to the simulator */
static noinline void watch_branch(struct cpu *cpu, const struct block *before, __u64 to,
				  unsigned int kind)
{
	bool missed = cpu->predicting &&
		      mispredicts(&cpu->predictor, kind, before->from, before->next, to);

	cpu->counts[kind] += !missed;
	cpu->counts[kind + PMUSIM_DO_MISPREDICTED] += missed;

	if (cpu->pushed >> kind & 1) {
		pmusim_push_branch(cpu->ring, before->from, to,
				   cpu->ring->info[kind] | missed * PMUSIM_INFO_MISSED,
				   retired(cpu) - cpu->recorded);
		cpu->recorded = retired(cpu);
	} else if (!cpu->pushed && cpu->ring->kinds) {
		record_slowly(cpu, before->from, to, kind + missed * PMUSIM_DO_MISPREDICTED);
	}
}

/*
 * Called before each block, and so most of what the plugin costs. Usually the
 * block before has run to its end in the same ring, far from any limit.
 */
void on_block(unsigned int index, void *data)
{
	struct cpu *cpu = current;
	const struct block *block = data, *before = cpu->block;
	long headroom = cpu->headroom - block->length;
	unsigned int action;

	if (unlikely(index != cpu->index))
		goto unusual;

	if (unlikely(!before)) {
		if (cpu->inside && !block->stub)
			return;
		goto unusual;
	}

	action = before->ends[block->pc == before->next];
	if (unlikely(started != before->n || headroom <= 0 || action == UNUSUAL))
		goto unusual;

	cpu->headroom = headroom;
	cpu->sums += before->sums;
	cpu->block = block;
	cpu->toucher = NULL;
	started = 1;

	if (unlikely(action == PMUSIM_DO_INSTRUCTION))
		return;

	if (cpu->watching)
		watch_branch(cpu, before, block->pc, action);
	else
		cpu->counts[action]++;
	return;
unusual:
	on_any_block(index, block, __builtin_return_address(0));
}

static noinline void count_miss(struct cpu *cpu, bool store, enum source source)
{
	unsigned int action = (store ? PMUSIM_DO_STORE_LLC : PMUSIM_DO_LOAD_LLC) +
			      (source == FROM_DRAM);

	cpu->counts[action]++;
	cpu->misses |= 1U << action;
}

/* Called after each access of an instruction that runs alone, or of any for the cache */
void on_access(unsigned int index, __u32 info, __u64 address, void *data)
{
	struct cpu *cpu = running(index);
	const struct step *step = data;
	enum source source;
	unsigned int left;
	bool store;

	/* QEMU 7.2 leaves the callback of a block's last instruction on for later helpers. */
	if (step->block != cpu->block || !cpu->counting)
		return;

	if (cpu->toucher != step) {
		cpu->toucher = step;
		cpu->repeater = 0;
		cpu->touched = 0;
		cpu->misses = 0;
	}

	/* Only an instruction's first load and first store count, and they come in that order. */
	left = step->flags & INSN_MEMORY & ~cpu->touched;
	if (!left)
		return;

	store = left == INSN_STORE;
	cpu->touched |= store ? INSN_STORE : INSN_LOAD;
	*(store ? &cpu->store : &cpu->load) = address;

	source = level == PMUSIM_LEVEL_CACHE ? cache_access(&cpu->cache, address) : FROM_L1;
	if (unlikely(source != FROM_L1))
		count_miss(cpu, store, source);
}
