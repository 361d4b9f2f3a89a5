/* SPDX-License-Identifier: GPL-2.0 */
/* Clocks, files and arithmetic */
#ifndef DIAGNOSE_UTIL_H
#define DIAGNOSE_UTIL_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>

#include <linux/types.h>

#define __printf(a, b)	__attribute((format(printf, a, b)))
#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))

#define USEC		1000ULL
#define MSEC		1000000ULL
#define SEC		1000000000ULL

/* In nanoseconds */
__u64 now(void);
void sleep_for(__u64 ns);

/* The first line of a file, valid until the next call, or NULL */
const char *read_line(const char *format, ...) __printf(1, 2);

/* The CPUs of a list such as "0-3,8". NULL gives none. */
cpu_set_t parse_cpus(const char *list);

/* The lowest CPU of @set that is not below @from, or -1 */
int next_cpu(const cpu_set_t *set, int from);

/* Zeroed memory that fork() does not copy */
void *shared_memory(size_t size);

/* Sorts @values. */
__u64 median(__u64 *values, size_t nr);

#endif /* DIAGNOSE_UTIL_H */
