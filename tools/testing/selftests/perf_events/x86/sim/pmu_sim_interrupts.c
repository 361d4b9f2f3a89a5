// SPDX-License-Identifier: GPL-2.0
/* An interrupt fault delays, drops or adds exactly the NMIs that it says. */
#include "kselftest_harness.h"

#include "lib/ring.h"
#include "lib/simctl.h"

#define MAX_IN_FLIGHT	16

FIXTURE(pmi) {
	struct perf_event_mmap_page *ring;
	__u64 pmis;
	int fd;
};

FIXTURE_SETUP(pmi)
{
	REQUIRE_FROZEN_SIM();
	self->fd = simctl_open_sampler(0);
	self->ring = ring_map(self->fd, 1);
	self->pmis = sim_stat(0, "pmis");
}

FIXTURE_TEARDOWN_PARENT(pmi)
{
	simctl_restore(0);
}

#define EXPECT_PMIS(arrived, in_flight)					\
	do {								\
		EXPECT_EQ(arrived, sim_stat(0, "pmis") - self->pmis);	\
		EXPECT_EQ(in_flight, sim_stat(0, "pmis-in-flight"));	\
	} while (0)

static void overflow(void)
{
	sim_inject(0, "retire user %llu", LONG_PERIOD);
}

/* Outlast any time for which a driver claims NMIs in case they are its own. */
static void let_driver_forget(void)
{
	usleep(300000);
}

TEST_F(pmi, skid)
{
	const struct {
		struct perf_event_header header;
		__u64 count;
	} *sample;

	sim_inject(0, "skid 400");
	overflow();
	sim_inject(0, "retire kernel 399");
	EXPECT_PMIS(0, 1);

	sim_inject(0, "retire kernel 1000");
	EXPECT_PMIS(1, 0);
	sample = ring_next_sample(self->ring);
	ASSERT_NE(NULL, sample);
	EXPECT_EQ(LONG_PERIOD + 400, sample->count);
}

TEST_F(pmi, late)
{
	sim_inject(0, "late 50000000");
	overflow();
	usleep(45000);
	EXPECT_PMIS(0, 1);

	/* It wakes a halted CPU, with no report being read to prompt it. */
	usleep(10000);
	EXPECT_EQ(1, ring_count_samples(self->ring));
	EXPECT_PMIS(1, 0);
}

TEST_F(pmi, hold_and_release)
{
	__u64 masked = sim_stat(0, "pmis-masked");

	sim_inject(0, "hold");
	overflow();
	sleep(1);
	EXPECT_PMIS(0, 1);

	for (int i = 0; i < MAX_IN_FLIGHT + 2; i++) {
		sim_inject(0, "retire user 1");
		sim_inject(0, "pmi");
	}
	EXPECT_PMIS(0, MAX_IN_FLIGHT);

	/* The first masks Intel's LVTPC. On AMD the others merge with it. */
	sim_inject(0, "release");
	EXPECT_PMIS(1, 0);
	EXPECT_EQ(sim_is_intel() ? MAX_IN_FLIGHT - 1 : 0,
		  sim_stat(0, "pmis-masked") - masked);

	overflow();
	EXPECT_PMIS(2, 0);
	EXPECT_EQ(2, ring_count_samples(self->ring));
}

TEST_F(pmi, lose)
{
	__u64 overflows = sim_stat(0, "overflows");

	sim_inject(0, "lose 2");
	overflow();
	sim_inject(0, "pmi");
	EXPECT_EQ(overflows + 1, sim_stat(0, "overflows"));
	EXPECT_PMIS(0, 0);
	EXPECT_EQ(0, ring_count_samples(self->ring));

	sim_inject(0, "pmi");
	EXPECT_PMIS(1, 0);
	EXPECT_EQ(1, ring_count_samples(self->ring));
}

TEST_F(pmi, doubled)
{
	sim_expect_report("NMI received for unknown reason");
	sim_inject(0, "double 1");
	overflow();
	EXPECT_PMIS(2, 0);
	overflow();
	EXPECT_PMIS(3, 0);
	EXPECT_EQ(2, ring_count_samples(self->ring));
}

TEST_F(pmi, without_overflow)
{
	__u64 unknown = sim_stat(0, "unknown-nmis");

	sim_expect_report("NMI received for unknown reason");
	let_driver_forget();
	sim_inject(0, "pmi");
	EXPECT_PMIS(1, 0);
	EXPECT_EQ(unknown + 1, sim_stat(0, "unknown-nmis"));
	EXPECT_EQ(0, ring_count_samples(self->ring));
}

TEST_F(pmi, foreign_nmis)
{
	__u64 swallowed = sim_stat(0, "swallowed-nmis");
	__u64 foreign = sim_stat(0, "foreign-nmis");
	__u64 unknown = sim_stat(0, "unknown-nmis");

	let_driver_forget();
	sim_inject(0, "nmi unknown");
	sim_inject(0, "nmi serr");
	sim_inject(0, "nmi iochk");
	sim_inject(0, "nmi unknown 50000000");
	EXPECT_EQ(-EINVAL, sim_try_inject(0, "nmi serr"));
	usleep(45000);
	EXPECT_EQ(foreign + 3, sim_stat(0, "foreign-nmis"));
	usleep(10000);
	EXPECT_EQ(foreign + 4, sim_stat(0, "foreign-nmis"));
	EXPECT_EQ(swallowed, sim_stat(0, "swallowed-nmis"));

	/* Any driver takes the NMI for its own if it can see that a counter has overflowed. */
	if (sim_is_kvm_guest())
		return;

	sim_inject(0, "lose 1");
	overflow();
	sim_inject(0, "nmi unknown");
	EXPECT_EQ(swallowed + 1, sim_stat(0, "swallowed-nmis"));
	EXPECT_EQ(foreign + 4, sim_stat(0, "foreign-nmis"));
	EXPECT_EQ(unknown, sim_stat(0, "unknown-nmis"));
	EXPECT_PMIS(0, 0);
}

TEST_F(pmi, heal)
{
	__u64 foreign = sim_stat(0, "foreign-nmis") + sim_stat(0, "swallowed-nmis");

	sim_inject(0, "hold");
	sim_inject(0, "skid %llu", 10 * LONG_PERIOD);
	sim_inject(0, "pmi");
	sim_inject(0, "lose 5");
	sim_inject(0, "double 5");
	sim_inject(0, "nmi serr 50000000");
	EXPECT_PMIS(0, 1);

	sim_inject(0, "heal");
	usleep(100000);
	EXPECT_PMIS(0, 0);
	EXPECT_EQ(foreign, sim_stat(0, "foreign-nmis") + sim_stat(0, "swallowed-nmis"));
	EXPECT_GT(event_read(self->fd), 0);

	overflow();
	EXPECT_PMIS(1, 0);
}

TEST_HARNESS_MAIN
