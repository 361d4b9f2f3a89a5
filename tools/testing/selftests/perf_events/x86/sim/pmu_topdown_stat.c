// SPDX-License-Identifier: GPL-2.0
/* The perf on $PATH prints the true TopDown shares of a workload with two phases. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kselftest_harness.h"

#include "lib/command.h"
#include "lib/topdown.h"

#define WORKLOAD								\
	"sh -c 'exec >" SIM_DIR "/cpu0/inject; "				\
	"echo " TD_MOSTLY_RETIRING "; echo retire user 100000000; "		\
	"echo " TD_MOSTLY_STALLED "; echo retire user 100000000'"

#define STEADY_WORKLOAD	"sh -c 'i=0; while [ $i -lt 5000 ]; do i=$((i + 1)); done'"

#define RECORD		"record -o /dev/null -B --synth=no --per-thread "

/* In tenths of a point. Ice Lake's formulas move a quarter point between two shares. */
#define TOLERANCE	(sim_metrics() == TD_LEVEL1 ? 7 : 5)

FIXTURE(stat) {
};

FIXTURE_SETUP(stat)
{
	REQUIRE_FROZEN_TOPDOWN();
	REQUIRE_PERF_TOOL();
}

FIXTURE_TEARDOWN(stat)
{
	if (sim_machine())
		sim_inject(0, "heal");
}

static void perf_stat(struct __test_metadata *_metadata, const char *args)
{
	__u64 broken = sim_stat(0, "broken-rules");

	ASSERT_EQ(0, command_run("perf stat --json --metric-only %s", args));
	EXPECT_EQ(broken, sim_stat(0, "broken-rules"));
}

/* The @nth value above zero that was printed for a metric, in tenths of a percent, or -1. */
static int printed(const char *metric, unsigned int nth)
{
	const char *next = command_output;
	char key[64];
	double value;

	snprintf(key, sizeof(key), "tma_%s\" : \"", metric);
	while ((next = strstr(next, key))) {
		next += strlen(key);
		value = strtod(next, NULL);
		if (value > 0 && !nth--)
			return 10 * value + 0.5;
	}
	return -1;
}

static void expect_level1(struct __test_metadata *_metadata, unsigned int nth, int retiring)
{
	EXPECT_NEAR(retiring, printed("retiring", nth), TOLERANCE);
	EXPECT_NEAR(100, printed("bad_speculation", nth), TOLERANCE);
	EXPECT_NEAR(100, printed("frontend_bound", nth), TOLERANCE);
	EXPECT_NEAR(800 - retiring, printed("backend_bound", nth), TOLERANCE);
}

TEST_F_TIMEOUT(stat, topdown, EXEC_TIMEOUT)
{
	perf_stat(_metadata, "--topdown -- " WORKLOAD);
	expect_level1(_metadata, 0, 400);
}

TEST_F_TIMEOUT(stat, level1_per_cpu, EXEC_TIMEOUT)
{
	perf_stat(_metadata, "-a -M TopdownL1 -- " WORKLOAD);
	expect_level1(_metadata, 0, 400);
}

static void expect_level2(struct __test_metadata *_metadata, const int *expected)
{
	static const char * const names[] = {
		"heavy_operations", "light_operations", "branch_mispredicts", "machine_clears",
		"fetch_latency", "fetch_bandwidth", "memory_bound", "core_bound",
	};
	int sum = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		/* Without level 2 in PERF_METRICS, mispredicts divide bad speculation. */
		if (!sim_has_real_events() || sim_metrics() > TD_LEVEL1 || i / 2 != 1)
			EXPECT_NEAR(expected[i], printed(names[i], 0), TOLERANCE);
		sum += printed(names[i], 0);
	}
	EXPECT_NEAR(1000, sum, TOLERANCE);
}

