// SPDX-License-Identifier: GPL-2.0-only
/*
 * Simulated PMU: the synthetic workload.
 *
 * Every signal occurs at a fixed rate per retired instruction. A count is
 * then a function of the instructions retired, and does not depend on how
 * often anybody looks at it. The exception is an instruction that comes with
 * its own branches, loads and stores: for those signals, it counts just these.
 */
#include <linux/bitfield.h>
#include <linux/errno.h>
#include <linux/math.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "model.h"

#define MILLION		1000000

/* What the two CYCLE_ACTIVITY signals add in a cycle */
#define STALL_STEP	0x04
#define MEM_STALL_STEP	0x14

const char * const pmusim_signal_names[PMUSIM_NR_SIGNALS] = {
	[PMUSIM_INSTRUCTIONS]		= "instructions",
	[PMUSIM_CYCLES]			= "cycles",
	[PMUSIM_REF_CYCLES]		= "ref-cycles",
	[PMUSIM_CRYSTAL_CYCLES]		= "crystal-cycles",
	[PMUSIM_BRANCHES]		= "branches",
	[PMUSIM_BRANCH_MISSES]		= "branch-misses",
	[PMUSIM_CALLS]			= "calls",
	[PMUSIM_CACHE_REFERENCES]	= "cache-references",
	[PMUSIM_CACHE_MISSES]		= "cache-misses",
	[PMUSIM_LOADS]			= "loads",
	[PMUSIM_STORES]			= "stores",
	[PMUSIM_L1D_MISSES]		= "l1d-misses",
	[PMUSIM_PREFETCHES]		= "prefetches",
	[PMUSIM_PREFETCH_MISSES]	= "prefetch-misses",
	[PMUSIM_FETCHES]		= "fetches",
	[PMUSIM_L1I_MISSES]		= "l1i-misses",
	[PMUSIM_DTLB_LOOKUPS]		= "dtlb-lookups",
	[PMUSIM_DTLB_MISSES]		= "dtlb-misses",
	[PMUSIM_ITLB_LOOKUPS]		= "itlb-lookups",
	[PMUSIM_ITLB_MISSES]		= "itlb-misses",
	[PMUSIM_FLOPS]			= "flops",
	[PMUSIM_SLOTS]			= "slots",
	[PMUSIM_RETIRING]		= "topdown-retiring",
	[PMUSIM_BAD_SPEC]		= "topdown-bad-spec",
	[PMUSIM_FE_BOUND]		= "topdown-fe-bound",
	[PMUSIM_BE_BOUND]		= "topdown-be-bound",
	[PMUSIM_HEAVY_OPS]		= "topdown-heavy-ops",
	[PMUSIM_BR_MISPREDICT]		= "topdown-br-mispredict",
	[PMUSIM_FETCH_LAT]		= "topdown-fetch-lat",
	[PMUSIM_MEM_BOUND]		= "topdown-mem-bound",
	[PMUSIM_UOPS_ISSUED]		= "uops-issued",
	[PMUSIM_UOPS_DISPATCHED]	= "uops-dispatched",
	[PMUSIM_RECOVERY_CYCLES]	= "recovery-cycles",
	[PMUSIM_FE_STALL_CYCLES]	= "stalled-cycles-frontend",
	[PMUSIM_BE_STALL_CYCLES]	= "stalled-cycles-backend",
	[PMUSIM_MACHINE_CLEARS]		= "machine-clears",
	[PMUSIM_MICROCODE_UOPS]		= "uops-microcode",
	[PMUSIM_DECODED_UOPS]		= "uops-decoded",
	[PMUSIM_DECODER0_UOPS]		= "uops-decoder0",
	[PMUSIM_STALL_ACTIVITY]		= "stall-activity",
	[PMUSIM_MEM_STALL_ACTIVITY]	= "mem-stall-activity",
	[PMUSIM_MEM_STALL_CYCLES]	= "stalled-cycles-memory",
	[PMUSIM_FUSED_UOPS]		= "uops-fused",
	[PMUSIM_CLEAR_SLOTS]		= "topdown-machine-clears",
	[PMUSIM_FETCH_BANDWIDTH]	= "topdown-fetch-bandwidth",
	[PMUSIM_CORE_BOUND]		= "topdown-core-bound",
	[PMUSIM_SLOW_LOADS]		= "slow-loads",
};

