// SPDX-License-Identifier: GPL-2.0
/* A precise sample names the real instruction under any skid, and a plain one does not. */
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>

#include "kselftest_harness.h"

#include "lib/command.h"
#include "lib/ring.h"
#include "lib/simctl.h"

/* The loop has 61 NOPs of one byte, a DEC of three and a jump. */
#define NOPS		61
#define LOOP		(NOPS + 2)
#define LAPS		1000
#define PERIOD		10007
#define SAMPLES		(LAPS * LOOP / (PERIOD + 1))

/* The bits of BX and IP in a mask of registers */
#define SAMPLED_REGS	0x102

/* In config2: the driver leaves a ring out by discarding its samples. */
#define IBS_SWFILT	1

static unsigned long loop_start;

/* The instruction clock counts a SYSCALL when it returns, and so before the loop. */
#define BEFORE_LOOP	!sim_has_real_events()

static noinline void enable_and_loop(int fd)
{
	long laps = LAPS, call = SYS_ioctl;

	asm volatile("lea 1f(%%rip), %[start]; syscall\n"
		     "1: .fill %c[nops], 1, 0x90\n"
		     "dec %[laps]; jnz 1b"
		     : [laps] "+b" (laps), "+a" (call), [start] "=&r" (loop_start)
		     : "D" (fd), "S" (PERF_EVENT_IOC_ENABLE), "d" (0), [nops] "i" (NOPS)
		     : "rcx", "r11", "cc", "memory");
	event_disable(fd);
}

/* Which instruction of the loop lies at @address, or LOOP if none does. */
static unsigned int position(__u64 address)
{
	__u64 offset = address - loop_start;

	return offset <= NOPS ? offset : offset == NOPS + 3 ? NOPS + 1 : LOOP;
}

struct sample {
	struct perf_event_header	header;
	__u64				ip;
	__u64				abi;
	__u64				bx;
	__u64				regs_ip;
};

FIXTURE(skid) {
	struct perf_event_attr		attr;
	struct perf_event_mmap_page	*ring;
};

FIXTURE_VARIANT(skid) {
	unsigned int	instructions;
};

FIXTURE_VARIANT_ADD(skid, none) { 0 };
FIXTURE_VARIANT_ADD(skid, short) { 7 };
FIXTURE_VARIANT_ADD(skid, long) { 1500 };

FIXTURE_SETUP(skid)
{
	REQUIRE_SIM();
	pin_to_cpu(0);
	sim_inject(0, "skid %u", variant->instructions);

	self->attr = instructions_attr();
	self->attr.sample_period = PERIOD;
	self->attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_REGS_INTR;
	self->attr.sample_regs_intr = SAMPLED_REGS;
}

FIXTURE_TEARDOWN(skid)
{
	sim_inject(0, "heal");
}

/* An interrupt would add to the count, so start just after a tick. */
static struct perf_event_mmap_page *sample_loop(struct perf_event_attr *attr)
{
	int fd = event_open(attr, 0, -1, -1);
	struct perf_event_mmap_page *ring = ring_map(fd, 4);
	struct timespec first, now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &first);
	do {
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	} while (now.tv_nsec == first.tv_nsec);

	enable_and_loop(fd);
	return ring;
}

static void expect_pebs(struct __test_metadata *_metadata, struct perf_event_attr *attr)
{
	__u64 uncounted = sim_stat(0, "pebs-uncounted"), apart;
	struct perf_event_mmap_page *ring;

	attr->precise_ip = 2;
	ring = sample_loop(attr);

	/* Most counters record the instruction after the one that overflows them. */
	apart = PERIOD + (sim_stat(0, "pebs-uncounted") != uncounted);

	for (__u64 nth = apart; nth <= SAMPLES * apart; nth += apart) {
		const struct sample *sample = ring_next_sample(ring);

		ASSERT_NE(NULL, sample);
		EXPECT_EQ((nth - 1 - BEFORE_LOOP) % LOOP, position(sample->ip));
		EXPECT_TRUE(sample->header.misc & PERF_RECORD_MISC_EXACT_IP);

		/* A guest's records have no registers. */
		if (!sim_is_kvm_guest())
			EXPECT_EQ(LAPS - nth / LOOP, sample->bx);
	}
}

TEST_F(skid, pebs)
{
	if (!sim_has_pebs())
		SKIP(return, "the machine has no PEBS");

	self->attr.wakeup_events = 1;
	expect_pebs(_metadata, &self->attr);
}

