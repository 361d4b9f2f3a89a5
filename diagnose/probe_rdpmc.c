// SPDX-License-Identifier: GPL-2.0
/* Counts that are read with RDPMC, and what mapping an event does */
#include <stdlib.h>
#include <unistd.h>

#include "event.h"
#include "probes.h"

#define WORK		1000000
#define ZEN_FLOPS	0xff03

struct left_behind {
	__u32	counter;
	__u64	least;
};

/* A new flexible event makes the pinned one move down to a counter that has come free. */
static void count_and_move(struct left_behind *left)
{
	struct perf_event_attr attr = hardware_attr(BRANCHES);
	struct perf_event_mmap_page *mover, *newcomer;
	int first, second;

	/* A switch would mark the counter as dirty, as the move should. */
	watch_switches();
	attr.pinned = 1;
	first = event_own(attr, -1);
	second = event_own(attr, -1);
	mover = map_for_rdpmc(event_own(attr, -1));

	spin(WORK / 5);
	left->counter = counter_of(mover);
	left->least = rdpmc(left->counter);
	event_disable(first);
	event_disable(second);
	newcomer = map_for_rdpmc(event_own(hardware_attr(BRANCHES), -1));
	if (counter_of(mover) == left->counter || counter_of(newcomer) == left->counter)
		try_again("the event did not leave its counter empty");
	need_no_switch();
}

void probe_rdpmc_leak(void)
{
	struct left_behind *left = shared_memory(sizeof(*left));
	struct perf_event_attr attr = hardware_attr(INSTRUCTIONS);
	__u64 value;
	pid_t pid;

	need_private_counters();
	attr.disabled = 1;
	map_for_rdpmc(event_own(attr, -1));

	pid = helper_fork();
	if (!pid) {
		count_and_move(left);
		_exit(0);
	}
	helper_wait(pid);

	value = rdpmc(left->counter);
	if (!value)
		verdict(false, "the counter that a child had used reads 0");
	if (value - left->least > WORK / 100)
		try_again("another event took the counter");
	verdict(true, "counter %u still holds the count of a child", left->counter);
}

/* The samples of five periods of an event that is mapped before it starts, or after */
static unsigned int sample_pair(bool map_first)
{
	struct perf_event_attr attr = raw_attr(ZEN_FLOPS);
	struct perf_event_mmap_page *ring = NULL;
	unsigned int samples;
	int fd, used[4];

	settle();

	/* These leave their counters marked as dirty. */
	for (size_t i = 0; i < ARRAY_SIZE(used); i++)
		used[i] = event_own(hardware_attr(BRANCHES), -1);
	for (size_t i = 0; i < ARRAY_SIZE(used); i++) {
		event_disable(used[i]);
		/* A pair that finds no room upsets a stock kernel's count of pairs. */
		event_count(used[i]);
	}

	attr.disabled = 1;
	attr.sample_period = WORK / 10;
	fd = event_own(attr, -1);
	if (map_first)
		ring = ring_map(fd, 1);
	watch_switches();
	event_enable(fd);
	if (!map_first)
		ring = ring_map(fd, 1);
	if (!ring->cap_user_rdpmc)
		give_up("RDPMC is switched off");

	work_flops(5 * attr.sample_period + attr.sample_period / 4);
	event_disable(fd);
	need_no_switch();
	if (event_count(fd) < 5 * attr.sample_period)
		give_up("the FLOPs event does not count");

	samples = ring_count_samples(ring);
	ring_unmap(ring);
	return samples;
}

void probe_rdpmc_pair(void)
{
	unsigned int before, after;

	if (!machine.amd || machine.family < 0x17 || machine.guest)
		give_up("no event uses a pair of counters here");
	need_private_counters();
	need_to_be_alone();
	need_sample_rate(10);

	before = sample_pair(true);
	if (before < 4)
		try_again("the FLOPs event does not sample");
	after = sample_pair(false);
	verdict(!after, "%u samples if mapped while it runs, %u if before", after, before);
}

void probe_rdpmc_reset(void)
{
	int fd = event_own(hardware_attr(INSTRUCTIONS), -1);
	struct perf_event_mmap_page *page = map_for_rdpmc(fd);
	__s64 mapped, truth;

	spin(WORK / 10);
	watch_switches();
	event_ioctl(fd, PERF_EVENT_IOC_RESET, 0);
	spin(WORK / 10);
	counter_of(page);
	mapped = user_page_count(page);
	need_no_switch();

	truth = event_count(fd);
	verdict(llabs(mapped - truth) > 1LL << 31, "the page gives %lld, and read() %lld",
		mapped, truth);
}
