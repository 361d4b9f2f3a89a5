// SPDX-License-Identifier: GPL-2.0
/* People will post this, so it names no host, user, path, serial number or address. */
#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/sysfs.h"

#include "changes.h"
#include "machine.h"
#include "report.h"

#define CPU_DIR		"/sys/devices/system/cpu/"
#define WARN_COUNT	"/sys/kernel/warn_count"

static unsigned int totals[NOT_TRIED + 1];
static const char *file_name, *last_fix;
static char fixes[256];
static long warnings;
static __u64 start;
static FILE *file;

static __printf(1, 2) void print(const char *format, ...)
{
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);

	/* Flushed, so that a crash leaves what came before it. */
	fputs(text, file);
	fflush(file);
	fputs(text, stdout);
	fflush(stdout);
}

static const char *or_unknown(const char *text)
{
	return text && *text ? text : "unknown";
}

static void print_machine(void)
{
	cpu_set_t online = parse_cpus(read_line(CPU_DIR "online"));
	struct utsname system;

	print("CPU:      %s\n", or_unknown(machine.brand + strspn(machine.brand, " ")));
	print("Model:    %s, family %u, model %u, stepping %u, microcode %s\n", machine.vendor,
	      machine.family, machine.model, machine.stepping,
	      or_unknown(read_line(CPU_DIR "cpu0/microcode/version")));
	print("System:   %d online, SMT %s, %s\n", CPU_COUNT(&online),
	      read_long_or(CPU_DIR "smt/active", 0) ? "on" : "off",
	      machine.guest ? "a virtual machine" : "no hypervisor shown");
	for (unsigned int i = 0; i < machine.nr_cores; i++) {
		const char *name = machine.cores[i].name;
		const char *model = read_line(PMUS_DIR "%s/caps/pmu_name", name);

		print("PMU:      %s%s%s\n", name, model ? ", " : "", model ?: "");
	}

	uname(&system);
	print("Kernel:   %s, HZ=%llu\n", system.release, (SEC + machine.tick / 2) / machine.tick);
	print("Settings: perf_event_paranoid=%ld, perf_event_max_sample_rate=%ld, watchdog %s\n",
	      kernel_setting("perf_event_paranoid"), sample_rate(),
	      kernel_setting("nmi_watchdog") > 0 ? "on" : "off");
	print("Run:      %s, %s --risky\n", geteuid() ? "unprivileged" : "privileged",
	      risky ? "with" : "without");
}

void report_open(const char *path)
{
	file_name = path;
	file = fopen(path, "we");
	if (!file)
		err(1, "cannot write %s", path);

	print("x86 PMU diagnosis, format 1\n\n");
	print_machine();
	warnings = read_long_or(WARN_COUNT, -1);
	start = now();
}

void report_measurement(const struct measurement *measurement, const struct result *result)
{
	static bool started;
	char name[64];

	if (!started)
		print("\nMeasurements\n");
	started = true;

	snprintf(name, sizeof(name), machine.hybrid && measurement->per_core ? "%s/%s" : "%s",
		 measurement->name, core->name);
	print("  %-20s %s%s\n", name, result->outcome == MEASURED ? "" : "not measured: ",
	      result->text);
}

void report_probe(const struct probe *probe, const struct result *result)
{
	static const char *posting;
	size_t length = strlen(fixes);

	if (!posting || strcmp(posting, probe->posting))
		print("\nFaults that the posting %s fixes\n", probe->posting);
	posting = probe->posting;
	totals[result->outcome]++;

	if (result->outcome != SHOWN) {
		print("  %-20s not %s: %s\n", probe->name,
		      result->outcome == NOT_SHOWN ? "shown" : "tried", result->text);
		return;
	}

	print("  %-20s shown: %s\n  %-20s %s.\n", probe->name, result->text, "", probe->fault);
	if (!last_fix || strcmp(last_fix, posting))
		snprintf(fixes + length, sizeof(fixes) - length, "%s%s", length ? "," : "",
			 posting);
	last_fix = posting;
}

void report_close(bool restored)
{
	print("\nSummary\n");
	print("  Faults: %u shown, %u not shown, %u not tried, in %.1f s.\n", totals[SHOWN],
	      totals[NOT_SHOWN], totals[NOT_TRIED], (double)(now() - start) / SEC);
	print("  The series fixes other faults too. They were not checked.\n");
	if (totals[SHOWN])
		print("  To fix those shown: POSTINGS=%s\n", fixes);
	if (warnings >= 0)
		print("  Kernel warnings during the run: %ld\n",
		      read_long_or(WARN_COUNT, warnings) - warnings);
	if (!restored)
		print("  A setting could not be restored.\n");

	if (ferror(file) | fclose(file))
		errx(1, "cannot write %s", file_name);
}
