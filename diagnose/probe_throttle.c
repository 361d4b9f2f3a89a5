// SPDX-License-Identifier: GPL-2.0
/*
 * Groups that a clock throttles. It samples every 10 us, which is as fast as
 * the kernel's default limit, so no PMI is needed and no setting has to change.
 */
#include "changes.h"
#include "event.h"
#include "probes.h"

#define SHORTEST_PERIOD	(10 * USEC)
#define PATIENCE	(15 * machine.tick)
#define LOW_RATE	50000
#define MSR_TSC		0

struct stopper {
	struct perf_event_mmap_page	*ring;
	int				leader;
	int				fd;
	__u64				id;
	unsigned int			samples;
	unsigned int			throttles;
	unsigned int			restarts;
	bool				throttled;
	bool				whole_group;
};

struct throttle_record {
	struct perf_event_header	header;
	__u64				time;
	__u64				id;
};

/* Add a sampling clock that is still idle to a group, or with no @leader start one. */
static struct stopper stopper_open(__u64 clock, int cpu, int leader)
{
	struct perf_event_attr attr = software_attr(clock);
	int pid = cpu < 0 ? 0 : -1;
	struct stopper stopper = { };

	/* At the default limit, a group is throttled only for the last microseconds of a tick. */
	if (risky)
		lower_sample_rate(LOW_RATE);

	/* A sample that is left out does not count towards the limit. */
	attr.exclude_kernel = 0;
	attr.disabled = leader < 0;
	attr.sample_period = 100 * SEC;
	stopper.fd = event_try(attr, pid, cpu, leader, 0);
	if (stopper.fd < 0) {
		attr.exclude_kernel = 1;
		stopper.fd = event_open(attr, pid, cpu, leader);
	}

	stopper.leader = leader < 0 ? stopper.fd : leader;
	stopper.ring = ring_map(stopper.leader, 8);
	if (leader >= 0)
		event_ioctl(stopper.fd, PERF_EVENT_IOC_SET_OUTPUT, leader);
	event_ioctl(stopper.fd, PERF_EVENT_IOC_ID, (unsigned long)&stopper.id);
	return stopper;
}

static struct stopper stopper_join(struct perf_event_attr leader, int cpu)
{
	leader.disabled = 1;
	return stopper_open(CPU_CLOCK, cpu, event_open(leader, cpu < 0 ? 0 : -1, cpu, -1));
}

static void stopper_start(struct stopper *stopper)
{
	settle();
	event_set_period(stopper->fd, SHORTEST_PERIOD);
	event_enable(stopper->leader);
}

static void stopper_poll(struct stopper *stopper)
{
	const struct perf_event_header *header;

	while ((header = ring_next(stopper->ring))) {
		const struct throttle_record *record = (const void *)header;

		if (header->type == PERF_RECORD_SAMPLE) {
			stopper->samples++;
		} else if (header->type == PERF_RECORD_THROTTLE) {
			stopper->throttles++;
			stopper->throttled = true;
			/* A kernel that stops the whole group names its leader. */
			stopper->whole_group = record->id != stopper->id;
		} else if (header->type == PERF_RECORD_UNTHROTTLE) {
			stopper->restarts++;
			stopper->throttled = false;
		}
	}
}

/* Spin until one of the stopper's counts has grown. */
static void stopper_await(struct stopper *stopper, const unsigned int *count)
{
	__u64 deadline = now() + PATIENCE;
	unsigned int before = *count;

	while (*count == before) {
		if (now() > deadline)
			try_again("a clock is not throttled at this perf_event_max_sample_rate");
		spin(400);
		stopper_poll(stopper);
	}
}

static void need_whole_group(const struct stopper *stopper)
{
	if (!stopper->whole_group)
		give_up("this kernel does not throttle whole groups");
}

/* What an event gains between two reads, with its group throttled all the while */
static __u64 growth_while_throttled(struct stopper *stopper, int fd)
{
	for (int i = 0; i < 4; i++) {
		unsigned int restarts;
		__u64 before, after;

		stopper_await(stopper, &stopper->throttles);
		restarts = stopper->restarts;
		if (!stopper->throttled)
			continue;

		before = event_read(fd).count;
		spin(1000);
		after = event_read(fd).count;
		stopper_poll(stopper);
		if (stopper->restarts == restarts && before)
			return after - before;
	}
	try_again("a clock is throttled too briefly at this perf_event_max_sample_rate");
}

