// SPDX-License-Identifier: GPL-2.0
/*
 * Every PMI is accounted for, however late it is, and no other NMI is taken
 * for one. Each case prints what it measured, and the right value.
 */
#include <unistd.h>

#include "kselftest_harness.h"

#include "lib/compare.h"
#include "lib/event.h"
#include "lib/ring.h"
#include "lib/sim.h"
#include "lib/sysfs.h"

#define ROUNDS		50
#define PERIOD		10000

#define PAUSE_IN_PMI	core_pmu_path("pause_in_pmi")

static void set_pause(bool on)
{
	if (!access(PAUSE_IN_PMI, F_OK))
		number_write(PAUSE_IN_PMI, on);
}

FIXTURE(pmi) {
	struct perf_event_attr attr;
	__u64 unknown;
};

FIXTURE_SETUP(pmi)
{
	REQUIRE_SIM();
	pin_to_cpu(0);
	self->attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
	self->attr.sample_period = PERIOD;
	self->unknown = sim_stat(0, "unknown-nmis");

	/* Let the kernel forget the PMIs of earlier tests. */
	usleep(200000);
}

FIXTURE_TEARDOWN(pmi)
{
	if (!sim_machine())
		return;

	sim_inject(0, "heal");
	set_pause(false);
}

#define unknown_nmis()	(sim_stat(0, "unknown-nmis") - self->unknown)

/* Enable the event, and run it through exactly one overflow. */
static void overflow_once(int fd)
{
	event_change_period(fd, PERIOD);
	event_enable(fd);
	spin(PERIOD + PERIOD / 10);
}

static void disable_before_pmi(struct __test_metadata *_metadata, FIXTURE_DATA(pmi) * self,
			       unsigned int late_us)
{
	int fd = event_open(&self->attr, 0, -1, -1);
	__u64 pmis = sim_stat(0, "pmis");

	sim_inject(0, "late %u", 1000 * late_us);
	for (int i = 0; i < ROUNDS; i++) {
		overflow_once(fd);
		event_disable(fd);
		usleep(2 * late_us);
	}

	compare("late PMI | unknown NMIs, of %d PMIs %u us late after disable | %llu | 0",
		ROUNDS, late_us, unknown_nmis());
	EXPECT_EQ(ROUNDS, sim_stat(0, "pmis") - pmis);
	EXPECT_EQ(0, unknown_nmis());
}

TEST_F(pmi, late_after_disable)
{
	disable_before_pmi(_metadata, self, 500);
}

TEST_F(pmi, very_late_after_disable)
{
	disable_before_pmi(_metadata, self, 10000);
}

TEST_F(pmi, very_late_after_switch)
{
	int fd = event_open(&self->attr, 0, -1, -1);
	__u64 pmis = sim_stat(0, "pmis");

	sim_inject(0, "late 10000000");
	for (int i = 0; i < ROUNDS; i++) {
		overflow_once(fd);
		usleep(20000);
	}
	event_disable(fd);

	compare("late PMI | unknown NMIs, of %d PMIs 10000 us late after a switch | %llu | 0",
		ROUNDS, unknown_nmis());
	EXPECT_GE(sim_stat(0, "pmis") - pmis, ROUNDS);
	EXPECT_EQ(0, unknown_nmis());
}

TEST_F(pmi, late_after_close)
{
	__u64 pmis = sim_stat(0, "pmis");

	for (int i = 0; i < ROUNDS; i++) {
		int fd = event_open(&self->attr, 0, -1, -1);

		sim_inject(0, "hold");
		overflow_once(fd);
		close(fd);
		usleep(200);
		sim_inject(0, "release");
	}

	compare("late PMI | unknown NMIs, of %d PMIs after the last close | %llu | 0",
		ROUNDS, unknown_nmis());
	EXPECT_EQ(ROUNDS, sim_stat(0, "pmis") - pmis);
	EXPECT_EQ(0, unknown_nmis());
}

TEST_F(pmi, foreign_nmi)
{
	static const char * const kinds[] = { "unknown", "serr", "iochk" };
	int fd = event_open(&self->attr, 0, -1, -1);

	for (int kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		__u64 reached = sim_stat(0, "foreign-nmis");

		for (int i = 0; i < ROUNDS; i++) {
			overflow_once(fd);
			event_disable(fd);
			sim_inject(0, "nmi %s 300000", kinds[kind]);
			usleep(1000);
		}

		reached = sim_stat(0, "foreign-nmis") - reached;
		compare("late PMI | swallowed, of %d %s NMIs 300 us after a PMI | %llu | 0",
			ROUNDS, kinds[kind], ROUNDS - reached);
		EXPECT_EQ(ROUNDS, reached);
	}
}

/* The kernel instructions that @counter sees. The least of several has no tick in it. */
static __u64 kernel_work(int counter, int sampler, unsigned int pmis)
{
	__u64 least = -1, count;

	for (int i = 0; i < 5; i++) {
		event_change_period(sampler, PERIOD);
		event_enable(sampler);
		count = event_read(counter);
		spin(pmis * PERIOD + PERIOD / 10);
		count = event_read(counter) - count;
		event_disable(sampler);
		least = count < least ? count : least;
	}
	return least;
}

static __u64 seen_per_pmi(struct perf_event_attr attr, int counter, __u64 sample_type)
{
	int sampler;

	attr.sample_type = sample_type;
	sampler = event_open(&attr, 0, -1, -1);
	ring_map(sampler, 16);
	return (kernel_work(counter, sampler, 20) - kernel_work(counter, sampler, 0)) / 20;
}

TEST_F(pmi, handler_is_counted)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
	__u64 bare, chains, writes;
	int counter;

	attr.exclude_kernel = 0;
	attr.exclude_user = 1;
	counter = event_open(&attr, 0, -1, -1);
	event_enable(counter);

	for (int pause = 0; pause <= 1; pause++) {
		set_pause(pause);
		writes = sim_stat(0, "wrmsr");
		bare = seen_per_pmi(self->attr, counter, PERF_SAMPLE_IP);
		writes = sim_stat(0, "wrmsr") - writes;
		chains = seen_per_pmi(self->attr, counter, PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN);
		TH_LOG("pause_in_pmi=%d: %llu and %llu instructions per PMI; %llu WRMSRs in all",
		       pause, bare, chains, writes);
	}

	compare("counts | instructions per paused PMI: bare, chains | %llu, %llu | within 5%%",
		bare, chains);
	EXPECT_GT(bare, 0);
	EXPECT_NEAR(bare, chains, bare / 20);
}

TEST_F(pmi, pending_at_stop)
{
	struct { __u64 count, lost; } values;
	struct perf_event_mmap_page *ring;
	__u64 reported;
	int fd;

	self->attr.read_format = PERF_FORMAT_LOST;
	fd = event_open(&self->attr, 0, -1, -1);
	ring = ring_map(fd, 1);

	for (int i = 0; i < ROUNDS; i++) {
		sim_inject(0, "hold");
		overflow_once(fd);
		event_disable(fd);
		sim_inject(0, "release");
	}

	ASSERT_EQ(sizeof(values), read(fd, &values, sizeof(values)));
	reported = ring_count_samples(ring) + values.lost;
	compare("late PMI | sampled or lost, of %d overflows pending at stop | %llu | %d",
		ROUNDS, reported, ROUNDS);
	EXPECT_EQ(ROUNDS, reported);
}

TEST_HARNESS_MAIN
