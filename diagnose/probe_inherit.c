// SPDX-License-Identifier: GPL-2.0
/* Events across fork(), exec() and a child's exit */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/hw_breakpoint.h>

#include "event.h"
#include "probes.h"

#define NOBODY			65534
/* In the hole that the kernel leaves for a hypervisor, so it is never hit */
#define KERNEL_ADDRESS		0xffff800000000000ULL
#define BRANCHES_ANY_THREAD	0x2000c4
#define MORE_THAN_FIT		24
#define WORK			2000000

static struct perf_event_attr inherited(struct perf_event_attr attr, bool disabled)
{
	attr.inherit = 1;
	attr.disabled = disabled;
	return attr;
}

static void run_child(__u64 instructions)
{
	pid_t pid = helper_fork();

	if (!pid) {
		spin(instructions);
		_exit(0);
	}
	helper_wait(pid);
}

static noreturn void judge_fork(void)
{
	pid_t pid = fork();

	if (!pid)
		_exit(0);
	if (pid > 0)
		verdict(false, "fork() works");
	if (errno == EAGAIN || errno == ENOMEM)
		give_up("fork() failed for another reason: %m");
	verdict(true, "fork() fails: %m");
}

static noreturn void fork_without_privilege(struct perf_event_attr attr)
{
	event_own(inherited(attr, true), -1);
	if (setuid(NOBODY))
		give_up("it may not change its user ID");
	if (event_try(inherited(attr, true), 0, -1, -1, 0) >= 0)
		give_up("any user may open such an event here");
	judge_fork();
}

void probe_fork_breakpoint(void)
{
	struct perf_event_attr attr = any_attr(PERF_TYPE_BREAKPOINT, 0);

	attr.exclude_kernel = 0;
	attr.bp_type = HW_BREAKPOINT_W;
	attr.bp_addr = KERNEL_ADDRESS;
	attr.bp_len = HW_BREAKPOINT_LEN_1;
	fork_without_privilege(attr);
}

void probe_fork_any_thread(void)
{
	if (!core_has("format/any"))
		give_up("there is no AnyThread bit");
	fork_without_privilege(raw_attr(BRANCHES_ANY_THREAD));
}

void probe_fork_metric(void)
{
	int slots;

	need_topdown();
	slots = event_own(inherited(raw_attr(SLOTS), true), -1);
	event_own(inherited(raw_attr(RETIRING), true), slots);
	close(slots);
	judge_fork();
}

/* The leader stays disabled, so the group never competes for the counters. */
void probe_fork_group(void)
{
	struct perf_event_attr attr = inherited(hardware_attr(BRANCHES), true);
	int siblings[MORE_THAN_FIT], leader = event_own(attr, -1);

	for (int i = 0; i < MORE_THAN_FIT; i++)
		siblings[i] = event_own(attr, leader);
	for (int i = 0; i < MORE_THAN_FIT; i++)
		event_enable(siblings[i]);
	judge_fork();
}

/* An event that is not inherited keeps parent and child from swapping their events. */
static void keep_own_events(void)
{
	event_own(software_attr(PERF_COUNT_SW_DUMMY), -1);
}

void probe_child_time(void)
{
	struct perf_event_attr attr = inherited(hardware_attr(BRANCHES), false), hog = attr;
	struct reading before, after;
	int pinned, waiting;
	__u64 passed, waited;
	pid_t pid;

	keep_own_events();
	hog.pinned = 1;
	pinned = event_own(hog, -1);
	waiting = open_full_group(attr, 0, -1, 0);

	/* In this order, the waiting event's time takes in all of the other's. */
	before = event_read(waiting);
	passed = event_read(pinned).enabled;
	pid = helper_fork();
	if (!pid) {
		/* Only the time since the last rotation or switch is at stake. */
		watch_switches();
		spin_for(400 * USEC);
		need_no_switch();
		_exit(0);
	}
	helper_wait(pid);
	passed = event_read(pinned).enabled - passed;
	after = event_read(waiting);

	if (after.running)
		try_again("the event did not wait for a counter");
	waited = after.enabled - before.enabled;
	verdict(waited + 30 * USEC < passed, "it was enabled for %llu us of %llu us", waited / USEC,
		passed / USEC);
}

