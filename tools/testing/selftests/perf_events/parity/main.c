// SPDX-License-Identifier: GPL-2.0
/* Run the trials of one test, or list the tests; see parity.h. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../lib/accounting.h"
#include "parity.h"

static const struct test {
	const char	*name;
	void		(*run)(void);
	const char	*needs;
} tests[] = {
	{ "open",		test_open },
	{ "steady",		test_steady },
	{ "read",		test_read },
	{ "sleep",		test_sleep },
	{ "switch",		test_switch },
	{ "disable",		test_disable },
	{ "period",		test_period },
	{ "refresh",		test_refresh },
	{ "reset",		test_reset },
	{ "reschedule",		test_reschedule },
	{ "multiplex",		test_multiplex },
	{ "inherit",		test_inherit },
	{ "close",		test_close },
	{ "pair",		test_pair },
	{ "live",		test_live },
	{ "nmi",		test_nmi },
	{ "sampled-read",	test_sampled_read },
	{ "topdown",		test_topdown,	"topdown" },
	{ "rdpmc",		test_rdpmc,	"topdown" },
	{ "pebs",		test_pebs,	"pebs" },
	{ "ibs",		test_ibs,	"ibs" },
	{ "real_branches",	test_branches,	"lbr" },
};

static void run_trial(const struct test *test, __u64 seed, unsigned int trial)
{
	struct perf_event_attr idle = instructions_attr();
	int keeper = -1;
	pid_t child;

	setting_choose(test->name, seed, trial);
	setting_apply();

	/* Stock crashes if a PEBS PMI comes while it frees the DS area. Any event keeps that. */
	if (test->run == test_pebs && (setting.late || setting.skid))
		keeper = event_open(&idle, 0, -1, -1);

	child = fork_resident();
	if (!child) {
		counters_init();
		test->run();
		leave();
	}
	reap(child);

	await_pmi(retire_elsewhere);
	if (keeper >= 0)
		close(keeper);
	setting_check_watchdog();
	complaints_report();
}

static bool machine_has(const char *feature)
{
	if (!strcmp(feature, "topdown"))
		return sim_metrics();
	if (!strcmp(feature, "lbr"))
		return sim_branch_records();
	return strcmp(feature, "pebs") ? sim_has_ibs() : sim_has_pebs();
}

static unsigned int parse(const char *text)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (end == text || *end || value != (unsigned int)value)
		ksft_exit_fail_msg("%s is not a number from 0 to 2^32 - 1\n", text);
	return value;
}

int main(int argc, char **argv)
{
	const struct test *test, *end = tests + ARRAY_SIZE(tests);
	unsigned int seed, first, count;

	if (argc == 2 && !strcmp(argv[1], "-l")) {
		for (test = tests; test < end; test++)
			printf("%s %s\n", test->name, test->needs ?: "");
		return 0;
	}
	if (argc != 5)
		ksft_exit_fail_msg("usage: %s -l | TEST SEED FIRST-TRIAL TRIALS\n", argv[0]);

	for (test = tests; strcmp(test->name, argv[1]);) {
		if (++test == end)
			ksft_exit_fail_msg("there is no test %s; -l lists them\n", argv[1]);
	}
	seed = parse(argv[2]);
	first = parse(argv[3]);
	count = parse(argv[4]);

	if (!sim_machine())
		ksft_exit_skip("the PMU is not simulated\n");
	if (test->needs && !machine_has(test->needs))
		ksft_exit_skip("the machine has no %s\n", test->needs);

	/* They are reported trial by trial. */
	accounting_allow_faults();

	pin_to_cpu(0);
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		ksft_exit_fail_perror("sched_setscheduler()");
	machine_init();
	complaints_init();

	for (unsigned int i = 0; i < count; i++)
		run_trial(test, seed, first + i);

	setting = (struct setting){ };
	setting_apply();
	inject("thaw");
	return 0;
}
