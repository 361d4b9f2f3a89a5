// SPDX-License-Identifier: GPL-2.0
/* The user page agrees with read(), also after a register has stepped back. */
#include <unistd.h>

#include "kselftest_harness.h"

#include "lib/event.h"
#include "lib/ring.h"
#include "lib/sim.h"

#define PERIOD		1000000

FIXTURE(page) {
	struct perf_event_mmap_page	*page;
	int				fd;
};

FIXTURE_VARIANT(page) {
	__u64 period;
};

FIXTURE_VARIANT_ADD(page, counting) { 0 };
FIXTURE_VARIANT_ADD(page, sampling) { PERIOD };

FIXTURE_SETUP(page)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);

	REQUIRE_SIM();
	pin_to_cpu(0);
	sim_inject(0, "freeze");
	attr.sample_period = variant->period;
	self->fd = event_open(&attr, 0, -1, -1);
	self->page = ring_map(self->fd, 1);
}

FIXTURE_TEARDOWN(page)
{
	if (sim_machine())
		sim_inject(0, "heal");
}

#define EXPECT_COUNT(count)					\
	do {							\
		__u64 __count = (count);			\
								\
		ASSERT_NE(0, self->page->index);		\
		EXPECT_EQ(__count, user_page_count(self->page));	\
		EXPECT_EQ(__count, event_read(self->fd));	\
		EXPECT_EQ(__count, user_page_count(self->page));	\
	} while (0)

TEST_F(page, agrees_with_read)
{
	__u64 period = PERIOD / 2, overflow = variant->period ? 3 * PERIOD : 1ULL << 47;

	event_enable(self->fd);
	sim_inject(0, "retire user 1000");
	EXPECT_COUNT(1000);

	event_ioctl(self->fd, PERF_EVENT_IOC_RESET, 0);
	sim_inject(0, "retire user 2000");
	EXPECT_COUNT(2000);

	if (variant->period)
		event_change_period(self->fd, period);
	sim_inject(0, "retire user 1000");
	EXPECT_COUNT(3000);

	usleep(1000);
	sim_inject(0, "retire user 1000");
	EXPECT_COUNT(4000);

	sim_inject(0, "retire user %llu", overflow);
	EXPECT_COUNT(4000 + overflow);

	/* Nothing can mend the page before the kernel has seen the register. */
	for (__u64 step = 200; step <= 2000000; step *= 100) {
		sim_inject(0, "rollback active %llu", step);
		EXPECT_EQ(4000 + overflow, event_read(self->fd));
		EXPECT_COUNT(4000 + overflow);
	}
	sim_inject(0, "retire user 1000");
	EXPECT_COUNT(5000 + overflow);
}

TEST_HARNESS_MAIN
