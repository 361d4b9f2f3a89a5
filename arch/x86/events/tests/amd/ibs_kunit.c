// SPDX-License-Identifier: GPL-2.0-only
/* IBS: which instruction a sample names, what it says about it, and its NMIs. */
#include <asm/amd/ibs.h>

#include "../lib/nmis.h"
#include "../lib/samples.h"

#define PERIOD		4096
#define SKID		137
#define SWFILT		BIT(0)

struct unit {
	const char		*name;
	u64			needs;
	const char		*pmu;
	u64			config;
	enum pmusim_signal	signal;
};

static const struct unit units[] = {
	{ "cycles",	PMU_TEST_IBS, "ibs_op",    0,		   PMUSIM_CYCLES },
	{ "ops",	PMU_TEST_IBS, "ibs_op",    IBS_OP_CNT_CTL, PMUSIM_UOPS_DISPATCHED },
	{ "fetches",	PMU_TEST_IBS, "ibs_fetch", 0,		   PMUSIM_FETCHES },
};

PMU_TEST_PARAM(unit, units);

static struct perf_event_attr ibs_attr(struct kunit *test, const struct unit *unit, u64 period)
{
	return (struct perf_event_attr)PMU_TEST_ATTR(pmu_test_type(test, unit->pmu), unit->config,
						     .sample_period = period,
						     .sample_type = PERF_SAMPLE_IP);
}

/* The instructions from now until @count more of a signal have occurred */
static u64 distance(struct kunit *test, enum pmusim_signal signal, u64 count)
{
	const struct pmusim_workload *workload = &pmu_test_now(test)->core.workload;

	return pmusim_instructions_for(workload->retired[PMUSIM_BOTH], count,
				       workload->rate[signal]);
}

/* A unit stands still from a sample until the handler has restarted it. */
static void expect_samples(struct kunit *test, struct perf_event_attr *attr,
			   enum pmusim_signal signal, u64 period)
{
	struct pmu_test_event *event = pmu_test_record(test, attr, NULL);
	struct pmu_test_sample sample;
	u64 retired = 0;

	pmu_test_inject(test, "skid %d", SKID);
	for (int i = 0; i < 5; i++) {
		u64 to_go = distance(test, signal, period);

		pmu_test_retire(test, PMUSIM_USER, to_go + SKID - 1);
		KUNIT_EXPECT_FALSE(test, pmu_test_next_sample(test, event, &sample));
		pmu_test_retire(test, PMUSIM_USER, 1);

		KUNIT_ASSERT_TRUE(test, pmu_test_next_sample(test, event, &sample));
		KUNIT_EXPECT_EQ(test, sample.word[0],
				pmu_test_address(PMUSIM_USER, retired + to_go));
		KUNIT_EXPECT_EQ(test, sample.header.misc,
				PERF_RECORD_MISC_USER | PERF_RECORD_MISC_EXACT_IP);
		retired += to_go + SKID;
	}
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 5 * period);
}

static void skid_changes_nothing(struct kunit *test)
{
	const struct unit *unit = test->param_value;
	struct perf_event_attr attr = ibs_attr(test, unit, PERIOD + 15);

	expect_samples(test, &attr, unit->signal, PERIOD);
}

/* The op unit has seven more bits for its maximum, which lie apart from the rest. */
static void period_in_config(struct kunit *test)
{
	const struct unit *unit = test->param_value;
	struct perf_event_attr attr = ibs_attr(test, unit, 0);
	u64 high = unit->signal == PMUSIM_FETCHES ? 0 : 5 << 20;

	attr.config |= high | PERIOD >> 4;
	expect_samples(test, &attr, unit->signal, high + PERIOD);
}

static void stop_keeps_the_count(struct kunit *test)
{
	const struct unit *unit = test->param_value;
	struct perf_event_attr attr = ibs_attr(test, unit, PERIOD);
	struct pmu_test_event *event = pmu_test_create(test, &attr);

	pmu_test_retire(test, PMUSIM_USER, distance(test, unit->signal, PERIOD + PERIOD / 2 + 8));
	perf_event_disable(event->perf);
	KUNIT_EXPECT_EQ(test, event->samples, 1);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event) & ~15ULL, PERIOD + PERIOD / 2);
}

static void rings_are_filtered_by_software(struct kunit *test)
{
	const struct unit *unit = test->param_value;
	struct perf_event_attr attr = ibs_attr(test, unit, PERIOD);
	struct pmu_test_event *event;

	attr.exclude_kernel = 1;
	KUNIT_EXPECT_EQ(test, PTR_ERR(pmu_test_try_open(test, &attr, NULL)), -EINVAL);

	attr.config2 = SWFILT;
	event = pmu_test_create(test, &attr);
	pmu_test_retire(test, PMUSIM_KERNEL, distance(test, unit->signal, 3 * PERIOD + 100));
	pmu_test_retire(test, PMUSIM_USER, distance(test, unit->signal, 2 * PERIOD));
	KUNIT_EXPECT_EQ(test, event->samples, 2);
}

