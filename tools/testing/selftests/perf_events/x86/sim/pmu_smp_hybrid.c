// SPDX-License-Identifier: GPL-2.0
/* Counting, sampling and TopDown on both types of core of a hybrid. */
#include <limits.h>

#include "kselftest_harness.h"

#include "lib/command.h"
#include "lib/cpus.h"
#include "lib/ring.h"
#include "lib/simctl.h"

#define WORK		40000000

enum { CORE, ATOM, NR_TYPES };

static const char * const pmus[NR_TYPES] = { "cpu_core", "cpu_atom" };

/* CPUs 0 and 1 are of different types. */
static int cpu_of(int type)
{
	return cpu_is_atom(0) != (type == ATOM);
}

/* The small core does twice as much. */
static noinline void on_core(void)
{
	pin_to_cpu(cpu_of(CORE));
	spin(WORK);
}

static noinline void on_atom(void)
{
	pin_to_cpu(cpu_of(ATOM));
	spin(2 * WORK);
}

FIXTURE(hybrid) {
	char program[PATH_MAX];
};

FIXTURE_SETUP(hybrid)
{
	REQUIRE_SIM();
	if (pmu_type("cpu_atom") < 0)
		SKIP(return, "the machine is no hybrid");
	REQUIRE_TEST_CPUS_OF_ANY_TYPE();
	REQUIRE_PERF_TOOL();
	ASSERT_NE(NULL, realpath("/proc/self/exe", self->program));
}

FIXTURE_TEARDOWN(hybrid)
{
}

static struct perf_event_attr attr_on(int type, __u64 config)
{
	return event_attr(PERF_TYPE_HARDWARE,
			  config | (__u64)pmu_type(pmus[type]) << PERF_PMU_TYPE_SHIFT);
}

TEST_F_TIMEOUT(hybrid, pinned_task, EXEC_TIMEOUT)
{
	for (int type = 0; type < NR_TYPES; type++) {
		struct perf_event_attr own = attr_on(type, PERF_COUNT_HW_INSTRUCTIONS);
		struct perf_event_attr other = attr_on(!type, PERF_COUNT_HW_INSTRUCTIONS);
		int fd = event_open(&own, 0, -1, -1), other_fd = event_open(&other, 0, -1, -1);
		int cpu = cpu_of(type);
		__u64 truth;

		/* The other CPUs' ticks add to the true count, so take that while frozen. */
		pin_to_cpu(cpu);
		sim_inject(cpu, "freeze");
		truth = sim_truth(cpu, "instructions", SIM_USER);
		event_enable(fd);
		event_enable(other_fd);
		sim_inject(cpu, "thaw");
		spin(WORK);
		sim_inject(cpu, "freeze");
		truth = sim_truth(cpu, "instructions", SIM_USER) - truth;
		event_disable(fd);
		sim_inject(cpu, "thaw");

		EXPECT_GE(truth, WORK);
		EXPECT_EQ(truth, event_read(fd));
		EXPECT_EQ(0, event_read(other_fd));
		close(fd);
		close(other_fd);
	}
}

TEST_F_TIMEOUT(hybrid, groups_fit_their_own_pmu, EXEC_TIMEOUT)
{
	static const struct {
		const char	*machines;
		unsigned int	counters[NR_TYPES];
	} rows[] = {
		{ "adl adl-atom", { 8, 6 } },
		{ "lnl lnl-atom", { 10, 8 } },
	};

	for (int type = 0; type < NR_TYPES; type++) {
		struct perf_event_attr attr = attr_on(type, PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
		struct perf_event_attr other = attr_on(!type, PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
		int leader = event_open(&attr, 0, -1, -1);
		unsigned int members = 1;

		EXPECT_EQ(-EINVAL, event_try_open(&other, 0, -1, leader));

		attr.disabled = 0;
		while (members < 20 && event_try_open(&attr, 0, -1, leader) >= 0)
			members++;
		EXPECT_EQ(sim_machine_row(rows)->counters[type], members);
	}
}

/* The first number of the line of command_output[] that has both words, or -1 */
static double number_of(const char *first, const char *second)
{
	for (const char *line = command_output; line; line = strchr(line, '\n')) {
		char text[256];

		line += *line == '\n';
		snprintf(text, sizeof(text), "%.*s", (int)strcspn(line, "\n"), line);
		if (strstr(text, first) && strstr(text, second))
			return strtod(text, NULL);
	}
	return -1;
}

TEST_F_TIMEOUT(hybrid, stat, EXEC_TIMEOUT)
{
	ASSERT_EQ(0, command_run("perf stat -x, --no-scale -e instructions:u %s tell",
				 self->program));

	for (int type = 0; type < NR_TYPES; type++) {
		__s64 retired = number_of(pmus[type], "retired");

		/* The program starts on either. */
		EXPECT_GE(retired, (1 + type) * WORK);
		EXPECT_NEAR(retired, number_of(pmus[type], "instructions"), WORK / 50);
	}
}

TEST_F_TIMEOUT(hybrid, record, EXEC_TIMEOUT)
{
	ASSERT_EQ(0, command_run("perf record -q -e instructions:upp -c %d -o - %s work | %s | %s",
				 WORK / 40, self->program, "perf script -i - -F event,ip,sym",
				 "awk '{ print $1, $3 }' | uniq -c"));

	EXPECT_NEAR(40, number_of("cpu_core", "on_core"), 1);
	EXPECT_NEAR(80, number_of("cpu_atom", "on_atom"), 1);
	EXPECT_EQ(-1, (int)number_of("cpu_core", "on_atom"));
	EXPECT_EQ(-1, (int)number_of("cpu_atom", "on_core"));
}

TEST_F_TIMEOUT(hybrid, topdown, EXEC_TIMEOUT)
{
	static const char * const names[] = {
		"tma_retiring", "tma_bad_speculation", "tma_frontend_bound", "tma_backend_bound",
	};
	static const int shares[NR_TYPES][4] = { { 40, 20, 30, 10 }, { 20, 10, 10, 60 } };

	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++) {
		const int *own = shares[cpu_is_atom(cpu)];

		sim_inject(cpu, "topdown %d %d %d %d", own[0], own[1], own[2], own[3]);
	}
	EXPECT_EQ(0, command_run("perf stat -x, -M TopdownL1 %s work 2>&1 | %s", self->program,
				 "awk -F, '$3 { pmu = $3 } /tma_/ { print $(NF - 1), pmu, $NF }'"));
	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++)
		sim_inject(cpu, "heal");

	for (int type = 0; type < NR_TYPES; type++) {
		for (int i = 0; i < ARRAY_SIZE(names); i++)
			EXPECT_NEAR(10 * shares[type][i], 10 * number_of(pmus[type], names[i]), 10);
	}
}

/* Under emulation, a CPU also retires whatever the others run in the meantime. */
static void work_and_tell(int type, void (*work)(void))
{
	int cpu = cpu_of(type);
	__u64 start;

	pin_to_cpu(cpu);
	start = sim_truth(cpu, "instructions", SIM_USER);
	work();
	printf("%llu retired on %s\n", sim_truth(cpu, "instructions", SIM_USER) - start,
	       pmus[type]);
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "tell")) {
		work_and_tell(CORE, on_core);
		work_and_tell(ATOM, on_atom);
		return 0;
	}

	if (argc != 2 || strcmp(argv[1], "work"))
		return test_harness_run(argc, argv);

	on_core();
	on_atom();
	return 0;
}
