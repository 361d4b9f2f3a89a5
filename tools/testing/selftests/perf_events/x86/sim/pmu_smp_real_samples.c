// SPDX-License-Identifier: GPL-2.0
/* With real events, counts and samples are exact on CPUs that are all busy at once. */
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "kselftest_harness.h"

#include "lib/cpus.h"
#include "lib/ring.h"
#include "lib/tour.h"

#define LAPS		20000
#define SAMPLES		60

/* None, as the guest's clock is shared by all CPUs. */
#define TIMEOUT		-1

static struct {
	unsigned int		ready;
	struct tour_data	data[NR_TEST_CPUS];
} *shared;

typedef void check_fn(struct __test_metadata *_metadata, int cpu);

FIXTURE(busy) {
};

FIXTURE_SETUP(busy)
{
	REQUIRE_REAL_EVENTS();
	REQUIRE_TEST_CPUS();

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	ASSERT_NE(MAP_FAILED, shared);
	memset(shared, 0, sizeof(*shared));
}

FIXTURE_TEARDOWN(busy)
{
}

/* Keep this CPU busy until all have come here for the @nth time. */
static void meet(unsigned int nth)
{
	__atomic_add_fetch(&shared->ready, 1, __ATOMIC_SEQ_CST);
	while (READ_ONCE(shared->ready) < nth * NR_TEST_CPUS)
		tour(10);
}

static void on_every_cpu(struct __test_metadata *_metadata, check_fn *check)
{
	int status;

	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++) {
		pid_t child = fork();

		ASSERT_GE(child, 0);
		if (child)
			continue;

		/* The others would wait for ever for one that has failed. */
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		pin_to_cpu(cpu);
		tour_data = &shared->data[cpu];
		meet(1);
		check(_metadata, cpu);
		meet(2);
		_exit(0);
	}

	while (wait(&status) > 0)
		ASSERT_EQ(0, status);
}

static void check_counts(struct __test_metadata *_metadata, int cpu)
{
	const struct tour_data *other = &shared->data[(cpu + 1) % NR_TEST_CPUS];
	__u64 laps = LAPS * (cpu + 1), before = READ_ONCE(other->laps);

	for (enum real_event event = 0; event < NR_REAL_EVENTS; event++) {
		struct perf_event_attr attr = real_attr(event);
		int fd;

		if (!real_exists(event))
			continue;

		fd = event_open(&attr, 0, -1, -1);
		EXPECT_EQ(laps * tour_per_lap(event),
			  real_measure(fd, tour, laps + 1) - real_measure(fd, tour, 1))
			TH_LOG("in %s on CPU %d", real_names[event], cpu);
		close(fd);
	}

	/* They have really run at once. */
	EXPECT_GT(READ_ONCE(other->laps) - before, laps);
}

TEST_F_TIMEOUT(busy, counts, TIMEOUT)
{
	on_every_cpu(_metadata, check_counts);
}

static void check_event(struct __test_metadata *_metadata, enum real_event event, bool precise)
{
	__u64 period = 1 + 2 * LAPS * tour_per_lap(event) / SAMPLES / 2, left = 0;
	struct perf_event_attr attr = tour_attr(event, period, 0);
	struct perf_event_mmap_page *ring;
	unsigned int seen = 0, missing = 0;
	struct { __u64 count, lost; } value;
	struct tour_sample sample;
	int fd;

	attr.precise_ip = 2 * precise;
	attr.read_format = PERF_FORMAT_LOST;
	fd = event_open(&attr, 0, -1, -1);
	ring = ring_map(fd, 4);
	event_enable(fd);
	tour(LAPS);
	event_disable(fd);
	ASSERT_EQ(sizeof(value), read(fd, &value, sizeof(value)));

	while (tour_next_sample(ring, &attr, &sample)) {
		__u64 apart = left - (tour_has(sample.ip) ? tour_left(&sample, event) : 0);
		__u64 periods = apart / period;

		/* An interrupt can come between the event and its PMI. */
		if (!tour_has(sample.ip)) {
			left = 0;
			continue;
		}

		EXPECT_EQ(precise, sample.exact);
		EXPECT_TRUE(tour_is_at(&sample, event))
			TH_LOG("%s at %#llx", real_names[event], sample.ip);

		/* Most counters of PEBS record the event after the one that overflows them. */
		if (left) {
			EXPECT_TRUE(periods && apart <= periods * (period + precise))
				TH_LOG("%s are %llu apart, not %llu", real_names[event], apart,
				       period);
			missing += periods - 1;
		}

		if (precise && event >= REAL_LOADS && tour_address(&sample))
			EXPECT_EQ(tour_address(&sample), sample.address);

		left = tour_left(&sample, event);
		seen++;
	}

	/* A switch between an overflow and its PEBS record loses that sample. */
	EXPECT_LE(missing, precise ? value.lost : 0);
	EXPECT_GE(seen, SAMPLES - 3);
	munmap(ring, ring->data_offset + ring->data_size);
	close(fd);
}

static void check_samples(struct __test_metadata *_metadata, int cpu)
{
	for (enum real_event event = 0; event < NR_REAL_EVENTS; event++) {
		if (real_exists(event))
			check_event(_metadata, event, false);
	}
}

TEST_F_TIMEOUT(busy, samples, TIMEOUT)
{
	on_every_cpu(_metadata, check_samples);
}

static void check_pebs(struct __test_metadata *_metadata, int cpu)
{
	for (enum real_event event = 0; event < NR_REAL_EVENTS; event++)
		check_event(_metadata, event, true);
}

static void check_ibs(struct __test_metadata *_metadata, int cpu)
{
	/* IBS also counts the end of its own handler, which has to be shorter than a period. */
	unsigned int scale = is_debug_kernel() ? 11 : 1;
	struct perf_event_attr attr = tour_attr(REAL_INSTRUCTIONS, 1136 * scale, 0);
	struct perf_event_mmap_page *ring;
	unsigned int addresses = 0;
	struct tour_sample sample;
	int fd;

	attr.type = pmu_type("ibs_op");
	attr.config = 0;
	attr.exclude_kernel = 0;
	fd = event_open(&attr, 0, -1, -1);
	ring = ring_map(fd, 16);
	real_measure(fd, tour, LAPS * scale);

	while (tour_next_sample(ring, &attr, &sample)) {
		if (!sample.exact || !tour_has(sample.ip))
			continue;

		EXPECT_EQ(tour_is_at(&sample, REAL_LOADS) || tour_is_at(&sample, REAL_STORES),
			  !!sample.address);
		if (tour_address(&sample))
			EXPECT_EQ(tour_address(&sample), sample.address);
		addresses += !!tour_address(&sample);
	}
	EXPECT_GE(addresses, 10);
}

TEST_F_TIMEOUT(busy, precise_samples, TIMEOUT)
{
	if (!sim_has_ibs() && (!sim_has_pebs() || sim_is_kvm_guest()))
		SKIP(return, "no precise sample has a data address");

	on_every_cpu(_metadata, sim_has_ibs() ? check_ibs : check_pebs);
}

TEST_HARNESS_MAIN