static void bad_events_are_refused(struct kunit *test)
{
	const struct unit *unit = test->param_value;
	u64 too_short = unit->signal == PMUSIM_FETCHES ? 15 : 128;
	struct perf_event_attr attr = ibs_attr(test, unit, too_short);
	struct pmu_test_event *leader;

	KUNIT_EXPECT_EQ(test, PTR_ERR(pmu_test_try_open(test, &attr, NULL)), -EINVAL);

	attr.sample_period = PERIOD;
	leader = pmu_test_open(test, &attr, NULL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(pmu_test_try_open(test, &attr, leader)), -EINVAL);
	KUNIT_EXPECT_EQ(test, perf_event_period(leader->perf, PERIOD + 1), -EINVAL);
	KUNIT_EXPECT_EQ(test, perf_event_period(leader->perf, PERIOD + 16), 0);
}

static void throttled_until_the_tick(struct kunit *test)
{
	const struct unit *unit = test->param_value;
	struct perf_event_attr attr = ibs_attr(test, unit, PERIOD);
	struct pmu_test_event *event;

	pmu_test_throttle_every_sample(test);
	event = pmu_test_create(test, &attr);

	guard(irqsave)();
	for (int tick = 1; tick <= 3; tick++) {
		perf_event_task_tick();
		pmusim_retire(PMU_TEST_CPU, PMUSIM_USER, distance(test, unit->signal, 3 * PERIOD));
		KUNIT_EXPECT_EQ(test, event->samples, tick);
	}
}

static void deliver_at_zero(struct pmusim_cpu *sim, enum pmusim_access access, u32 reg, u64 value)
{
	int *countdown = sim->on_access_data;

	if (!(*countdown)--)
		release_oldest(sim, NULL);
}

static void check_address(struct pmu_test_event *event, struct perf_sample_data *data,
			  struct pt_regs *regs)
{
	*(u64 *)event->data = regs->ip;
}

/* The NMI comes at each access while one event replaces another, and then after. */
static void every_access(struct kunit *test)
{
	const struct unit *unit = test->param_value;
	struct perf_event_attr attr = ibs_attr(test, unit, PERIOD);
	int *countdown = kunit_kzalloc(test, sizeof(*countdown), GFP_KERNEL);
	u64 retired = 0, address;
	int at = 0;

	KUNIT_ASSERT_NOT_NULL(test, countdown);
	attr.disabled = 1;
	do {
		struct pmu_test_event *event = pmu_test_create(test, &attr);
		struct pmu_test_event *next = pmu_test_create(test, &attr);
		u64 to_go = distance(test, unit->signal, PERIOD);

		event->on_sample = check_address;
		event->data = &address;
		perf_event_enable(event->perf);
		pmu_test_inject(test, "hold");
		pmu_test_retire(test, PMUSIM_USER, to_go);
		retired += to_go;

		*countdown = at;
		pmu_test_on_access(test, deliver_at_zero, countdown);
		perf_event_disable(event->perf);
		perf_event_enable(next->perf);
		pmu_test_on_access(test, NULL, NULL);
		deliver_one();

		/* The driver drops a sample that it has stopped, but gives it to nobody else. */
		if (event->samples)
			KUNIT_EXPECT_EQ(test, address, pmu_test_address(PMUSIM_USER, retired));
		KUNIT_EXPECT_LE_MSG(test, event->samples, 1, "access %d", at);
		KUNIT_EXPECT_EQ_MSG(test, next->samples, 0, "access %d", at);
		KUNIT_EXPECT_EQ_MSG(test, pmu_test_delta(test, unknown_nmis), 0, "access %d", at);

		pmu_test_close(test, event);
		pmu_test_close(test, next);
		at++;
	} while (*countdown < 0);
	KUNIT_EXPECT_GT(test, at, 3);
}

static void precise_cycles_are_forwarded(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(CPU_CYCLES, .sample_period = PERIOD,
						  .precise_ip = 1, .sample_type = PERF_SAMPLE_IP);

	expect_samples(test, &attr, PMUSIM_CYCLES, PERIOD);
}

