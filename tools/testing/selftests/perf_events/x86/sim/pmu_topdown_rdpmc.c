// SPDX-License-Identifier: GPL-2.0
/*
 * Programs can read TopDown groups with RDPMC, both raw, as in
 * tools/perf/Documentation/topdown.txt, and through the user page.
 */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kselftest_harness.h"

#include "lib/ring.h"
#include "lib/sysfs.h"
#include "lib/topdown.h"

#define SLOTS		2400000
#define RDPMC_POLICY	core_pmu_path("rdpmc")

FIXTURE(rdpmc) {
	int slots;
	int metric;
};

FIXTURE_SETUP(rdpmc)
{
	struct perf_event_attr slots = td_attr(TD_SLOTS), metric = td_attr(TD_RETIRING);

	REQUIRE_FROZEN_TOPDOWN();
	self->slots = event_open(&slots, 0, -1, -1);
	self->metric = event_open(&metric, 0, -1, self->slots);
}

FIXTURE_TEARDOWN(rdpmc)
{
	if (!sim_machine())
		return;
	sim_inject(0, "heal");
	number_write(RDPMC_POLICY, 1);
}

static double retiring_slots(void)
{
	return rdpmc(TD_RDPMC_SLOTS) * (rdpmc(TD_RDPMC_METRICS) & 0xff) / 255.0;
}

/* The region outlasts the timer of metrics_autoclear. */
static void measure_with(struct __test_metadata *_metadata, int fd, const char *model)
{
	double retiring;
	__u64 slots;

	sim_inject(0, "metrics %s", model);
	event_ioctl(fd, PERF_EVENT_IOC_RESET, 0);
	sim_inject(0, TD_MOSTLY_STALLED);
	td_retire(SLOTS);
	slots = rdpmc(TD_RDPMC_SLOTS);
	retiring = retiring_slots();

	sim_inject(0, TD_MOSTLY_RETIRING);
	td_retire(4 * SLOTS);
	td_await_timer();
	td_retire(4 * SLOTS);
	usleep(100);
	slots = rdpmc(TD_RDPMC_SLOTS) - slots;
	retiring = retiring_slots() - retiring;

	ASSERT_EQ(8 * SLOTS, slots);
	EXPECT_NEAR(7000, 10000 * retiring / slots, 50);
}

static void measure_region(struct __test_metadata *_metadata, int fd)
{
	measure_with(_metadata, fd, "nearest");
	measure_with(_metadata, fd, "truncate");
}

TEST_F(rdpmc, slots_mapped)
{
	ring_map(self->slots, 0);
	measure_region(_metadata, self->slots);
}

TEST_F(rdpmc, metric_mapped)
{
	EXPECT_EQ(TD_RDPMC_METRICS + 1, ring_map(self->metric, 0)->index);
	measure_region(_metadata, self->slots);
}

TEST_F(rdpmc, open_to_all)
{
	number_write(RDPMC_POLICY, 2);
	measure_region(_metadata, self->slots);
}

static int open_instructions(int leader)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);

	return event_open(&attr, 0, -1, leader);
}

static void allow_rdpmc(void)
{
	ring_map(open_instructions(-1), 0);
}

TEST_F(rdpmc, other_member_mapped)
{
	ring_map(open_instructions(self->slots), 0);
	measure_region(_metadata, self->slots);
}

TEST_F(rdpmc, other_event_mapped)
{
	allow_rdpmc();
	measure_region(_metadata, self->slots);
}

TEST_F(rdpmc, mapped_late)
{
	td_retire(SLOTS);
	td_await_timer();
	allow_rdpmc();
	EXPECT_EQ(SLOTS, rdpmc(TD_RDPMC_SLOTS));
}

/* Replace a group with one that has the attributes of perf stat's, and return its slots. */
static int reopen(int slots, int metric, int pid, int cpu, __u64 config1)
{
	struct perf_event_attr attr = td_attr(TD_SLOTS);

	close(metric);
	close(slots);
	attr.config1 = config1;
	attr.inherit = pid >= 0;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	return td_open(attr, pid, cpu).fd[TD_SLOTS];
}

TEST_F(rdpmc, inheritable)
{
	self->slots = reopen(self->slots, self->metric, 0, -1, 0);
	number_write(RDPMC_POLICY, 2);
	measure_region(_metadata, self->slots);
}

