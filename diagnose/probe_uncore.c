// SPDX-License-Identifier: GPL-2.0
/* Uncore and RAPL counters, which the driver polls */
#include <stdio.h>
#include <string.h>

#include "event.h"
#include "probes.h"

#define SKYLAKE_SERVER	85
#define IIO_FREE_BW_IN0	0x20ff
/* 36 bits, in units of 4 bytes */
#define IIO_WRAP_BYTES	(4.0 * (1ULL << 36))
/* Sixteen lanes of PCIe 3.0 */
#define LINK_RATE	15.754e9

/* Count the timers whose function has @name in its own, and say when the last is due. */
static unsigned int find_timers(const char *name, double *seconds)
{
	FILE *list = fopen("/proc/timer_list", "r");
	unsigned int nr = 0;
	char line[256];

	if (!list)
		give_up("it may not read the kernel's timers");

	while (fgets(line, sizeof(line), list)) {
		const char *due;
		long long ns;

		if (!strstr(line, name) || !fgets(line, sizeof(line), list))
			continue;
		due = strstr(line, "[in ");
		if (due && sscanf(due, "[in %lld", &ns) == 1) {
			*seconds = (double)ns / SEC;
			nr++;
		}
	}
	fclose(list);
	return nr;
}

/* To lose a wrap takes minutes and a heavy load, so look up when the timer is due instead. */
static double poll_interval(const char *pmu, __u64 config, const char *timer, int *fd)
{
	struct perf_event_attr attr = named_attr(pmu, config);
	double seconds;

	if (find_timers(timer, &seconds))
		give_up("another process's events are being polled");
	*fd = event_open(attr, -1, pmu_cpu(pmu), -1);
	if (find_timers(timer, &seconds) != 1 || seconds <= 0)
		give_up("the driver's timer was not found");
	return seconds;
}

void probe_poll_iio(void)
{
	double seconds, rate;
	int fd;

	if (!machine.intel || machine.family != 6 || machine.model != SKYLAKE_SERVER)
		give_up("it needs a Skylake server");

	seconds = poll_interval("uncore_iio_free_running_0", IIO_FREE_BW_IN0, "uncore_", &fd);
	rate = IIO_WRAP_BYTES / seconds;
	verdict(rate < LINK_RATE, "a poll every %.1f s keeps up with %.1f GB/s", seconds,
		rate / 1e9);
}

void probe_poll_energy(void)
{
	double seconds, watts;
	__u64 bits = 0;
	int fd;

	seconds = poll_interval("power", ENERGY_PKG, "rapl_", &fd);

	/* The count is in 2^-32 J, so its lowest bit is also the joules in 2^32 steps. */
	for (int i = 0; i < 24; i++) {
		sleep_for(MSEC + 37 * USEC * i);
		bits |= event_count(fd);
	}
	if (!bits)
		give_up("the energy event does not count");

	watts = (bits & -bits) / seconds;
	verdict(watts < 450, "a poll every %.0f s keeps up with %.0f W", seconds, watts);
}

static cpu_set_t neighbours(int cpu, const char *level)
{
	return parse_cpus(read_line("/sys/devices/system/cpu/cpu%d/topology/%s_cpus_list", cpu,
				    level));
}

void probe_uncore_die(void)
{
	struct perf_event_attr attr = named_attr("uncore_iio_0", IIO_CLOCK);
	int fd, reference, owner = pmu_cpu("uncore_iio_0");
	cpu_set_t die = neighbours(owner, "die"), others = neighbours(owner, "package");
	__u64 before, remote, after;

	CPU_XOR(&others, &others, &die);
	if (!CPU_COUNT(&die) || !CPU_COUNT(&others))
		give_up("it needs a package with several dies");

	/* The reference is read only on its own die, and starts later. */
	move_to(owner);
	fd = event_open(attr, -1, owner, -1);
	reference = event_open(attr, -1, owner, -1);
	sleep_for(10 * MSEC);
	before = event_count(reference);
	if (!before)
		give_up("the IIO clock does not run");

	move_to(next_cpu(&others, 0));
	remote = event_count(fd);
	move_to(owner);
	sleep_for(10 * MSEC);
	after = event_count(reference);
	verdict(remote < before / 2 || remote > 10 * after,
		"the other die reads %llu ticks, after its own has read %llu", remote, before);
}
