// SPDX-License-Identifier: GPL-2.0-only
/*
 * The Intel uncore driver's counts, against the simulator's truth.
 *
 * The uncore follows time, which cannot be frozen. So a count has to lie
 * between the truth from just inside its start and end, and from just outside.
 */
#include <linux/delay.h>
#include <linux/units.h>

#include "../lib/fixture.h"

#define RUN_MS		20

#define GENERAL		"uncore_iio_%u"
#define FREE_RUNNING	"uncore_iio_free_running_%u"

#define PORT		2
#define CLOCK_EVENT	0x01
#define DEVICE_WRITES	(0x0183 | BIT_ULL(36 + PORT))
#define CPU_WRITES	(0x01c0 | BIT_ULL(36 + PORT))
#define FREE(umask)	((umask) << 8 | 0xff)

/**
 * struct source - An event of an IIO box, and what it should count
 * @pmu:	Format of the PMU's name
 * @config:	The event
 * @direction:	The traffic of PORT that it follows
 * @per_32_bytes: Its counts for every 32 bytes of that; zero for the clock
 */
struct source {
	const char		*pmu;
	u64			config;
	enum pmusim_direction	direction;
	unsigned int		per_32_bytes;
};

static const struct source clock_event = { GENERAL, CLOCK_EVENT };
static const struct source free_clock = { FREE_RUNNING, FREE(0x10) };
/* These count three quarters and one quarter of the bytes, in fours. */
static const struct source device_writes = { GENERAL, DEVICE_WRITES, PMUSIM_IN, 6 };
static const struct source cpu_writes = { GENERAL, CPU_WRITES, PMUSIM_OUT, 2 };
static const struct source outbound = { FREE_RUNNING, FREE(0x24 + PORT), PMUSIM_OUT, 8 };
static const struct source busy = { FREE_RUNNING, FREE(0x31 + 2 * PORT), PMUSIM_OUT, 1 };

static const struct pmusim_box *iio(unsigned int box)
{
	return &pmu_test_start()->uncore->boxes[0][box];
}

static u64 truth(struct kunit *test, const struct source *source, unsigned int box)
{
	u64 now = pmu_test_now(test)->core.now;

	if (!source->per_32_bytes)
		return pmusim_box_clock(iio(box), now);
	return pmusim_flow_total(&iio(box)->flows[source->direction][PORT], now) *
	       source->per_32_bytes / 32;
}

static struct perf_event_attr attr_of(struct kunit *test, const struct source *source,
				      unsigned int box)
{
	char name[32];

	snprintf(name, sizeof(name), source->pmu, box);
	return (struct perf_event_attr)PMU_TEST_ATTR(pmu_test_type(test, name), source->config);
}

/**
 * struct measurement - A running event, and the truth around its start
 * @source:	What it counts
 * @box:	Where
 * @event:	The event
 * @base:	Its count at the start
 * @before:	The truth before the start
 * @after:	The truth after that
 */
struct measurement {
	const struct source	*source;
	unsigned int		box;
	struct pmu_test_event	*event;
	u64			base;
	u64			before;
	u64			after;
};

static struct measurement start(struct kunit *test, const struct source *source, unsigned int box)
{
	struct perf_event_attr attr = attr_of(test, source, box);
	struct measurement m = { source, box };

	attr.disabled = 1;
	m.event = pmu_test_create(test, &attr);
	m.before = truth(test, source, box);
	perf_event_enable(m.event->perf);
	m.after = truth(test, source, box);
	return m;
}

static void start_again(struct kunit *test, struct measurement *m)
{
	m->before = truth(test, m->source, m->box);
	m->base = pmu_test_read(m->event);
	m->after = truth(test, m->source, m->box);
}

static void expect_truth(struct kunit *test, const struct measurement *m)
{
	u64 least = truth(test, m->source, m->box) - m->after;
	u64 count = pmu_test_read(m->event) - m->base;
	u64 most = truth(test, m->source, m->box) - m->before;

	/* A wide margin would prove nothing. */
	KUNIT_EXPECT_LT(test, most - least, least / 50);
	KUNIT_EXPECT_GE_MSG(test, count, least, "box %u", m->box);
	KUNIT_EXPECT_LE_MSG(test, count, most, "box %u", m->box);
}

/* Give each box its own traffic, so that reading the wrong one shows. */
static void on_every_box(struct kunit *test, const struct source *source)
{
	unsigned int box, nr_boxes = pmusim_machine()->boxes->nr_boxes;
	struct measurement m[PMUSIM_MAX_BOXES];

	for (box = 0; box < nr_boxes; box++) {
		pmu_test_inject(test, "traffic iio%u.in%u %lu", box, PORT, (box + 1) * GIGA);
		pmu_test_inject(test, "traffic iio%u.out%u %lu", box, PORT, (box + 7) * GIGA);
		m[box] = start(test, source, box);
	}

	msleep(RUN_MS);
	for (box = 0; box < nr_boxes; box++)
		expect_truth(test, &m[box]);
}

