// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sched.h>
#include <unistd.h>

#include "portable.h"
#include "sysfs.h"

bool pmu_is_simulated, pmu_is_synthetic;

static __attribute__((constructor)) void find_simulator(void)
{
	pmu_is_simulated = !access("/sys/kernel/debug/pmusim", F_OK);
	pmu_is_synthetic = pmu_is_simulated && !read_long_or("/sys/kernel/debug/pmusim/real", 0);
}

const char *why_not_counting(bool in_kernel)
{
	struct perf_event_attr attr = instructions_attr();
	cpu_set_t allowed;
	int fd;

	if (!have_core_pmu())
		return "there is no core PMU";
	if (sched_getaffinity(0, sizeof(allowed), &allowed) || !CPU_ISSET(0, &allowed))
		return "the test may not run on CPU 0";
	pin_to_cpu(0);

	/* Any other error is for the test to fail on. */
	attr.exclude_kernel = !in_kernel;
	fd = event_try_open(&attr, in_kernel ? -1 : 0, 0, -1);
	if (fd == -EACCES || fd == -EPERM)
		return "kernel.perf_event_paranoid forbids it";
	if (fd >= 0)
		close(fd);
	return NULL;
}

int open_sibling(struct perf_event_attr attr, int leader)
{
	attr.disabled = 0;
	return event_open(&attr, 0, -1, leader);
}

void spin_enabled(int fd, __u64 instructions)
{
	event_ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	spin(instructions);
	event_ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
}
