// SPDX-License-Identifier: GPL-2.0-only
/* The RAPL, cstate and AMD uncore drivers: counts, stops, faults and migration. */
#include <linux/delay.h>
#include <linux/units.h>

#include "../../sim/meter.h"
#include "../lib/fixture.h"

/**
 * struct meter - An event, and the register that it gets if it is alone
 * @name:	That register
 * @needs:	What the machine must have, besides the register
 * @pmu:	The event's PMU
 * @config:	The event
 * @flow:	What it counts, if that has a rate
 * @rate:	The rate, in millions per second
 */
struct meter {
	const char	*name;
	u64		needs;
	const char	*pmu;
	u64		config;
	const char	*flow;
	unsigned int	rate;
};

#define ZEN2	PMU_TEST_NO(PMU_TEST_GLOBAL_REGS)
#define ZEN4	PMU_TEST_GLOBAL_REGS

static const struct meter meters[] = {
	{ "rapl.pkg",	 0,    "power",		2,		"energy-pkg",	100 },
	{ "rapl.cores",	 0,    "power",		1,		"energy-cores",	60 },
	{ "rapl.ram",	 0,    "power",		3,		"energy-ram",	10 },
	{ "rapl.psys",	 0,    "power",		5,		"energy-psys",	150 },
	{ "rapl.core",	 0,    "power_core",	1,		"energy-core",	5 },
	{ "cstate.core", 0,    "cstate_core",	2 },
	{ "cstate.pkg",	 0,    "cstate_pkg",	2 },
	{ "l3.gp0",	 0,    "amd_l3",	0xff04,		"l3-lookups",	10 },
	{ "df.gp0",	 ZEN2, "amd_df",	0x3807,		"df-beats",	50 },
	{ "df.gp0",	 ZEN4, "amd_df",	0x0700fe1f,	"df-beats",	50 },
	{ "umc1.gp0",	 0,    "amd_umc_1",	0x0a,		"umc-commands",	25 },
};

static const struct pmusim_meter_type *type_of(const struct meter *meter)
{
	const struct pmusim_meter_type *type = pmusim_machine()->meters;

	for (; type && type->name; type++) {
		if (!strcmp(meter->name, type->name) ||
		    (type->nr_counters && strstarts(meter->name, type->name)))
			return type;
	}
	return NULL;
}

static const void *meter_gen_params(struct kunit *test, const void *prev, char *desc)
{
	const struct meter *meter = prev ? prev + sizeof(*meter) : meters;

	for (; meter < meters + ARRAY_SIZE(meters); meter++) {
		if (!pmusim_machine() || (type_of(meter) && pmu_test_has(meter->needs))) {
			strscpy(desc, meter->name, KUNIT_PARAM_DESC_SIZE);
			return meter;
		}
	}
	return NULL;
}

static bool is_energy(const struct meter *meter)
{
	return strstarts(meter->name, "rapl");
}

/* What one step of the register adds to the count. Energy is counted in 2^-32 J. */
static u64 unit_of(const struct meter *meter)
{
	return is_energy(meter) ? BIT_ULL(32 - type_of(meter)->energy_unit) : 1;
}

static struct pmu_test_event *open_meter(struct kunit *test, const struct meter *meter)
{
	struct perf_event_attr attr = PMU_TEST_ATTR(pmu_test_type(test, meter->pmu), meter->config);

	return pmu_test_create(test, &attr);
}

static void restore_rate(void *data)
{
	const struct meter *meter = data;

	pmusim_inject(PMU_TEST_CPU, "traffic %s %lu", meter->flow, meter->rate * MEGA);
}

static void set_rate(struct kunit *test, const struct meter *meter, unsigned int rate)
{
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, restore_rate, (void *)meter), 0);
	pmu_test_inject(test, "traffic %s %lu", meter->flow, rate * MEGA);
}

/* An event on a register that holds @value, and that only commands will change. */
static struct pmu_test_event *open_still(struct kunit *test, const struct meter *meter, u64 value)
{
	struct pmu_test_event *event;

	if (meter->flow)
		set_rate(test, meter, 0);

	/* AMD's uncore driver loads its counters itself. */
	if (!type_of(meter)->nr_counters)
		pmu_test_inject(test, "load %s %llu", meter->name, value);
	event = open_meter(test, meter);
	for (int i = 1; i <= 4 && type_of(meter)->nr_counters; i++) {
		event->perf->hw.freq_time_stamp = jiffies - 60 * HZ;
		pmu_test_inject(test, "load %s %llu", meter->name, value * i / 4);
		pmu_test_read(event);
	}

