/* SPDX-License-Identifier: GPL-2.0 */
/* The processor, its PMUs and the kernel, as CPUID and sysfs show them */
#ifndef DIAGNOSE_MACHINE_H
#define DIAGNOSE_MACHINE_H

#include "util.h"

#define PMUS_DIR	"/sys/bus/event_source/devices/"

/* A core PMU, and the CPU on which trials use it */
struct core {
	const char	*name;
	int		type;
	int		cpu;
};

struct machine {
	char		vendor[13];
	char		brand[49];
	unsigned int	family;
	unsigned int	model;
	unsigned int	stepping;
	bool		intel;
	bool		amd;
	bool		guest;
	bool		hybrid;
	bool		has_status;
	__u64		tick;
	cpu_set_t	allowed;
	struct core	cores[2];
	unsigned int	nr_cores;
};

extern struct machine machine;

/* The one that trials use now */
extern const struct core *core;

/* Ends the program if there is no core PMU that it may use. */
void machine_find(void);

/* The perf_event_attr::type of a PMU, or -1 */
int pmu_type(const char *name);
bool core_has(const char *file);

/* A kernel.* sysctl, or -1 */
long kernel_setting(const char *name);

/* For a trial */
void move_to(int cpu);

#endif /* DIAGNOSE_MACHINE_H */