TEST_F(rdpmc, per_cpu)
{
	self->slots = reopen(self->slots, self->metric, -1, 0, 0);
	ring_map(self->slots, 0);
	measure_region(_metadata, self->slots);
}

TEST_F(rdpmc, autoclear_starts_from_zero)
{
	struct perf_event_mmap_page *page;

	ASSERT_NE(0, td_autoclear());
	self->slots = reopen(self->slots, self->metric, 0, 0, td_autoclear());
	page = ring_map(self->slots, 0);
	td_retire(SLOTS);
	usleep(100);
	EXPECT_EQ(0, rdpmc(TD_RDPMC_SLOTS));
	EXPECT_EQ(SLOTS, user_page_count(page));
}

TEST_F(rdpmc, autoclear_is_for_slots)
{
	struct perf_event_attr attr = td_attr(TD_BE_BOUND);

	attr.config1 = 2;
	EXPECT_EQ(-EINVAL, event_try_open(&attr, 0, -1, self->slots));
}

TEST_F(rdpmc, reset_opens_a_period)
{
	ring_map(self->slots, 0);
	td_retire(SLOTS);
	event_ioctl(self->slots, PERF_EVENT_IOC_RESET, 0);
	EXPECT_EQ(0, rdpmc(TD_RDPMC_SLOTS));
	EXPECT_EQ(0, rdpmc(TD_RDPMC_METRICS));

	td_retire(1000ULL * SLOTS);
	event_disable(self->slots);
	event_ioctl(self->slots, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP);
	event_enable(self->slots);
	EXPECT_EQ(0, rdpmc(TD_RDPMC_SLOTS));

	sim_inject(0, TD_MOSTLY_RETIRING);
	td_retire(SLOTS);
	EXPECT_NEAR(SLOTS / 100 * 70, event_read(self->metric), SLOTS / 200);
}

/* A long past does not blur the count of a metric that joins later. */
TEST_F(rdpmc, late_joiner)
{
	struct perf_event_attr attr = td_attr(TD_BE_BOUND);
	int fd;

	ring_map(self->slots, 0);
	td_retire(1000ULL * SLOTS);
	fd = event_open(&attr, 0, -1, self->slots);
	sim_inject(0, TD_MOSTLY_STALLED);
	td_retire(SLOTS);
	EXPECT_NEAR(SLOTS / 100 * 70, event_read(fd), SLOTS / 200);
}

struct peer {
	int	ask;
	int	hear;
};

/* A process that replies to each byte with what @answer returns, until the test ends. */
static struct peer start_peer(void (*setup)(void), __u64 (*answer)(void))
{
	int ask[2], hear[2];
	__u64 value;
	char byte;

	if (pipe(ask) || pipe(hear))
		ksft_exit_fail_perror("pipe()");
	if (fork()) {
		close(hear[1]);
		return (struct peer){ ask[1], hear[0] };
	}

	close(ask[1]);
	if (setup)
		setup();
	while (read(ask[0], &byte, 1) == 1) {
		value = answer ? answer() : 0;
		if (write(hear[1], &value, sizeof(value)) < 0)
			break;
	}
	_exit(0);
}

static __u64 switch_to(struct peer peer)
{
	__u64 value;

	if (write(peer.ask, "", 1) != 1 || read(peer.hear, &value, sizeof(value)) != sizeof(value))
		ksft_exit_fail_msg("the other process has gone\n");
	return value;
}

static void count_own_slots(void)
{
	td_open(td_attr(TD_SLOTS), 0, -1);
}

/* The worst error of a mapped group that takes 400 turns with @peer, and is read once. */
static double error_after_turns(struct __test_metadata *_metadata, struct peer peer,
				const char *model)
{
	struct td_counts seen, truth = td_truth(SIM_USER);
	struct td_group group = td_open(td_attr(TD_SLOTS), 0, -1);
	void *page = ring_map(group.fd[TD_SLOTS], 0);

	sim_inject(0, "metrics %s", model);
	for (int i = 0; i < 400; i++) {
		if (i % 200 == 0)
			sim_inject(0, i ? TD_MOSTLY_STALLED : TD_MOSTLY_RETIRING);
		td_retire(SLOTS);
		switch_to(peer);
	}
	EXPECT_EQ(400 * SLOTS, rdpmc(TD_RDPMC_SLOTS));
	seen = td_read(&group);
	truth = td_since(td_truth(SIM_USER), truth);
	munmap(page, getpagesize());
	td_close(&group);

	TH_LOG("%s: worst share off by %.2f points", model, td_error(&seen, &truth));
	EXPECT_EQ(400 * SLOTS, seen.of[TD_SLOTS]);
	EXPECT_TRUE(td_consistent(&seen));
	return td_error(&seen, &truth);
}

