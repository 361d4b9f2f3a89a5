// SPDX-License-Identifier: GPL-2.0
/* The machine has the documented counters, and the driver offers those and no more. */
#include <signal.h>
#include <sys/wait.h>

#include "kselftest_harness.h"

#include "lib/event.h"
#include "lib/ring.h"
#include "lib/sim_features.h"

/* As in Documentation/arch/x86/pmusim.rst */
static const struct machine {
	const char	*name;
	unsigned int	general;
	unsigned int	fixed;
	unsigned int	issue_width;
	unsigned int	metrics;
	bool		global_regs;
	bool		iio;
	bool		pairs;
	bool		northbridge;
} machines[] = {
	{ "skx",  4, 3, 4, 0, .global_regs = true, .iio = true },
	{ "icx",  8, 4, 5, 4, .global_regs = true, .iio = true },
	{ "spr",  8, 4, 6, 8, .global_regs = true },
	{ "adl",  8, 4, 6, 8, .global_regs = true },
	{ "lnl", 10, 4, 8, 8, .global_regs = true },
	{ "k10",  4, 0, 3, 0, .northbridge = true },
	{ "zen2", 6, 0, 6, 0, .pairs = true },
	{ "zen4", 6, 0, 6, 0, .pairs = true, .global_regs = true },
	{ "adl-atom", 6, 3, 5, 0, .global_regs = true },
	{ "lnl-atom", 8, 6, 8, 0, .global_regs = true },
	{ "icx-kvm",  8, 3, 5, 0, .global_regs = true },
	{ "zen4-kvm", 6, 0, 6, 0, .pairs = true, .global_regs = true },
};

/* Other tests skip for a feature that is missing, so none may go missing. */
TEST(features_as_documented)
{
	const struct machine *machine;

	REQUIRE_SIM();
	machine = sim_machine_row(machines);
	EXPECT_EQ(machine->general, sim_general_counters());
	EXPECT_EQ(machine->fixed, sim_fixed_counters());
	EXPECT_EQ(machine->issue_width, sim_issue_width());
	EXPECT_EQ(machine->metrics, sim_metrics());
	EXPECT_EQ(machine->global_regs, sim_has_global_regs());
	EXPECT_EQ(machine->iio, sim_has_iio());
	EXPECT_EQ(machine->pairs, sim_has_counter_pairs());
	EXPECT_EQ(machine->northbridge, sim_has_northbridge_events());
	EXPECT_EQ(sim_is_intel() && !sim_is_kvm_guest(), sim_has_pebs());
	EXPECT_EQ(machine->pairs && !sim_is_kvm_guest(), sim_has_ibs());
	EXPECT_EQ(!machine->northbridge && !sim_is_kvm_guest(), sim_has_meters());
}

/* No fixed counter counts branches. */
TEST(group_fills_general_counters)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE,
						 PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
	int leader;

	REQUIRE_SIM();
	leader = event_open(&attr, 0, -1, -1);

	attr.disabled = 0;
	for (unsigned int i = 1; i < sim_general_counters(); i++)
		ASSERT_LE(0, event_try_open(&attr, 0, -1, leader));
	EXPECT_EQ(-EINVAL, event_try_open(&attr, 0, -1, leader));
}

/* The signal that ends a process which may use RDPMC and reads @index, or zero. */
static int signal_of(__u32 index)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
	pid_t child = fork();
	int status;

	if (!child) {
		ring_map(event_open(&attr, 0, -1, -1), 0);
		rdpmc(index);
		_exit(0);
	}
	if (child < 0 || waitpid(child, &status, 0) != child || WEXITSTATUS(status))
		ksft_exit_fail_msg("cannot try RDPMC in a child\n");
	return WTERMSIG(status);
}

TEST(rdpmc_ends_at_last_counter)
{
	REQUIRE_SIM();
	EXPECT_EQ(0, signal_of(sim_general_counters() - 1));

	/* AMD's uncore has the indices after those of the core. */
	EXPECT_EQ(SIGSEGV, signal_of(sim_has_meters() && !sim_is_intel() ? 28 :
				     sim_general_counters()));
}

TEST_HARNESS_MAIN
