// SPDX-License-Identifier: GPL-2.0-only
/*
 * Follow a CPU into interrupts and exceptions.
 *
 * QEMU tells a plugin of neither. Which way the last branch went, and whether
 * the last instruction faulted, shows only in the IRET frame. The address of a
 * handler's first push leads there.
 */
#include "plugin.h"

#define VECTOR_NMI	2
#define VECTOR_UD	6

/* The vectors whose instruction did not complete: #DE, #UD, #NM, #TS to #PF, #MF, #AC, #XM */
#define FAULTS		0xb7cc1

/* From the saved RIP */
#define FRAME_RFLAGS	16
#define FRAME_RSP	24

/* A frame is aligned so that the address of its RIP ends in 8, with or without an error code. */
static __u64 frame_above(__u64 stack)
{
	return stack | 8;
}

/* Called before a handler's first push */
void before_entry(unsigned int index, void *data)
{
	struct block *block = data;

	running(index)->entering = true;
	block->announced = true;
}

/*
 * QEMU 7.2 leaves the callback of a block's last instruction on for later
 * helpers, so the push has to be announced. That fails only if an interrupt
 * comes before QEMU repeats an access to a device: the push then takes the
 * place of that instruction, and gets no other callback.
 */
static bool is_entry(struct cpu *cpu, const struct block *block, __u64 pc)
{
	bool entering = cpu->entering;

	cpu->entering = false;
	if (block->announced)
		return entering;
	return cpu->block && pc == cpu->block->pc + cpu->block->steps[started - 1].size;
}

/* Called after a handler's first push, with its address */
void on_entry(unsigned int index, __u32 info, __u64 address, void *data)
{
	const struct block *block = data;
	const struct gate *gate = block->gate, *cause = gate;
	__u64 frame = frame_above(address + 8), pc = guest_read(frame);
	struct cpu *cpu = running(index);

	/* Another handler has not pushed yet. Pretend that the NMI came before it. */
	if (gate->vector == VECTOR_NMI && guest_find_gate(pc)) {
		cause = guest_find_gate(pc);
		frame = frame_above(guest_read(frame + FRAME_RSP));
		pc = guest_read(frame);
	}

	if (!is_entry(cpu, block, pc))
		return;

	finish(cpu, pc, cause->vector < 32 && (FAULTS >> cause->vector & 1));
	if (cpu->inside)
		return;

	if (!cpu->box->stop.ring && note_stop(cpu, pc)) {
		cpu->box->stop.sp = guest_read(frame + FRAME_RSP);
		cpu->box->stop.flags = guest_read(frame + FRAME_RFLAGS);
	}

	/* Alarms are NMIs, and RDPMC is an invalid opcode. */
	if (cpu->mode != GUEST) {
		cpu->nested++;
		set_mode(cpu, cpu->mode);
	} else if (gate->vector == VECTOR_NMI ||
		   (gate->vector == VECTOR_UD && pmusim_ring_of(pc) == PMUSIM_USER)) {
		set_mode(cpu, UNDECIDED);
	}

	record(cpu, pc, gate->start, PMUSIM_BR_FAR);
	cpu->sinks[1][PMUSIM_DO_INSTRUCTION] += gate->lead;
	cpu->headroom = 0;
	begin(cpu, block);
}
