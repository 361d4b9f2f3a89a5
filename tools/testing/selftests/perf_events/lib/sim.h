/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The simulated PMU's control files; see Documentation/arch/x86/pmusim.rst.
 * A function that returns no error fails the running test if anything goes
 * wrong.
 */
#ifndef SELFTESTS_PERF_SIM_H
#define SELFTESTS_PERF_SIM_H

#include <stdbool.h>
#include <stddef.h>

#include <linux/compiler.h>
#include <linux/types.h>

#define SIM_DIR		"/sys/kernel/debug/pmusim"

/* The machine's name, or NULL if the PMU is not simulated. */
const char *sim_machine(void);

/*
 * For facts that a machine does not report. Each row of @table starts with a
 * list of machines, such as "skx icx". Return the row for this one, and fail if
 * there is none. A hybrid whose CPU 0 is a small core goes by "adl-atom" or the
 * like, and a KVM guest by "icx-kvm". For anything else, see sim_features.h.
 */
#define sim_machine_row(table) \
	((typeof((table)[0]) *)__sim_machine_row(table, sizeof(table), sizeof((table)[0]), #table))

const void *__sim_machine_row(const void *table, size_t size, size_t row_size, const char *name);

#define REQUIRE_SIM()							\
	do {								\
		if (!sim_machine())					\
			SKIP(return, "the PMU is not simulated");	\
	} while (0)

/*
 * Run one command, returning 0 or a negative errno. One that changes a
 * register implies accounting_allow_faults().
 */
__printf(2, 3) int sim_try_inject(int cpu, const char *fmt, ...);

#define sim_inject(cpu, ...)	sim_check(sim_try_inject(cpu, __VA_ARGS__))
void sim_check(int err);

/* The @column-th number, from 0, of the line of @file that starts with @name. */
__u64 sim_value(int cpu, const char *file, const char *name, unsigned int column);

/* The whole of @file with a newline put before it, valid until the next report is read. */
const char *sim_report(int cpu, const char *file);

/* sim_value() for a report in that form */
__u64 sim_report_value(const char *report, const char *name, unsigned int column);

enum sim_rings { SIM_BOTH, SIM_USER, SIM_KERNEL };

static inline __u64 sim_truth(int cpu, const char *name, enum sim_rings rings)
{
	return sim_value(cpu, "truth", name, rings);
}

static inline __u64 sim_stat(int cpu, const char *name)
{
	return sim_value(cpu, "stats", name, 0);
}

static inline __u64 sim_register(int cpu, const char *name)
{
	return sim_value(cpu, "registers", name, 0);
}

/* Say in the kernel log that a report containing @text is provoked on purpose. */
void sim_expect_report(const char *text);

#endif /* SELFTESTS_PERF_SIM_H */
