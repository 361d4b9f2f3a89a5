// SPDX-License-Identifier: GPL-2.0
/* The branch predictor and the caches of the QEMU plugin do what they are documented to. */
#include "kselftest_harness.h"

#include "lib/ring.h"
#include "lib/tour.h"

#define LAPS		20000
#define LINE		64
#define KIB		1024
#define PASSES		3

static char memory[4096 * KIB];
static size_t walked;

FIXTURE(model) {
};

FIXTURE_SETUP(model)
{
	REQUIRE_REAL_EVENTS();
	pin_to_cpu(0);
	memset(memory, 1, sizeof(memory));
}

FIXTURE_TEARDOWN(model)
{
}

/* Count the second of two runs, for which the models are warm. */
static __u64 count(struct perf_event_attr attr, void (*run)(__u64 laps), __u64 laps)
{
	int fd = event_open(&attr, 0, -1, -1);

	real_measure(fd, run, laps);
	return real_measure(fd, run, laps);
}

static __u64 mispredicts(void (*run)(__u64 laps))
{
	return count(event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES), run, LAPS);
}

static __always_inline __u64 coin(void)
{
	static __u64 state = 1;

	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return state >> 63;
}

static void toss(__u64 laps)
{
	while (laps--)
		asm volatile("test %0, %0; jz 1f; nop; 1:" : : "r" (coin()) : "cc");
}

static void alternate(__u64 laps)
{
	while (laps--)
		asm volatile("test %0, %0; jz 1f; nop; 1:" : : "r" (laps & 1) : "cc");
}

static void jump_anywhere(__u64 laps)
{
	while (laps--)
		asm volatile("lea 1f(%%rip), %%rax; add %0, %%rax; jmp *%%rax; 1: nop; nop"
			     : : "r" (coin()) : "rax", "cc");
}

static void return_elsewhere(__u64 laps)
{
	while (laps--)
		asm volatile("add $-128, %%rsp; call 1f; nop; jmp 2f; 1: incq (%%rsp); ret;"
			     "2: sub $-128, %%rsp" : : : "cc");
}

TEST_F(model, predictor)
{
	EXPECT_LT(mispredicts(tour), LAPS / 200);
	EXPECT_LT(mispredicts(alternate), LAPS / 200);
	EXPECT_NEAR(LAPS / 2, mispredicts(toss), LAPS / 20);
	EXPECT_NEAR(LAPS / 2, mispredicts(jump_anywhere), LAPS / 20);
	EXPECT_NEAR(LAPS, mispredicts(return_elsewhere), LAPS / 200);
}

static noinline void walk(__u64 passes)
{
	const char *end = memory + walked;

	while (passes--) {
		for (const char *line = memory; line < end; line += LINE)
			asm volatile("cmpb $0, %0" : : "m" (*line) : "cc");
	}
}

static __u64 cache_events(__u64 config, size_t size)
{
	walked = size;
	return count(event_attr(PERF_TYPE_HARDWARE, config), walk, PASSES);
}

/* The kernel displaces some lines at each entry. */
TEST_F(model, caches)
{
	static const struct {
		size_t	size;
		bool	misses_l1;
		bool	misses_llc;
	} walks[] = {
		{ 16 * KIB }, { 256 * KIB, true }, { 4096 * KIB, true, true },
	};

	for (int i = 0; i < ARRAY_SIZE(walks); i++) {
		__u64 lines = PASSES * walks[i].size / LINE;

		EXPECT_NEAR(lines * walks[i].misses_l1,
			    cache_events(PERF_COUNT_HW_CACHE_REFERENCES, walks[i].size), 300);
		EXPECT_NEAR(lines * walks[i].misses_llc,
			    cache_events(PERF_COUNT_HW_CACHE_MISSES, walks[i].size), 100);
	}
}

/* Return: The share, in percent, of the samples that have one of two addresses. */
static unsigned int concentration(__u64 config, void (*run)(__u64 laps), __u64 laps, __u64 *ip)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE, config);
	struct perf_event_mmap_page *ring;
	unsigned int samples = 0, near = 0;
	const __u64 *sample;
	int fd;

	attr.sample_period = 101;
	attr.sample_type = PERF_SAMPLE_IP;
	fd = event_open(&attr, 0, -1, -1);
	ring = ring_map(fd, 4);
	real_measure(fd, run, laps);

	for (; (sample = ring_next_sample(ring)); samples++)
		near += sample[1] == ip[0] || sample[1] == ip[1];
	return samples < 50 ? 0 : 100 * near / samples;
}

static __u64 after[2];

static noinline void toss_and_tell(__u64 laps)
{
	while (laps--)
		asm volatile("lea 1f(%%rip), %0; lea 2f(%%rip), %1; test %2, %2; jz 2f; 1: nop; 2:"
			     : "=&r" (after[0]), "=&r" (after[1]) : "r" (coin()) : "cc");
}

static noinline void walk_and_tell(__u64 lines)
{
	while (lines--)
		asm volatile("lea 1f(%%rip), %0; cmpb $0, %1; 1: nop"
			     : "=&r" (after[0]) : "m" (memory[lines * LINE]) : "cc");
}

/* The rest are the misses of a cold start. */
TEST_F(model, samples_follow_the_miss)
{
	EXPECT_GE(concentration(PERF_COUNT_HW_BRANCH_MISSES, toss_and_tell, LAPS, after), 95);
	EXPECT_GE(concentration(PERF_COUNT_HW_CACHE_MISSES, walk_and_tell, LAPS, after), 95);
}

TEST_HARNESS_MAIN
