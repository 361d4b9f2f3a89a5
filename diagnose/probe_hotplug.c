// SPDX-License-Identifier: GPL-2.0
/* Events on a CPU that goes offline */
#include <errno.h>
#include <unistd.h>

#include "changes.h"
#include "event.h"
#include "probes.h"

/* A stock kernel can use unmapped registers when the last CPU of a die goes. */
static bool shares_its_die(int cpu)
{
	const char *list = read_line("/sys/devices/system/cpu/cpu%d/topology/die_cpus_list", cpu);
	cpu_set_t die = parse_cpus(list);

	return CPU_COUNT(&die) > 1;
}

/* Choose a CPU that is in the cpumask of @pmu, or one that is not, and leave it. */
static int choose_victim(const char *pmu, bool in_mask)
{
	cpu_set_t mask = parse_cpus(read_line(PMUS_DIR "%s/cpumask", pmu));
	int stay = next_cpu(&machine.allowed, 0);

	if (geteuid())
		give_up("it takes more privilege");

	for (int cpu = CPU_SETSIZE - 1; cpu > stay; cpu--) {
		if (CPU_ISSET(cpu, &machine.allowed) && !!CPU_ISSET(cpu, &mask) == in_mask &&
		    can_take_offline(cpu) && shares_its_die(cpu)) {
			need_risky("take a CPU offline");
			move_to(stay);
			return cpu;
		}
	}
	give_up("no suitable CPU can be taken offline");
}

static bool is_counting(int fd)
{
	__u64 before = event_read(fd).count;

	sleep_for(10 * MSEC);
	return event_read(fd).count != before;
}

void probe_hotplug_scope(void)
{
	struct perf_event_attr attr = named_attr("power", ENERGY_PKG);
	int cpu = choose_victim("power", false), fd = event_open(attr, -1, cpu, -1);
	bool counting;

	if (!is_counting(fd))
		give_up("the energy event does not count");
	set_online(cpu, false);
	counting = is_counting(fd);
	verdict(!counting, "the energy count %s", counting ? "goes on" : "stands still");
}

void probe_hotplug_leader(void)
{
	struct perf_event_attr attr = software_attr(CPU_CLOCK);
	int cpu = choose_victim("software", false);
	int sibling, leader = event_open(attr, -1, cpu, -1);

	set_online(cpu, false);
	set_online(cpu, true);

	/* A kernel that accepts it must not free the leader first. */
	sibling = event_try(attr, -1, cpu, leader, 0);
	if (sibling != -ENODEV)
		close(event_check(sibling));
	verdict(sibling >= 0, "a sibling is %s", sibling < 0 ? "refused" : "accepted");
}

void probe_hotplug_disabled(void)
{
	struct perf_event_attr attr = named_attr("uncore_iio_0", IIO_CLOCK);
	int fd, cpu = choose_victim("uncore_iio_0", true);
	__u64 enabled;

	attr.disabled = 1;
	fd = event_open(attr, -1, cpu, -1);
	set_online(cpu, false);
	sleep_for(MSEC);
	enabled = event_read(fd).enabled;
	verdict(enabled, "it has been enabled for %llu us", enabled / USEC);
}
