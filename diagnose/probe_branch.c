// SPDX-License-Identifier: GPL-2.0
/* Events that share the branch records */
#include "event.h"
#include "probes.h"

#define PERIOD		50021
#define SAMPLES		3
#define SHORT_STACK	3
#define ALL		PERF_SAMPLE_BRANCH_ANY
#define CALLS		PERF_SAMPLE_BRANCH_ANY_CALL

struct branch_sample {
	struct perf_event_header	header;
	__u64				nr;
	struct perf_branch_entry	entries[];
};

struct recorder {
	struct perf_event_mmap_page	*ring;
	int				fd;
};

static struct perf_event_attr recorder_attr(__u64 filter)
{
	struct perf_event_attr attr = hardware_attr(BRANCHES);

	attr.sample_period = PERIOD;
	attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = filter | PERF_SAMPLE_BRANCH_USER;
	return attr;
}

static struct recorder recorder_open(struct perf_event_attr attr, int leader)
{
	int fd;

	attr.disabled = leader < 0;
	fd = event_try(attr, 0, -1, leader, 0);
	if (fd < 0)
		give_up("there are no branch records that can be filtered");
	return (struct recorder){ ring_map(fd, 2), fd };
}

/* It ends halfway through a period, when no PMI is on its way. */
static void run_loop(void)
{
	spin(2 * SAMPLES * PERIOD + PERIOD);
}

/* The most of the loop's jumps that any sample has */
static unsigned int most_jumps(const struct recorder *recorder)
{
	const struct branch_sample *sample;
	unsigned int most = 0, samples = 0;

	for (; (sample = ring_next_sample(recorder->ring)); samples++) {
		unsigned int jumps = 0;

		for (__u64 i = 0; i < sample->nr; i++)
			jumps += sample->entries[i].from - sample->entries[i].to - 1 < 8;
		most = jumps > most ? jumps : most;
	}
	if (!samples)
		try_again("too few counters were free");
	return most;
}

static unsigned int jumps_alone(void)
{
	struct recorder recorder = recorder_open(recorder_attr(ALL), -1);
	unsigned int jumps;

	need_to_be_alone();
	need_sample_rate(2 * SAMPLES);
	event_enable(recorder.fd);
	run_loop();
	event_disable(recorder.fd);

	jumps = most_jumps(&recorder);
	if (jumps <= SHORT_STACK)
		give_up("the branch records stay empty");
	return jumps;
}

/* Whichever way the handler goes through the three, a short one comes first. */
void probe_branch_depth(void)
{
	struct perf_event_attr attr = recorder_attr(ALL), limited = attr;
	unsigned int beside, alone = jumps_alone();
	struct recorder first, whole;

	limited.sample_max_stack = SHORT_STACK;
	first = recorder_open(limited, -1);
	whole = recorder_open(attr, first.fd);
	recorder_open(limited, first.fd);
	event_enable(first.fd);
	run_loop();
	event_disable(first.fd);

	if (most_jumps(&first) > SHORT_STACK)
		give_up("this kernel does not limit branch stacks");
	beside = most_jumps(&whole);
	verdict(beside <= SHORT_STACK, "%u entries beside a short stack, %u alone", beside, alone);
}

/* Run the loop under one filter, while an event with another has been added later. */
static unsigned int jumps_beside(__u64 filter, __u64 other_filter, bool *other_ran)
{
	struct perf_event_attr attr = recorder_attr(filter), later = recorder_attr(other_filter);
	struct recorder recorder, other;

	attr.pinned = 1;
	later.sample_period = 1000 * PERIOD;
	recorder = recorder_open(attr, -1);
	other = recorder_open(later, -1);

	watch_switches();
	event_enable(recorder.fd);
	event_enable(other.fd);
	run_loop();
	event_disable(recorder.fd);
	need_no_switch();

	*other_ran = event_read(other.fd).count > PERIOD;
	return most_jumps(&recorder);
}

void probe_branch_refused(void)
{
	unsigned int beside, alone;
	bool other_ran;

	if (!machine.intel)
		give_up("it needs Intel's branch records");

	alone = jumps_alone();
	beside = jumps_beside(ALL, CALLS, &other_ran);
	if (other_ran)
		give_up("an event with another filter is not refused here");
	verdict(!beside, "%u jumps beside a refused filter for calls, %u alone", beside, alone);
}

void probe_branch_foreign(void)
{
	unsigned int jumps;
	bool other_ran;

	if (!machine.amd)
		give_up("it needs AMD's branch records");

	jumps_alone();
	jumps = jumps_beside(CALLS, ALL, &other_ran);
	if (!other_ran)
		try_again("too few counters were free");
	verdict(jumps, "an event that asks for calls gets %u jumps", jumps);
}
