// SPDX-License-Identifier: GPL-2.0-only
/* A textbook branch predictor. It is not that of any real processor. */
#include "predictor.h"

static bool wrong_direction(struct predictor *predictor, __u64 from, bool taken)
{
	static const __u8 moved[2][4] = { { 0, 0, 1, 2 }, { 1, 2, 3, 3 } };
	unsigned int history = predictor->history;
	__u8 *counter = &predictor->directions[(from ^ history << 2) % NR_DIRECTIONS];
	unsigned int was = *counter;

	*counter = moved[taken][was];
	predictor->history = history << 1 | taken;
	return was >> 1 != taken;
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
__always_inline bool mispredicts(struct predictor *predictor, enum pmusim_branch kind,
				 __u64 from, __u64 next, __u64 to)
{
	if (kind <= PMUSIM_BR_FORWARD)
		return wrong_direction(predictor, from, kind != PMUSIM_BR_NOT_TAKEN);
	if (kind == PMUSIM_BR_RETURN)
		return predictor->returns[predictor->top-- % NR_RETURNS] != to;

	if ((PMUSIM_BR_CALLS >> kind & 1) && to != next)
		predictor->returns[++predictor->top % NR_RETURNS] = next;
	return (PMUSIM_BR_INDIRECT >> kind & 1) && wrong_target(predictor, from, to);
}
