// SPDX-License-Identifier: GPL-2.0
/* Faults that take PMIs to show */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "event.h"
#include "probes.h"

/* In branches. Even slow PMIs then come as fast as the kernel allows. */
#define SHORT_PERIOD	200
#define PATIENCE	(15 * machine.tick)
#define RUN		6

struct id_sample {
	struct perf_event_header	header;
	__u64				id;
};

struct read_sample {
	struct perf_event_header	header;
	struct reading			reading;
};

static struct perf_event_attr fast_attr(void)
{
	struct perf_event_attr attr = hardware_attr(BRANCHES);

	need_safe_throttling();
	attr.sample_period = SHORT_PERIOD;
	attr.sample_type = PERF_SAMPLE_ID;
	return attr;
}

/*
 * Read up to a record of @type. Returns how many more samples on the way were
 * the leader's than were not.
 */
static int await_type(struct perf_event_mmap_page *ring, int leader, __u64 id, __u32 type)
{
	__u64 deadline = now() + PATIENCE;
	int lead = 0;

	while (now() < deadline) {
		const struct id_sample *record = (const void *)ring_next(ring);

		if (!record) {
			spin(200);
			continue;
		}
		if (record->header.type == PERF_RECORD_SAMPLE)
			lead += record->id == id ? 1 : -1;
		if (record->header.type == type)
			return lead;
	}

	event_disable(leader);
	event_count(leader);
	give_up("PMIs are too slow to reach perf_event_max_sample_rate");
}

void probe_throttle_member(void)
{
	struct perf_event_attr attr = fast_attr();
	int leader, sibling, before, during, after = 0;
	struct perf_event_mmap_page *ring;
	__u64 id;

	attr.disabled = 1;
	leader = event_own(attr, -1);
	sibling = event_own(fast_attr(), leader);
	ring = ring_map(leader, 32);
	event_ioctl(sibling, PERF_EVENT_IOC_SET_OUTPUT, leader);
	event_ioctl(leader, PERF_EVENT_IOC_ID, (unsigned long)&id);

	/* The record of a throttle comes ahead of the samples of its PMI. */
	settle();
	event_enable(leader);
	before = await_type(ring, leader, id, PERF_RECORD_THROTTLE);
	during = await_type(ring, leader, id, PERF_RECORD_UNTHROTTLE);
	for (int i = 0; i < RUN; i++)
		after += await_type(ring, leader, id, PERF_RECORD_SAMPLE);
	event_disable(leader);
	need_no_switch();
	event_count(leader);

	if (abs(after) == RUN)
		verdict(true, "one member took all %d samples after a restart", RUN);
	/* AMD's handler finds the overflow at the next PMI, so only that sample is missed. */
	if (before || (during && !machine.amd))
		try_again("the members do not overflow together");
	verdict(during, "the PMI that throttled them sampled %s", during ? "only one" : "both");
}

void probe_throttle_page(void)
{
	struct perf_event_attr attr = fast_attr();
	struct perf_event_mmap_page *ring, *page;
	const struct perf_event_header *header;
	__s64 mapped, truth;
	int leader, member;
	__u32 index;

	attr.disabled = 1;
	leader = event_own(attr, -1);
	member = event_own(hardware_attr(BRANCHES), leader);
	ring = ring_map(leader, 32);

	settle();
	event_enable(leader);
	await_type(ring, leader, 0, PERF_RECORD_THROTTLE);
	page = ring_map(member, 0);
	index = page->index;
	mapped = page->offset;
	truth = event_read(member).count;
	event_disable(leader);
	need_no_switch();
	while ((header = ring_next(ring))) {
		if (header->type == PERF_RECORD_UNTHROTTLE)
			try_again("the group was throttled too briefly");
	}

	if (!page->cap_user_rdpmc)
		give_up("RDPMC is switched off");
	if (index)
		give_up("this kernel does not throttle whole groups");
	verdict(truth - mapped > SHORT_PERIOD / 2, "the page gives %lld, and read() %lld",
		mapped, truth);
}