	perf_event_pause(event->perf, true);
	perf_event_enable(event->perf);
	return event;
}

static void move_on(struct kunit *test, const struct meter *meter, u64 amount)
{
	pmu_test_inject(test, "advance %s %llu", meter->name, amount);
}

static void expect_rate(struct kunit *test, const struct meter *meter, unsigned int rate,
			unsigned int ms)
{
	struct pmu_test_event *event = open_meter(test, meter);
	u64 count, enabled, ns, truth;

	msleep(ms);
	count = perf_event_read_value(event->perf, &enabled, &ns);
	truth = mul_u64_u64_div_u64(ns, rate * (is_energy(meter) ? BIT_ULL(32) : MEGA),
				    NSEC_PER_SEC);
	KUNIT_EXPECT_LE_MSG(test, abs_diff(count, truth), truth / 1000 + unit_of(meter),
			    "%llu is not %llu", count, truth);
}

static void counts_the_truth(struct kunit *test)
{
	const struct meter *meter = test->param_value;

	/* Residency is the time that is spent halted, in ticks of a 1 GHz TSC. */
	pmu_test_inject(test, "thaw");
	expect_rate(test, meter, meter->rate ?: 1000, 2000);
}

static void wrap_is_counted(struct kunit *test)
{
	const struct meter *meter = test->param_value;
	const struct pmusim_meter_type *type = type_of(meter);

	/* The driver clears a UMC counter that is half full. A command takes 52 bits. */
	u64 edge = BIT_ULL(min(type->width - type->saturates, 51));
	struct pmu_test_event *event = open_still(test, meter, edge - 5);

	move_on(test, meter, 10);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 10 * unit_of(meter));
	move_on(test, meter, 7);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 17 * unit_of(meter));
}

/* The core calls a PMU with interrupts off. */
static void call(void (*op)(struct perf_event *event, int flags), struct perf_event *event,
		 int flags)
{
	guard(irqsave)();
	op(event, flags);
}

/* This is what the core does to a throttled group. */
static void stopped_event_holds(struct kunit *test)
{
	const struct meter *meter = test->param_value;
	struct pmu_test_event *event = open_still(test, meter, 5000);
	struct perf_event *perf = event->perf;
	u64 unit = unit_of(meter);

	/* A counter with a select stands still by itself. */
	u64 meanwhile = type_of(meter)->nr_counters ? 0 : 2;

	move_on(test, meter, 100);
	call(perf->pmu->stop, perf, 0);
	move_on(test, meter, meanwhile);
	call(perf->pmu->start, perf, PERF_EF_RELOAD);
	move_on(test, meter, 100);
	KUNIT_EXPECT_EQ_MSG(test, pmu_test_read(event), 200 * unit, "after a restart");

	move_on(test, meter, 100);
	call(perf->pmu->stop, perf, 0);
	move_on(test, meter, meanwhile);
	KUNIT_EXPECT_EQ_MSG(test, pmu_test_read(event), 300 * unit, "while stopped");

	move_on(test, meter, meanwhile);
	perf_event_disable(perf);
	KUNIT_EXPECT_EQ_MSG(test, pmu_test_read(event), 300 * unit, "after a second stop");

	perf_event_enable(perf);
	move_on(test, meter, 100);
	KUNIT_EXPECT_EQ_MSG(test, pmu_test_read(event), 400 * unit, "after another run");

	/* AMD's uncore polls once a minute, for as long as it believes an event to be active. */
	if (type_of(meter)->nr_counters) {
		move_on(test, meter, 100);
		ssleep(61);
		KUNIT_EXPECT_EQ_MSG(test, local64_read(&perf->count), 500 * unit, "after a poll");
	}
}

static u64 figure(struct pmu_test_event *event, const char *name)
{
	return pmu_test_figure(event->perf->pmu->dev, name);
}

static void lower_reading_is_absorbed(struct kunit *test)
{
	const struct meter *meter = test->param_value;
	u64 start = is_energy(meter) ? 0x70000000 : BIT_ULL(40);
	struct pmu_test_event *event = open_still(test, meter, start);
	u64 rollbacks = figure(event, "rollbacks"), resets = figure(event, "resets");

	pmu_test_allow_faults();
	pmu_test_inject(test, "rollback %s 1000", meter->name);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 0);
	move_on(test, meter, 1500);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 500 * unit_of(meter));
	KUNIT_EXPECT_EQ(test, figure(event, "rollbacks"), rollbacks + 1);

	pmu_test_inject(test, "load %s 300", meter->name);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 800 * unit_of(meter));
	KUNIT_EXPECT_EQ(test, figure(event, "resets"), resets + 1);
}

