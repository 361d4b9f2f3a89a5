/* SPDX-License-Identifier: GPL-2.0-only */
/* Simulated PMU: the QEMU plugin, as a source of real events. */
#ifndef _PMUSIM_PLUGIN_H
#define _PMUSIM_PLUGIN_H

#include "sim.h"

/* The plugin counts, in place of the instruction clock. */
extern bool pmusim_real;

const char *pmusim_plugin_attach(void);
void pmusim_plugin_keep_on(void);
void pmusim_plugin_sync(struct pmusim_state *state);
void pmusim_plugin_look_ahead(struct pmusim_state *state);
void pmusim_plugin_decide(struct pmusim_state *state, bool hidden);
bool pmusim_plugin_plan(struct pmusim_state *state, bool counting, bool interrupt);

/* stubs.S */
void pmusim_ring_doorbell(struct pmusim_hello *hello);

/* entry/pmusim_hooks.S */
extern const struct pmusim_range pmusim_hook_sites[];

#endif /* _PMUSIM_PLUGIN_H */
