// SPDX-License-Identifier: GPL-2.0-only
/* A textbook branch predictor. It is not that of any real processor. */
#include "predictor.h"

#define MAX_CONFIDENCE	3

static bool wrong_direction(struct predictor *predictor, __u64 from, bool taken)
{
	__u8 *counter = &predictor->directions[(from ^ predictor->history << 2) % NR_DIRECTIONS];
	bool guess = *counter > MAX_CONFIDENCE / 2;

	*counter += (taken & (*counter < MAX_CONFIDENCE)) - (!taken & (*counter > 0));
	predictor->history = (predictor->history << 1 | taken) % (1 << HISTORY_BITS);
	return guess != taken;
}

static bool wrong_target(struct predictor *predictor, __u64 from, __u64 to)
{
	__u64 *target = &predictor->targets[from % NR_TARGETS], guess = *target;

	*target = to;
	return guess != to;
}

/**
 * mispredicts - Show the predictor a branch
 * @predictor:	The predictor
 * @kind:	What the branch did
 * @from:	Its address
 * @next:	The address after it
 * @to:		Where execution went on
 *
 * Return: True if the predictor had expected something else.
 */
bool mispredicts(struct predictor *predictor, enum pmusim_branch kind, __u64 from, __u64 next,
		 __u64 to)
{
	if (PMUSIM_BR_COND >> kind & 1)
		return wrong_direction(predictor, from, kind != PMUSIM_BR_NOT_TAKEN);
	if (kind == PMUSIM_BR_RETURN)
		return predictor->returns[predictor->top-- % NR_RETURNS] != to;

	if ((PMUSIM_BR_CALLS >> kind & 1) && to != next)
		predictor->returns[++predictor->top % NR_RETURNS] = next;
	return (PMUSIM_BR_INDIRECT >> kind & 1) && wrong_target(predictor, from, to);
}
