// SPDX-License-Identifier: GPL-2.0
/* With real events, each lap of a known loop counts just what it does. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>

#include "kselftest_harness.h"

#include "lib/ring.h"
#include "lib/tour.h"

#define LAPS		300
#define PAGE		4096
#define SA_RESTORER	0x04000000

static char pages[(2 * LAPS + 2) * PAGE] __aligned(PAGE);

/* A lap is @body and two more instructions, of which one is a conditional branch. */
#define LOOP(name, body)							\
static void name(__u64 laps)							\
{										\
	char *memory = pages;							\
										\
	asm volatile("add $-128, %%rsp; 0: " body "; dec %0; jnz 0b; sub $-128, %%rsp" \
		     : "+b" (laps), "+d" (memory)				\
		     : : "rax", "rcx", "rsi", "rdi", "r8", "r11", "xmm0", "cc", "memory"); \
}

LOOP(strings, "mov %%rdx, %%rsi; lea 4000(%%rdx), %%rdi; mov $200, %%ecx; rep movsb;"
	      "mov $50, %%ecx; rep stosq")

/* Each lap faults in a load and in the middle of a REP. */
LOOP(faults, "mov (%%rdx), %%eax; lea 4090(%%rdx), %%rdi; mov $20, %%ecx; rep stosb;"
	     "add $4096, %%rdx")
LOOP(faulting_updates, "incq (%%rdx); add $4096, %%rdx")
LOOP(branch_to_itself, "mov $5, %%ecx; 1: loop 1b")
LOOP(across_a_page, "jmp 1f; .balign 4096; .skip 4092; 1: nop; movabs $1 << 40, %%rax")
LOOP(system_call, "mov $110, %%eax; syscall")
LOOP(operands, "cmp %%eax, (%%rdx); sete (%%rdx); lock cmpxchg %%ecx, (%%rdx); push (%%rdx);"
	       "pop (%%rdx); movups (%%rdx), %%xmm0; movq %%xmm0, (%%rdx); filds (%%rdx);"
	       "fistps (%%rdx); fxsave (%%rdx); lea (%%rdx), %%rax; nopl (%%rdx);"
	       "prefetcht0 (%%rdx); btl $1, (%%rdx); notb (%%rdx)")

/* The handler adds five instructions. UD2 never retires, and INT3 does. */
LOOP(invalid_opcode, "ud2")
LOOP(breakpoint, "int3; .skip 2, 0x90")
LOOP(user_rdpmc, "xor %%ecx, %%ecx; rdpmc")

/* The saved RIP is 168 bytes into the context. */
asm(".pushsection .text\n"
	"skip_two_bytes: addq $2, 168(%rdx); nop; ret\n"
	"return_from_signal: mov $15, %eax; syscall\n"
	".popsection");

static __always_inline unsigned long address_of_handler(void)
{
	unsigned long address;

	asm("lea skip_two_bytes(%%rip), %0" : "=r" (address));
	return address;
}

/* The C library's own restorer might have more instructions. */
static void handle(int signal)
{
	unsigned long action[4] = { address_of_handler(), SA_SIGINFO | SA_RESTORER };

	asm("lea return_from_signal(%%rip), %0" : "=r" (action[2]));
	if (syscall(SYS_rt_sigaction, signal, action, NULL, sizeof(action[3])))
		ksft_exit_fail_perror("rt_sigaction()");
}

/* 0: incb 1f + 1(%rip); 1: mov $0, %al; dec %rdi; jnz 0b; ret */
static void changes_itself(__u64 laps)
{
	static const unsigned char code[] = {
		0xfe, 0x05, 0x01, 0, 0, 0, 0xb0, 0, 0x48, 0xff, 0xcf, 0x75, 0xf3, 0xc3,
	};

	for (unsigned int i = 0; i < sizeof(code); i++)
		WRITE_ONCE(pages[i], code[i]);
	((void (*)(__u64))pages)(laps);
}

FIXTURE(loop) {
	int	sampler;
};

FIXTURE_VARIANT(loop) {
	void		(*run)(__u64 laps);
	/* In the order of enum real_event, and with no far branch taken */
	unsigned int	per_lap[NR_REAL_EVENTS];
	unsigned int	far;
};

FIXTURE_VARIANT_ADD(loop, tour) { tour, { 18, 9, 3, 8, 2, 2, 4, 4 } };
FIXTURE_VARIANT_ADD(loop, strings) { strings, { 8, 1, 1, 1, 0, 0, 1, 2 } };
FIXTURE_VARIANT_ADD(loop, faults) { faults, { 7, 1, 1, 1, 0, 0, 1, 1 } };
FIXTURE_VARIANT_ADD(loop, faulting_updates) { faulting_updates, { 4, 1, 1, 1, 0, 0, 1, 1 } };
FIXTURE_VARIANT_ADD(loop, branch_to_itself) { branch_to_itself, { 8, 6, 6, 5 } };
FIXTURE_VARIANT_ADD(loop, across_a_page) { across_a_page, { 5, 2, 1, 2 } };
FIXTURE_VARIANT_ADD(loop, system_call) { system_call, { 4, 2, 1, 1 }, 1 };
FIXTURE_VARIANT_ADD(loop, operands) { operands, { 17, 1, 1, 1, 0, 0, 8, 8 } };
FIXTURE_VARIANT_ADD(loop, invalid_opcode) { invalid_opcode, { 7, 3, 1, 2, 0, 1, 2, 1 }, 1 };
FIXTURE_VARIANT_ADD(loop, breakpoint) { breakpoint, { 8, 3, 1, 2, 0, 1, 2, 1 }, 1 };
FIXTURE_VARIANT_ADD(loop, user_rdpmc) { user_rdpmc, { 4, 1, 1, 1 } };
FIXTURE_VARIANT_ADD(loop, changes_itself) { changes_itself, { 4, 1, 1, 1, 0, 0, 1, 1 } };

