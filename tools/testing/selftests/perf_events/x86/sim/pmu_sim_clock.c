// SPDX-License-Identifier: GPL-2.0
/*
 * The simulated PMU gives every instruction to the ring that ran it, counts
 * none of its own, and interrupts at the one that overflows.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kselftest_harness.h"

#include "lib/event.h"
#include "lib/ring.h"
#include "lib/sim.h"
#include "lib/sim_features.h"

#define LOOPS		1000

FIXTURE(clock) {
	struct perf_event_attr attr;
};

FIXTURE_SETUP(clock)
{
	REQUIRE_SIM();
	pin_to_cpu(0);
	self->attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
}

FIXTURE_TEARDOWN(clock)
{
}

static noinline __u64 count(int fd, void (*work)(__u64), __u64 amount)
{
	event_ioctl(fd, PERF_EVENT_IOC_RESET, 0);
	event_enable(fd);
	work(amount);
	event_disable(fd);
	return event_read(fd);
}

/* What @amount more of @work adds to the count. */
static __s64 extra(int fd, void (*work)(__u64), __u64 amount)
{
	count(fd, work, 2);
	return count(fd, work, 2 + amount) - count(fd, work, 2);
}

static void plain(__u64 instructions)
{
	spin(instructions);
}

/* Four instructions a loop */
static void syscalls(__u64 loops)
{
	asm volatile("1: mov %1, %%eax; syscall; dec %0; jnz 1b"
		     : "+r" (loops) : "i" (__NR_getppid) : "rax", "rcx", "r11", "cc");
}

static char pages[(LOOPS + 2) * 4096] __aligned(4096);

/* Four instructions a loop */
static void page_faults(__u64 loops)
{
	char *page = pages;

	madvise(pages, sizeof(pages), MADV_DONTNEED);
	asm volatile("1: movb $1, (%1); add $4096, %1; dec %0; jnz 1b"
		     : "+r" (loops), "+r" (page) : : "cc", "memory");
}

/* Four instructions a loop */
static void rdpmcs(__u64 loops)
{
	asm volatile("1: xor %%ecx, %%ecx; rdpmc; dec %0; jnz 1b"
		     : "+r" (loops) : : "rax", "rcx", "rdx", "cc");
}

TEST_F(clock, loop)
{
	int fd = event_open(&self->attr, 0, -1, -1);

	EXPECT_NEAR(10000000, count(fd, plain, 10000000), 1000);

	/* Twenty-five timer ticks add nothing. */
	EXPECT_NEAR(100000000, extra(fd, plain, 100000000), 2);
}

TEST_F(clock, syscalls)
{
	EXPECT_NEAR(4 * LOOPS, extra(event_open(&self->attr, 0, -1, -1), syscalls, LOOPS), 2);
}

TEST_F(clock, page_faults)
{
	EXPECT_NEAR(4 * LOOPS, extra(event_open(&self->attr, 0, -1, -1), page_faults, LOOPS), 2);
}

TEST_F(clock, pmis)
{
	self->attr.sample_period = 100000;
	EXPECT_NEAR(10000000, extra(event_open(&self->attr, 0, -1, -1), plain, 10000000), 2);
}

/* The exception that stands in for the instruction is in neither ring. */
TEST_F(clock, user_rdpmc)
{
	int user = event_open(&self->attr, 0, -1, -1), kernel;
	long long seen, least = LLONG_MAX;

	self->attr.exclude_kernel = 0;
	self->attr.exclude_user = 1;
	kernel = event_open(&self->attr, 0, -1, -1);
	ring_map(user, 0);

	EXPECT_NEAR(4 * LOOPS, extra(user, rdpmcs, LOOPS), 2);

	/* The least of several has no timer tick in it. */
	for (int i = 0; i < 3; i++) {
		seen = llabs(extra(kernel, rdpmcs, LOOPS / 10));
		least = seen < least ? seen : least;
	}
	EXPECT_LE(least, 2);
}

/* The alarm for the next overflow falls into the emulation again and again. */
TEST_F(clock, user_rdpmc_while_sampling)
{
	int fd;

	self->attr.sample_period = 1003;
	fd = event_open(&self->attr, 0, -1, -1);
	ring_map(fd, 0);
	EXPECT_NEAR(4 * LOOPS, extra(fd, rdpmcs, LOOPS), 2);
}

/* Few enough to fit between two timer ticks, even on a debug kernel */
#define MSR_READS	50

static int msr_fd;

static void msr_reads(__u64 msr)
{
	__u64 values[MSR_READS];

	if (pread(msr_fd, values, sizeof(values), msr) != sizeof(values))
		ksft_exit_fail_perror("/dev/cpu/0/msr");
}

/* A register of the model costs what one of the emulator's does. */
TEST_F(clock, register_access)
{
	const __u64 debugctl = 0x1d9, efer = 0xc0000080;
	__u64 model = -1, emulator = -1, seen;
	int fd;

	self->attr.exclude_kernel = 0;
	fd = event_open(&self->attr, 0, -1, -1);
	msr_fd = open("/dev/cpu/0/msr", O_RDONLY);

	/* The least of several has no timer tick in it. */
	for (int i = 0; i < 5; i++) {
		seen = count(fd, msr_reads, debugctl);
		model = seen < model ? seen : model;
		seen = count(fd, msr_reads, efer);
		emulator = seen < emulator ? seen : emulator;
	}
	EXPECT_NEAR(emulator, model, MSR_READS / 2);
}

