/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUSIM_DECODE_H
#define PMUSIM_DECODE_H

#include "retired.h"

#define MAX_INSN_SIZE	15

#define INSN_LOAD	0x01
#define INSN_STORE	0x02
#define INSN_MEMORY	(INSN_LOAD | INSN_STORE)
/* It can neither fault nor end its block early. */
#define INSN_SAFE	0x04
/* All that it does to memory is to push. */
#define INSN_PUSH	0x08
#define INSN_IRET	0x10

#define NO_BRANCH	PMUSIM_NR_BRANCHES

/**
 * struct decoded - What can be known about an instruction before it runs
 * @flags:	INSN_*
 * @branch:	Its &enum pmusim_branch if it is taken, or NO_BRANCH
 */
struct decoded {
	__u8	flags;
	__u8	branch;
};

struct decoded decode(const __u8 *bytes, unsigned int size);

#endif /* PMUSIM_DECODE_H */
