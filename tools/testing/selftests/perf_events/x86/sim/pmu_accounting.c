// SPDX-License-Identifier: GPL-2.0
/* sysfs, the tracepoint and perf stat tell of registers that stepped back or were cleared. */
#include <string.h>
#include <unistd.h>

#include "kselftest_harness.h"

#include "lib/accounting.h"
#include "lib/command.h"
#include "lib/event.h"
#include "lib/sim_features.h"

#define TRACING		"/sys/kernel/tracing"
#define TRACEPOINT	"events/x86_pmu/counter_fault/enable"

FIXTURE(told) {
	int fd;
};

FIXTURE_SETUP(told)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);

	REQUIRE_SIM();
	pin_to_cpu(0);
	self->fd = event_open(&attr, 0, -1, -1);
}

FIXTURE_TEARDOWN(told)
{
}

static void fault(int fd, const char *command)
{
	event_enable(fd);
	event_read(fd);
	sim_inject(0, "%s", command);
	event_read(fd);
	event_disable(fd);
}

TEST_F(told, by_sysfs)
{
	__u64 rollbacks = accounting_figure("*", "rollbacks");
	__u64 resets = accounting_figure("*", "resets");
	__u64 own = accounting_figure(core_pmu, "resets");

	EXPECT_EQ(0, access("/sys/bus/event_source/devices/msr/accounting/resets", R_OK));

	fault(self->fd, "rollback active 50000");
	EXPECT_EQ(rollbacks + 1, accounting_figure("*", "rollbacks"));
	EXPECT_EQ(resets, accounting_figure("*", "resets"));

	fault(self->fd, "zero active");
	EXPECT_EQ(rollbacks + 1, accounting_figure("*", "rollbacks"));
	EXPECT_EQ(resets + 1, accounting_figure("*", "resets"));
	EXPECT_EQ(own + 1, accounting_figure(core_pmu, "resets"));
}

#define TRACED(kind)	" config=0x1 kind=" kind " prev=0x8"

TEST_F_TIMEOUT(told, by_tracepoint, EXEC_TIMEOUT)
{
	/* The records of an earlier run must not pass for this one's. */
	ASSERT_EQ(0, command_run("cd " TRACING " && : >trace && echo 1 >" TRACEPOINT));
	fault(self->fd, "rollback active 50000");
	fault(self->fd, "zero active");
	ASSERT_EQ(0, command_run("cd " TRACING " && echo 0 >" TRACEPOINT " && cat trace"));

	EXPECT_NE(NULL, strstr(command_output, "counter_fault: pmu=cpu"));
	EXPECT_NE(NULL, strstr(command_output, TRACED("rollback")));
	EXPECT_NE(NULL, strstr(command_output, TRACED("reset")));
}

/* The last line of perf stat's output, for a run of the shell @command. */
static const char *stat_note(const char *options, const char *command)
{
	command_run("perf stat %s -e instructions:u -- sh -c '%s' 2>&1 | grep . | tail -n 1",
		    options, command);
	return command_output;
}

#define ZERO	"echo zero active >" SIM_DIR "/cpu0/inject"
#define NOTE	"Note: counts may be too low after 0 rollback(s) and 1 reset(s) of counter registers.\n"

TEST_F_TIMEOUT(told, by_perf_stat, EXEC_TIMEOUT)
{
	REQUIRE_PERF_TOOL();
	accounting_allow_faults();
	EXPECT_STREQ(NOTE, stat_note("", ZERO));
	EXPECT_STREQ("# " NOTE, stat_note("-x,", ZERO));
	EXPECT_STREQ("{\"counter-rollbacks\" : 0, \"counter-resets\" : 1}\n",
		     stat_note("-j", ZERO));

	/* Earlier faults are not this run's. */
	EXPECT_NE(NULL, strstr(stat_note("-x,", "true"), "instructions"));
}

FIXTURE(iio) {
	int fd;
};

/* The free-running bandwidth counter of port 0, which has at least 36 bits */
FIXTURE_SETUP(iio)
{
	struct perf_event_attr attr;

	REQUIRE_SIM_IIO();
	pin_to_cpu(0);
	attr = event_attr(pmu_type("uncore_iio_free_running_0"), 0x20ff);
	attr.exclude_kernel = 0;
	sim_inject(0, "traffic iio0.in0 0");
	sim_inject(0, "load iio0.bw0 0x800000000");
	self->fd = event_open(&attr, -1, 0, -1);
	event_enable(self->fd);
}

FIXTURE_TEARDOWN(iio)
{
	if (sim_has_iio())
		sim_inject(0, "traffic iio0.in0 100000000");
}

static __u64 iio_figure(const char *file)
{
	return accounting_figure("uncore_iio_free_running_0", file);
}

TEST_F(iio, rollback)
{
	__u64 rollbacks = iio_figure("rollbacks");

	sim_inject(0, "rollback iio0.bw0 1000");
	EXPECT_EQ(0, event_read(self->fd));
	sim_inject(0, "advance iio0.bw0 1500");
	EXPECT_EQ(500, event_read(self->fd));
	EXPECT_EQ(rollbacks + 1, iio_figure("rollbacks"));
}

TEST_F(iio, reset)
{
	__u64 resets = iio_figure("resets");

	sim_inject(0, "load iio0.bw0 70");
	EXPECT_EQ(70, event_read(self->fd));
	EXPECT_EQ(resets + 1, iio_figure("resets"));
}

TEST_F(iio, nearly_full_wrap)
{
	__u64 faults = iio_figure("rollbacks") + iio_figure("resets");
	__u64 most = (1ULL << 36) - (1ULL << 30), all = (1ULL << 36) - 1;

	sim_inject(0, "advance iio0.bw0 %llu", most);
	EXPECT_EQ(most, event_read(self->fd));

	/* With time enough for it, even the last step of a wrap counts. */
	sleep(4);
	sim_inject(0, "advance iio0.bw0 %llu", all);
	EXPECT_EQ(most + all, event_read(self->fd));
	EXPECT_EQ(faults, iio_figure("rollbacks") + iio_figure("resets"));
}

TEST_HARNESS_MAIN
