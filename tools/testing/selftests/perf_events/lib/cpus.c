// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "kselftest.h"

#include "cpus.h"
#include "event.h"

const char *why_not_test_cpus(bool alike)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return "the affinity mask is too large";

	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++) {
		if (!CPU_ISSET(cpu, &allowed))
			return "the test may not run on CPUs 0 to 3";
		if (alike && cpu_is_atom(cpu) != cpu_is_atom(0))
			return "CPUs 0 to 3 are of two types";
	}
	return NULL;
}

static int open_online(int cpu)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	return open(path, O_WRONLY);
}

bool cpu_can_hotplug(int cpu)
{
	int fd = open_online(cpu);

	return fd >= 0 && !close(fd);
}

void cpu_set_online(int cpu, bool online)
{
	int fd = open_online(cpu);

	if (fd < 0 || write(fd, online ? "1" : "0", 1) != 1)
		ksft_exit_fail_perror("CPU hotplug");
	close(fd);
}
