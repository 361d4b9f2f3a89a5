// SPDX-License-Identifier: GPL-2.0
/* Intel's slots counter and PERF_METRICS */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <linux/hw_breakpoint.h>

#include "event.h"
#include "probes.h"

#define WORK		1000000

/* A slice is too short to change a byte of PERF_METRICS by half a unit. */
#define SLICES		600
#define SLICE_SLOTS	60000

struct phase {
	void	(*work)(__u64 loops);
	__u64	loops;
	double	share;
};

/* The series asks for this where a group may have to share the registers. */
static __u64 autoclear(void)
{
	const char *format = read_line(PMUS_DIR "%s/format/metrics_autoclear", core->name);
	unsigned int bit;

	return format && sscanf(format, "config1:%u", &bit) == 1 ? 1ULL << bit : 0;
}

/* Run @first in one go, and then any @second in slices. Returns the retiring share in percent. */
static double run_phases(const struct phase *first, const struct phase *second, __u64 *slots)
{
	int retiring, fd = topdown_open(autoclear(), &retiring);

	first->work(1);
	event_enable(fd);
	first->work(first->loops * SLICES);
	for (int i = 0; second && i < SLICES; i++) {
		sleep_for(20 * USEC);
		second->work(second->loops);
	}
	event_disable(fd);

	*slots = event_count(fd);
	if (!*slots)
		give_up("slots are not counted");
	return 100.0 * event_count(retiring) / *slots;
}

static struct phase calibrate(void (*work)(__u64 loops))
{
	struct phase phase = { .work = work, .loops = 50 };
	__u64 slots;

	phase.share = run_phases(&phase, NULL, &slots);
	phase.loops = phase.loops * SLICES * SLICE_SLOTS / slots + 1;
	return phase;
}

void probe_topdown_phases(void)
{
	struct phase first = calibrate(work_retiring), second = calibrate(work_stalled);
	double share, moved;
	__u64 slots;

	if (first.share - second.share < 20)
		give_up("its two loops retire too much alike, at %.0f%% and %.0f%%", first.share,
			second.share);

	watch_switches();
	share = run_phases(&first, &second, &slots);
	if (switches_seen() < SLICES * 9 / 10)
		try_again("its sleeps did not switch tasks");

	/* Half of the way is right. A busy SMT sibling changes the shares, but not by this much. */
	moved = (first.share - share) / (first.share - second.share);
	if (moved < -0.1 || (moved > 0.1 && moved < 0.3) || moved > 0.8)
		try_again("the loops' shares are not steady");
	verdict(moved < 0.2, "%.0f%% retiring and then %.0f%% for as long is reported as %.0f%%",
		first.share, second.share, share);
}

void probe_topdown_join(void)
{
	struct perf_event_mmap_page *page;
	__u64 before, after, count;
	int slots;

	need_topdown();
	slots = event_own(raw_attr(SLOTS), -1);
	page = map_for_rdpmc(slots);
	watch_switches();
	spin(WORK);

	/* A read() would hide it. */
	before = user_page_count(page);
	event_own(raw_attr(RETIRING), slots);
	after = rdpmc(counter_of(page));
	spin(WORK);
	after = rdpmc(counter_of(page)) - after;
	count = event_count(slots);
	need_no_switch();

	if (!after || before > 2 * after || after > 2 * before)
		try_again("the slots are not steady");
	verdict(count < (before + after) * 0.8, "%llu slots are counted, of %llu", count,
		before + after);
}

void probe_topdown_page(void)
{
	int slots = topdown_open(0, NULL);
	struct perf_event_mmap_page *page = map_for_rdpmc(slots);
	__u64 mapped, truth;

	event_enable(slots);
	spin(WORK);
	watch_switches();
	sleep_for(MSEC);
	if (!switches_seen())
		try_again("its sleep did not switch tasks");

	counter_of(page);
	mapped = user_page_count(page);
	truth = event_count(slots);
	if (!truth)
		give_up("slots are not counted");
	verdict(mapped > truth + truth / 2, "the page gives %llu, and read() %llu", mapped, truth);
}

static void count_shares(__u64 *metrics)
{
	int slots = topdown_open(0, NULL);
	struct perf_event_mmap_page *page = map_for_rdpmc(slots);

	event_enable(slots);
	spin(WORK);
	counter_of(page);
	*metrics = rdpmc(RDPMC_METRICS);
}

/* The child's exit can still move a share a little. */
static bool are_alike(__u64 a, __u64 b)
{
	for (int shift = 0; shift < 32; shift += 8) {
		if (abs((__u8)(a >> shift) - (__u8)(b >> shift)) > 8)
			return false;
	}
	return true;
}

void probe_topdown_leak(void)
{
	__u64 seen, *theirs = shared_memory(sizeof(*theirs));
	struct perf_event_attr attr = raw_attr(SLOTS);
	pid_t pid;

	need_topdown();
	need_private_counters();
	pid = helper_fork();
	if (!pid) {
		count_shares(theirs);
		_exit(0);
	}
	helper_wait(pid);
	if (!*theirs)
		give_up("PERF_METRICS reads as 0");

	/* Slots that count in neither mode add no shares of their own. */
	attr.exclude_user = 1;
	counter_of(map_for_rdpmc(event_own(attr, -1)));
	seen = rdpmc(RDPMC_METRICS);
	if (!seen)
		verdict(false, "PERF_METRICS reads 0 after a child has used it");
	if (!are_alike(seen, *theirs))
		try_again("PERF_METRICS holds something else than the child's shares");
	verdict(true, "PERF_METRICS still holds the shares of a child");
}

/* A breakpoint ignores its config, which can then look like that of slots. */
void probe_topdown_leader(void)
{
	struct perf_event_attr attr = any_attr(PERF_TYPE_BREAKPOINT, SLOTS);
	static long watched;
	int fd;

	need_topdown();
	need_risky("make the kernel write to another PMU's state");
	attr.disabled = 1;
	attr.bp_type = HW_BREAKPOINT_W;
	attr.bp_addr = (unsigned long)&watched;
	attr.bp_len = sizeof(watched);

	fd = event_try(raw_attr(RETIRING), 0, -1, event_own(attr, -1), 0);
	if (fd != -EINVAL)
		event_check(fd);
	verdict(fd >= 0, "a breakpoint is %s as its leader", fd < 0 ? "refused" : "accepted");
}
