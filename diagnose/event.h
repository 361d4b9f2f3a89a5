/* SPDX-License-Identifier: GPL-2.0 */
/* Events for a trial. A function that returns no error ends the trial if it meets one. */
#ifndef DIAGNOSE_EVENT_H
#define DIAGNOSE_EVENT_H

#include <linux/perf_event.h>

#include "lib/ring.h"

#include "machine.h"
#include "trial.h"
#include "work.h"

#define INSTRUCTIONS	PERF_COUNT_HW_INSTRUCTIONS
#define BRANCHES	PERF_COUNT_HW_BRANCH_INSTRUCTIONS
#define CYCLES		PERF_COUNT_HW_CPU_CYCLES
#define CPU_CLOCK	PERF_COUNT_SW_CPU_CLOCK
#define TASK_CLOCK	PERF_COUNT_SW_TASK_CLOCK

#define SLOTS		0x0400
#define RETIRING	0x8000

#define RDPMC_FIXED	0x40000000
#define RDPMC_METRICS	0x20000000

/* An IIO box's clock. The threshold keeps it on a general counter on every kernel. */
#define IIO_CLOCK	0x01000001
#define IIO_FREE_CLOCK	0x10ff
#define ENERGY_PKG	0x02

struct reading {
	__u64	count;
	__u64	enabled;
	__u64	running;
};

/* Enabled events of user mode, which read as a struct reading */
struct perf_event_attr any_attr(__u32 type, __u64 config);
struct perf_event_attr software_attr(__u64 config);
struct perf_event_attr hardware_attr(__u64 config);
struct perf_event_attr raw_attr(__u64 config);

/* The same for a PMU that cannot tell the modes apart, such as msr or an uncore */
struct perf_event_attr named_attr(const char *pmu, __u64 config);

/* The first CPU of such a PMU's cpumask */
int pmu_cpu(const char *pmu);

/* Returns a descriptor or a negative errno. */
int event_try(struct perf_event_attr attr, int pid, int cpu, int group, unsigned long flags);

/* Returns what event_try() has returned, unless that is an error. */
int event_check(int fd);

int event_open(struct perf_event_attr attr, int pid, int cpu, int group);

/* On the calling task */
int event_own(struct perf_event_attr attr, int group);

/* Enable a group that takes every general counter, and so has to wait beside a pinned event. */
int open_full_group(struct perf_event_attr attr, int pid, int cpu, unsigned long flags);

void event_ioctl(int fd, unsigned long request, unsigned long arg);
void event_enable(int fd);
void event_disable(int fd);
void event_set_period(int fd, __u64 period);
struct reading event_read(int fd);

/* The count of an event that has never had to wait for a counter */
__u64 event_count(int fd);

/* The user page of an event that RDPMC can read */
struct perf_event_mmap_page *map_for_rdpmc(int fd);

/* RDPMC's index for a running event */
__u32 counter_of(const struct perf_event_mmap_page *page);

void ring_unmap(struct perf_event_mmap_page *ring);

/* Give up if the kernel leaves every count readable on purpose. Call it before any mapping. */
void need_private_counters(void);

/* For a trial in which a PMI throttles an event */
void need_safe_throttling(void);

/* For a trial that takes this many samples in a tick, and does not mean to be throttled */
void need_sample_rate(unsigned int samples);

/* Only root can rule it out. The NMI watchdog does not count. */
bool others_may_use_perf(void);

/* For a trial that would disturb others' events, if there were any */
void need_to_be_alone(void);

void need_topdown(void);

/* Open a disabled slots event with the four metrics of level 1, and return it. */
int topdown_open(__u64 config1, int *retiring);

#endif /* DIAGNOSE_EVENT_H */