/* Whether or not the driver absorbs the step, it adds nothing and cancels out. */
static void step_back_is_no_wrap(struct kunit *test)
{
	struct pmu_test_event *event = open_still(test, meters, 900000);

	pmu_test_allow_faults();
	pmu_test_inject(test, "rollback %s 1000", meters->name);
	KUNIT_EXPECT_LE(test, (s64)pmu_test_read(event), 0);
	move_on(test, meters, 1500);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 500 * unit_of(meters));
}

static void late_poll_is_not_negative(struct kunit *test)
{
	struct pmu_test_event *event = open_still(test, meters, 0);

	event->perf->hw.freq_time_stamp = jiffies - 600 * HZ;
	move_on(test, meters, 0x90000000);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 0x90000000 * unit_of(meters));
}

/* At 4 kW the register wraps in 66 s or less, and only the driver's timer reads it. */
static void no_wrap_between_polls(struct kunit *test)
{
	set_rate(test, meters, 4000);
	expect_rate(test, meters, 4000, 100 * MSEC_PER_SEC);
}

static const struct pmu_test_check rapl_checks[] = {
	PMU_TEST_CHECK(step_back_is_no_wrap, PMU_TEST_METERS),
	PMU_TEST_CHECK(late_poll_is_not_negative, PMU_TEST_METERS),
	PMU_TEST_CHECK(no_wrap_between_polls, PMU_TEST_METERS),
};

PMU_TEST_PARAM(rapl, rapl_checks);

static struct kunit_case meters_cases[] = {
	KUNIT_CASE_PARAM(counts_the_truth, meter_gen_params),
	KUNIT_CASE_PARAM(wrap_is_counted, meter_gen_params),
	KUNIT_CASE_PARAM(stopped_event_holds, meter_gen_params),
	KUNIT_CASE_PARAM(lower_reading_is_absorbed, meter_gen_params),
	PMU_TEST_CHECKS(rapl),
	{ }
};

static struct kunit_suite meters_suite = {
	.name		= "x86_pmu_meters",
	.init		= pmu_test_init,
	.test_cases	= meters_cases,
};

static const void *shared_gen_params(struct kunit *test, const void *prev, char *desc)
{
	do {
		prev = meter_gen_params(test, prev, desc);
	} while (prev && pmusim_machine() && type_of(prev)->per_core);
	return prev;
}

static void throttle(void *info)
{
	struct perf_event *event = info;

	event->pmu->stop(event, 0);
}

static void migration_keeps_the_count(struct kunit *test)
{
	const struct meter *meter = test->param_value;
	struct pmu_test_event *event;
	int cpu;

	if (!cpu_online(1))
		kunit_skip(test, "needs two CPUs");

	/* An idle CPU would let the package's residency advance. */
	for_each_online_cpu(cpu)
		KUNIT_ASSERT_EQ(test, pmusim_inject(cpu, "freeze"), 0);
	event = open_still(test, meter, 5000);

	move_on(test, meter, 100);
	perf_pmu_migrate_context(event->perf->pmu, 0, 1);
	move_on(test, meter, 100);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 200 * unit_of(meter));

	/* A throttled event starts again, and leaves out the time in between. */
	smp_call_function_single(1, throttle, event->perf, true);
	move_on(test, meter, type_of(meter)->nr_counters ? 0 : 7);
	perf_pmu_migrate_context(event->perf->pmu, 1, 0);
	move_on(test, meter, 100);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 300 * unit_of(meter));

	for_each_online_cpu(cpu)
		KUNIT_EXPECT_EQ(test, pmusim_inject(cpu, "thaw"), 0);
}

static struct kunit_case smp_cases[] = {
	KUNIT_CASE_PARAM(migration_keeps_the_count, shared_gen_params),
	{ }
};

static struct kunit_suite smp_suite = {
	.name		= "x86_pmu_smp_meters",
	.init		= pmu_test_init,
	.test_cases	= smp_cases,
};

kunit_test_suites(&meters_suite, &smp_suite);
