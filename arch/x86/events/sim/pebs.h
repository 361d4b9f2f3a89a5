/* SPDX-License-Identifier: GPL-2.0-only */
/* Simulated PMU: what the two halves of Intel's PEBS share. */
#ifndef _PMUSIM_PEBS_H
#define _PMUSIM_PEBS_H

#include "model.h"

/* PEBS_DATA_CFG */
#define PMUSIM_DATA_MEMORY	BIT_ULL(0)
#define PMUSIM_DATA_REGS	BIT_ULL(1)
#define PMUSIM_DATA_XMM		BIT_ULL(2)
#define PMUSIM_DATA_LBR		BIT_ULL(3)
#define PMUSIM_DATA_COUNTERS	BIT_ULL(4)
#define PMUSIM_DATA_METRICS	BIT_ULL(5)
/* One less than the branch records to include */
#define PMUSIM_DATA_LBR_LAST	GENMASK_ULL(28, 24)
#define PMUSIM_DATA_GP_MASK	GENMASK_ULL(47, 32)
#define PMUSIM_DATA_FIXED_MASK	GENMASK_ULL(55, 48)

/* CFG_C: the counter takes architectural PEBS records */
#define PMUSIM_CONFIG_PEBS	BIT_ULL(63)

const struct pmusim_record *pmusim_pebs_record(struct pmusim_core *core, enum pmusim_rings ring);

#endif /* _PMUSIM_PEBS_H */