TEST_F(skid, large_pebs)
{
	if (!sim_has_pebs())
		SKIP(return, "the machine has no PEBS");

	expect_pebs(_metadata, &self->attr);
}

/* The PMI shows the instruction that is next to run. */
TEST_F(skid, plain)
{
	const struct sample *sample = ring_next_sample(sample_loop(&self->attr));

	ASSERT_NE(NULL, sample);
	EXPECT_EQ((PERIOD - BEFORE_LOOP + variant->instructions) % LOOP, position(sample->ip));
	EXPECT_FALSE(sample->header.misc & PERF_RECORD_MISC_EXACT_IP);
}

/* IBS counts the kernel too, so go by the registers, which are the NMI's. */
TEST_F(skid, ibs)
{
	struct perf_event_mmap_page *ring;
	const struct sample *sample;
	unsigned int seen = 0;

	if (!sim_has_ibs())
		SKIP(return, "the machine has no IBS");

	self->attr.config = PERF_COUNT_HW_CPU_CYCLES;
	self->attr.precise_ip = 1;
	self->attr.exclude_kernel = 0;
	ring = sample_loop(&self->attr);

	while ((sample = ring_next_sample(ring))) {
		if (position(sample->ip) == LOOP || position(sample->regs_ip) == LOOP)
			continue;

		EXPECT_EQ((position(sample->ip) + 1 + variant->instructions) % LOOP,
			  position(sample->regs_ip));
		seen++;
	}
	EXPECT_GE(seen, 3);
}

static __u64 nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* The driver discards each sample, so look at the time from one NMI to the next. */
TEST(ibs_frequency_without_samples)
{
	__u64 nmis = 0, last, longest = 0;
	struct perf_event_attr attr;
	int fd;

	if (!sim_has_ibs())
		SKIP(return, "the machine has no IBS");

	attr = event_attr(pmu_type("ibs_op"), 0);
	attr.config2 = IBS_SWFILT;
	attr.exclude_kernel = 0;
	attr.exclude_user = 1;
	attr.freq = 1;
	attr.sample_freq = 99;
	fd = event_open(&attr, 0, -1, -1);

	last = nanoseconds();
	event_enable(fd);
	for (int i = 0; i < 50; i++) {
		__u64 before = nmis;

		spin(1000000);
		nmis = sim_stat(0, "pmis");
		longest = MAX(longest, nanoseconds() - last);
		if (nmis != before)
			last = nanoseconds();
	}
	EXPECT_LE(longest, 2 * 1000000000ULL / attr.sample_freq);
}

#define STAGE	4000000
#define TRIES	5

static noinline void first_stage(void)
{
	spin(STAGE);
}

static noinline void second_stage(void)
{
	spin(STAGE + 2);
}

static int record_stages(const char *event, const char *program)
{
	return command_run("f=$(mktemp); perf record -q -c %d -e %s -o $f %s work && %s",
			   STAGE * 3 / 4, event, program,
			   "perf script -i $f -F ip,sym | head -1; rm $f");
}

FIXTURE(perf) {
};

FIXTURE_SETUP(perf)
{
	REQUIRE_SIM();
	REQUIRE_PERF_TOOL();
	pin_to_cpu(0);
	sim_inject(0, "skid %d", STAGE / 2);
}

FIXTURE_TEARDOWN(perf)
{
	sim_inject(0, "heal");
}

TEST_F_TIMEOUT(perf, record, EXEC_TIMEOUT)
{
	char program[PATH_MAX];

	if (!sim_has_pebs())
		SKIP(return, "the machine has no PEBS");

	ASSERT_NE(NULL, realpath("/proc/self/exe", program));
	ASSERT_EQ(0, record_stages("instructions:upp", program));
	EXPECT_NE(NULL, strstr(command_output, "first_stage"));

	/* The skid may end in an interrupt, and such a sample has no address. */
	for (int i = 0; i < TRIES; i++) {
		ASSERT_EQ(0, record_stages("instructions:u", program));
		if (!strstr(command_output, "[unknown]"))
			break;
	}
	EXPECT_NE(NULL, strstr(command_output, "second_stage"));
}

int main(int argc, char **argv)
{
	if (argc != 2 || strcmp(argv[1], "work"))
		return test_harness_run(argc, argv);

	first_stage();
	second_stage();
	return 0;
}