/*
 * The emulator's TSC ticks once per instruction, and so do reference cycles.
 * The other rates differ so that a test notices the wrong event.
 */
static const u32 default_rates[] = {
	[PMUSIM_INSTRUCTIONS]		= MILLION,
	[PMUSIM_CYCLES]			=  800000,
	[PMUSIM_REF_CYCLES]		= MILLION,
	[PMUSIM_CRYSTAL_CYCLES]		=   25000,
	[PMUSIM_BRANCHES]		=  200000,
	[PMUSIM_BRANCH_MISSES]		=    2000,
	[PMUSIM_CALLS]			=   15000,
	[PMUSIM_CACHE_REFERENCES]	=   10000,
	[PMUSIM_CACHE_MISSES]		=    1000,
	[PMUSIM_LOADS]			=  300000,
	[PMUSIM_STORES]			=  100000,
	[PMUSIM_L1D_MISSES]		=   12000,
	[PMUSIM_PREFETCHES]		=    8000,
	[PMUSIM_PREFETCH_MISSES]	=     800,
	[PMUSIM_FETCHES]		=  250000,
	[PMUSIM_L1I_MISSES]		=    2500,
	[PMUSIM_DTLB_LOOKUPS]		=    6000,
	[PMUSIM_DTLB_MISSES]		=     300,
	[PMUSIM_ITLB_LOOKUPS]		=    1500,
	[PMUSIM_ITLB_MISSES]		=      60,
	[PMUSIM_FLOPS]			=  500000,
	[PMUSIM_SLOW_LOADS]		=   12000,
};

const u8 pmusim_default_shares[PMUSIM_NR_METRICS] = {
	30, 10, 20, 40,
	 5,  8, 12, 25,
};

/* Millionths of an occurrence that the first @start instructions left over. */
static u64 carry(u64 start, u32 rate)
{
	return start % MILLION * rate % MILLION;
}

/**
 * pmusim_occurrences - Count a signal over a stretch of instructions
 * @start:		Instructions retired before the stretch
 * @instructions:	Its length
 * @rate:		Occurrences per million instructions
 *
 * Return: The number of occurrences. Adjacent stretches add up exactly.
 */
u64 pmusim_occurrences(u64 start, u64 instructions, u32 rate)
{
	return instructions / MILLION * rate +
	       (instructions % MILLION * rate + carry(start, rate)) / MILLION;
}

/**
 * pmusim_instructions_for - The inverse of pmusim_occurrences()
 * @start:		Instructions retired so far
 * @occurrences:	Occurrences wanted; from 1 to 2^40
 * @rate:		Occurrences per million instructions; not zero
 *
 * Return: The shortest stretch that has at least @occurrences.
 */
u64 pmusim_instructions_for(u64 start, u64 occurrences, u32 rate)
{
	return DIV_ROUND_UP(occurrences * MILLION - carry(start, rate), rate);
}

static void retire_in(struct pmusim_workload *workload, enum pmusim_rings rings, u64 instructions,
		      bool real)
{
	for (int signal = 0; signal < PMUSIM_NR_SIGNALS && workload->has_real && !real; signal++) {
		if (pmusim_real_signals[signal])
			workload->offset[signal][rings] +=
				pmusim_occurrences(workload->retired[rings], instructions,
						   workload->rate[signal]);
	}
	workload->retired[rings] += instructions;
}

/**
 * pmusim_workload_retire - Add instructions to the truth
 * @workload:		The workload
 * @ring:		PMUSIM_USER or PMUSIM_KERNEL
 * @instructions:	How many
 * @real:		The caller adds their actions to &pmusim_workload.real
 */
void pmusim_workload_retire(struct pmusim_workload *workload, enum pmusim_rings ring,
			    u64 instructions, bool real)
{
	retire_in(workload, ring, instructions, real);
	retire_in(workload, PMUSIM_BOTH, instructions, real);
}

