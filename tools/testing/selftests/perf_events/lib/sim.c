// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "kselftest.h"

#include "accounting.h"
#include "event.h"
#include "sim_features.h"

const char *sim_machine(void)
{
	static char name[16];
	FILE *file;

	if (!*name) {
		file = fopen(SIM_DIR "/machine", "r");
		if (!file)
			return NULL;
		if (fscanf(file, "%15s", name) != 1)
			ksft_exit_fail_msg("the simulator names no machine\n");
		fclose(file);
	}
	return name;
}

static bool lists_machine(const char *names)
{
	char machine[32];

	snprintf(machine, sizeof(machine), "%s%s", sim_machine() ?: "",
		 cpu_is_atom(0) ? "-atom" : sim_is_kvm_guest() ? "-kvm" : "");

	while (*names) {
		size_t len = strcspn(names, " ");

		if (len == strlen(machine) && !strncmp(names, machine, len))
			return true;
		names += len + strspn(names + len, " ");
	}
	return false;
}

const void *__sim_machine_row(const void *table, size_t size, size_t row_size, const char *name)
{
	for (const char *row = table; row < (const char *)table + size; row += row_size) {
		if (lists_machine(*(const char * const *)row))
			return row;
	}
	ksft_exit_fail_msg("%s[] has no row for the machine %s\n", name, sim_machine() ?: "(none)");
}

static int open_file(int cpu, const char *file, int flags)
{
	char path[64];
	int fd;

	snprintf(path, sizeof(path), SIM_DIR "/cpu%d/%s", cpu, file);
	fd = open(path, flags);
	if (fd < 0)
		ksft_exit_fail_perror(path);
	return fd;
}

static bool changes_register(const char *line)
{
	static const char * const commands[] = { "rollback", "advance", "load", "zero", "reset" };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strncmp(line, commands[i], strlen(commands[i])))
			return true;
	}
	return false;
}

int sim_try_inject(int cpu, const char *fmt, ...)
{
	int err, len, fd = open_file(cpu, "inject", O_WRONLY);
	char line[256];
	va_list args;

	va_start(args, fmt);
	vsnprintf(line, sizeof(line), fmt, args);
	va_end(args);

	if (changes_register(line))
		accounting_allow_faults();

	len = strlen(line);
	err = write(fd, line, len) == len ? 0 : -errno;
	close(fd);
	return err;
}

void sim_check(int err)
{
	if (err)
		ksft_exit_fail_msg("the simulator refused a command: %s\n", strerror(-err));
}

__u64 sim_report_value(const char *report, const char *name, unsigned int column)
{
	char key[64], *next;
	__u64 value;

	snprintf(key, sizeof(key), "\n%s ", name);
	next = strstr(report, key);
	if (!next)
		ksft_exit_fail_msg("the simulator does not report %s\n", name);

	next += strlen(key);
	do {
		value = strtoull(next, &next, 0);
	} while (column--);
	return value;
}

const char *sim_report(int cpu, const char *file)
{
	int fd = open_file(cpu, file, O_RDONLY);
	static char text[16384] = "\n";
	ssize_t len;

	len = read(fd, text + 1, sizeof(text) - 2);
	if (len < 0)
		ksft_exit_fail_perror(file);
	text[len + 1] = '\0';
	close(fd);
	return text;
}

__u64 sim_value(int cpu, const char *file, const char *name, unsigned int column)
{
	return sim_report_value(sim_report(cpu, file), name, column);
}

void sim_expect_report(const char *text)
{
	int fd = open("/dev/kmsg", O_WRONLY);
	char line[256];

	/* dprintf() would try to seek, which this file refuses. */
	snprintf(line, sizeof(line), "pmusim: expect: %s\n", text);
	if (fd < 0 || write(fd, line, strlen(line)) < 0)
		ksft_exit_fail_perror("/dev/kmsg");
	close(fd);
}