FIXTURE_SETUP(loop)
{
	struct perf_event_attr attr;

	REQUIRE_REAL_EVENTS();
	pin_to_cpu(0);
	handle(SIGILL);
	handle(SIGTRAP);
	ASSERT_EQ(0, mprotect(pages, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC));

	/* Its mapping also allows RDPMC. */
	attr = real_attr(REAL_BRANCHES);
	attr.exclude_kernel = 0;
	attr.sample_period = 1009;
	self->sampler = event_open(&attr, 0, -1, -1);
	ring_map(self->sampler, 1);
}

FIXTURE_TEARDOWN(loop)
{
}

static __u64 measure_cold(int fd, void (*run)(__u64 laps), __u64 laps)
{
	madvise(pages, sizeof(pages), MADV_DONTNEED);
	return real_measure(fd, run, laps);
}

static void expect_exact(struct __test_metadata *_metadata, const FIXTURE_VARIANT(loop) * variant)
{
	for (enum real_event event = 0; event < NR_REAL_EVENTS; event++) {
		struct perf_event_attr attr = real_attr(event);
		__u64 per_lap = variant->per_lap[event];
		int fd;

		if (!real_exists(event))
			continue;
		if (event == REAL_TAKEN && !sim_is_intel())
			per_lap += variant->far;

		fd = event_open(&attr, 0, -1, -1);
		EXPECT_EQ(LAPS * per_lap, measure_cold(fd, variant->run, 2 * LAPS) -
					  measure_cold(fd, variant->run, LAPS))
			TH_LOG("in %s", real_names[event]);
		close(fd);
	}
}

TEST_F(loop, exact)
{
	expect_exact(_metadata, variant);

	/* And with PMIs all over the loop and the kernel */
	event_enable(self->sampler);
	expect_exact(_metadata, variant);
}

static void wait_for_tick(void)
{
	struct timespec first, now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &first);
	do {
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	} while (now.tv_nsec == first.tv_nsec);
}

/* The least of a few tries, as the kernel may have work of its own. */
static __u64 in_kernel(int fd, void (*run)(__u64 laps), __u64 laps)
{
	__u64 least = -1ULL;

	for (int i = 0; i < 5; i++) {
		__u64 count;

		wait_for_tick();
		count = real_measure(fd, run, laps);
		least = count < least ? count : least;
	}
	return least;
}

static void expect_nothing_in_kernel(struct __test_metadata *_metadata, void (*run)(__u64 laps),
				     __u64 laps)
{
	for (enum real_event event = 0; event < NR_REAL_EVENTS; event++) {
		struct perf_event_attr attr = real_attr(event);
		int fd;

		if (!real_exists(event))
			continue;

		attr.exclude_kernel = 0;
		attr.exclude_user = 1;
		fd = event_open(&attr, 0, -1, -1);
		ring_map(fd, 0);
		EXPECT_EQ(in_kernel(fd, run, 1), in_kernel(fd, run, laps))
			TH_LOG("in %s", real_names[event]);
		close(fd);
	}
}

/* The simulator emulates it in an exception. */
TEST(rdpmc_is_no_kernel_work)
{
	REQUIRE_REAL_EVENTS();
	pin_to_cpu(0);
	expect_nothing_in_kernel(_metadata, user_rdpmc, 50);
}

/* The simulator takes an NMI for each record. */
TEST(pebs_is_no_kernel_work)
{
	struct perf_event_attr attr;
	__u64 records;

	REQUIRE_REAL_EVENTS();
	if (!sim_has_pebs())
		SKIP(return, "the machine has no PEBS");

	pin_to_cpu(0);
	attr = real_attr(REAL_STORES);
	attr.precise_ip = 1;
	attr.sample_period = 199;
	attr.sample_type = PERF_SAMPLE_IP;
	event_enable(event_open(&attr, 0, -1, -1));

	records = sim_stat(0, "pebs-records");
	expect_nothing_in_kernel(_metadata, tour, 200);
	EXPECT_GE(sim_stat(0, "pebs-records") - records, 4 * 5 * NR_REAL_EVENTS);
}

TEST(truth_has_them)
{
	REQUIRE_REAL_EVENTS();
	pin_to_cpu(0);

	for (enum real_event event = 0; event < NR_REAL_EVENTS; event++) {
		__u64 before = sim_truth(0, real_names[event], SIM_USER);

		/* Reading the truth takes far less than a tenth of that. */
		tour(1000000);
		EXPECT_NEAR(1000000 * tour_per_lap(event),
			    sim_truth(0, real_names[event], SIM_USER) - before, 100000);
	}
}

TEST_HARNESS_MAIN
