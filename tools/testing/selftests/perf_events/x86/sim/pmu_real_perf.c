// SPDX-License-Identifier: GPL-2.0
/* The perf tool finds a known program's branches, its calls, and the array that it walks. */
#include <limits.h>

#include "kselftest_harness.h"

#include "lib/command.h"
#include "lib/real.h"

#define LAPS		400000

/* Initialised, so that it is mapped from the file, and larger than the first cache */
static char walked_array[256 * 1024] = { 1 };

static noinline void leaf(unsigned long lap)
{
	/* Three times, so that an even period cannot step over it */
	asm volatile("cmpb $0, %0; cmpb $1, %0; cmpb $2, %0"
		     : : "m" (walked_array[lap * 64 % sizeof(walked_array)]) : "cc");
	spin(10);
}

static noinline void twig(unsigned long lap)
{
	leaf(lap);
	asm volatile("");
}

static noinline void trunk(void)
{
	for (unsigned long lap = 0; lap < LAPS; lap++)
		twig(lap);
}

FIXTURE(perf) {
	char	program[PATH_MAX];
};

FIXTURE_SETUP(perf)
{
	REQUIRE_REAL_EVENTS();
	REQUIRE_PERF_TOOL();
	pin_to_cpu(0);
	ASSERT_NE(NULL, realpath("/proc/self/exe", self->program));
}

FIXTURE_TEARDOWN(perf)
{
}

#define IN_A_FILE	"f=$(mktemp); trap 'rm $f' EXIT; "

#define RECORD(record, report)								\
	ASSERT_EQ(0, command_run(IN_A_FILE "perf %s -q -o $f %s work && perf %s",	\
				 record, self->program, report))

#define EXPECT_OUTPUT(text)	EXPECT_STREQ(text, command_output)

/* The pairs of functions that have more than one branch in 100 between them */
#define PAIRS	"report -i $f --stdio -q -t, --percent-limit 1 -F symbol_from,symbol_to | " \
		"tr -d ' ' | sed 's/\\[.\\]//g' | grep , | sort | xargs"

#define FIRST_NAMES	"grep -o 'leaf\\|twig\\|trunk' | head -20 | paste -sd,"

#define A_LATE_CHAIN	"grep -A3 -w leaf | awk 'NR > 40 && $2 { print $2 }' | " \
			"grep -m1 -A3 leaf | xargs"

#define USUAL_LEVEL_AFTER_L1	"awk '/walked_array/ && $5 != \"L1\" { print $5 }' | " \
				"sort | uniq -c | sort -n | tail -1 | awk '{ print $2 }'"

TEST_F_TIMEOUT(perf, branches, EXEC_TIMEOUT)
{
	REQUIRE_BRANCH_RECORDS();

	/* With 100 samples, one in a loop of the C library's start would make a pair. */
	RECORD("record -b -e instructions:u -c 33331", PAIRS);
	EXPECT_OUTPUT("leaf,leaf leaf,twig trunk,trunk trunk,twig twig,leaf twig,trunk\n");
	RECORD("record -j any_call,u -e instructions:u -c 100003", PAIRS);
	EXPECT_OUTPUT("trunk,twig twig,leaf\n");
}

TEST_F_TIMEOUT(perf, branch_history, EXEC_TIMEOUT)
{
	REQUIRE_BRANCH_RECORDS();

	RECORD("record -j any_call,u -g -e instructions:u -c 100003",
	       "report -i $f --stdio -q --branch-history -s sym -S leaf | " FIRST_NAMES);
	EXPECT_NE(NULL, strstr(command_output, "leaf,twig,twig,trunk,leaf,twig,twig,trunk"));
}

TEST_F_TIMEOUT(perf, call_graph, EXEC_TIMEOUT)
{
	if (!sim_branch_records() || !sim_is_intel())
		SKIP(return, "there is no call-stack mode");

	RECORD("record --call-graph lbr -e instructions:u -c 100003",
	       "script -i $f -F ip,sym | " A_LATE_CHAIN);
	EXPECT_OUTPUT("leaf twig trunk main\n");
}

TEST_F_TIMEOUT(perf, data_addresses, EXEC_TIMEOUT)
{
	char loads[64];

	if (!sim_has_ibs() && (!sim_has_pebs() || sim_is_kvm_guest()))
		SKIP(return, "no precise sample has a data address");

	/* On a hybrid, a raw event that names no PMU goes to the big cores. */
	snprintf(loads, sizeof(loads), "record -d -e %s/r81d0/upp -c 2002", core_pmu);
	RECORD(sim_has_ibs() ? "record -d -e ibs_op// -c 20016" : loads,
	       "report -i $f --stdio --mem-mode -s symbol_daddr | grep -om1 walked_array");
	EXPECT_OUTPUT("walked_array\n");

	/* After the first pass, what misses L1 is in the last level. */
	RECORD(sim_has_ibs() ? "mem record -c 20016" : "mem record -t load -c 2002",
	       "mem report -i $f --stdio -q -s symbol_daddr,mem | " USUAL_LEVEL_AFTER_L1);

	/* Before Zen 4, IBS says only that some cache of the node had it. */
	EXPECT_OUTPUT(sim_has_global_regs() ? "L3\n" : "core,\n");
}

int main(int argc, char **argv)
{
	if (argc != 2 || strcmp(argv[1], "work"))
		return test_harness_run(argc, argv);

	trunk();
	return 0;
}