TEST_F(clock, halted)
{
	int fd;

	self->attr.exclude_kernel = 0;
	fd = event_open(&self->attr, -1, 0, -1);
	event_enable(fd);
	sleep(1);

	/* A busy second has 10^9. */
	EXPECT_LT(event_read(fd), 10000000);
	EXPECT_GT(event_read(fd), 0);
}

struct sample {
	struct perf_event_header	header;
	__u64				ip;
	__u64				count;
};

static struct perf_event_mmap_page *sample(struct perf_event_attr *attr, int pid, __u64 period,
					   void (*work)(__u64), __u64 amount)
{
	struct perf_event_mmap_page *ring;
	int fd;

	attr->sample_period = period;
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_READ;
	fd = event_open(attr, pid, 0, -1);
	ring = ring_map(fd, 64);
	count(fd, work, amount);
	return ring;
}

TEST_F(clock, no_skid)
{
	struct perf_event_mmap_page *ring = sample(&self->attr, 0, 100003, plain, 10000400);
	const struct sample *next;
	__u64 samples = 0;

	while ((next = ring_next_sample(ring)))
		ASSERT_EQ(++samples * 100003, next->count);
	EXPECT_EQ(100, samples);
}

static void expect_ring(struct __test_metadata *_metadata, struct perf_event_mmap_page *ring,
			unsigned int mode)
{
	unsigned int samples = 0, right = 0, beyond = 0;
	const struct sample *next;
	__u64 boundary = 0;

	while ((next = ring_next_sample(ring))) {
		bool is_right = (next->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == mode &&
				((__s64)next->ip < 0) == (mode == PERF_RECORD_MISC_KERNEL);

		samples++;
		right += is_right;

		/* With real events, as on hardware, the PMI of a SYSCALL or SYSRET follows it. */
		if (!is_right && !beyond)
			boundary = next->ip;
		beyond += !is_right && next->ip == boundary && sim_has_real_events();
	}

	TH_LOG("%u of %u samples are in the right ring", right, samples);
	EXPECT_GE(samples, 390);
	EXPECT_GE(100 * (right + beyond), 99 * samples);
	EXPECT_GE(right, 2 * beyond);
}

TEST_F(clock, user_samples)
{
	expect_ring(_metadata, sample(&self->attr, 0, 103, syscalls, 10300),
		    PERF_RECORD_MISC_USER);
}

TEST_F(clock, kernel_samples)
{
	self->attr.exclude_kernel = 0;
	self->attr.exclude_user = 1;
	expect_ring(_metadata, sample(&self->attr, 0, 5003, syscalls, 20000),
		    PERF_RECORD_MISC_KERNEL);
}

/* Enters the simulator in every way there is. */
static void mixed(__u64 loops)
{
	while (loops--) {
		syscalls(3);
		page_faults(2);
		usleep(10);
	}
}

#define MAX_RANGES	8

struct range {
	__u64	start;
	__u64	end;
};

/*
 * The simulator's code: each run of global functions that have its prefix.
 * The static functions after the last of them may be the next file's.
 */
static unsigned int find_simulator(struct range *ranges)
{
	FILE *file = fopen("/proc/kallsyms", "r");
	bool was_inside = false, needs_end = false, inside;
	char type, name[256];
	unsigned int nr = 0;
	__u64 address;

	while (file && nr < MAX_RANGES &&
	       fscanf(file, "%llx %c %255s%*[^\n]", &address, &type, name) == 3) {
		if (needs_end)
			ranges[nr].end = address;
		needs_end = false;

		if (type != 'T' || !strncmp(name, "__pfx_", 6))
			continue;

		inside = !strncmp(name, "pmusim_", 7);
		if (inside && !was_inside)
			ranges[nr].start = address;
		nr += was_inside && !inside;
		was_inside = inside;
		needs_end = inside;
	}
	return nr;
}

TEST_F(clock, no_sample_in_simulator)
{
	struct range ranges[MAX_RANGES];
	struct perf_event_mmap_page *ring;
	unsigned int nr, samples = 0;
	const struct sample *next;

	/* Its ordinary code, and that for the entry paths. */
	nr = find_simulator(ranges);
	ASSERT_GE(nr, 2);
	if (!ranges[0].start)
		SKIP(return, "kernel.kptr_restrict hides its addresses");

	self->attr.exclude_kernel = 0;
	ring = sample(&self->attr, -1, 10007, mixed, 2000);

	for (; (next = ring_next_sample(ring)); samples++) {
		for (unsigned int i = 0; i < nr; i++) {
			ASSERT_FALSE(next->ip >= ranges[i].start && next->ip < ranges[i].end)
				TH_LOG("sample at %#llx", next->ip);
		}
	}
	EXPECT_GT(samples, 2000);
}

TEST_HARNESS_MAIN
