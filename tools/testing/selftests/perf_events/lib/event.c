// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kselftest.h"

#include "event.h"

struct perf_event_attr event_attr(__u32 type, __u64 config)
{
	return (struct perf_event_attr){
		.size		= sizeof(struct perf_event_attr),
		.type		= type,
		.config		= config,
		.disabled	= 1,
		.exclude_kernel	= 1,
	};
}

const char *core_pmu = "cpu";
static int atom_type;
static __u64 atom_cpus;

/* Found at the start, so that asking adds nothing to a running count. */
static __attribute__((constructor)) void find_core_pmu(void)
{
	FILE *list = fopen(PMUS_DIR "cpu_atom/cpus", "r");
	unsigned int first, last;
	int found;

	if (!list)
		return;

	while ((found = fscanf(list, "%u-%u", &first, &last)) > 0) {
		for (last = found > 1 ? last : first; first <= last && first < 64; first++)
			atom_cpus |= 1ULL << first;
		fgetc(list);
	}
	fclose(list);

	atom_type = pmu_type("cpu_atom");
	core_pmu = cpu_is_atom(0) ? "cpu_atom" : "cpu_core";
}

bool cpu_is_atom(int cpu)
{
	return cpu < 64 && atom_cpus >> cpu & 1;
}

/* An event that names no PMU is for the big cores. */
static void aim_at_atom(struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_RAW)
		attr->type = atom_type;
	else if ((attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE) &&
		 !(attr->config >> PERF_PMU_TYPE_SHIFT))
		attr->config |= (__u64)atom_type << PERF_PMU_TYPE_SHIFT;
}

int event_try_open_flags(struct perf_event_attr *attr, int pid, int cpu, int group,
			 unsigned long flags)
{
	struct perf_event_attr aimed;
	int fd;

	if (cpu_is_atom(cpu < 0 ? 0 : cpu)) {
		aimed = *attr;
		attr = &aimed;
		aim_at_atom(attr);
	}

	fd = syscall(__NR_perf_event_open, attr, pid, cpu, group, flags);
	return fd < 0 ? -errno : fd;
}

int event_try_open(struct perf_event_attr *attr, int pid, int cpu, int group)
{
	return event_try_open_flags(attr, pid, cpu, group, 0);
}

int event_open(struct perf_event_attr *attr, int pid, int cpu, int group)
{
	int fd = event_try_open(attr, pid, cpu, group);

	if (fd < 0)
		ksft_exit_fail_msg("cannot open event %u/%#llx: %s\n", attr->type, attr->config,
				   strerror(-fd));
	return fd;
}

void event_ioctl(int fd, unsigned long request, unsigned long arg)
{
	if (ioctl(fd, request, arg))
		ksft_exit_fail_perror("ioctl() of an event");
}

void event_change_period(int fd, __u64 period)
{
	event_ioctl(fd, PERF_EVENT_IOC_PERIOD, (unsigned long)&period);
}

void event_enable(int fd)
{
	event_ioctl(fd, PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP);
}

void event_disable(int fd)
{
	event_ioctl(fd, PERF_EVENT_IOC_DISABLE, PERF_IOC_FLAG_GROUP);
}

__u64 event_read(int fd)
{
	__u64 count;

	if (read(fd, &count, sizeof(count)) != sizeof(count))
		ksft_exit_fail_perror("read() of an event");
	return count;
}

int pmu_type(const char *name)
{
	char path[128];
	FILE *file;
	int type;

	snprintf(path, sizeof(path), PMUS_DIR "%s/type", name);
	file = fopen(path, "r");
	if (!file)
		return -1;
	if (fscanf(file, "%d", &type) != 1)
		ksft_exit_fail_msg("%s holds no number\n", path);
	fclose(file);
	return type;
}

bool have_core_pmu(void)
{
	return pmu_type(core_pmu) >= 0;
}

const char *core_pmu_path(const char *file)
{
	static char path[128];

	snprintf(path, sizeof(path), PMUS_DIR "%s/%s", core_pmu, file);
	return path;
}

bool core_pmu_has(const char *file)
{
	return !access(core_pmu_path(file), F_OK);
}

bool is_debug_kernel(void)
{
	return !access("/proc/lockdep", F_OK);
}

void pin_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		ksft_exit_fail_perror("sched_setaffinity()");
}
