// SPDX-License-Identifier: GPL-2.0
/* The clocks of cgroup events. Every task is below the top cgroup, so none has to move. */
#include <fcntl.h>
#include <unistd.h>

#include "changes.h"
#include "event.h"
#include "probes.h"

#define STRETCH		(4 * MSEC)

static const char *top_cgroup(void)
{
	if (!access("/sys/fs/cgroup/perf_event/tasks", F_OK))
		return "/sys/fs/cgroup/perf_event";
	if (access("/sys/fs/cgroup/cgroup.controllers", F_OK))
		give_up("no cgroup hierarchy has the perf_event controller");
	return "/sys/fs/cgroup";
}

static int open_top(void)
{
	return open(top_cgroup(), O_RDONLY | O_DIRECTORY);
}

static int open_in_top(struct perf_event_attr attr, int cpu)
{
	return event_check(event_try(attr, open_top(), cpu, -1, PERF_FLAG_PID_CGROUP));
}

/* Some faults show only for a CPU's first event, so another's would hide them. */
static void need_no_other_user(void)
{
	if (others_may_use_perf())
		give_up("another process may have perf events, which would hide it");
}

void probe_cgroup_start(void)
{
	struct perf_event_attr attr = software_attr(CPU_CLOCK);
	struct reading reading;
	__u64 start, passed;
	bool shown;
	int fd;

	attr.disabled = 1;
	fd = open_in_top(attr, core->cpu);
	spin_for(STRETCH);

	start = now();
	event_enable(fd);
	spin_for(STRETCH / 8);
	event_disable(fd);
	passed = now() - start;

	/* The cgroup's clock either has not started, or adds the time since it last ran. */
	reading = event_read(fd);
	shown = reading.enabled < reading.count / 2 || reading.enabled > passed + STRETCH / 2;
	if (!shown) {
		if (!reading.count || passed > STRETCH / 2)
			try_again("other tasks kept taking the CPU");
		need_no_other_user();
	}
	verdict(shown, "it was enabled for %llu us, and counted for %llu us",
		reading.enabled / USEC, reading.count / USEC);
}

/* To open an enabled event for a cgroup that is not running is what cgroup-first risks. */
static void need_to_be_in_top(void)
{
	struct perf_event_attr attr = software_attr(CPU_CLOCK);
	int fd;

	attr.disabled = 1;
	fd = open_in_top(attr, core->cpu);
	event_enable(fd);
	spin_for(10 * USEC);
	if (!event_read(fd).count)
		give_up("this process is outside the mounted cgroups");
	close(fd);
}

void probe_cgroup_task(void)
{
	struct perf_event_attr own = hardware_attr(INSTRUCTIONS);
	__u64 start, passed, enabled;
	int fd;

	need_to_be_in_top();
	need_to_be_alone();
	fd = open_in_top(software_attr(CPU_CLOCK), core->cpu);
	own.disabled = 1;
	start = now();
	enabled = event_read(fd).enabled;
	watch_switches();
	spin_for(STRETCH / 2);
	for (int i = 0; i < 2; i++) {
		close(event_own(own, -1));
		event_own(own, -1);
	}
	enabled = event_read(fd).enabled - enabled;
	passed = now() - start;

	if (enabled < passed + STRETCH / 4)
		need_no_switch();
	verdict(enabled >= passed + STRETCH / 4, "it was enabled for %llu us of %llu us",
		enabled / USEC, passed / USEC);
}

void probe_cgroup_first(void)
{
	struct perf_event_attr attr = software_attr(CPU_CLOCK);
	__u64 count;
	int fd;

	if (kernel_setting("nmi_watchdog") > 0)
		give_up("the NMI watchdog's event hides it");
	if (access(top_cgroup(), W_OK))
		give_up("it may not make a cgroup");

	/* While the CPU's context is inactive, a switch to any task with events warns. */
	need_risky("make the kernel warn");
	event_check(event_try(attr, make_cgroup(top_cgroup()), core->cpu, -1,
			      PERF_FLAG_PID_CGROUP));
	watch_switches();
	attr.disabled = 1;
	fd = event_open(attr, -1, core->cpu, -1);
	event_enable(fd);
	spin_for(100 * USEC);
	count = event_read(fd).count;
	need_no_switch();

	if (count)
		need_no_other_user();
	verdict(!count, "it has counted %llu us", count / USEC);
}

void probe_cgroup_remote(void)
{
	struct perf_event_attr attr = hardware_attr(BRANCHES);
	int fd, clock, reader = next_cpu(&machine.allowed, 0);
	struct reading last, next;
	unsigned int stale = 0;

	if (reader == core->cpu)
		reader = next_cpu(&machine.allowed, reader + 1);
	if (reader < 0)
		give_up("it needs two CPUs");
	need_risky("keep others' events off a CPU's counters");
	move_to(reader);

	attr.pinned = 1;
	event_open(attr, -1, core->cpu, -1);
	attr.pinned = 0;
	fd = open_full_group(attr, open_top(), core->cpu, PERF_FLAG_PID_CGROUP);

	last = event_read(fd);
	for (int i = 0; i < 8; i++, last = next) {
		spin(4000);
		next = event_read(fd);
		stale += next.enabled == last.enabled;
	}
	if (last.running)
		try_again("the event got a counter");

	/* In a container, the top cgroup does not run all the time. */
	clock = open_in_top(software_attr(CPU_CLOCK), core->cpu);
	sleep_for(MSEC);
	if (event_read(clock).count < MSEC / 2)
		give_up("the top cgroup is not the system's");
	verdict(stale >= 4, "its time stood still in %u of 8 reads", stale);
}
