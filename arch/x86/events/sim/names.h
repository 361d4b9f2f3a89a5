/* SPDX-License-Identifier: GPL-2.0-only */
/* Simulated PMU: the names that its commands and reports use. */
#ifndef _PMUSIM_NAMES_H
#define _PMUSIM_NAMES_H

#include "pmusim.h"

#define PMUSIM_NAME_SIZE	24

/**
 * struct pmusim_item - A counter or a flow
 * @name:	Such as "gp0", "fixed3", "iio2.clock" or "iio2.in7"
 * @box:	The uncore box that it belongs to, or NULL
 * @meters:	The meters that it belongs to, or NULL. With neither, it is the core's.
 * @flow:	The flow, or NULL for a counter
 * @idx:	The counter's index in @box, @meters or the core
 */
struct pmusim_item {
	char			name[PMUSIM_NAME_SIZE];
	struct pmusim_box	*box;
	struct pmusim_meters	*meters;
	struct pmusim_flow	*flow;
	unsigned int		idx;
};

typedef bool (*pmusim_visit_fn)(const struct pmusim_item *item, void *data);

bool pmusim_visit_items(struct pmusim_cpu *sim, pmusim_visit_fn visit, void *data);

#endif /* _PMUSIM_NAMES_H */
