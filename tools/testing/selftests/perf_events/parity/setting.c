// SPDX-License-Identifier: GPL-2.0
/* The conditions of a trial, and its random numbers. */
#include <stdlib.h>

#include "../lib/sysfs.h"
#include "../lib/simctl.h"
#include "parity.h"

#define NMI_WATCHDOG	"/proc/sys/kernel/nmi_watchdog"

/* Ten seconds of cycles are 12.5e9 instructions. */
#define WATCHDOG_PERIOD	13000000000ULL
#define WATCHDOG_TIMER	(4000 * MSEC)

/* For so long after a PMI, a driver may claim NMIs that it has no overflow for. */
#define NMI_WINDOW	(100 * MSEC)

static const unsigned int sweep_us[] = { 0, 1, 3, 10, 20, 40, 50, 70, 100 };

static const char * const fault_names[NR_FAULTS] = {
	[NO_FAULT]	= "none",
	[LATE_STATUS]	= "late-status",
	[NO_PORT]	= "no-port",
	[SMI]		= "smi",
};

struct setting setting;

/* POSIX defines the sequence of nrand48(), so a seed means the same everywhere. */
static unsigned short state[3];

__u64 below(__u64 limit)
{
	return (__u64)nrand48(state) * limit >> 31;
}

static void seed_trial(const char *test, __u64 seed, unsigned int trial)
{
	__u64 hash = seed << 32 | trial;

	do {
		hash = (hash ^ hash >> 29 ^ *test) * 0x9e3779b97f4a7c15ULL;
	} while (*test++);

	for (int i = 0; i < ARRAY_SIZE(state); i++)
		state[i] = hash >> 16 * (i + 1);
}

/* Four trials share each latency of the sweep. Those after it take any. */
void setting_choose(const char *test, __u64 seed, unsigned int trial)
{
	unsigned int point = trial / 4;
	__u64 latency;

	seed_trial(test, seed, trial);
	latency = point < ARRAY_SIZE(sweep_us) ? sweep_us[point] * USEC : below(MAX_LATENCY + 1);

	setting = (struct setting){
		.watchdog	= trial & 1,
		.late		= trial & 2 ? 0 : latency,
		.skid		= trial & 2 ? latency : 0,
		.fault		= below(NR_FAULTS),
	};
	if ((setting.fault == LATE_STATUS && !sim_has_global_regs()) ||
	    (setting.fault == SMI && !sim_is_intel()))
		setting.fault = NO_FAULT;

	printf("trial %u | watchdog %s, late %llu, skid %llu, fault %s\n", trial,
	       setting.watchdog ? "on" : "off", setting.late, setting.skid,
	       fault_names[setting.fault]);
}

/* Nothing is left of earlier trials, so that each can be replayed alone. */
void setting_apply(void)
{
	number_write(NMI_WATCHDOG, 0);
	if (sim_is_intel())
		number_write(core_pmu_path("freeze_on_smi"), 0);
	simctl_restore(0);
	machine_freeze();
	sleep_until(now() + NMI_WINDOW + 2 * TICK);

	number_write(core_pmu_path("rdpmc"), 1);
	if (setting.watchdog)
		number_write(NMI_WATCHDOG, 1);

	inject("late %llu", setting.late);
	inject("skid %llu", setting.skid);
	if (setting.fault == SMI)
		number_write(core_pmu_path("freeze_on_smi"), 1);
	else if (setting.fault != NO_FAULT)
		inject("%s", fault_names[setting.fault]);
}

/* With every event closed, the watchdog's is the one counter that interrupts. */
void setting_check_watchdog(void)
{
	__u64 pmis;

	/* Unless its timer has run, the watchdog takes the PMI for a lockup. */
	if (setting.watchdog)
		sleep_until(now() + WATCHDOG_TIMER + TICK);

	pmis = statistic("pmis");
	inject("retire kernel %llu", WATCHDOG_PERIOD);
	spin_until(now() + setting.late + RACE);
	report_required("PMIs of the watchdog", statistic("pmis") - pmis, setting.watchdog);
}

/* Whether stopping a counter that has overflowed waits for its PMI, as on AMD. */
bool driver_waits(void)
{
	return !sim_is_intel() && setting.fault != LATE_STATUS;
}

/*
 * Whether the PMI is due in the middle of the operation that follows its
 * overflow. The length of the kernel's path then decides if there is a sample.
 */
bool pmi_races(void)
{
	return setting.late && setting.late < RACE && !driver_waits();
}
