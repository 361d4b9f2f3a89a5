// SPDX-License-Identifier: GPL-2.0
/* Intel's fixed counters get their events, and count as general ones do. */
#include "kselftest_harness.h"

#include "lib/portable.h"
#include "lib/ring.h"
#include "lib/sysfs.h"

#define WORK		4000000
#define RDPMC_FIXED	0x40000000

FIXTURE(fixed) {
};

FIXTURE_SETUP(fixed)
{
	REQUIRE_USER_COUNTING();
	if (!__builtin_cpu_is("intel") || !core_pmu_has("events/ref-cycles"))
		SKIP(return, "there are no fixed counters");
}

FIXTURE_TEARDOWN(fixed)
{
}

static int open_mapped(__u64 config, int leader, struct perf_event_mmap_page **page)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE, config);
	int fd = leader < 0 ? event_open(&attr, 0, -1, -1) : open_sibling(attr, leader);

	*page = ring_map(fd, 0);
	return fd;
}

TEST_F(fixed, agree_with_general)
{
	static const __u64 configs[] = { PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES };

	/* The watchdog has the fixed counter for cycles. */
	int nr = read_long_or("/proc/sys/kernel/nmi_watchdog", 0) ? 1 : 2;

	for (int i = 0; i < nr; i++) {
		struct perf_event_mmap_page *first_page, *second_page;
		int first = open_mapped(configs[i], -1, &first_page);
		int second = open_mapped(configs[i], first, &second_page);
		__u32 a, b;

		if (!first_page->cap_user_rdpmc)
			SKIP(return, "without user RDPMC the counter is not shown");

		event_enable(first);
		spin(WORK);
		a = first_page->index - 1;
		b = second_page->index - 1;
		event_disable(first);

		EXPECT_EQ(RDPMC_FIXED + i, a > b ? a : b);
		EXPECT_LT(a > b ? b : a, RDPMC_FIXED);
		EXPECT_GT(event_read(first), WORK / 20);
		EXPECT_NEAR(event_read(first), event_read(second),
			    SIM_OR_REAL(0, event_read(first) / 100));
	}
}

/* They tick at a constant rate while the task runs, whatever it does. */
TEST_F(fixed, reference_cycles)
{
	struct perf_event_mmap_page *page;
	int fd = open_mapped(PERF_COUNT_HW_REF_CPU_CYCLES, -1, &page);
	int clock = open_sibling(event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK), fd);
	__u64 work = SIM_OR_REAL(WORK, 100 * WORK), cycles, time, expected;

	spin_enabled(fd, work);
	cycles = event_read(fd);
	time = event_read(clock);
	ASSERT_GT(cycles, 0);
	if (pmu_is_simulated)
		EXPECT_NEAR(work, cycles, 200);

	spin_enabled(fd, 2 * work);
	expected = (double)cycles * event_read(clock) / time;
	/* The clock also runs in interrupts, so use it only if the rate is unknown. */
	if (pmu_is_simulated)
		EXPECT_NEAR(3 * work, event_read(fd), 2 * 200);
	else
		EXPECT_NEAR(expected, event_read(fd), expected / 20);

	event_enable(fd);
	if (page->cap_user_rdpmc)
		EXPECT_EQ(RDPMC_FIXED + 2, page->index - 1);
}

TEST_HARNESS_MAIN
