// SPDX-License-Identifier: GPL-2.0
/* A branch stack has the branches that led to its sample, and no others. */
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "kselftest_harness.h"

#include "lib/compare.h"
#include "lib/ring.h"
#include "lib/tour.h"

#define LAPS		10000
#define PERIOD		4001
#define SAMPLES		(LAPS * 18 / (PERIOD + 1))

#define BRANCH(name)	PERF_SAMPLE_BRANCH_##name
#define ANY_USER	(BRANCH(ANY) | BRANCH(USER))

struct sampler {
	struct perf_event_attr		attr;
	struct perf_event_mmap_page	*ring;
	int				fd;
};

static struct sampler open_sampler(struct perf_event_attr attr, int pid, int leader)
{
	struct sampler sampler = { attr };

	sampler.attr.disabled = leader < 0;
	sampler.fd = event_open(&sampler.attr, pid, 0, leader);
	sampler.ring = ring_map(sampler.fd, 64);
	return sampler;
}

static void close_sampler(struct sampler *sampler)
{
	munmap(sampler->ring, sampler->ring->data_offset + sampler->ring->data_size);
	close(sampler->fd);
}

static bool next_sample(struct sampler *sampler, struct tour_sample *sample)
{
	return tour_next_sample(sampler->ring, &sampler->attr, sample);
}

FIXTURE(stack) {
	struct perf_event_attr	attr;
};

FIXTURE_VARIANT(stack) {
	unsigned int	precise;
	unsigned int	wakeup_events;
	unsigned int	skid;
};

FIXTURE_VARIANT_ADD(stack, pmi) { };
FIXTURE_VARIANT_ADD(stack, skidding_pmi) { .skid = 40 };
FIXTURE_VARIANT_ADD(stack, pebs) { 2, 1 };
FIXTURE_VARIANT_ADD(stack, large_pebs) { 2 };

FIXTURE_SETUP(stack)
{
	REQUIRE_BRANCH_RECORDS();
	if (variant->precise && !sim_has_pebs())
		SKIP(return, "the machine has no PEBS");

	pin_to_cpu(0);
	sim_inject(0, "skid %u", variant->skid);
	self->attr = tour_attr(REAL_INSTRUCTIONS, PERIOD, ANY_USER);
	self->attr.precise_ip = variant->precise;
	self->attr.wakeup_events = variant->wakeup_events;
}

FIXTURE_TEARDOWN(stack)
{
	if (sim_machine())
		sim_inject(0, "heal");
}

/* Return: The samples that have @depth branches, all in order. */
static unsigned int full_samples(struct __test_metadata *_metadata, struct sampler *sampler,
				 unsigned int depth)
{
	__u64 filter = sampler->attr.branch_sample_type;
	struct tour_sample sample;
	unsigned int full = 0;

	while (next_sample(sampler, &sample)) {
		EXPECT_EQ(0, tour_false_branches(&sample, filter));
		full += tour_has(sample.ip) && sample.nr == depth &&
			tour_branches_in_order(&sample, filter) == depth;
	}
	return full;
}

/* An interrupt or a switch can shorten a stack, but few come in so short a time. */
TEST_F(stack, filters)
{
	static const __u64 filters[] = {
		BRANCH(ANY), BRANCH(ANY) | BRANCH(TYPE_SAVE), BRANCH(ANY) | BRANCH(KERNEL),
		BRANCH(COND), BRANCH(CALL), BRANCH(IND_CALL), BRANCH(ANY_CALL), BRANCH(ANY_RETURN),
		BRANCH(IND_JUMP), BRANCH(COND) | BRANCH(ANY_RETURN),
	};

	for (int i = 0; i < ARRAY_SIZE(filters); i++) {
		struct sampler sampler;

		self->attr.branch_sample_type = filters[i] | BRANCH(USER);
		sampler = open_sampler(self->attr, 0, -1);
		real_measure(sampler.fd, tour, LAPS);
		EXPECT_GE(full_samples(_metadata, &sampler, sim_branch_records()), SAMPLES - 3)
			TH_LOG("with the filter %#llx", filters[i]);
		close_sampler(&sampler);
	}
}

static void system_calls(__u64 laps)
{
	while (laps--)
		syscall(SYS_getppid);
}

/* Return: How many branches of the samples touch the kernel, or else user mode alone. */
static unsigned int count_branches(struct sampler *sampler, bool kernel)
{
	struct tour_sample sample;
	unsigned int found = 0;

	while (next_sample(sampler, &sample)) {
		for (unsigned int i = 0; i < sample.nr; i++)
			found += (sample.branches[i].from | sample.branches[i].to) >> 63 == kernel;
	}
	return found;
}

