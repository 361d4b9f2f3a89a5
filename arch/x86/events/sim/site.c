// SPDX-License-Identifier: GPL-2.0-only
/* Simulated PMU: which instruction a precise sample is about. */
#include <linux/array_size.h>

#include <asm/processor-flags.h>

#include "model.h"

/**
 * pmusim_core_locate - Describe the instruction that has just retired
 * @core:	The PMU
 * @ring:	PMUSIM_USER or PMUSIM_KERNEL
 * @site:	Receives the description
 *
 * One that never ran gets an address from the number of instructions that its
 * ring has retired before it, so that a test knows where a sample belongs. Each
 * register gets that number too, with its own position in the top byte.
 */
void pmusim_core_locate(struct pmusim_core *core, enum pmusim_rings ring,
			struct pmusim_site *site)
{
	u64 n = (core->workload.retired[ring] - 1) % PMUSIM_TEXT_SIZE;
	u64 i;

	site->actions = 0;
	site->load = 0;
	site->store = 0;

	if (core->locate) {
		core->locate(core, ring, site);
		return;
	}

	site->ip = (ring == PMUSIM_USER ? PMUSIM_USER_TEXT : PMUSIM_KERNEL_TEXT) + n;
	site->exact = true;

	site->regs[PMUSIM_FLAGS] = X86_EFLAGS_FIXED | X86_EFLAGS_IF;
	site->regs[PMUSIM_IP] = site->ip + 1;
	for (i = PMUSIM_AX; i < PMUSIM_NR_REGS; i++)
		site->regs[i] = i << 56 | n;
	for (i = 0; i < ARRAY_SIZE(site->xmm); i++)
		site->xmm[i] = (PMUSIM_NR_REGS + i) << 56 | n;
}