static void precise_ops_are_forwarded(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_RAW(0xc1, .sample_period = PERIOD, .precise_ip = 2,
						   .sample_type = PERF_SAMPLE_IP);
	struct perf_event_attr other = PMU_TEST_HW(INSTRUCTIONS, .sample_period = PERIOD,
						   .precise_ip = 1);

	KUNIT_EXPECT_TRUE(test, IS_ERR(pmu_test_try_open(test, &other, NULL)));
	expect_samples(test, &attr, PMUSIM_UOPS_DISPATCHED, PERIOD);
}

/* One NMI finds the work of three, and the other two must not be unknown. */
static void share_nmi(struct kunit *test, bool stop)
{
	struct perf_event_attr core = PMU_TEST_HW(INSTRUCTIONS, .sample_period = 10 * PERIOD);
	struct perf_event_attr op = ibs_attr(test, &units[0], PERIOD);
	struct perf_event_attr fetch = ibs_attr(test, &units[2], PERIOD);
	struct pmu_test_event *events[] = {
		pmu_test_create(test, &core), pmu_test_create(test, &op),
		pmu_test_create(test, &fetch),
	};
	unsigned int nmis = 0;

	/* Earlier tests have stopped both units, which then wait for an NMI. */
	count_swallowed(test);

	pmu_test_inject(test, "hold");
	pmu_test_retire(test, PMUSIM_USER, 10 * PERIOD);
	for (int i = 1; i < ARRAY_SIZE(events) && stop; i++)
		perf_event_disable(events[i]->perf);

	while (deliver_one())
		nmis++;
	KUNIT_EXPECT_EQ(test, nmis, 3);
	for (int i = 0; i < ARRAY_SIZE(events); i++)
		KUNIT_EXPECT_EQ(test, events[i]->samples, !i || !stop);
}

static void nmi_is_shared(struct kunit *test)
{
	share_nmi(test, false);
}

static void late_nmi_is_shared(struct kunit *test)
{
	share_nmi(test, true);
}

static struct pmu_test_event *record_ops(struct kunit *test, u64 config, u64 sample_type)
{
	struct perf_event_attr attr = ibs_attr(test, &units[0], PERIOD);

	attr.config = config;
	attr.sample_type = sample_type;
	return pmu_test_record(test, &attr, NULL);
}

/* The op's address does not go with the stack pointer of the NMI. */
static void call_chain_is_the_nmi_s(struct kunit *test)
{
	struct pmu_test_event *event = record_ops(test, 0, PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN);
	u64 to_go = distance(test, PMUSIM_CYCLES, PERIOD);
	struct pmu_test_sample sample;

	pmu_test_retire(test, PMUSIM_KERNEL, to_go);
	KUNIT_ASSERT_TRUE(test, pmu_test_next_sample(test, event, &sample));
	KUNIT_EXPECT_EQ(test, sample.word[0], pmu_test_address(PMUSIM_KERNEL, to_go));
	KUNIT_ASSERT_GE(test, sample.word[1], 2);
	KUNIT_EXPECT_EQ(test, sample.word[2], PERF_CONTEXT_KERNEL);
	KUNIT_EXPECT_TRUE(test, core_kernel_text(sample.word[3]));
}

static void raw_data_has_the_registers(struct kunit *test)
{
	struct pmu_test_event *event = record_ops(test, 0, PERF_SAMPLE_IP | PERF_SAMPLE_RAW);
	struct pmu_test_sample sample;

	pmu_test_retire(test, PMUSIM_USER, distance(test, PMUSIM_CYCLES, PERIOD));
	KUNIT_ASSERT_TRUE(test, pmu_test_next_sample(test, event, &sample));
	KUNIT_EXPECT_EQ(test, upper_32_bits(sample.word[1]), pmusim_machine()->ibs_caps);
	KUNIT_EXPECT_EQ(test, sample.word[2], IBS_OP_VAL | IBS_OP_ENABLE | PERIOD >> 4);
	KUNIT_EXPECT_EQ(test, sample.word[3], sample.word[0]);
}

/* Return: An event that has the weights and data sources of 1000 ops. */
static struct pmu_test_event *sample_memory(struct kunit *test)
{
	struct pmu_test_event *event = record_ops(test, 0, PERF_SAMPLE_WEIGHT_STRUCT |
							   PERF_SAMPLE_DATA_SRC);

	for (int i = 0; i < 1000; i++) {
		guard(irqsave)();
		perf_event_task_tick();
		pmusim_retire(PMU_TEST_CPU, PMUSIM_USER, distance(test, PMUSIM_CYCLES, PERIOD));
	}
	return event;
}

