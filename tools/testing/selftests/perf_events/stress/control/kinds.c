// SPDX-License-Identifier: GPL-2.0
/* The kinds of event that the machine has, and how fast each counts. */
#include "lib/uncore.h"

#include "control.h"

#define GENERIC(event)	.family = CORE, .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_##event
#define RAW(code)	.family = CORE, .type = PERF_TYPE_RAW, .config = (code)
#define TOPDOWN(n)	.family = METRIC, .type = PERF_TYPE_RAW, .config = 0x8000 + ((n) << 8)
#define SW(id)		.family = SOFTWARE, .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##id

static bool has_level1(void)
{
	return sim_metrics();
}

static bool has_level2(void)
{
	return sim_metrics() > 4;
}

/* INST_RETIRED.PREC_DIST went to a fixed counter when slots brought the fourth. */
static bool has_general_prec_dist(void)
{
	return sim_is_intel() && sim_fixed_counters() < 4 && !cpu_is_atom(0) &&
	       !sim_is_kvm_guest();
}

struct kind kinds[MAX_KINDS] = {
	{ "slots",		has_level1,	RAW(0x400), .fixed = true },
	{ "instructions",	NULL,		GENERIC(INSTRUCTIONS), .precise = true },
	{ "cycles",		NULL,		GENERIC(CPU_CYCLES) },
	{ "branches",		NULL,		GENERIC(BRANCH_INSTRUCTIONS), .precise = true },
	{ "branch-misses",	NULL,		GENERIC(BRANCH_MISSES) },
	{ "cache-references",	NULL,		GENERIC(CACHE_REFERENCES) },
	{ "ref-cycles",		sim_is_intel,	GENERIC(REF_CPU_CYCLES), .fixed = true },

	/* These can use only some of the general counters. */
	{ "loads",		sim_is_intel,		RAW(0x81d0), .precise = true },
	{ "stores",		sim_is_intel,		RAW(0x82d0) },
	{ "instructions",	has_general_prec_dist,	RAW(0x01c0), .fixed = true },
	{ "flops",		sim_has_counter_pairs,	RAW(0xff03), .pair = true },

	{ "topdown-retiring",		has_level1,	TOPDOWN(0) },
	{ "topdown-bad-spec",		has_level1,	TOPDOWN(1) },
	{ "topdown-fe-bound",		has_level1,	TOPDOWN(2) },
	{ "topdown-be-bound",		has_level1,	TOPDOWN(3) },
	{ "topdown-heavy-ops",		has_level2,	TOPDOWN(4) },
	{ "topdown-br-mispredict",	has_level2,	TOPDOWN(5) },
	{ "topdown-fetch-lat",		has_level2,	TOPDOWN(6) },
	{ "topdown-mem-bound",		has_level2,	TOPDOWN(7) },

	{ "cpu-clock",		NULL,		SW(CPU_CLOCK) },
	{ "task-clock",		NULL,		SW(TASK_CLOCK) },
	{ "context-switches",	NULL,		SW(CONTEXT_SWITCHES) },

	{ "iio-free-clock",	sim_has_iio,	IIO_CLOCK, 0, IIO_FREE_CLOCK, IIO_FREE },
	{ "iio-clockticks",	sim_has_iio,	IIO_CLOCK, 0, IIO_CLOCKTICKS, IIO },
	{ "iio-general-clock",	sim_has_iio,	IIO_CLOCK, 0, IIO_GENERAL_CLOCK, IIO },
	{ "iio0.in0",		sim_has_iio,	IIO_BYTES, 0, IIO_FREE_BW_IN0, IIO_FREE },
	{ }
};

struct kind *slots_kind;

static void measure_rates(void)
{
	report_take(0, "truth");
	for (struct kind *kind = kinds; kind->name; kind++) {
		if (kind->family == CORE)
			kind->rate = report_value(kind->name, SIM_BOTH);
	}

	inject(0, "retire user %llu", MILLION);
	report_take(0, "truth");
	for (struct kind *kind = kinds; kind->name; kind++) {
		if (kind->family == CORE)
			kind->rate = report_value(kind->name, SIM_BOTH) - kind->rate;
	}
}

/* Leave only what this machine has. */
void kinds_init(void)
{
	struct kind *next = kinds;

	if (kinds->exists())
		slots_kind = kinds;

	for (struct kind *kind = kinds; kind->name; kind++) {
		if (kind->exists && !kind->exists())
			continue;
		if (kind->pmu)
			kind->type = pmu_type(kind->pmu);
		if (kind->family == IIO_CLOCK)
			kind->rate = iio_ticks(MILLION);
		*next++ = *kind;
	}
	next->name = NULL;

	measure_rates();
}
