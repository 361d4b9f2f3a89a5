/* SPDX-License-Identifier: GPL-2.0 */
/* Loops for the counters to count */
#ifndef DIAGNOSE_WORK_H
#define DIAGNOSE_WORK_H

#include <linux/types.h>

/* Execute this many instructions, at least 2. Every other one is a branch. */
void spin(__u64 instructions);

/* Stay in user mode for this long. */
void spin_for(__u64 ns);

/* The same as spin(), with @marker in R12 for just that long */
void spin_marked(__u64 instructions, __u64 marker);

/* One floating-point operation in each loop */
void work_flops(__u64 loops);

/* The first fills most of the pipeline's slots, and the second few. */
void work_retiring(__u64 loops);
void work_stalled(__u64 loops);

#endif /* DIAGNOSE_WORK_H */