/**
 * pmusim_workload_real - Read the truth about the instructions that came with their actions
 * @workload:	The workload
 * @actions:	The set of those to count
 * @rings:	Where
 *
 * Return: Their sum.
 */
u64 pmusim_workload_real(const struct pmusim_workload *workload, u32 actions,
			 enum pmusim_rings rings)
{
	return (rings & PMUSIM_USER ? pmusim_sum(workload->real[PMUSIM_USER], actions) : 0) +
	       (rings & PMUSIM_KERNEL ? pmusim_sum(workload->real[PMUSIM_KERNEL], actions) : 0);
}

/**
 * pmusim_workload_count - Read the truth
 * @workload:	The workload
 * @signal:	What to count
 * @rings:	Where
 *
 * Return: How often @signal has occurred in @rings.
 */
u64 pmusim_workload_count(const struct pmusim_workload *workload,
			  enum pmusim_signal signal, enum pmusim_rings rings)
{
	u32 actions = pmusim_real_signals[signal];
	u64 offset = workload->offset[signal][rings];

	if (workload->has_real && actions)
		return offset + pmusim_workload_real(workload, actions, rings);
	return offset + pmusim_occurrences(0, workload->retired[rings], workload->rate[signal]);
}

static void set_rate(struct pmusim_workload *workload,
		     enum pmusim_signal signal, u32 rate)
{
	for (int rings = PMUSIM_USER; rings <= PMUSIM_BOTH; rings++) {
		workload->offset[signal][rings] =
			pmusim_workload_count(workload, signal, rings) -
			pmusim_occurrences(0, workload->retired[rings], rate);
	}
	workload->rate[signal] = rate;
}

static u32 issue_width(const struct pmusim_workload *workload)
{
	return workload->rate[PMUSIM_SLOTS] / workload->rate[PMUSIM_CYCLES];
}

/* The events from which a CPU that lacks level 2 in PERF_METRICS derives it. */
static void set_level2_causes(struct pmusim_workload *workload, const u8 *percent)
{
	u32 misses = workload->rate[PMUSIM_BRANCH_MISSES];
	u32 issued = workload->rate[PMUSIM_UOPS_ISSUED];
	u32 cycle = workload->rate[PMUSIM_CYCLES] / 100;
	u32 slot = workload->rate[PMUSIM_SLOTS] / 100;
	u32 light = slot * (percent[0] - percent[4]);
	u32 microcode = percent[0] ? issued * percent[4] / percent[0] : 0;
	u32 clears = percent[1] - percent[5];

	/* Heavy operations all come from microcode, and no uop is cached. */
	set_rate(workload, PMUSIM_MICROCODE_UOPS, microcode);
	set_rate(workload, PMUSIM_DECODED_UOPS, issued - microcode);
	set_rate(workload, PMUSIM_DECODER0_UOPS, (issued - microcode) / issue_width(workload));

	/* A clear costs as much as a mispredict, and those never cease. */
	set_rate(workload, PMUSIM_MACHINE_CLEARS,
		 percent[5] ? misses * clears / percent[5] : cycle * clears / 2);

	set_rate(workload, PMUSIM_STALL_ACTIVITY, STALL_STEP * cycle * percent[3]);
	set_rate(workload, PMUSIM_MEM_STALL_ACTIVITY, MEM_STALL_STEP * cycle * percent[7]);
	set_rate(workload, PMUSIM_MEM_STALL_CYCLES, cycle * percent[7]);

	/* An instruction that has no light uop of its own has been fused with another. */
	set_rate(workload, PMUSIM_FUSED_UOPS, MILLION - min(light, MILLION));

	set_rate(workload, PMUSIM_CLEAR_SLOTS, slot * clears);
	set_rate(workload, PMUSIM_FETCH_BANDWIDTH, slot * (percent[2] - percent[6]));
	set_rate(workload, PMUSIM_CORE_BOUND, slot * (percent[3] - percent[7]));
}

/**
 * pmusim_workload_set_shares - Divide the slots differently from now on
 * @workload:	The workload
 * @percent:	The eight TopDown categories, as percentages of all slots
 *
 * Return: 0, or -EINVAL unless the first four add up to 100 and each of the
 * others fits within its parent.
 */