/* The hardware goes by where a branch ends, so it records each return from the kernel. */
TEST_F(stack, no_kernel_addresses)
{
	struct sampler sampler = open_sampler(self->attr, 0, -1);

	real_measure(sampler.fd, system_calls, 1000);
	EXPECT_GT(count_branches(&sampler, false), 0);
	real_measure(sampler.fd, system_calls, 1000);
	EXPECT_EQ(0, count_branches(&sampler, true));
}

TEST_F(stack, kernel_alone)
{
	struct sampler sampler;

	self->attr.branch_sample_type = BRANCH(ANY) | BRANCH(KERNEL);
	sampler = open_sampler(self->attr, 0, -1);

	real_measure(sampler.fd, system_calls, 1000);
	EXPECT_GT(count_branches(&sampler, true), 0);
	real_measure(sampler.fd, system_calls, 1000);
	EXPECT_EQ(0, count_branches(&sampler, false));
}

static __u64 called[3];

static noinline void inner(__u64 naps)
{
	called[0] = (unsigned long)__builtin_return_address(0);
	while (naps--) {
		long call = SYS_sched_yield;

		/* The stack is saved with one more call, and then without. */
		sched_yield();
		asm volatile("syscall" : "+a" (call) : : "rcx", "r11", "memory");
		spin(3 * PERIOD + 1);
	}
}

static noinline void middle(__u64 naps)
{
	called[1] = (unsigned long)__builtin_return_address(0);
	inner(naps);
	asm volatile("");
}

static noinline void outer(__u64 naps)
{
	called[2] = (unsigned long)__builtin_return_address(0);
	middle(naps);
	asm volatile("");
}

static void yield_in_calls(void)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;) {
		tour(100);
		sched_yield();
	}
}

/* Another process fills the registers with its own calls at each switch. */
TEST_F(stack, call_stack_outlasts_switches)
{
	unsigned int samples = 0, whole = 0;
	struct tour_sample sample;
	struct sampler sampler;
	pid_t other;

	if (!sim_is_intel())
		SKIP(return, "only Intel has a call-stack mode");

	other = fork();
	ASSERT_GE(other, 0);
	if (!other)
		yield_in_calls();

	event_enable(open_sampler(self->attr, other, -1).fd);
	self->attr.branch_sample_type = BRANCH(CALL_STACK) | BRANCH(USER);
	sampler = open_sampler(self->attr, 0, -1);
	real_measure(sampler.fd, outer, 20);
	kill(other, SIGKILL);
	wait(NULL);

	/* A sample in sched_yield() has one more call. */
	while (next_sample(&sampler, &sample)) {
		const struct perf_branch_entry *call = sample.branches + sample.nr - 3;

		samples++;
		whole += sample.nr >= 3 && sample.nr <= 4 &&
			 call[0].to == (unsigned long)inner && call[0].from + 5 == called[0] &&
			 call[1].to == (unsigned long)middle && call[1].from + 5 == called[1] &&
			 call[2].to == (unsigned long)outer && call[2].from < called[2];
	}
	EXPECT_GE(samples, 50);
	EXPECT_EQ(samples, whole);
}

FIXTURE(sharing) {
	struct perf_event_attr	attr;
};

FIXTURE_SETUP(sharing)
{
	REQUIRE_BRANCH_RECORDS();
	pin_to_cpu(0);
	self->attr = tour_attr(REAL_INSTRUCTIONS, PERIOD, ANY_USER);
}

FIXTURE_TEARDOWN(sharing)
{
}

/* Also for a task that has a context, but no event on the core's PMU */
TEST_F(sharing, switch_wipes_the_stack)
{
	struct perf_event_attr software = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	unsigned int samples = 0, foreign = 0;
	struct tour_sample sample;
	struct sampler sampler;
	pid_t other;

	other = fork();
	ASSERT_GE(other, 0);
	if (!other)
		yield_in_calls();

	event_enable(event_open(&software, 0, -1, -1));
	self->attr.branch_sample_type = BRANCH(IND_CALL) | BRANCH(USER);
	sampler = open_sampler(self->attr, -1, -1);
	real_measure(sampler.fd, inner, 20);
	kill(other, SIGKILL);
	wait(NULL);

	while (next_sample(&sampler, &sample)) {
		samples += sample.pid == getpid();
		for (unsigned int i = 0; i < sample.nr && sample.pid == getpid(); i++)
			foreign += tour_has(sample.branches[i].from);
	}
	EXPECT_GE(samples, 50);
	EXPECT_EQ(0, foreign);
}

