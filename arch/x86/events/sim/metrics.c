// SPDX-License-Identifier: GPL-2.0-only
/*
 * Simulated PMU: Intel's PERF_METRICS.
 *
 * How hardware rounds, and what it keeps of a written value, is undocumented.
 * The model keeps exact totals and rounds only when they are read, in one of
 * two ways that software must not be able to rely on:
 *
 * - By default the bytes are as near as they can be, and a write replaces the
 *   totals with exactly what was written. With pmusim_faults::excess, one more
 *   or one fewer of them is rounded up, so that level 1 misses 255.
 * - With pmusim_faults::truncate, the boundaries between the shares of level 1
 *   are rounded down. Level 2 is rounded by itself and can pass its parent. A
 *   write changes only what can be read, and leaves the bits below it.
 */
#include <linux/math64.h>
#include <linux/minmax.h>

#include "model.h"

#define LEVEL1		4
#define FULL		255
/* Extra precision, for comparing remainders. */
#define FRACTION	16

/**
 * pmusim_metrics_count - Sort the slots of a stretch into their categories
 * @core:		The PMU, whose fixed counter 3 counts the stretch
 * @start:		Instructions retired before it
 * @instructions:	Its length
 */
void pmusim_metrics_count(struct pmusim_core *core, u64 start, u64 instructions)
{
	const u32 *rate = &core->workload.rate[PMUSIM_RETIRING];
	struct pmusim_metrics *metrics = &core->metrics;

	if (!(core->global_ctrl & PMUSIM_GLOBAL_METRICS))
		return;

	metrics->stale = metrics->slots_written;
	for (unsigned int i = 0; i < core->machine->nr_metrics; i++)
		metrics->total[i] += FULL * pmusim_occurrences(start, instructions, rate[i]);
}

/* The first @nr categories together, as a share out of 255 with a fraction. */
static u32 boundary(const u64 *total, unsigned int nr)
{
	u64 part = 0, sum = 0;

	for (unsigned int i = 0; i < LEVEL1; i++) {
		part += i < nr ? total[i] : 0;
		sum += total[i];
	}
	return sum ? mul_u64_u64_div_u64(part, FULL << FRACTION, sum) : 0;
}

static void round_truncating(const u64 *total, const u32 *share, u8 *byte)
{
	for (unsigned int i = 0; i < LEVEL1; i++) {
		byte[i] = (boundary(total, i + 1) >> FRACTION) - (boundary(total, i) >> FRACTION);
		byte[i + LEVEL1] = (share[i + LEVEL1] + BIT(FRACTION - 1)) >> FRACTION;
	}
}

/* Round down, then give what is left of @sum to the largest remainders. */
static void round_nearest(const u32 *share, u8 *byte, int sum)
{
	int remainder[LEVEL1], left = sum;
	unsigned int i, largest;

	for (i = 0; i < LEVEL1; i++) {
		byte[i] = share[i] >> FRACTION;
		remainder[i] = byte[i] < FULL ? (int)(share[i] % BIT(FRACTION)) : -1;
		left -= byte[i];
	}

	for (; left > 0; left--) {
		for (largest = 0, i = 1; i < LEVEL1; i++) {
			if (remainder[i] > remainder[largest])
				largest = i;
		}
		byte[largest]++;
		remainder[largest] = -1;
	}

	/* Exact shares leave no remainder to go without. */
	for (i = 0; left < 0; i++) {
		if (byte[i]) {
			byte[i]--;
			left++;
		}
	}

	for (i = LEVEL1; i < PMUSIM_NR_METRICS; i++)
		byte[i] = min_t(u32, share[i] >> FRACTION, byte[i - LEVEL1]);
}

/**
 * pmusim_metrics_read - Read PERF_METRICS
 * @core:	The PMU
 *
 * Return: One byte for each category, its share of the slots out of 255.
 */
u64 pmusim_metrics_read(struct pmusim_core *core)
{
	unsigned int i, nr = core->machine->nr_metrics;
	const u64 *total = core->metrics.total;
	u32 share[PMUSIM_NR_METRICS] = { };
	u8 byte[PMUSIM_NR_METRICS];
	u64 sum = 0, value = 0;

	for (i = 0; i < LEVEL1; i++)
		sum += total[i];
	if (!sum || !core->counters[PMUSIM_SLOTS_COUNTER].value)
		return 0;

	for (i = 0; i < nr; i++)
		share[i] = mul_u64_u64_div_u64(min(total[i], sum), FULL << FRACTION, sum);

	if (core->faults.truncate)
		round_truncating(total, share, byte);
	else
		round_nearest(share, byte, FULL + core->faults.excess);

	for (i = 0; i < nr; i++)
		value |= (u64)byte[i] << (8 * i);

	/* Slots alone may be written, by software that ignores the metrics. */
	if (core->metrics.stale)
		pmusim_log(&core->log, PMUSIM_RULE_METRICS_STALE, value);
	return value;
}

/**
 * pmusim_metrics_take - Read PERF_METRICS for RDPMC or a PEBS record
 * @core:	The PMU
 *
 * In the clear mode of version 6, that also clears it and the slots counter.
 *
 * Return: As pmusim_metrics_read().
 */
u64 pmusim_metrics_take(struct pmusim_core *core)
{
	u64 value = pmusim_metrics_read(core);

	if (core->machine->version >= 6 && (core->fixed_ctrl & PMUSIM_CLEAR_METRICS)) {
		core->metrics = (struct pmusim_metrics){ };
		pmusim_core_write(core, PMUSIM_SLOTS_COUNTER, 0);
	}
	return value;
}

/* Move each boundary in @total up by the fraction that it had in @old. */
static void keep_fractions(u64 *total, const u64 *old, u64 slots)
{
	for (int i = LEVEL1 - 1; i > 0; i--) {
		u64 fraction = boundary(old, i) & GENMASK(FRACTION - 1, 0);
		u64 moved = min(slots * fraction >> FRACTION, total[i]);

		total[i] -= moved;
		total[i - 1] += moved;
	}
}

/**
 * pmusim_metrics_write - Write PERF_METRICS
 * @core:	The PMU
 * @value:	Shares of the slots that are in fixed counter 3 now
 */
void pmusim_metrics_write(struct pmusim_core *core, u64 value)
{
	u64 slots = core->counters[PMUSIM_SLOTS_COUNTER].value;
	struct pmusim_metrics *metrics = &core->metrics;
	const struct pmusim_metrics old = *metrics;

	if (!metrics->slots_written)
		pmusim_log(&core->log, PMUSIM_RULE_METRICS_ORDER, value);
	metrics->slots_written = false;
	metrics->stale = false;

	for (unsigned int i = 0; i < core->machine->nr_metrics; i++)
		metrics->total[i] = slots * (u8)(value >> (8 * i));
	if (core->faults.truncate)
		keep_fractions(metrics->total, old.total, slots);
}
