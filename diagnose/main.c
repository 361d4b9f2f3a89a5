// SPDX-License-Identifier: GPL-2.0
/* Say which faults the running kernel shows, and measure the PMU. See docs/diagnose.md. */
#include <err.h>
#include <errno.h>
#include <fnmatch.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "changes.h"
#include "event.h"
#include "report.h"

#define USAGE \
"Usage: diagnose [--report FILE] [--risky] [--list] [NAME...]\n" \
"Say which known perf faults the running kernel shows, and measure its PMU.\n" \
"\n" \
"  --report FILE  where to write the report (default: pmu-report.txt)\n" \
"  --risky        also run the probes that can make the kernel warn, log an\n" \
"                 unknown NMI, disturb others' events or take a CPU offline\n" \
"  --list         list the measurements and probes, and run nothing\n" \
"  NAME           run only these; a name can be a glob\n"

static char **patterns;

static bool is_chosen(const char *name)
{
	for (char **pattern = patterns; *pattern; pattern++) {
		if (!fnmatch(*pattern, name, 0))
			return true;
	}
	return !*patterns;
}

static bool names_something(const char *pattern)
{
	bool found = false;

	for (const struct measurement *each = measurements; each->name; each++)
		found |= !fnmatch(pattern, each->name, 0);
	for (const struct probe *each = probes; each->name; each++)
		found |= !fnmatch(pattern, each->name, 0);
	return found;
}

static void list(void)
{
	for (const struct measurement *each = measurements; each->name; each++) {
		if (is_chosen(each->name))
			puts(each->name);
	}
	for (const struct probe *each = probes; each->name; each++) {
		if (is_chosen(each->name))
			printf("%-20s %-21s %s\n", each->name, each->posting, each->fault);
	}
}

/*
 * The kernel calls its PMI handler only while some event exists. This one
 * never counts, but keeps a PMI that outlives a trial from being an unknown NMI.
 */
static int open_guard(void)
{
	struct perf_event_attr attr = any_attr(core->type, 0xc0);
	int fd;

	attr.disabled = 1;
	fd = event_try(attr, 0, -1, -1, 0);
	if (fd == -EACCES || fd == -EPERM)
		errx(1, "this process may not use the PMU (perf_event_paranoid is %ld). %s",
		     kernel_setting("perf_event_paranoid"),
		     geteuid() ? "Run it as root" : "Run it outside any container or sandbox");
	if (fd < 0)
		errx(1, "this machine has no PMU that works: %s", strerror(-fd));
	return fd;
}

static void run_measurement(const struct measurement *measurement)
{
	for (unsigned int i = 0; i < (measurement->per_core ? machine.nr_cores : 1); i++) {
		struct result result;

		core = &machine.cores[i];
		result = trials_run(measurement->trial);
		report_measurement(measurement, &result);
	}
	core = machine.cores;
}

static void run(const char *path)
{
	int guard;

	machine_find();
	trials_start();
	guard = open_guard();

	/* Read all of the program in, so that no trial sleeps in a page fault. */
	mlockall(MCL_CURRENT);
	changes_start();
	report_open(path);

	for (const struct measurement *each = measurements; each->name; each++) {
		if (is_chosen(each->name))
			run_measurement(each);
	}
	for (const struct probe *each = probes; each->name; each++) {
		struct result result;

		if (!is_chosen(each->name))
			continue;

		/* It is the last, and looks for what the guard prevents. */
		if (each->trial == probe_late_pmi && risky)
			close(guard);
		result = trials_run(each->trial);
		report_probe(each, &result);
	}

	report_close(changes_finish());
	fprintf(stderr, "Wrote %s\n", path);
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "report",	required_argument,	NULL, 'o' },
		{ "risky",	no_argument,		NULL, 'r' },
		{ "list",	no_argument,		NULL, 'l' },
		{ "help",	no_argument,		NULL, 'h' },
		{ }
	};
	const char *path = "pmu-report.txt";
	bool only_list = false;
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		switch (option) {
		case 'o':
			path = optarg;
			break;
		case 'r':
			risky = true;
			break;
		case 'l':
			only_list = true;
			break;
		case 'h':
			fputs(USAGE, stdout);
			return 0;
		default:
			fputs(USAGE, stderr);
			return 2;
		}
	}

	patterns = argv + optind;
	for (char **pattern = patterns; *pattern; pattern++) {
		if (!names_something(*pattern))
			errx(2, "nothing is named %s; --list shows the names", *pattern);
	}

	if (only_list)
		list();
	else
		run(path);
	return 0;
}
