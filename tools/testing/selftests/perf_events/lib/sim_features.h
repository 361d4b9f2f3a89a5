/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the simulated machine has. Tests ask for these and not for its name, so
 * that they also run on a machine that is added later. Without the simulator,
 * every answer is no or zero. The first question reads the simulator's reports,
 * so do not ask it in the middle of a measurement.
 */
#ifndef SELFTESTS_PERF_SIM_FEATURES_H
#define SELFTESTS_PERF_SIM_FEATURES_H

#include "sim.h"

bool sim_is_intel(void);
unsigned int sim_general_counters(void);
unsigned int sim_fixed_counters(void);

/* A global control and a global status register */
bool sim_has_global_regs(void);

/* Slots per cycle */
unsigned int sim_issue_width(void);

/* The shares in PERF_METRICS: none, the 4 of level 1, or 8 */
unsigned int sim_metrics(void);

/* AMD's FLOPs event, which takes two counters */
bool sim_has_counter_pairs(void);

/* AMD's northbridge events are programmed into the core's counters. */
bool sim_has_northbridge_events(void);

bool sim_is_kvm_guest(void);
bool sim_has_pebs(void);
bool sim_has_arch_pebs(void);
bool sim_has_ibs(void);

/* Branches, loads and stores are the guest's own. */
bool sim_has_real_events(void);

/* The depth of the LBR */
unsigned int sim_branch_records(void);

/* RAPL, with cstate on Intel and the uncore on AMD */
bool sim_has_meters(void);

bool sim_has_iio(void);

#define REQUIRE_SIM_IIO()						\
	do {								\
		if (!sim_has_iio())					\
			SKIP(return, "there are no simulated IIO boxes"); \
	} while (0)

/**
 * struct sim_iio - The IIO boxes of a machine
 * @machines:		Those that this describes
 * @clock_mhz:		The rate of a box's clock
 * @width:		Bits in a free-running counter
 * @unit:		Bytes for each count of a bandwidth counter
 * @same_clock:		The clockticks event is known to equal the free-running clock
 */
struct sim_iio {
	const char	*machines;
	unsigned int	clock_mhz;
	unsigned int	width;
	unsigned int	unit;
	bool		same_clock;
};

/* Only for a machine that has IIO boxes. Fails the running test if they are unknown. */
const struct sim_iio *sim_iio(void);

/* Ticks of the IIO clock in @ns nanoseconds */
static inline __u64 iio_ticks(__u64 ns)
{
	return ns * sim_iio()->clock_mhz / 1000;
}

#endif /* SELFTESTS_PERF_SIM_FEATURES_H */