static void clocks(struct kunit *test)
{
	on_every_box(test, &clock_event);
	on_every_box(test, &free_clock);
}

static void data_events(struct kunit *test)
{
	on_every_box(test, &device_writes);
	on_every_box(test, &cpu_writes);
}

static void inbound_bandwidth(struct kunit *test)
{
	const struct source inbound = {
		FREE_RUNNING, FREE(0x20 + PORT), PMUSIM_IN, 32 / pmusim_machine()->boxes->iio->unit
	};

	on_every_box(test, &inbound);
}

static void outbound_bandwidth_and_utilisation(struct kunit *test)
{
	on_every_box(test, &outbound);
	on_every_box(test, &busy);
}

/* Each of these can use only two of the four counters. */
static void restricted_events_fill_a_box(struct kunit *test)
{
	struct measurement m[4];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(m); i++)
		m[i] = start(test, i % 2 ? &device_writes : &cpu_writes, 1);

	/* Enabling an event reschedules the others of its box, which stops them. */
	for (i = 0; i < ARRAY_SIZE(m); i++)
		start_again(test, &m[i]);

	msleep(RUN_MS);
	for (i = 0; i < ARRAY_SIZE(m); i++)
		expect_truth(test, &m[i]);
}

static void group_beyond_its_counters_is_refused(struct kunit *test)
{
	struct perf_event_attr attr = attr_of(test, &device_writes, 0);
	struct pmu_test_event *leader = pmu_test_open(test, &attr, NULL);

	pmu_test_open(test, &attr, leader);
	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(pmu_test_try_open(test, &attr, leader)), -EINVAL);
}

static void general_counter_wraps(struct kunit *test)
{
	u64 now, near_end = PMUSIM_COUNTER_MASK - 100000;
	struct measurement m;

	pmu_test_inject(test, "load iio0.gp0 %llu", near_end);
	m = start(test, &device_writes, 0);
	msleep(RUN_MS);
	expect_truth(test, &m);

	now = pmu_test_now(test)->core.now;
	KUNIT_EXPECT_LT(test, pmusim_box_read(iio(0), PMUSIM_BOX_GP, now), near_end);
}

/* Make the clock of box 0 read whatever the test last said. */
static void stop_clock(struct pmusim_cpu *sim, enum pmusim_access access, u32 reg, u64 value)
{
	pmusim_box_write(&sim->uncore->boxes[0][0], PMUSIM_BOX_CLOCK, *(u64 *)sim->on_access_data,
			 sim->uncore->now);
}

static void free_running_clock_wraps(struct kunit *test)
{
	u64 *clock = kunit_kmalloc(test, sizeof(*clock), GFP_KERNEL);
	struct pmu_test_event *event;

	KUNIT_ASSERT_NOT_NULL(test, clock);
	*clock = BIT_ULL(pmusim_machine()->boxes->iio->width) - 5;
	pmu_test_on_access(test, stop_clock, clock);

	event = start(test, &free_clock, 0).event;
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 0);
	WRITE_ONCE(*clock, 5);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 10);
}

/* The driver must not offer boxes that would count nothing. */
static void absent_without_boxes(struct kunit *test)
{
	KUNIT_EXPECT_GE(test, pmu_test_find_type(test, "software"), 0);
	KUNIT_EXPECT_EQ(test, pmu_test_find_type(test, "uncore_iio_0"), -ENOENT);
	KUNIT_EXPECT_EQ(test, pmu_test_find_type(test, "uncore_iio_free_running_0"), -ENOENT);
}

static const struct pmu_test_check iio_checks[] = {
	PMU_TEST_CHECK(clocks, PMU_TEST_IIO),
	PMU_TEST_CHECK(data_events, PMU_TEST_IIO),
	PMU_TEST_CHECK(inbound_bandwidth, PMU_TEST_IIO),
	PMU_TEST_CHECK(outbound_bandwidth_and_utilisation, PMU_TEST_IIO_UTILISATION),
	PMU_TEST_CHECK(restricted_events_fill_a_box, PMU_TEST_IIO),
	PMU_TEST_CHECK(group_beyond_its_counters_is_refused, PMU_TEST_IIO),
	PMU_TEST_CHECK(general_counter_wraps, PMU_TEST_IIO),
	PMU_TEST_CHECK(free_running_clock_wraps, PMU_TEST_IIO),
	PMU_TEST_CHECK(absent_without_boxes, PMU_TEST_NO(PMU_TEST_IIO)),
};

PMU_TEST_PARAM(iio, iio_checks);

static struct kunit_case boxes_cases[] = {
	PMU_TEST_CHECKS(iio),
	{ }
};

static struct kunit_suite boxes_suite = {
	.name		= "x86_pmu_boxes",
	.init		= pmu_test_init,
	.test_cases	= boxes_cases,
};

kunit_test_suite(boxes_suite);
