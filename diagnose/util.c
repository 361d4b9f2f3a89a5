// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "util.h"

__u64 now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SEC + time.tv_nsec;
}

void sleep_for(__u64 ns)
{
	nanosleep(&(struct timespec){ ns / SEC, ns % SEC }, NULL);
}

const char *read_line(const char *format, ...)
{
	static char line[4096];
	char path[PATH_MAX];
	va_list args;
	FILE *file;
	bool found;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);

	file = fopen(path, "r");
	if (!file)
		return NULL;
	found = fgets(line, sizeof(line), file);
	fclose(file);
	line[strcspn(line, "\n")] = '\0';
	return found ? line : NULL;
}

cpu_set_t parse_cpus(const char *list)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	while (list && *list >= '0' && *list <= '9') {
		char *end;
		long first = strtol(list, &end, 10);
		long last = *end == '-' ? strtol(end + 1, &end, 10) : first;

		for (; first <= last && first < CPU_SETSIZE; first++)
			CPU_SET(first, &set);
		list = *end ? end + 1 : end;
	}
	return set;
}

int next_cpu(const cpu_set_t *set, int from)
{
	for (int cpu = from; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, set))
			return cpu;
	}
	return -1;
}

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap()");
	return memory;
}

static int compare(const void *a, const void *b)
{
	const __u64 *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

__u64 median(__u64 *values, size_t nr)
{
	qsort(values, nr, sizeof(*values), compare);
	return values[nr / 2];
}