void probe_throttle_stuck(void)
{
	struct stopper stopper = stopper_join(named_attr("msr", MSR_TSC), -1);

	stopper_start(&stopper);
	stopper_await(&stopper, &stopper.throttles);
	for (int i = 0; i < 30 && !stopper.restarts; i++) {
		spin_for(machine.tick / 10);
		stopper_poll(&stopper);
	}

	if (!stopper.restarts)
		verdict(true, "it was still throttled after 3 ticks");
	need_no_switch();
	verdict(false, "the tick restarted it");
}

void probe_throttle_task_clock(void)
{
	struct stopper stopper = stopper_open(TASK_CLOCK, -1, -1);
	struct reading reading;
	bool shown;

	stopper_start(&stopper);
	for (int i = 0; i < 3; i++)
		stopper_await(&stopper, &stopper.restarts);
	stopper_await(&stopper, &stopper.samples);
	event_disable(stopper.fd);

	reading = event_read(stopper.fd);
	shown = reading.count > reading.running + machine.tick / 2;
	if (!shown)
		need_no_switch();
	verdict(shown, "it counted %llu us in %llu us", reading.count / USEC,
		reading.running / USEC);
}

void probe_throttle_cpu_clock(void)
{
	struct stopper stopper = stopper_join(software_attr(CPU_CLOCK), -1);
	__u64 counting, sampling;

	stopper_start(&stopper);
	stopper_await(&stopper, &stopper.restarts);
	event_disable(stopper.leader);
	need_no_switch();

	/* The sampling one reads itself at each sample, and so loses nothing. */
	counting = event_read(stopper.leader).count;
	sampling = event_read(stopper.fd).count;
	verdict(counting < sampling / 2, "it counted %llu us of %llu us", counting / USEC,
		sampling / USEC);
}

void probe_throttle_read(void)
{
	struct stopper stopper = stopper_open(CPU_CLOCK, -1, -1);
	__u64 growth;

	stopper_start(&stopper);
	growth = growth_while_throttled(&stopper, stopper.fd);
	verdict(growth, "it gained %llu ns between two reads", growth);
}

void probe_throttle_fixed(void)
{
	struct stopper stopper;
	__u64 growth;

	if (!machine.intel)
		give_up("it needs Intel's fixed counters");

	stopper = stopper_join(hardware_attr(INSTRUCTIONS), -1);
	if (!stopper.ring->cap_user_rdpmc)
		give_up("RDPMC is switched off");
	event_enable(stopper.leader);
	if (!(counter_of(stopper.ring) & RDPMC_FIXED))
		try_again("the fixed counter was not free");
	event_disable(stopper.leader);

	stopper_start(&stopper);
	growth = growth_while_throttled(&stopper, stopper.leader);
	need_whole_group(&stopper);
	verdict(growth, "it gained %llu instructions between two reads", growth);
}

void probe_throttle_msr(void)
{
	struct stopper stopper = stopper_join(named_attr("msr", MSR_TSC), -1);
	__u64 growth;

	stopper_start(&stopper);
	growth = growth_while_throttled(&stopper, stopper.leader);
	need_whole_group(&stopper);
	verdict(growth, "it gained %llu TSC ticks between two reads", growth);
}

/* Not for a free-running counter: a stock kernel oopses if that is closed while throttled. */
static noreturn void lose_at_restart(const char *pmu, __u64 config)
{
	struct perf_event_attr attr = named_attr(pmu, config);
	int alone, cpu = pmu_cpu(pmu);
	struct stopper stopper;
	__u64 least, kept;

	move_to(cpu);
	stopper = stopper_join(attr, cpu);
	event_enable(stopper.leader);
	alone = event_open(attr, -1, cpu, -1);
	sleep_for(20 * MSEC);
	least = event_count(alone);
	if (!least)
		give_up("the %s event does not count", pmu);

	event_set_period(stopper.fd, SHORTEST_PERIOD);
	stopper_await(&stopper, &stopper.restarts);
	event_disable(stopper.leader);
	need_whole_group(&stopper);

	kept = event_count(stopper.leader);
	verdict(kept < least / 2, "after a restart it has %llu%% of what it had counted earlier",
		100 * kept / least);
}

void probe_throttle_energy(void)
{
	lose_at_restart("power", ENERGY_PKG);
}

void probe_throttle_uncore(void)
{
	lose_at_restart("uncore_iio_0", IIO_CLOCK);
}