int pmusim_workload_set_shares(struct pmusim_workload *workload, const u8 *percent)
{
	u32 cycle = workload->rate[PMUSIM_CYCLES] / 100;
	u32 slot = workload->rate[PMUSIM_SLOTS] / 100;
	unsigned int i, sum = 0;

	for (i = 0; i < 4; i++) {
		if (percent[i + 4] > percent[i])
			return -EINVAL;
		sum += percent[i];
	}
	if (sum != 100)
		return -EINVAL;

	for (i = 0; i < PMUSIM_NR_METRICS; i++)
		set_rate(workload, PMUSIM_RETIRING + i, slot * percent[i]);

	/* Bad speculation is half wasted uops and half recovery. */
	set_rate(workload, PMUSIM_UOPS_ISSUED, slot * percent[0] + slot * percent[1] / 2);
	set_rate(workload, PMUSIM_RECOVERY_CYCLES, cycle * percent[1] / 2);
	set_rate(workload, PMUSIM_UOPS_DISPATCHED, slot * (percent[0] + percent[1]));
	set_rate(workload, PMUSIM_FE_STALL_CYCLES, cycle * percent[2]);
	set_rate(workload, PMUSIM_BE_STALL_CYCLES, cycle * percent[3]);
	set_level2_causes(workload, percent);
	return 0;
}

/**
 * pmusim_workload_init - Start the default workload
 * @workload:	Zeroed storage
 * @width:	Slots per cycle
 */
void pmusim_workload_init(struct pmusim_workload *workload, unsigned int width)
{
	memcpy(workload->rate, default_rates, sizeof(default_rates));
	workload->rate[PMUSIM_SLOTS] = workload->rate[PMUSIM_CYCLES] * width;
	pmusim_workload_set_shares(workload, pmusim_default_shares);
}

/* The cycles, per million instructions, in which @signal occurs at least @threshold times. */
static s64 cycles_reaching(const struct pmusim_workload *workload, enum pmusim_signal signal,
			   s64 threshold)
{
	s64 cycles = workload->rate[PMUSIM_CYCLES];
	s64 rate = workload->rate[signal];
	s64 step = 0, bursts = 0;

	if (signal == PMUSIM_FE_BOUND) {
		step = issue_width(workload);
		bursts = workload->rate[PMUSIM_FETCH_LAT] / step;
	} else if (signal == PMUSIM_STALL_ACTIVITY || signal == PMUSIM_MEM_STALL_ACTIVITY) {
		step = signal == PMUSIM_STALL_ACTIVITY ? STALL_STEP : MEM_STALL_STEP;
		bursts = rate / step;
	}
	rate -= bursts * step;
	cycles -= bursts;

	return (threshold <= step ? bursts : 0) + clamp(rate - (threshold - 1) * cycles, 0, cycles);
}

/**
 * pmusim_workload_rate - Apply threshold, invert and edge to a signal
 * @workload:	The workload
 * @signal:	The signal
 * @select:	The event select register
 *
 * Occurrences are spread as evenly over the cycles as they can be, except that
 * fetch latency and execution stalls take whole cycles.
 *
 * Return: Increments of the counter per million instructions.
 */
u32 pmusim_workload_rate(const struct pmusim_workload *workload,
			 enum pmusim_signal signal, u64 select)
{
	s64 threshold = FIELD_GET(PMUSIM_SEL_THRESHOLD, select);
	s64 cycles = workload->rate[PMUSIM_CYCLES];
	s64 rate;

	if (!threshold)
		return workload->rate[signal];

	rate = cycles_reaching(workload, signal, threshold);
	if (select & PMUSIM_SEL_EQUAL)
		rate -= cycles_reaching(workload, signal, threshold + 1);
	if (!(select & PMUSIM_SEL_EDGE))
		return select & PMUSIM_SEL_INVERT ? cycles - rate : rate;

	rate = min(rate, cycles - rate);

	/* Recovery is the exception: it comes in one burst per mispredict. */
	if (signal == PMUSIM_RECOVERY_CYCLES)
		rate = min_t(s64, rate, workload->rate[PMUSIM_BRANCH_MISSES]);
	return rate;
}
