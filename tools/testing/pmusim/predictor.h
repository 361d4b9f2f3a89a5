/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUSIM_PREDICTOR_H
#define PMUSIM_PREDICTOR_H

#include <stdbool.h>

#include "retired.h"

#define NR_DIRECTIONS	16384
#define NR_TARGETS	1024
#define NR_RETURNS	32

/**
 * struct predictor - A branch predictor
 * @history:	The directions of the last conditional branches
 * @top:	The newest of @returns
 * @returns:	A stack of return addresses, which loses its oldest
 * @targets:	Where indirect branches went the last time, by address
 * @directions:	Two-bit counters, by address and @history
 */
struct predictor {
	unsigned int	history;
	unsigned int	top;
	__u64		returns[NR_RETURNS];
	__u64		targets[NR_TARGETS];
	__u8		directions[NR_DIRECTIONS];
};

bool mispredicts(struct predictor *predictor, enum pmusim_branch kind, __u64 from, __u64 next,
		 __u64 to);

#endif /* PMUSIM_PREDICTOR_H */
