// SPDX-License-Identifier: GPL-2.0
/* What the simulator does not model cannot be opened, and so yields no zeros. */
#include "kselftest_harness.h"

#include "lib/simctl.h"

static int try_open(struct perf_event_attr attr)
{
	int fd = event_try_open(&attr, 0, -1, -1);

	return fd < 0 ? fd : close(fd);
}

TEST(pmus)
{
	static const char * const hidden[] = {
		"intel_pt", "intel_bts", "amd_nb", "amd_l2", "uncore_cha", "uncore_cha_0",
		"uncore_imc", "uncore_imc_0", "uncore_imc_free_running_0",
	};
	struct perf_event_attr attr;

	REQUIRE_SIM();
	for (unsigned int i = 0; i < ARRAY_SIZE(hidden); i++) {
		EXPECT_EQ(-1, pmu_type(hidden[i]))
			TH_LOG("%s", hidden[i]);
	}
	EXPECT_EQ(sim_has_meters(), pmu_type("power") >= 0);
	EXPECT_EQ(sim_has_meters(), pmu_type(sim_is_intel() ? "cstate_core" : "amd_l3") >= 0);
	EXPECT_EQ(sim_has_iio(), pmu_type("uncore_iio_0") >= 0);
	EXPECT_EQ(sim_has_iio(), pmu_type("uncore_iio_free_running_0") >= 0);

	/* Event 0 is the TSC. */
	ASSERT_GE(pmu_type("msr"), 0);
	attr = event_attr(pmu_type("msr"), 0);
	attr.exclude_kernel = 0;
	EXPECT_EQ(0, try_open(attr));
	for (attr.config = 1; attr.config < 16; attr.config++)
		EXPECT_EQ(-EINVAL, try_open(attr));
}

TEST(sampling_modes)
{
	struct perf_event_attr plain = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	struct perf_event_attr attr;

	REQUIRE_SIM();
	plain.sample_period = 100000;
	ASSERT_EQ(0, try_open(plain));

	/* LBR */
	attr = plain;
	attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
	EXPECT_EQ(sim_has_real_events() && sim_branch_records() ? 0 : -EOPNOTSUPP, try_open(attr));

	/* BTS */
	attr = plain;
	attr.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
	attr.sample_period = 1;
	if (sim_is_intel())
		EXPECT_EQ(-EOPNOTSUPP, try_open(attr));

	EXPECT_FALSE(core_pmu_has("format/in_tx"));
	EXPECT_FALSE(core_pmu_has("events/tx-start"));
}

static const struct {
	const char	*machines;
	__u64		config;
} offcore_events[] = {
	{ "skx icx icx-kvm",	0x01b7 },
	{ "spr",		0x012a },
};

TEST(offcore_response)
{
	struct perf_event_attr attr;

	REQUIRE_SIM();
	if (!sim_is_intel())
		SKIP(return, "only Intel has offcore response events");
	if (pmu_type("cpu_core") >= 0)
		SKIP(return, "a hybrid's driver does not probe for the registers");

	attr = event_attr(PERF_TYPE_RAW, sim_machine_row(offcore_events)->config);
	attr.config1 = 0x10001;
	EXPECT_EQ(-ENXIO, try_open(attr));

	for (__u64 op = 0; op < PERF_COUNT_HW_CACHE_OP_MAX; op++) {
		for (__u64 result = 0; result < PERF_COUNT_HW_CACHE_RESULT_MAX; result++) {
			__u64 config = op << 8 | result << 16;

			attr = event_attr(PERF_TYPE_HW_CACHE, config | PERF_COUNT_HW_CACHE_LL);
			EXPECT_LT(try_open(attr), 0);
			attr.config = config | PERF_COUNT_HW_CACHE_NODE;
			EXPECT_LT(try_open(attr), 0);
		}
	}
}

TEST_HARNESS_MAIN