/* The three overflow together, and one with a short stack comes before and after the other. */
TEST_F(sharing, each_has_its_own_depth)
{
	struct sampler samplers[3];
	unsigned int due = LAPS * tour_per_lap(REAL_BRANCHES) / (PERIOD / 2), full;

	self->attr = tour_attr(REAL_BRANCHES, PERIOD / 2, ANY_USER);
	for (int i = 0; i < ARRAY_SIZE(samplers); i++) {
		self->attr.sample_max_stack = i == 1 ? 0 : 3;
		samplers[i] = open_sampler(self->attr, 0, i ? samplers[0].fd : -1);
	}
	real_measure(samplers[0].fd, tour, LAPS);

	full = full_samples(_metadata, &samplers[1], sim_branch_records());
	compare("branch records | whole stacks of %u, beside a short one | %u | %u or so",
		due, full, due);
	EXPECT_GE(full, due - 3);
	EXPECT_GE(full_samples(_metadata, &samplers[0], 3), due - 3);
	EXPECT_GE(full_samples(_metadata, &samplers[2], 3), due - 3);
}

static void calls_and_tours(__u64 laps)
{
	while (laps--) {
		system_calls(1);
		tour(1);
	}
}

/* The events may take turns, or share the registers, but none gets the other's branches. */
TEST_F(sharing, each_has_its_own_filter)
{
	struct sampler narrow, wide;
	struct tour_sample sample;
	unsigned int wrong = 0, samples = 0;

	self->attr.branch_sample_type = BRANCH(ANY_CALL) | BRANCH(USER);
	narrow = open_sampler(self->attr, 0, -1);
	self->attr.branch_sample_type = ANY_USER | BRANCH(KERNEL);
	wide = open_sampler(self->attr, 0, -1);

	event_enable(narrow.fd);
	real_measure(wide.fd, calls_and_tours, LAPS / 2);
	event_disable(narrow.fd);

	for (; next_sample(&narrow, &sample); samples++)
		wrong += tour_false_branches(&sample, narrow.attr.branch_sample_type);
	compare("branch records | kernel or filtered branches, beside a wider filter | %u | 0",
		wrong);
	EXPECT_GT(samples, 0);
	EXPECT_EQ(0, wrong);
}

/* A read drains the record, while the driver still has the stack of another event's PMI. */
TEST_F(sharing, read_ahead_of_the_pmi)
{
	struct sampler narrow, wide;
	struct tour_sample sample;
	unsigned int wrong = 0, samples = 0;

	if (!sim_has_pebs())
		SKIP(return, "there is no PEBS");

	self->attr.branch_sample_type = ANY_USER | BRANCH(KERNEL);
	wide = open_sampler(self->attr, 0, -1);
	real_measure(wide.fd, calls_and_tours, LAPS / 10);
	close_sampler(&wide);

	self->attr.branch_sample_type = ANY_USER;
	self->attr.precise_ip = 2;
	self->attr.wakeup_events = 0;
	narrow = open_sampler(self->attr, 0, -1);

	sim_inject(0, "hold");
	event_enable(narrow.fd);
	tour(2 * PERIOD / tour_per_lap(REAL_INSTRUCTIONS));
	event_read(narrow.fd);
	sim_inject(0, "release");
	event_disable(narrow.fd);

	for (; next_sample(&narrow, &sample); samples++)
		wrong += tour_false_branches(&sample, ANY_USER);
	compare("branch records | kernel branches, in a user's PEBS sample that is read | %u | 0",
		wrong);
	EXPECT_GT(samples, 0);
	EXPECT_EQ(0, wrong);
}

static __u64 mispredicted(struct sampler *sampler, __u64 *predicted)
{
	struct tour_sample sample;
	__u64 found = 0;

	while (next_sample(sampler, &sample)) {
		for (unsigned int i = 0; i < sample.nr; i++) {
			found += sample.branches[i].mispred;
			*predicted += sample.branches[i].predicted;
		}
	}
	return found;
}

static void return_elsewhere(__u64 laps)
{
	while (laps--)
		asm volatile("add $-128, %%rsp; call 1f; nop; jmp 2f; 1: incq (%%rsp); ret;"
			     "2: sub $-128, %%rsp" : : : "cc");
}

TEST_F(sharing, mispredicts_are_marked)
{
	__u64 predicted = 0, missed;
	struct sampler sampler;

	self->attr.branch_sample_type = BRANCH(ANY_RETURN) | BRANCH(USER);
	sampler = open_sampler(self->attr, 0, -1);

	real_measure(sampler.fd, return_elsewhere, LAPS);
	missed = mispredicted(&sampler, &predicted);
	EXPECT_GT(missed, 100 * predicted);

	real_measure(sampler.fd, tour, LAPS);
	missed = mispredicted(&sampler, &predicted);
	EXPECT_GT(predicted, 10 * missed);
}

TEST_HARNESS_MAIN
