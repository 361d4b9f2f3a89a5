// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <glob.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "changes.h"
#include "event.h"

struct perf_event_attr any_attr(__u32 type, __u64 config)
{
	return (struct perf_event_attr){
		.size		= sizeof(struct perf_event_attr),
		.type		= type,
		.config		= config,
		.exclude_kernel	= 1,
		.read_format	= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
}

struct perf_event_attr software_attr(__u64 config)
{
	return any_attr(PERF_TYPE_SOFTWARE, config);
}

struct perf_event_attr raw_attr(__u64 config)
{
	/* Zhaoxin's driver has written its fixed counters' periods to other MSRs. */
	if (!machine.intel && !machine.amd)
		need_risky("make this vendor's driver write to the wrong registers");
	return any_attr(core->type, config);
}

struct perf_event_attr hardware_attr(__u64 config)
{
	struct perf_event_attr attr = raw_attr(config);

	attr.type = PERF_TYPE_HARDWARE;
	if (machine.hybrid)
		attr.config |= (__u64)core->type << PERF_PMU_TYPE_SHIFT;
	return attr;
}

struct perf_event_attr named_attr(const char *pmu, __u64 config)
{
	int type = pmu_type(pmu);
	struct perf_event_attr attr = any_attr(type, config);

	if (type < 0)
		give_up("there is no %s PMU", pmu);
	attr.exclude_kernel = 0;
	return attr;
}

int pmu_cpu(const char *pmu)
{
	cpu_set_t cpus = parse_cpus(read_line(PMUS_DIR "%s/cpumask", pmu));

	if (!CPU_COUNT(&cpus))
		give_up("there is no %s PMU", pmu);
	return next_cpu(&cpus, 0);
}

int event_try(struct perf_event_attr attr, int pid, int cpu, int group, unsigned long flags)
{
	int fd = syscall(__NR_perf_event_open, &attr, pid, cpu, group, flags);

	return fd < 0 ? -errno : fd;
}

int event_check(int fd)
{
	if (fd == -EACCES || fd == -EPERM)
		give_up("it takes more privilege");
	if (fd < 0)
		give_up("the kernel refuses an event that it needs: %s", strerror(-fd));
	return fd;
}

int event_open(struct perf_event_attr attr, int pid, int cpu, int group)
{
	return event_check(event_try(attr, pid, cpu, group, 0));
}

int event_own(struct perf_event_attr attr, int group)
{
	return event_open(attr, 0, -1, group);
}

int open_full_group(struct perf_event_attr attr, int pid, int cpu, unsigned long flags)
{
	int leader;

	attr.disabled = 1;
	leader = event_check(event_try(attr, pid, cpu, -1, flags));
	attr.disabled = 0;
	for (int i = 0; i < 64 && event_try(attr, pid, cpu, leader, flags) >= 0; i++)
		;
	event_enable(leader);
	return leader;
}

void event_ioctl(int fd, unsigned long request, unsigned long arg)
{
	if (ioctl(fd, request, arg))
		give_up("ioctl() of an event failed: %m");
}

void event_enable(int fd)
{
	event_ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
}

void event_disable(int fd)
{
	event_ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
}

void event_set_period(int fd, __u64 period)
{
	event_ioctl(fd, PERF_EVENT_IOC_PERIOD, (unsigned long)&period);
}

struct reading event_read(int fd)
{
	struct reading reading;

	/* A pinned event that has found no counter reads as empty. */
	if (read(fd, &reading, sizeof(reading)) != sizeof(reading))
		try_again("too few counters were free");
	return reading;
}

__u64 event_count(int fd)
{
	struct reading reading = event_read(fd);

	if (reading.running < reading.enabled - reading.enabled / 100)
		try_again("too few counters were free");
	return reading.count;
}

struct perf_event_mmap_page *map_for_rdpmc(int fd)
{
	struct perf_event_mmap_page *page = ring_map(fd, 0);

	if (!page->cap_user_rdpmc)
		give_up("RDPMC is switched off");
	return page;
}

__u32 counter_of(const struct perf_event_mmap_page *page)
{
	__u32 index = __atomic_load_n(&page->index, __ATOMIC_ACQUIRE);

	if (!index)
		try_again("too few counters were free");
	return index - 1;
}

void ring_unmap(struct perf_event_mmap_page *ring)
{
	munmap(ring, getpagesize() + ring->data_size);
}

static sigjmp_buf refused;

static void on_refusal(int number)
{
	siglongjmp(refused, number);
}

/* Only root can read the setting in sysfs, but anyone can try the instruction. */
void need_private_counters(void)
{
	signal(SIGSEGV, on_refusal);
	if (!sigsetjmp(refused, 1)) {
		rdpmc(0);
		give_up("rdpmc is 2 in sysfs, which lets everybody read every counter");
	}
	signal(SIGSEGV, SIG_DFL);
}

/*
 * A stock kernel warns if the PMI that throttles an event arrives while the
 * event is being stopped. An overflow in user mode is too far ahead of any
 * stop for that, unless PMIs can be microseconds late.
 */
void need_safe_throttling(void)
{
	if (!machine.intel || machine.guest)
		need_risky("make the kernel warn on AMD or in a guest");
}

void need_sample_rate(unsigned int samples)
{
	if (sample_rate() * machine.tick / SEC <= samples)
		need_safe_throttling();
}

bool others_may_use_perf(void)
{
	bool found = false;
	glob_t links;

	if (geteuid() || glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &links))
		return true;

	for (size_t i = 0; i < links.gl_pathc && !found; i++) {
		const char *path = links.gl_pathv[i];
		pid_t pid = atoi(path + strlen("/proc/"));
		char target[32] = "";

		found = pid != getpid() && pid != getppid() &&
			readlink(path, target, sizeof(target) - 1) > 0 &&
			!strcmp(target, "anon_inode:[perf_event]");
	}
	globfree(&links);
	return found;
}

void need_to_be_alone(void)
{
	if (!risky && others_may_use_perf())
		need_risky("disturb the events that others may have");
}

void need_topdown(void)
{
	if (!core_has("events/slots") || !core_has("events/topdown-retiring"))
		give_up("there is no PERF_METRICS register");
}

int topdown_open(__u64 config1, int *retiring)
{
	struct perf_event_attr attr = raw_attr(SLOTS);
	int slots;

	need_topdown();
	attr.config1 = config1;
	attr.disabled = 1;
	slots = event_own(attr, -1);
	for (int i = 0; i < 4; i++) {
		int fd = event_own(raw_attr(RETIRING + (i << 8)), slots);

		if (!i && retiring)
			*retiring = fd;
	}
	return slots;
}
