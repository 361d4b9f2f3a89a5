// SPDX-License-Identifier: GPL-2.0
/* The statistics count each register access, and each rule that one breaks. */
#include "kselftest_harness.h"

#include "lib/ring.h"
#include "lib/simctl.h"

#define INTEL_SELECT(n)	(0x186 + (n))
#define AMD_SELECT(n)	(0xc0010000 + (n))
#define SLOTS		0x30c
#define METRICS		0x329
#define FIXED_CTRL	0x38d
#define GLOBAL_CTRL	0x38f

/* Enabled in both rings */
#define ON		0x430000

FIXTURE(stats) {
};

FIXTURE_SETUP(stats)
{
	REQUIRE_FROZEN_SIM();
	sim_inject(0, "reset");
}

FIXTURE_TEARDOWN_PARENT(stats)
{
	simctl_restore(0);
}

TEST_F(stats, msr_accesses)
{
	__u32 select = sim_is_intel() ? INTEL_SELECT(3) : AMD_SELECT(3);
	__u64 reads = sim_stat(0, "rdmsr"), writes = sim_stat(0, "wrmsr");

	simctl_wrmsr(select, 0xc0);
	EXPECT_EQ(0xc0, sim_value(0, "registers", "gp3", 1));
	EXPECT_EQ(0xc0, simctl_rdmsr(select));
	EXPECT_EQ(0xc0, simctl_rdmsr(select));

	/* EFER is not simulated. */
	simctl_rdmsr(0xc0000080);
	EXPECT_EQ(reads + 2, sim_stat(0, "rdmsr"));
	EXPECT_EQ(writes + 1, sim_stat(0, "wrmsr"));
}

TEST_F(stats, rdpmc_and_lvtpc)
{
	int fd = simctl_open_sampler(0);
	struct perf_event_mmap_page *page = ring_map(fd, 1);
	__u64 user = sim_stat(0, "user-rdpmc"), kernel = sim_stat(0, "rdpmc");
	__u64 lvtpc = sim_stat(0, "lvtpc-writes");

	for (int i = 0; i < 3; i++)
		rdpmc(page->index - 1);
	event_read(fd);
	EXPECT_EQ(user + 3, sim_stat(0, "user-rdpmc"));
	EXPECT_EQ(kernel + 1, sim_stat(0, "rdpmc"));

	/* A PMI masks Intel's, so the driver has to write it. */
	sim_inject(0, "retire user %llu", LONG_PERIOD);
	EXPECT_EQ(0x400, sim_register(0, "lvtpc"));
	if (sim_is_intel())
		EXPECT_GT(sim_stat(0, "lvtpc-writes"), lvtpc);
}

/* Writing @value to @msr adds one to @stat, and to the sum if that is a rule. */
static void expect_counted(struct __test_metadata *_metadata, const char *stat, __u32 msr,
			   __u64 value)
{
	__u64 own = sim_stat(0, stat), all = sim_stat(0, "broken-rules");

	simctl_wrmsr(msr, value);
	sim_inject(0, "reset");

	EXPECT_EQ(own + 1, sim_stat(0, stat))
		TH_LOG("%s", stat);
	EXPECT_EQ(all + !strncmp(stat, "rule-", 5), sim_stat(0, "broken-rules"));
}

/* An event, and the select register of a counter that cannot count it */
static const struct misplacement {
	const char	*machines;
	__u32		msr;
	__u64		event;
} misplacements[] = {
	{ "skx",	INTEL_SELECT(0),	0x01c0 },
	{ "icx",	INTEL_SELECT(4),	0x81d0 },
	{ "spr adl lnl", INTEL_SELECT(1),	0x08a4 },
	{ "zen2 zen4",	AMD_SELECT(1),		0xff03 },
	{ "adl-atom lnl-atom", INTEL_SELECT(2),	0x05d0 },
	{ "k10 icx-kvm zen4-kvm" },
};

TEST_F(stats, broken_rules)
{
	const struct misplacement *misplaced = sim_machine_row(misplacements);

	if (misplaced->msr)
		expect_counted(_metadata, "rule-misplaced", misplaced->msr, ON | misplaced->event);
	if (sim_has_counter_pairs() && !sim_is_kvm_guest())
		expect_counted(_metadata, "rule-unpaired", AMD_SELECT(0), ON | 0xff03);

	if (sim_is_intel()) {
		expect_counted(_metadata, "unmodelled-events", INTEL_SELECT(0), ON | 0x01c7);
	} else {
		expect_counted(_metadata, "rule-reserved", AMD_SELECT(0), 1 << 19);
		expect_counted(_metadata, "unmodelled-events", AMD_SELECT(0), ON | 0x00c7);
	}

	if (sim_metrics()) {
		__u64 stale;

		expect_counted(_metadata, "rule-metrics-order", METRICS, 0xff);

		stale = sim_stat(0, "rule-metrics-stale");
		simctl_wrmsr(SLOTS, 1000);
		simctl_wrmsr(FIXED_CTRL, 0x3000);
		simctl_wrmsr(GLOBAL_CTRL, 1ULL << 48 | 1ULL << 35);
		sim_inject(0, "retire user 1000");
		simctl_rdmsr(METRICS);
		EXPECT_EQ(stale + 1, sim_stat(0, "rule-metrics-stale"));
	}
}

TEST_HARNESS_MAIN
