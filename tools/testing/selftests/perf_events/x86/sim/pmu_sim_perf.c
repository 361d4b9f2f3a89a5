// SPDX-License-Identifier: GPL-2.0
/* The perf on $PATH makes sense of the simulated PMU. */
#include <limits.h>

#include "kselftest_harness.h"

#include "lib/command.h"
#include "lib/ratio.h"
#include "lib/simctl.h"

/* Enough turns for each multiplexed event to dilute the program's start and exit */
#define WORK		120000000

/* Multiplexed groups need many turns each, or the edges of the run skew their scaled counts. */
#define LONG_WORK	(5 * WORK)

static char program[PATH_MAX];

/* Percentages are handled as whole hundredths of a point. */
static long hundredths(const char *text)
{
	return 100 * strtod(text, NULL) + 0.5;
}

/* The number just before the first @label of command_output[], or -1. */
static long number_before(const char *label)
{
	const char *at = strstr(command_output, label);

	if (!at)
		return -1;
	while (at > command_output && strchr(" %", at[-1]))
		at--;
	while (at > command_output && strchr("0123456789.", at[-1]))
		at--;
	return hundredths(at);
}

FIXTURE(perf) {
};

FIXTURE_SETUP(perf)
{
	REQUIRE_SIM();
	REQUIRE_PERF_TOOL();
	ASSERT_NE(NULL, realpath("/proc/self/exe", program));
}

FIXTURE_TEARDOWN(perf)
{
}

TEST_F_TIMEOUT(perf, idle_second, EXEC_TIMEOUT)
{
	__u64 count, nanoseconds;
	int fields;

	/* The first sleep loads the program. */
	ASSERT_EQ(0, command_run("sleep 0 && perf stat -a -x, -e %s/instructions/ sleep 1",
				 core_pmu));
	fields = sscanf(command_output, "%llu,,%*[^,],%llu", &count, &nanoseconds);
	ASSERT_EQ(2, fields);

	/* A busy CPU executes an instruction in each nanosecond. */
	EXPECT_GE(nanoseconds, 1000000000);
	EXPECT_GT(count, 0);
	EXPECT_LT(count, nanoseconds / (is_debug_kernel() ? 10 : 100));
}

/* Of the two together, because the program's start and exit take a share too. */
static void expect_3_to_1(struct __test_metadata *_metadata, const char *heavy, const char *light)
{
	long long both = number_before(heavy) + number_before(light);

	ASSERT_GT(both, 9700);
	EXPECT_NEAR(7500, 10000 * number_before(heavy) / both, 50);
}

TEST_F_TIMEOUT(perf, record_and_report, EXEC_TIMEOUT)
{
	char data[] = "/tmp/pmu_sim_perf.XXXXXX";

	ASSERT_EQ(0, close(mkstemp(data)));
	EXPECT_EQ(0, command_run("perf record -q -g -e instructions:u -c 30011 -B -o %s %s work",
				 data, program));
	EXPECT_EQ(0, command_run("perf report -q -i %s --stdio --children --sort symbol -g caller",
				 data));
	unlink(data);

	/* What each function itself ran */
	expect_3_to_1(_metadata, "[.] ratio_heavy", "[.] ratio_light");
	EXPECT_NEAR(0, number_before("[.] ratio_run"), 50);

	/* The branches of a call graph */
	expect_3_to_1(_metadata, "--ratio_heavy", "--ratio_light");
}

static const struct share {
	const char	*name;
	long		percent;
} shares[] = {
	{ "retiring", 30 }, { "bad_speculation", 10 },
	{ "frontend_bound", 20 }, { "backend_bound", 40 },
};

/* Without PERF_METRICS, the shares come from events that took turns. */
static void expect_shares(struct __test_metadata *_metadata, long (*find)(const char *label))
{
	const char *prefix = sim_is_intel() ? "tma_" : "";
	char label[32];
	long sum = 0;

	for (const struct share *share = shares; share < shares + ARRAY_SIZE(shares); share++) {
		snprintf(label, sizeof(label), " %s%s", prefix, share->name);
		EXPECT_NEAR(100 * share->percent, find(label), 100);
		sum += find(label);
	}
	EXPECT_NEAR(10000, sum, sim_metrics() ? 30 : 100);
}

TEST_F_TIMEOUT(perf, default_stat, EXEC_TIMEOUT)
{
	if (pmu_type("cpu_core") >= 0)
		SKIP(return, "pmu_smp_hybrid has the output of two PMUs");

	ASSERT_EQ(0, command_run("perf stat %s work", program));
	EXPECT_EQ(NULL, strstr(command_output, "<not counted>"));
	EXPECT_NEAR(125, number_before("instructions  insn_per_cycle"), 5);

	/* A real loop is predicted well. */
	EXPECT_NEAR(sim_has_real_events() ? 0 : 100, number_before(" branch_miss_rate"),
		    sim_has_real_events() ? 50 : 0);
	if (sim_metrics())
		expect_shares(_metadata, number_before);
}

static const struct metric_groups {
	const char *machines, *level1, *level2;
} metric_groups[] = {
	{ "skx icx spr adl lnl adl-atom lnl-atom",	"TopdownL1",	"TopdownL2" },
	{ "zen4 zen4-kvm",				"PipelineL1",	"PipelineL2" },
	{ "k10 zen2 icx-kvm" },
};

/* A hybrid's metrics come once for each PMU, and only one of them has a CPU here. */
static int run_metrics(const char *group, const char *work)
{
	const char *type = strchr(core_pmu, '_');

	return command_run("perf stat %s%s -M %s %s %s", type ? "--cputype " : "",
			   type ? type + 1 : "", group, program, work);
}

