/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Opening and reading hardware events. A function that returns no error
 * fails the running test if anything goes wrong.
 */
#ifndef SELFTESTS_PERF_EVENT_H
#define SELFTESTS_PERF_EVENT_H

#include <stdbool.h>
#include <stddef.h>

#include <linux/compiler.h>
#include <linux/perf_event.h>

#define PMUS_DIR	"/sys/bus/event_source/devices/"

/*
 * No limit for a test that runs a program: an emulated guest's clock can jump
 * by any amount while it waits for one of the host's files.
 */
#define EXEC_TIMEOUT	-1

/*
 * The name of CPU 0's core PMU. An event that names none is opened on that of
 * its CPU, or on this one if it has no CPU.
 */
extern const char *core_pmu;

/* Whether one of the first 64 CPUs is a small core of a hybrid */
bool cpu_is_atom(int cpu);

/* A disabled event of the calling task's user mode, to be varied at will. */
struct perf_event_attr event_attr(__u32 type, __u64 config);

/* perf_event_open(), returning a descriptor or a negative errno. */
int event_try_open(struct perf_event_attr *attr, int pid, int cpu, int group);
int event_try_open_flags(struct perf_event_attr *attr, int pid, int cpu, int group,
			 unsigned long flags);

/* The same, but an error is fatal. */
int event_open(struct perf_event_attr *attr, int pid, int cpu, int group);
void event_ioctl(int fd, unsigned long request, unsigned long arg);
void event_change_period(int fd, __u64 period);

/* These act on the whole group of @fd. */
void event_enable(int fd);
void event_disable(int fd);

/* The count of an event that has no read_format. */
__u64 event_read(int fd);

/* The perf_event_attr::type of a PMU in sysfs, or -1 if it is not there. */
int pmu_type(const char *name);

bool have_core_pmu(void);

/* The path of one of its files, such as "events/slots", valid until the next call */
const char *core_pmu_path(const char *file);
bool core_pmu_has(const char *file);

#define MUX_INTERVAL	core_pmu_path("perf_event_mux_interval_ms")

#define REQUIRE_CORE_PMU()						\
	do {								\
		if (!have_core_pmu())					\
			SKIP(return, "there is no core PMU");		\
	} while (0)

/* Whether it has lockdep, which multiplies the kernel's own share of a count. */
bool is_debug_kernel(void);

void pin_to_cpu(int cpu);

/* Execute @instructions instructions; an even number, at least 2. */
static __always_inline void spin(__u64 instructions)
{
	__u64 loops = instructions / 2;

	asm volatile("1: dec %0; jnz 1b" : "+r" (loops) : : "cc");
}

#define EXPECT_NEAR(expected, seen, tolerance)					\
	do {									\
		long long __want = (expected), __slack = (tolerance);		\
		long long __got = (seen);					\
										\
		EXPECT_LE(llabs(__got - __want), __slack)			\
			TH_LOG("%s is %lld, not %lld", #seen, __got, __want);	\
	} while (0)

#endif /* SELFTESTS_PERF_EVENT_H */