TEST_F_TIMEOUT(stat, level2, EXEC_TIMEOUT)
{
	__u64 unmodelled = sim_stat(0, "unmodelled-events");

	if (sim_metrics() > TD_LEVEL1) {
		perf_stat(_metadata, "-M TopdownL2 -- " WORKLOAD);
		expect_level2(_metadata, (int []){ 310, 90, 65, 35, 55, 45, 280, 120 });
	} else {
		/* Level 2 needs general events here, which take turns and so take time. */
		sim_inject(0, "thaw");
		perf_stat(_metadata, "-M TopdownL2 -- " STEADY_WORKLOAD);
		expect_level2(_metadata, (int []){ 50, 250, 80, 20, 120, 80, 250, 150 });
	}
	EXPECT_EQ(unmodelled, sim_stat(0, "unmodelled-events"));
}

/* Attach to a process that runs each phase in @slices, with @pause microseconds after each. */
static void attach(struct __test_metadata *_metadata, const char *options, unsigned int slices,
		   unsigned int pause)
{
	int go[2], done[2];
	char args[256];
	pid_t pid;

	ASSERT_EQ(0, pipe(go));
	ASSERT_EQ(0, pipe(done));
	pid = fork();
	ASSERT_GE(pid, 0);
	if (!pid) {
		close(go[1]);
		if (read(go[0], args, 1) != 1)
			_exit(1);

		for (unsigned int i = 0; i < 2 * slices; i++) {
			sim_inject(0, i < slices ? TD_MOSTLY_RETIRING : TD_MOSTLY_STALLED);
			td_retire(2400000);
			usleep(pause);
		}
		_exit(0);
	}
	close(done[1]);

	/* perf starts the process once it is counting, and ends when that exits. */
	snprintf(args, sizeof(args),
		 "%s -p %d -- sh -c 'echo >/dev/fd/%d; read line </dev/fd/%d; true'",
		 options, pid, go[1], done[0]);
	perf_stat(_metadata, args);
	close(go[1]);
	EXPECT_EQ(pid, waitpid(pid, NULL, 0));
}

TEST_F_TIMEOUT(stat, process, EXEC_TIMEOUT)
{
	attach(_metadata, "-M TopdownL1", 400, 100);
	expect_level1(_metadata, 0, 400);
}

/* The rival takes the registers at each pause, so only metrics_autoclear helps. */
TEST_F_TIMEOUT(stat, beside_another_group, EXEC_TIMEOUT)
{
	pid_t rival = fork();

	ASSERT_GE(rival, 0);
	if (!rival) {
		td_open(td_attr(TD_SLOTS), 0, -1);
		for (;;)
			usleep(1000);
	}
	attach(_metadata, "-M TopdownL1", 400, 2000);
	kill(rival, SIGKILL);
	expect_level1(_metadata, 0, 400);
}

static bool asks_for_autoclear(struct __test_metadata *_metadata, const char *command)
{
	EXPECT_EQ(0, command_run("perf --debug perf-event-open %s true", command));
	EXPECT_EQ(NULL, strstr(command_output, "Invalid"));
	return strstr(command_output, "config1 }");
}

TEST_F_TIMEOUT(stat, autoclear_unless_refused, EXEC_TIMEOUT)
{
	EXPECT_TRUE(asks_for_autoclear(_metadata, "stat -e topdown-retiring"));
	EXPECT_TRUE(asks_for_autoclear(_metadata, RECORD "-e '{slots,cycles,topdown-retiring}:S'"));
	EXPECT_FALSE(asks_for_autoclear(_metadata, "stat -e slots"));
	EXPECT_FALSE(asks_for_autoclear(_metadata,
					"stat -e '{slots/metrics_autoclear=0/,topdown-retiring}'"));
}

TEST_F_TIMEOUT(stat, intervals, EXEC_TIMEOUT)
{
	attach(_metadata, "--topdown -I 10000", 1, 25000000);
	expect_level1(_metadata, 0, 700);
	expect_level1(_metadata, 1, 100);
}

TEST_HARNESS_MAIN
