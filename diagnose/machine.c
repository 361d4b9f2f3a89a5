// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "machine.h"
#include "trial.h"

struct machine machine;
const struct core *core = machine.cores;

int pmu_type(const char *name)
{
	const char *line = read_line(PMUS_DIR "%s/type", name);

	return line ? atoi(line) : -1;
}

bool core_has(const char *file)
{
	return read_line(PMUS_DIR "%s/%s", core->name, file);
}

long kernel_setting(const char *name)
{
	const char *line = read_line("/proc/sys/kernel/%s", name);

	return line ? atol(line) : -1;
}

void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		give_up("it may not run on CPU %d", cpu);
}

/* What the driver goes by is the kernel's idea of a feature. */
static bool has_flag(const char *flag)
{
	FILE *file = fopen("/proc/cpuinfo", "r");
	bool found = false;
	char word[64];

	if (!file)
		err(1, "cannot read /proc/cpuinfo");
	while (!found && fscanf(file, "%63s", word) == 1 && strcmp(word, "bogomips"))
		found = !strcmp(word, flag);
	fclose(file);
	return found;
}

static void identify(void)
{
	unsigned int eax, ebx, ecx, edx, brand[3][4] = { };

	__cpuid(0, eax, ebx, ecx, edx);
	memcpy(machine.vendor, (unsigned int []){ ebx, edx, ecx }, 12);
	machine.intel = !strcmp(machine.vendor, "GenuineIntel");
	machine.amd = !strcmp(machine.vendor, "AuthenticAMD") ||
		      !strcmp(machine.vendor, "HygonGenuine");

	__cpuid(1, eax, ebx, ecx, edx);
	machine.family = (eax >> 8 & 0xf) + (eax >> 20 & 0xff);
	machine.model = (eax >> 4 & 0xf) | (eax >> 12 & 0xf0);
	machine.stepping = eax & 0xf;

	for (int i = 0; i < 3; i++)
		__get_cpuid(0x80000002 + i, &brand[i][0], &brand[i][1], &brand[i][2], &brand[i][3]);
	memcpy(machine.brand, brand, sizeof(brand));

	machine.guest = has_flag("hypervisor");
	machine.has_status = machine.amd ? has_flag("perfmon_v2") : has_flag("arch_perfmon");
}

/* Returns whether the PMU exists. */
static bool add_core(const char *name)
{
	cpu_set_t cpus = machine.allowed;
	int cpu, type = pmu_type(name);

	if (type < 0)
		return false;

	if (strcmp(name, "cpu")) {
		cpus = parse_cpus(read_line(PMUS_DIR "%s/cpus", name));
		CPU_AND(&cpus, &cpus, &machine.allowed);
		machine.hybrid = true;
	}

	/* The scheduler has just chosen this one for being idle. */
	cpu = sched_getcpu();
	if (cpu < 0 || !CPU_ISSET(cpu, &cpus))
		cpu = next_cpu(&cpus, 0);
	if (cpu >= 0)
		machine.cores[machine.nr_cores++] = (struct core){ name, type, cpu };
	return true;
}

void machine_find(void)
{
	struct timespec tick;
	bool found;

	identify();
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	machine.tick = tick.tv_nsec;
	if (sched_getaffinity(0, sizeof(machine.allowed), &machine.allowed))
		err(1, "sched_getaffinity()");

	found = add_core("cpu");
	if (!found) {
		found = add_core("cpu_core");
		found |= add_core("cpu_atom");
	}
	if (!found)
		errx(1, "this machine has no PMU: the kernel lists no core PMU in sysfs%s",
		     machine.guest ? ". It is a virtual machine, whose host may hide it" : "");
	if (!machine.nr_cores)
		errx(1, "none of the CPUs that this process may use has a PMU");
}
