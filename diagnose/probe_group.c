// SPDX-License-Identifier: GPL-2.0
/* Events that join a group */
#include <cpuid.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "event.h"
#include "probes.h"

#define GUEST_LBR	0x1b00
#define LOAD_LATENCY	0x05d0
#define PMU_LEAF	0xa

void probe_group_join(void)
{
	int fd, leader = event_own(software_attr(CPU_CLOCK), -1);
	__u64 count;

	watch_switches();
	fd = event_own(software_attr(TASK_CLOCK), leader);
	spin_for(100 * USEC);
	count = event_read(fd).count;
	need_no_switch();
	verdict(!count, "it has counted %llu us", count / USEC);
}

void probe_group_move(void)
{
	int fd = event_own(software_attr(TASK_CLOCK), -1);
	__u64 before, growth;

	event_disable(fd);
	before = event_read(fd).enabled;
	event_own(hardware_attr(INSTRUCTIONS), fd);
	spin_for(100 * USEC);
	growth = event_read(fd).enabled - before;
	verdict(growth, "it has been enabled for %llu us more", growth / USEC);
}

/* The cpuid driver, if it may be used, gives the answer that the kernel got. */
static unsigned int count_counters(void)
{
	unsigned int regs[4] = { };
	int fd = open("/dev/cpu/0/cpuid", O_RDONLY);

	if (pread(fd, regs, sizeof(regs), PMU_LEAF) != sizeof(regs))
		__get_cpuid(PMU_LEAF, &regs[0], &regs[1], &regs[2], &regs[3]);
	return (regs[0] >> 8 & 0xff) + (regs[3] & 0x1f);
}

/* The group stays disabled: only the check at perf_event_open() is of interest. */
void probe_group_guest_lbr(void)
{
	static const __u64 configs[] = { 0x00c4, 0x00c0, 0x003c, 0x0300, SLOTS };
	struct perf_event_attr attr = raw_attr(configs[0]);
	unsigned int members = 1, counters = count_counters();
	int fd, leader;

	if (!machine.intel || machine.hybrid)
		give_up("it needs an Intel processor with one type of core");

	attr.disabled = 1;
	leader = event_own(attr, -1);
	close(event_own(raw_attr(GUEST_LBR), leader));
	for (size_t i = 0; i < ARRAY_SIZE(configs); i++) {
		while (members < 64 && event_try(raw_attr(configs[i]), 0, -1, leader, 0) >= 0)
			members++;
	}
	if (members != counters)
		give_up("%u events fit, but CPUID shows %u counters", members, counters);

	fd = event_try(raw_attr(GUEST_LBR), 0, -1, leader, 0);
	if (fd != -EINVAL)
		event_check(fd);
	verdict(fd < 0, "a group on all %u counters %s it", members, fd < 0 ? "refuses" : "takes");
}

/* Whether a disabled group of three opens. A 'p' is instructions:ppp, an 'l' load latency. */
static bool group_fits(const char *members)
{
	int leader = -1;

	for (; *members; members++) {
		struct perf_event_attr attr = raw_attr(*members == 'p' ? 0x00c0 : LOAD_LATENCY);
		int fd;

		attr.disabled = leader < 0;
		attr.sample_period = 1000003;
		attr.precise_ip = *members == 'p' ? 3 : 1;
		attr.config1 = *members == 'p' ? 0 : 3;
		fd = event_try(attr, 0, -1, leader, 0);
		if (fd < 0)
			return false;
		if (leader < 0)
			leader = fd;
	}
	return true;
}

/* Load latency can use counter 0 or 1, and precise instructions counter 0 or the fixed one. */
void probe_group_order(void)
{
	const char *name;
	bool fits;

	core = &machine.cores[machine.nr_cores - 1];
	name = read_line(PMUS_DIR "%s/caps/pmu_name", core->name);
	if (strcmp(core->name, "cpu_atom") && (!name || strcmp(name, "gracemont")))
		give_up("it needs a Gracemont core");
	if (!group_fits("ppl") || group_fits("ppp"))
		give_up("it needs a Gracemont core with PEBS");

	fits = group_fits("lpp");
	verdict(!fits, "a group that fits %s in another order", fits ? "opens" : "is refused");
}
