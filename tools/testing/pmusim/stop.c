// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stop a CPU right after the instruction that reaches a limit.
 *
 * A callback can only take the CPU out of the translated code between blocks.
 * So a block that may reach a limit in its middle is abandoned before it
 * starts, and runs again one instruction at a time. Such instructions are also
 * the only ones whose data addresses anybody needs.
 */
#include "plugin.h"

/* Under -icount, QEMU 7.2 can give every turn to a busy CPU 0. */
#define TURN		100000

static bool can_stop;

/* Return: Whether CPUs will stop at their limits. */
bool stop_init(bool wanted)
{
	can_stop = wanted && &singlestep && qemu_get_cpu && async_run_on_cpu && cpu_interrupt &&
		   cpu_loop_exit_restore && qemu_plugin_disable_mem_helpers;
	return can_stop;
}

/* QEMU 7.2 can leave a CPU pointing at memory callbacks that a flush has freed. */
void stop_memory_callbacks(void)
{
	for (unsigned int index = 0; index < nr_cpus && can_stop; index++) {
		if (qemu_get_cpu(index))
			qemu_plugin_disable_mem_helpers(qemu_get_cpu(index));
	}
}

void stop_stepping(struct cpu *cpu)
{
	if (cpu->steps_left)
		singlestep = false;
	cpu->steps_left = 0;
}

/* How many more actions it takes to reach a limit. */
static __u64 distance(const struct pmusim_mailbox *box, const struct pmusim_limit *limit)
{
	__u64 sum = 0;

	for (int ring = PMUSIM_USER; ring <= PMUSIM_KERNEL; ring++)
		sum += limit->rings & ring ? pmusim_sum(box->counts[ring], limit->actions) : 0;
	return limit->count > sum ? limit->count - sum : 0;
}

static unsigned int nr_limits(const struct cpu *cpu)
{
	const struct pmusim_mailbox *box = cpu->box;

	return cpu->counting && box->armed && box->nr_limits <= PMUSIM_MAX_LIMITS ?
	       box->nr_limits : 0;
}

static void describe(const struct cpu *cpu, __u64 next, struct pmusim_stop *stop)
{
	const struct step *step = cpu->last;
	__u64 ip = step->block->pc + step[-1].size;

	/* A REP retires in a last pass that accesses nothing. */
	unsigned int touched = cpu->toucher == step || cpu->repeater == ip ? cpu->touched : 0;

	stop->ip = ip;
	stop->sp = 0;
	stop->next = next;
	stop->ring = pmusim_ring_of(stop->ip);
	stop->position = cpu->box->counts[stop->ring][PMUSIM_DO_INSTRUCTION];
	stop->load = touched & INSN_LOAD ? cpu->load : 0;
	stop->store = touched & INSN_STORE ? cpu->store : 0;
	stop->actions = PMUSIM_DO(INSTRUCTION) | 1U << cpu->outcome | (touched ? cpu->misses : 0) |
			(step->flags & INSN_LOAD ? PMUSIM_DO(LOAD) : 0) |
			(step->flags & INSN_STORE ? PMUSIM_DO(STORE) : 0);
}

/**
 * note_stop - Tell the kernel if the last instruction has reached a limit
 * @cpu:	The running CPU, between two blocks
 * @pc:		Where execution goes on
 *
 * Return: True if it or an earlier one has.
 */
bool note_stop(struct cpu *cpu, __u64 pc)
{
	struct pmusim_mailbox *box = cpu->box;

	for (unsigned int i = 0; i < nr_limits(cpu) && cpu->last && !box->stop.ring; i++) {
		if (!distance(box, &box->limits[i]))
			describe(cpu, pc, &box->stop);
	}
	return box->stop.ring;
}

/* The most that a block can count, but for its branch, which comes last anyway. */
static __u64 reach(const struct block *block, __u32 actions)
{
	const struct step *all = &block->steps[block->n];

	return (actions & PMUSIM_DO(INSTRUCTION) ? all->counted : 0) +
	       (actions & (PMUSIM_DO(LOAD) | PMUSIM_LOAD_MISSES) ? all->loads : 0) +
	       (actions & (PMUSIM_DO(STORE) | PMUSIM_STORE_MISSES) ? all->stores : 0);
}

/* Return: True if the block may reach a limit. */
static bool set_headroom(struct cpu *cpu, const struct block *block)
{
	__u64 room = TURN;
	bool close = false;

	for (unsigned int i = 0; i < nr_limits(cpu); i++) {
		const struct pmusim_limit *limit = &cpu->box->limits[i];
		__u64 left = distance(cpu->box, limit);

		if (limit->rings & pmusim_ring_of(block->pc))
			close |= reach(block, limit->actions) >= left;

		/* One instruction can miss twice. */
		room = left / 2 < room ? left / 2 : room;
	}

	cpu->headroom = room - block->n;
	return close;
}

static void send_nmi(void *qemu_cpu, void *data)
{
	cpu_interrupt(qemu_cpu, QEMU_INTERRUPT_NMI);
}

static void do_nothing(void *qemu_cpu, void *data)
{
}

/**
 * look_ahead - Decide whether a block can run as it is, and return only if so
 * @cpu:	The running CPU, outside any hook
 * @block:	The block, none of which has started
 * @host_pc:	Where its translation has called the plugin
 */
noinline void look_ahead(struct cpu *cpu, const struct block *block, void *host_pc)
{
	struct pmusim_mailbox *box = cpu->box;
	bool stopped = note_stop(cpu, block->pc);
	bool close = !stopped && set_headroom(cpu, block);

	if (!can_stop)
		return;

	if ((stopped || box->interrupt) && !box->raised) {
		/* The simulator would only put it off. */
		cpu->headroom = 0;
		if (block->stub || cpu->mode != GUEST)
			return;

		/* Under -icount, a CPU cannot be interrupted from within a block. */
		box->raised = true;
		stop_stepping(cpu);
		async_run_on_cpu(qemu_get_cpu(cpu->index), send_nmi, NULL);
		cpu_loop_exit_restore(qemu_get_cpu(cpu->index), host_pc);
	}

	if (close && block->n > 1) {
		cpu->steps_left = block->n;
		singlestep = true;
		cpu_loop_exit_restore(qemu_get_cpu(cpu->index), host_pc);
	}

	if (cpu->steps_left > 1) {
		cpu->steps_left--;
		cpu->headroom = 0;
	} else {
		stop_stepping(cpu);
	}

	/* QEMU turns to the next CPU when this one has work waiting. */
	if (nr_cpus > 1 && cpu->retired >= cpu->turn_end) {
		cpu->turn_end = cpu->retired + TURN;
		async_run_on_cpu(qemu_get_cpu(cpu->index), do_nothing, NULL);
	}
}
