// SPDX-License-Identifier: GPL-2.0-only
/*
 * Simulated PMU: the real address and registers of a precise sample.
 *
 * An NMI shows the registers after an instruction, and so only the address of
 * the next one. The model therefore also asks for an alarm just before the
 * instruction that it will sample, and the trail keeps that address. With
 * real events, the QEMU plugin has it.
 */
#include <linux/sched/task_stack.h>
#include <linux/string.h>

#include <asm/fpu/types.h>

#include "plugin.h"

static DEFINE_PER_CPU(struct fxregs_state, pmusim_fpu);

static void copy_regs(u64 *to, const struct pt_regs *regs)
{
	const u64 all[PMUSIM_NR_REGS] = {
		regs->flags, regs->ip, regs->ax, regs->cx, regs->dx, regs->bx,
		regs->sp, regs->bp, regs->si, regs->di,
		regs->r8, regs->r9, regs->r10, regs->r11,
		regs->r12, regs->r13, regs->r14, regs->r15,
	};

	memcpy(to, all, sizeof(all));
}

/**
 * pmusim_trail_locate - Back &pmusim_core.locate while the model catches up
 * @core:	This CPU's model
 * @ring:	Where the instruction has retired
 * @site:	Receives its description
 *
 * No alarm can interrupt an NMI handler or the way to a hook. A kernel sample
 * that is due there has no registers, and the address of the simulator's stub.
 */
void pmusim_trail_locate(struct pmusim_core *core, enum pmusim_rings ring, struct pmusim_site *site)
{
	struct pmusim_state *state = container_of(core, struct pmusim_state, sim.core);
	const struct pmusim_trail *trail = &state->trail[ring];
	struct fxregs_state *fpu = this_cpu_ptr(&pmusim_fpu);
	const struct pmusim_stop *stop = &state->box.stop;
	struct pt_regs *regs = state->nmi_regs;

	/* The plugin can interrupt the entry code before that has saved anything. */
	if (ring == PMUSIM_USER && !(pmusim_real && regs))
		regs = task_pt_regs(current);
	else if (!pmusim_real && regs && user_mode(regs))
		regs = NULL;

	if (regs) {
		copy_regs(site->regs, regs);
	} else {
		memset(site->regs, 0, sizeof(site->regs));
		site->regs[PMUSIM_IP] = (unsigned long)pmusim_stubs_start;
	}

	site->exact = trail->ip && trail->retired + 1 == core->workload.retired[ring];
	site->ip = site->exact ? trail->ip : site->regs[PMUSIM_IP];

	if (pmusim_real && site->exact) {
		site->regs[PMUSIM_IP] = stop->next;
		if (stop->sp) {
			site->regs[PMUSIM_SP] = stop->sp;
			site->regs[PMUSIM_FLAGS] = stop->flags;
		}
		site->actions = stop->actions;
		site->load = stop->load;
		site->store = stop->store;
	}

	asm volatile("fxsaveq %0" : "=m" (*fpu));
	memcpy(site->xmm, fpu->xmm_space, sizeof(site->xmm));
}