void probe_frequency_gap(void)
{
	/* Instructions on both vendors. For the generic event, Intel guesses the first period. */
	struct perf_event_attr attr = raw_attr(0xc0);
	struct perf_event_mmap_page *ring;
	const struct read_sample *sample;
	__u64 last = 0, longest = 0;
	struct reading total;
	double periods;
	int fd;

	need_sample_rate(32);

	/* The tick corrects the period too, so a period has to span more than two. */
	attr.disabled = 1;
	attr.freq = 1;
	attr.sample_freq = 2 * SEC / (5 * machine.tick);
	attr.sample_type = PERF_SAMPLE_READ;
	fd = event_own(attr, -1);
	ring = ring_map(fd, 8);

	/* Let the CPU reach its speed. */
	spin_for(2 * MSEC);
	event_enable(fd);
	spin_for(4 * SEC / attr.sample_freq);
	event_disable(fd);

	total = event_read(fd);
	while ((sample = ring_next_sample(ring))) {
		if (sample->reading.count - last > longest)
			longest = sample->reading.count - last;
		last = sample->reading.count;
	}
	if (!last || !event_count(fd))
		try_again("the event took no sample");
	if (total.count - last > longest)
		longest = total.count - last;

	periods = (double)longest / total.count * total.running * attr.sample_freq / SEC;
	if (total.running < 3 * SEC / attr.sample_freq)
		try_again("other tasks kept taking the CPU");
	if (periods > 1.3 && periods <= 2)
		try_again("a gap of %.1f periods may be noise", periods);
	verdict(periods > 2, "the longest gap was %.1f periods", periods);
}

struct lost_reading {
	__u64	count;
	__u64	lost;
};

struct sweep {
	unsigned int	vanished;
	unsigned int	reported;
};

/* Run an event for a fixed stretch that ends in its close, and return its count. */
static __u64 overflow_near_stop(__u64 period, struct sweep *sweep)
{
	struct perf_event_attr attr = hardware_attr(INSTRUCTIONS);
	struct perf_event_mmap_page *ring;
	struct lost_reading reading;
	unsigned int samples;
	int fd;

	attr.disabled = 1;
	attr.exclude_kernel = 0;
	attr.sample_period = period;
	attr.read_format = PERF_FORMAT_LOST;
	fd = event_own(attr, -1);
	ring = ring_map(fd, 1);

	event_enable(fd);
	spin(20000);
	event_disable(fd);
	if (read(fd, &reading, sizeof(reading)) != sizeof(reading))
		give_up("read() of an event failed");
	samples = ring_count_samples(ring);
	ring_unmap(ring);
	close(fd);

	/* A counter overflows at its period or one later. */
	if (reading.count > period + 1 && !samples) {
		sweep->reported += !!reading.lost;
		sweep->vanished += !reading.lost;
	}

	/* Give a PMI that is still due the time to arrive while there is no event. */
	if (reading.count >= period && !samples)
		spin_for(MSEC);
	return reading.count;
}

static unsigned int count_unknown_nmis(int log)
{
	unsigned int nr = 0;
	char line[8192];
	ssize_t length;

	while ((length = read(log, line, sizeof(line) - 1)) > 0 || (length && errno == EPIPE)) {
		line[length > 0 ? length : 0] = '\0';
		nr += !!strstr(line, "NMI received for unknown reason");
	}
	return nr;
}

void probe_late_pmi(void)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	struct sweep sweep = { };
	__u64 counts[5], stretch;

	need_risky("make the kernel log an unknown NMI");
	if (kernel_setting("unknown_nmi_panic") > 0 ||
	    kernel_setting("panic_on_unrecovered_nmi") > 0 || kernel_setting("panic_on_io_nmi") > 0)
		give_up("an unknown NMI would make this kernel panic");
	lseek(log, 0, SEEK_END);

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		counts[i] = overflow_near_stop(1ULL << 30, &sweep);
	stretch = median(counts, ARRAY_SIZE(counts));
	if (stretch < 20000)
		try_again("too few counters were free");

	/* Move the overflow away from the stop, and end early to spare the log. */
	for (int back = 2; back < 2000 && sweep.vanished + sweep.reported < 3; back += 1 + back / 8)
		overflow_near_stop(stretch - back, &sweep);

	if (!sweep.vanished && !sweep.reported)
		give_up("no PMI was late enough to outlast its event");
	if (log < 0)
		verdict(sweep.vanished, "of %u late samples, %u vanished",
			sweep.vanished + sweep.reported, sweep.vanished);
	verdict(sweep.vanished, "of %u late samples, %u vanished; %u unknown NMIs",
		sweep.vanished + sweep.reported, sweep.vanished, count_unknown_nmis(log));
}
