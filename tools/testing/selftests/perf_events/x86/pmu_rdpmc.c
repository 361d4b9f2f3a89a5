// SPDX-License-Identifier: GPL-2.0
/* RDPMC reads a mapped event in user mode, and faults otherwise. */
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

#include "kselftest_harness.h"

#include "lib/portable.h"
#include "lib/ring.h"
#include "lib/sysfs.h"

#define WORK		1000000
#define SLACK		SIM_OR_REAL(1000, 20000)

FIXTURE(rdpmc) {
	struct perf_event_mmap_page *page;
	int fd;
};

FIXTURE_SETUP(rdpmc)
{
	struct perf_event_attr attr = instructions_attr();

	REQUIRE_USER_COUNTING();
	self->fd = event_open(&attr, 0, -1, -1);
	self->page = ring_map(self->fd, 0);
	event_enable(self->fd);

	if (!self->page->cap_user_rdpmc && !pmu_is_simulated)
		SKIP(return, "user RDPMC is switched off");
	ASSERT_NE(0, self->page->index);
}

FIXTURE_TEARDOWN(rdpmc)
{
}

static sigjmp_buf recover;

static void on_fault(int number)
{
	siglongjmp(recover, number);
}

/* The signal that RDPMC raises, or zero. */
static int signal_of(__u32 index)
{
	int number;

	signal(SIGSEGV, on_fault);
	signal(SIGILL, on_fault);
	number = sigsetjmp(recover, true);
	if (!number)
		rdpmc(index);
	signal(SIGSEGV, SIG_DFL);
	signal(SIGILL, SIG_DFL);
	return number;
}

/* Each sleep takes the event off its counter. */
TEST_F(rdpmc, agrees_with_read)
{
	for (int i = 1; i <= 5; i++) {
		__s64 count;

		spin(WORK);
		count = user_page_count(self->page);
		EXPECT_NEAR(i * WORK, count, i * SLACK);
		EXPECT_NEAR(count, event_read(self->fd), SLACK);
		usleep(100);
	}

	event_disable(self->fd);
	EXPECT_EQ(0, self->page->index);
}

TEST_F(rdpmc, bad_index)
{
	EXPECT_EQ(0, signal_of(self->page->index - 1));
	EXPECT_EQ(SIGSEGV, signal_of(0x1000));
}

TEST_F(rdpmc, no_mapping)
{
	__u32 index = self->page->index - 1;

	if (read_long_or(core_pmu_path("rdpmc"), 1) == 2 ||
	    read_long_or("/sys/bus/event_source/devices/cpu_core/rdpmc", 1) == 2)
		SKIP(return, "RDPMC is allowed to everybody");

	EXPECT_EQ(0, signal_of(index));
	ASSERT_EQ(0, munmap(self->page, getpagesize()));
	EXPECT_EQ(SIGSEGV, signal_of(index));
	ring_map(self->fd, 0);
	EXPECT_EQ(0, signal_of(index));
}

TEST_HARNESS_MAIN