TEST_F_TIMEOUT(perf, level1_metrics, EXEC_TIMEOUT)
{
	const char *group = sim_machine_row(metric_groups)->level1;

	if (!group)
		SKIP(return, "perf has no TopDown metrics for this machine");

	ASSERT_EQ(0, run_metrics(group, "work"));
	expect_shares(_metadata, number_before);
}

/* The default shares, by the names that Intel's big and small cores and AMD's have for them */
static const struct share level2_shares[] = {
	{ "tma_heavy_operations", 5 },		{ "tma_light_operations", 25 },
	{ "tma_branch_mispredicts", 8 },	{ "tma_machine_clears", 2 },
	{ "tma_fetch_latency", 12 },		{ "tma_fetch_bandwidth", 8 },
	{ "tma_memory_bound", 25 },		{ "tma_core_bound", 15 },
	{ "tma_ifetch_latency", 12 },		{ "tma_ifetch_bandwidth", 8 },
	{ "tma_resource_bound", 25 },
	{ "retiring_microcode", 5 },		{ "retiring_fastpath", 25 },
	{ "bad_speculation_mispredicts", 8 },	{ "bad_speculation_pipeline_restarts", 2 },
	{ "frontend_bound_latency", 12 },	{ "frontend_bound_bandwidth", 8 },
	{ "backend_bound_memory", 25 },	{ "backend_bound_cpu", 15 },
};

TEST_F_TIMEOUT(perf, level2_metrics, EXEC_TIMEOUT)
{
	const char *group = sim_machine_row(metric_groups)->level2;
	unsigned int found = 0;
	char label[48];

	if (!group)
		SKIP(return, "perf has no TopDown metrics for this machine");

	ASSERT_EQ(0, run_metrics(group, "long-work"));
	for (unsigned int i = 0; i < ARRAY_SIZE(level2_shares); i++) {
		snprintf(label, sizeof(label), " %s", level2_shares[i].name);
		if (!strstr(command_output, label))
			continue;

		/* Formulas can divide bad speculation by the mispredicts, which may be real. */
		if (!sim_has_real_events() || (!strstr(label, "mispredicts") &&
					       !strstr(label, "clears") &&
					       !strstr(label, "restarts")))
			EXPECT_NEAR(100 * level2_shares[i].percent, number_before(label), 100);
		found++;
	}

	/* A small core does not divide what retires. */
	EXPECT_EQ(cpu_is_atom(0) ? 6 : 8, found);
}

TEST_F_TIMEOUT(perf, energy, EXEC_TIMEOUT)
{
	double joules, nanoseconds;
	int found;

	if (!sim_has_meters())
		SKIP(return, "the machine has no RAPL");

	ASSERT_EQ(0, command_run("perf stat -a -x, -e power/energy-pkg/ sleep 1"));
	found = sscanf(command_output, "%lf,Joules,power/energy-pkg/,%lf", &joules, &nanoseconds);
	ASSERT_EQ(2, found);

	/* The package draws 100 W. */
	EXPECT_NEAR(100000, joules / nanoseconds * 1e12, 100);
}

/* The number under @label, where command_output[] is two rows of columns. */
static long number_under(const char *label)
{
	const char *at = strstr(command_output, label), *value = strchr(command_output, '\n');

	for (const char *c = command_output; at && value && c < at; c++) {
		if (*c == ',')
			value = strchr(value + 1, ',');
	}
	return at && value ? hundredths(value + 1) : -1;
}

TEST_F_TIMEOUT(perf, topdown_option, EXEC_TIMEOUT)
{
	if (!sim_is_intel())
		SKIP(return, "perf has --topdown only for Intel");
	if (pmu_type("cpu_core") >= 0)
		SKIP(return, "pmu_smp_hybrid has the output of two PMUs");
	if (sim_is_kvm_guest())
		SKIP(return, "perf has no TopDown metrics for this machine");

	ASSERT_EQ(0, command_run("perf stat -x, --topdown %s work", program));
	expect_shares(_metadata, number_under);
}

/* Each box has the same traffic, of which devices write 3/4 of 1,000 MB/s to ports 0 to 3. */
TEST_F_TIMEOUT(perf, iostat, EXEC_TIMEOUT)
{
	double megabytes, seconds;
	int fields;

	if (!sim_has_iio())
		SKIP(return, "there is no IIO box");

	ASSERT_EQ(0, command_run("perf iostat list | cat"));
	EXPECT_NE(NULL, strstr(command_output, "S0-uncore_iio_0<0000:"));
	EXPECT_NE(NULL, strstr(command_output, "S0-uncore_iio_5<0000:"));

	ASSERT_EQ(0, command_run("perf iostat 0000:20 -- sleep 10 2>&1 | grep -e ^0 -e elapsed"));
	fields = sscanf(command_output, "0000:20 %*f %lf %*f %*f %lf", &megabytes, &seconds);
	ASSERT_EQ(2, fields);
	EXPECT_NEAR(750, megabytes * 1.048576 / seconds, 15);
}

/* Some PMIs of user mode then arrive in the kernel, and have no address. */
TEST_F_TIMEOUT(perf, code_reading_with_skid, EXEC_TIMEOUT)
{
	sim_inject(0, "skid 300");
	command_run("perf test 'Object code reading'");
	sim_inject(0, "heal");
	EXPECT_NE(NULL, strstr(command_output, ": Ok"));
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "work"))
		ratio_run(WORK);
	else if (argc == 2 && !strcmp(argv[1], "long-work"))
		ratio_run(LONG_WORK);
	else
		return test_harness_run(argc, argv);

	return 0;
}
