// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>
#include <string.h>

#include "kselftest.h"

#include "event.h"
#include "sim_features.h"
#include "sysfs.h"

struct features {
	unsigned int	general;
	unsigned int	fixed;
	unsigned int	issue_width;
	unsigned int	metrics;
	unsigned int	amd_family;
	unsigned int	branch_records;
	bool		intel;
	bool		global_regs;
	bool		arch_pebs;
	bool		iio;
	bool		meters;
	bool		kvm;
	bool		real;
};

/* How many lines of a report start with @prefix */
static unsigned int count_lines(const char *report, const char *prefix)
{
	unsigned int lines = 0;

	for (; report; report = strchr(report + 1, '\n'))
		lines += !strncmp(report + 1, prefix, strlen(prefix));
	return lines;
}

static unsigned int cpu_family(void)
{
	unsigned int eax, ebx, ecx, edx;

	/* The extended family is zero unless the base one is 0xf. */
	__cpuid(1, eax, ebx, ecx, edx);
	return (eax >> 8 & 0xf) + (eax >> 20 & 0xff);
}

static bool booted_with(const char *option)
{
	FILE *file = fopen("/proc/cmdline", "r");
	char line[2048];

	if (!file || !fgets(line, sizeof(line), file))
		ksft_exit_fail_perror("/proc/cmdline");
	fclose(file);
	return strcasestr(line, option);
}

static void find_features(struct features *has)
{
	const char *report;
	__u64 cycles;

	has->intel = __builtin_cpu_is("intel");
	if (__builtin_cpu_is("amd"))
		has->amd_family = cpu_family();

	report = sim_report(0, "registers");
	has->general = count_lines(report, "gp");
	has->fixed = count_lines(report, "fixed");
	has->global_regs = count_lines(report, "status ");
	has->arch_pebs = booted_with("arch-pebs");
	has->iio = count_lines(report, "iio");
	has->meters = count_lines(report, "rapl");
	has->kvm = read_long_or(SIM_DIR "/kvm", 0);
	has->real = read_long_or(SIM_DIR "/real", 0);
	has->branch_records = read_long_or(core_pmu_path("caps/branches"), 0);

	report = sim_report(0, "truth");
	cycles = sim_report_value(report, "cycles", SIM_BOTH);
	has->issue_width = (sim_report_value(report, "slots", SIM_BOTH) + cycles / 2) / cycles;

	if (core_pmu_has("events/slots"))
		has->metrics = core_pmu_has("events/topdown-heavy-ops") ? 8 : 4;
}

static const struct features *features(void)
{
	static struct features found;

	if (!found.general && sim_machine())
		find_features(&found);
	return &found;
}

bool sim_is_intel(void)
{
	return features()->intel;
}

unsigned int sim_general_counters(void)
{
	return features()->general;
}

unsigned int sim_fixed_counters(void)
{
	return features()->fixed;
}

bool sim_has_global_regs(void)
{
	return features()->global_regs;
}

unsigned int sim_issue_width(void)
{
	return features()->issue_width;
}

unsigned int sim_metrics(void)
{
	return features()->metrics;
}

bool sim_has_counter_pairs(void)
{
	return features()->amd_family >= 0x17;
}

bool sim_has_northbridge_events(void)
{
	return features()->amd_family >= 0x10 && features()->amd_family < 0x15;
}

bool sim_is_kvm_guest(void)
{
	return features()->kvm;
}

bool sim_has_pebs(void)
{
	/* A guest has it for a few events only. */
	return sim_is_intel() && !sim_is_kvm_guest() &&
	       read_long_or(core_pmu_path("caps/max_precise"), 0);
}

bool sim_has_arch_pebs(void)
{
	return features()->arch_pebs;
}

bool sim_has_ibs(void)
{
	return sim_machine() && pmu_type("ibs_op") >= 0;
}

bool sim_has_real_events(void)
{
	return features()->real;
}

unsigned int sim_branch_records(void)
{
	return features()->branch_records;
}

bool sim_has_meters(void)
{
	return features()->meters;
}

bool sim_has_iio(void)
{
	return features()->iio;
}

const struct sim_iio *sim_iio(void)
{
	static const struct sim_iio iio_boxes[] = {
		{ "skx", .clock_mhz = 1000, .width = 36, .unit = 4 },
		{ "icx", .clock_mhz = 500,  .width = 48, .unit = 32, .same_clock = true },
	};

	return sim_machine_row(iio_boxes);
}