static void data_sources(struct kunit *test)
{
	struct pmu_test_event *event = sample_memory(test);
	unsigned int loads = 0, stores = 0, levels[16] = { };
	struct pmu_test_sample sample;

	while (pmu_test_next_sample(test, event, &sample)) {
		union perf_mem_data_src source = { sample.word[1] };

		stores += source.mem_op == PERF_MEM_OP_STORE;
		if (source.mem_op == PERF_MEM_OP_LOAD) {
			levels[source.mem_lvl_num]++;
			loads++;
		}
	}

	KUNIT_EXPECT_EQ(test, event->samples, 1000);
	KUNIT_EXPECT_EQ(test, loads, 300);
	KUNIT_EXPECT_EQ(test, stores, 100);
	KUNIT_EXPECT_EQ(test, levels[PERF_MEM_LVLNUM_L1], 288);
	KUNIT_EXPECT_EQ(test, levels[PERF_MEM_LVLNUM_L2], 2);
	KUNIT_EXPECT_EQ(test, levels[PERF_MEM_LVLNUM_RAM], 1);
}

/* CONFIG_INIT_STACK_ALL_ZERO hides a field that is left out. */
static void weight_is_all_set(struct kunit *test)
{
	struct pmu_test_event *event = sample_memory(test);
	struct pmu_test_sample sample;
	unsigned int misses = 0;

	while (pmu_test_next_sample(test, event, &sample)) {
		union perf_sample_weight weight = { sample.word[0] };

		if (!weight.full)
			continue;
		KUNIT_ASSERT_EQ(test, weight.var1_dw, PMUSIM_MISS_LATENCY);
		KUNIT_ASSERT_GT(test, weight.var2_w, PMUSIM_MISS_LATENCY);
		KUNIT_ASSERT_EQ(test, weight.var3_w, 0);
		misses++;
	}
	KUNIT_EXPECT_EQ(test, misses, 12);
}

static void only_l3_misses(struct kunit *test)
{
	struct pmu_test_event *event = record_ops(test, IBS_OP_L3MISSONLY, PERF_SAMPLE_DATA_SRC);
	struct pmu_test_sample sample;

	pmu_test_retire(test, PMUSIM_USER, distance(test, PMUSIM_CYCLES, 3000 * PERIOD + 100));
	while (pmu_test_next_sample(test, event, &sample)) {
		union perf_mem_data_src source = { sample.word[0] };

		KUNIT_EXPECT_EQ(test, (u64)source.mem_lvl_num, PERF_MEM_LVLNUM_RAM);
	}
	KUNIT_EXPECT_EQ(test, event->samples, 3);
}

static const struct pmu_test_check checks[] = {
	PMU_TEST_CHECK(precise_cycles_are_forwarded, PMU_TEST_IBS),
	PMU_TEST_CHECK(precise_ops_are_forwarded, PMU_TEST_IBS),
	PMU_TEST_CHECK(nmi_is_shared, PMU_TEST_IBS),
	PMU_TEST_CHECK(late_nmi_is_shared, PMU_TEST_IBS),
	PMU_TEST_CHECK(call_chain_is_the_nmi_s, PMU_TEST_IBS),
	PMU_TEST_CHECK(raw_data_has_the_registers, PMU_TEST_IBS),
	PMU_TEST_CHECK(data_sources, PMU_TEST_IBS),
	PMU_TEST_CHECK(weight_is_all_set, PMU_TEST_IBS),
	PMU_TEST_CHECK(only_l3_misses, PMU_TEST_IBS_ZEN4),
};

PMU_TEST_PARAM(samples, checks);

static struct kunit_case ibs_cases[] = {
	KUNIT_CASE_PARAM(skid_changes_nothing, unit_gen_params),
	KUNIT_CASE_PARAM(period_in_config, unit_gen_params),
	KUNIT_CASE_PARAM(stop_keeps_the_count, unit_gen_params),
	KUNIT_CASE_PARAM(rings_are_filtered_by_software, unit_gen_params),
	KUNIT_CASE_PARAM(bad_events_are_refused, unit_gen_params),
	KUNIT_CASE_PARAM(throttled_until_the_tick, unit_gen_params),
	KUNIT_CASE_PARAM(every_access, unit_gen_params),
	PMU_TEST_CHECKS(samples),
	{ }
};

/* A stop leaves the driver waiting for an NMI. Do not let it take another suite's. */
static void ibs_exit(struct kunit_suite *suite)
{
	if (pmusim_machine() && pmu_test_has(PMU_TEST_IBS))
		pmusim_inject(PMU_TEST_CPU, "nmi serr");
}

static struct kunit_suite ibs_suite = {
	.name		= "x86_pmu_ibs",
	.init		= pmi_init,
	.suite_exit	= ibs_exit,
	.test_cases	= ibs_cases,
};

kunit_test_suite(ibs_suite);