/* Registers that nobody else needs are not written, and so keep their precision. */
TEST_F(rdpmc, many_switches)
{
	struct peer peer;

	close(self->metric);
	close(self->slots);
	peer = start_peer(NULL, NULL);
	EXPECT_TRUE(error_after_turns(_metadata, peer, "nearest") < 0.5);
	EXPECT_TRUE(error_after_turns(_metadata, peer, "truncate") < 0.5);
}

/*
 * Restored registers cannot follow the workload through many short time slices.
 * The counts must still add up, and slots must be exact.
 */
TEST_F(rdpmc, many_restores)
{
	close(self->metric);
	close(self->slots);
	error_after_turns(_metadata, start_peer(count_own_slots, NULL), "nearest");
}

static __u64 peek_at_slots(void)
{
	return rdpmc(TD_RDPMC_SLOTS);
}

/* What a group leaves in the counter is kept for its own process, and for no other. */
TEST_F(rdpmc, slots_do_not_leak)
{
	struct peer spy = start_peer(allow_rdpmc, peek_at_slots);
	struct peer bystander = start_peer(NULL, NULL);

	ring_map(self->slots, 0);
	switch_to(spy);
	switch_to(bystander);
	td_retire(SLOTS);
	EXPECT_EQ(0, switch_to(spy));

	event_disable(self->slots);
	switch_to(bystander);
	EXPECT_EQ(SLOTS, peek_at_slots());
	EXPECT_EQ(0, switch_to(spy));
}

static __u64 retire_slots(void)
{
	td_retire(SLOTS);
	return 0;
}

/* In a thread, so that the caller itself has no group. */
static void *start_heir(void *heir)
{
	struct perf_event_attr attr = td_attr(TD_SLOTS);

	attr.inherit = 1;
	td_open(attr, 0, -1);
	*(struct peer *)heir = start_peer(NULL, retire_slots);
	return NULL;
}

TEST_F(rdpmc, child_slots_do_not_leak)
{
	pthread_t thread;
	struct peer heir;

	close(self->metric);
	close(self->slots);
	ASSERT_EQ(0, pthread_create(&thread, NULL, start_heir, &heir));
	ASSERT_EQ(0, pthread_join(thread, NULL));

	allow_rdpmc();
	switch_to(heir);
	EXPECT_EQ(0, peek_at_slots());
}

#define EXPECT_PAGE_AFTER(step)					\
	do {							\
		step;						\
		EXPECT_EQ(count, user_page_count(page));	\
		td_retire(SLOTS);				\
		count += SLOTS;					\
		EXPECT_EQ(count, user_page_count(page));	\
	} while (0)

TEST_F(rdpmc, user_page)
{
	struct perf_event_attr other = td_attr(TD_BE_BOUND);
	struct perf_event_mmap_page *page;
	__s64 count = SLOTS;

	td_retire(SLOTS);
	EXPECT_PAGE_AFTER(page = ring_map(self->slots, 0));
	EXPECT_PAGE_AFTER(usleep(100));
	EXPECT_PAGE_AFTER(event_read(self->slots));
	EXPECT_PAGE_AFTER(event_read(self->metric));
	EXPECT_PAGE_AFTER(event_open(&other, 0, -1, self->slots));
	EXPECT_PAGE_AFTER(event_ioctl(self->metric, PERF_EVENT_IOC_DISABLE, 0));
	EXPECT_PAGE_AFTER(event_enable(self->slots));
	EXPECT_PAGE_AFTER(sim_inject(0, "status %#llx", 1ULL << 48); sim_inject(0, "pmi"));
	EXPECT_PAGE_AFTER(close(self->metric));
	count = 0;
	EXPECT_PAGE_AFTER(event_ioctl(self->slots, PERF_EVENT_IOC_RESET, 0));
	EXPECT_NE(0, page->index);

	event_disable(self->slots);
	td_retire(SLOTS);
	EXPECT_PAGE_AFTER(EXPECT_EQ(count, user_page_count(page)); event_enable(self->slots));
}

TEST_HARNESS_MAIN