/* A child gets the event for any CPU before the one for this CPU. */
void probe_child_swap(void)
{
	struct perf_event_attr attr = inherited(hardware_attr(INSTRUCTIONS), false);
	int plain, instructions;
	__u64 truth, count;

	plain = event_own(attr, -1);
	attr.inherit_stat = 1;
	instructions = event_open(attr, 0, core->cpu, -1);
	attr.config = hardware_attr(BRANCHES).config;
	event_own(attr, -1);

	spin(WORK);
	watch_switches();
	run_child(WORK / 10);
	count = event_count(instructions);
	truth = event_count(plain);
	if (truth < WORK)
		try_again("instructions were not counted");
	if (count > truth * 0.8 && switches_seen() != 1)
		try_again("other tasks kept taking the CPU");
	verdict(count <= truth * 0.8, "it counted %llu instructions of %llu", count, truth);
}

void probe_child_reset(void)
{
	int fd = event_own(inherited(software_attr(TASK_CLOCK), false), -1);
	__u64 count;

	keep_own_events();
	run_child(WORK / 10);
	event_disable(fd);
	event_ioctl(fd, PERF_EVENT_IOC_RESET, 0);
	count = event_read(fd).count;
	verdict(count, "a task-clock reads %llu ns after the reset", count);
}

static __u64 group_lost(int leader)
{
	struct { __u64 nr, count, lost; } group;

	if (read(leader, &group, sizeof(group)) != sizeof(group))
		give_up("read() of a group failed");
	return group.lost;
}

void probe_child_lost(void)
{
	struct perf_event_attr attr = inherited(software_attr(PERF_COUNT_SW_PAGE_FAULTS), false);
	__u64 alone, beside;
	char *pages;
	int fd;

	attr.sample_period = 1;
	attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_LOST;
	fd = event_open(attr, 0, core->cpu, -1);
	ring_map(fd, 1);
	keep_own_events();

	/* A paused buffer loses every sample. */
	event_ioctl(fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1);
	pages = shared_memory(8 * getpagesize());
	memset(pages, 1, 8 * getpagesize());
	event_disable(fd);
	alone = group_lost(fd);
	if (!alone)
		give_up("no sample was lost");

	if (!helper_fork())
		_exit(pause());
	beside = group_lost(fd);
	verdict(beside < alone, "%llu are reported, of %llu", beside, alone);
}

void probe_exec_metric(void)
{
	struct perf_event_attr attr = raw_attr(SLOTS);
	int start[2], slots, metric, status;
	struct reading reading;
	bool enabled;
	pid_t pid;

	need_topdown();
	need_risky("make others' slots events count the wrong mode");
	if (pipe(start))
		give_up("pipe() failed: %m");

	/* A traced child stops as soon as exec() is done. */
	pid = helper_fork();
	if (!pid) {
		close(start[1]);
		if (!read(start[0], &status, 1) && !ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			execl("/proc/self/exe", "diagnose", "--help", NULL);
		_exit(1);
	}

	attr.disabled = 1;
	slots = event_open(attr, pid, -1, -1);
	attr.config = RETIRING;
	attr.enable_on_exec = 1;
	metric = event_open(attr, pid, -1, slots);
	close(slots);
	close(start[1]);
	if (waitpid(pid, &status, 0) != pid || !WIFSTOPPED(status))
		give_up("it may not trace a child through exec()");

	/* An event in the error state reads as empty. */
	enabled = read(metric, &reading, sizeof(reading)) > 0;
	verdict(enabled, "the metric %s the error state", enabled ? "has left" : "stays in");
}
