// SPDX-License-Identifier: GPL-2.0
/* IIO clockticks run on the free-running clock, and nothing else does. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "kselftest_harness.h"

#include "lib/sim_features.h"
#include "lib/stopper.h"
#include "lib/uncore.h"

#define GENERAL_COUNTERS	4
#define SELECT_ENABLE		0x400000

#define EDGE			0x040000
#define INVERT			0x800000

/* The box is frozen while its events are scheduled; the clock is not. */
#define SCHEDULING_NS		50000

FIXTURE(iio) {
	struct stopper stopper;
};

FIXTURE_SETUP(iio)
{
	REQUIRE_SIM_IIO();
	if (!sim_iio()->same_clock)
		SKIP(return, "IIO clockticks have no free-running equivalent");
}

FIXTURE_TEARDOWN(iio)
{
	stopper_close(&self->stopper);
}

static unsigned int counters_in_use(unsigned int box)
{
	unsigned int used = 0;
	char name[16];

	for (int i = 0; i < GENERAL_COUNTERS; i++) {
		snprintf(name, sizeof(name), "iio%u.gp%d", box, i);
		used += !!(sim_value(0, "registers", name, 1) & SELECT_ENABLE);
	}
	return used;
}

TEST_F(iio, equals_general_counter)
{
	int clock = uncore_open(IIO, IIO_CLOCKTICKS, 0, -1);
	int general = uncore_open(IIO, IIO_GENERAL_CLOCK, 0, clock);
	__u64 clock_ticks, general_ticks;

	event_enable(clock);
	EXPECT_EQ(1, counters_in_use(0));
	usleep(500000);
	event_disable(clock);

	clock_ticks = uncore_count(clock);
	general_ticks = uncore_count(general);
	TH_LOG("free-running %llu, general %llu", clock_ticks, general_ticks);
	EXPECT_GE(general_ticks, iio_ticks(500000000));
	EXPECT_NEAR(general_ticks, clock_ticks, iio_ticks(SCHEDULING_NS));
}

TEST_F(iio, any_number_share)
{
	/* Long beside the rescheduling, in which the events miss ticks */
	unsigned int ms = is_debug_kernel() ? 5000 : 500;
	int fds[32];

	/* Half in one group and half on their own, beside a full box. */
	for (int i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = uncore_open(IIO, IIO_CLOCKTICKS, 0, i % 2 ? fds[0] : -1);
	for (int i = 0; i < GENERAL_COUNTERS; i++)
		uncore_open(IIO, IIO_GENERAL_CLOCK, 0, fds[0]);
	EXPECT_EQ(-EINVAL, uncore_try_open(IIO, IIO_GENERAL_CLOCK, 0, fds[0]));
	uncore_open(IIO, IIO_CLOCKTICKS, 0, fds[0]);

	for (int i = 0; i < ARRAY_SIZE(fds); i += 2)
		event_enable(fds[i]);
	usleep(ms * 1000);

	for (int i = 0; i < ARRAY_SIZE(fds); i++) {
		struct uncore_reading reading = uncore_read(fds[i]);

		EXPECT_EQ(reading.enabled, reading.running);
		EXPECT_NEAR(iio_ticks(reading.running), reading.count, reading.count / 200);
		EXPECT_GE(reading.count, iio_ticks(ms * 1000000ULL));
	}
}

TEST_F(iio, modified_event_stays_general)
{
	static const __u64 modifiers[] = {
		EDGE, INVERT, IIO_THRESHOLD(1), IIO_THRESHOLD(0x800), IIO_UMASK(1),
		IIO_PORTS(1), IIO_FLOW_CLASSES_ICX(1),
	};

	for (int i = 0; i < ARRAY_SIZE(modifiers); i++) {
		int fd = uncore_open(IIO, IIO_CLOCKTICKS | modifiers[i], 0, -1);

		event_enable(fd);
		EXPECT_EQ(1, counters_in_use(0))
			TH_LOG("with %#llx", modifiers[i]);
		close(fd);
	}
}

/* Moving one box's register shows which one an event reads. */
TEST_F(iio, each_box_has_its_own_clock)
{
	const __u64 jump = 1000000000;
	char pmu[32];

	for (unsigned int box = 0; box < 6; box++) {
		int fd;

		snprintf(pmu, sizeof(pmu), "uncore_iio_%u", box);
		fd = uncore_open(pmu, IIO_CLOCKTICKS, 0, -1);
		event_enable(fd);
		EXPECT_EQ(0, counters_in_use(box));

		sim_inject(0, "advance iio%u.clock %llu", box, jump);
		EXPECT_NEAR(jump, uncore_count(fd), jump / 100);
		close(fd);
	}
}

TEST_F(iio, stops_and_restarts)
{
	const __u64 ticks = iio_ticks(STOPPER_PERIOD_NS);
	__u64 count;
	int fd;

	stopper_open(&self->stopper, -1);
	fd = uncore_open(IIO, IIO_CLOCKTICKS, 0, self->stopper.fd);
	stopper_stop_group(&self->stopper);

	count = uncore_count(fd);
	EXPECT_NEAR(ticks, count, ticks / 10);
	spin(100000);
	event_disable(fd);
	EXPECT_EQ(count, uncore_count(fd));

	stopper_stop_group(&self->stopper);
	EXPECT_NEAR(2 * ticks, uncore_count(fd), ticks / 5);
}

TEST_F(iio, encodings_keep_their_pmu)
{
	int fd = uncore_open(IIO_FREE, IIO_FREE_CLOCK, 0, -1);

	event_enable(fd);
	usleep(100000);
	EXPECT_NEAR(iio_ticks(100000000), uncore_count(fd), iio_ticks(1000000));

	EXPECT_EQ(-EINVAL, uncore_try_open(IIO, IIO_FREE_CLOCK, 0, -1));
	EXPECT_EQ(-EINVAL, uncore_try_open(IIO_FREE, IIO_CLOCKTICKS, 0, -1));
}

TEST(no_equivalent_takes_a_counter)
{
	REQUIRE_SIM_IIO();
	if (sim_iio()->same_clock)
		SKIP(return, "IIO clockticks have a free-running equivalent");

	event_enable(uncore_open(IIO, IIO_CLOCKTICKS, 0, -1));
	EXPECT_EQ(1, counters_in_use(0));
}

TEST_HARNESS_MAIN
