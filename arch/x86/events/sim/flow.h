/* SPDX-License-Identifier: GPL-2.0-only */
/* Simulated PMU: an amount that grows with time, such as bytes or energy. */
#ifndef _PMUSIM_FLOW_H
#define _PMUSIM_FLOW_H

#include <linux/math64.h>
#include <linux/time64.h>

/**
 * struct pmusim_flow - The truth behind a counter that follows time
 * @rate:	The amount per second
 * @offset:	What to add to the time scaled by @rate to get the true total
 */
struct pmusim_flow {
	u64	rate;
	u64	offset;
};

static inline u64 pmusim_flow_total(const struct pmusim_flow *flow, u64 now)
{
	return flow->offset + mul_u64_u64_div_u64(now, flow->rate, NSEC_PER_SEC);
}

/* Change the rate from @now on. */
static inline void pmusim_flow_set_rate(struct pmusim_flow *flow, u64 rate, u64 now)
{
	u64 total = pmusim_flow_total(flow, now);

	flow->rate = rate;
	flow->offset += total - pmusim_flow_total(flow, now);
}

#endif /* _PMUSIM_FLOW_H */
