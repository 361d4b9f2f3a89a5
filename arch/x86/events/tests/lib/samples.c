// SPDX-License-Identifier: GPL-2.0-only
/* Events whose samples go to a ring buffer. */
#include <linux/file.h>
#include <linux/mman.h>
#include <linux/uaccess.h>

#include "samples.h"

/* The tests stay within one lap of it. */
#define DATA_SIZE	(16 * PAGE_SIZE)
#define RING_SIZE	(PAGE_SIZE + DATA_SIZE)

static struct perf_event_mmap_page __user *ring_of(struct pmu_test_event *event)
{
	return (void __user __force *)event->data;
}

/* The mapping goes with the case's thread, and may keep the event for a while. */
static void silence(void *data)
{
	struct pmu_test_event *event = data;

	if (event->perf)
		perf_event_disable(event->perf);
	flush_delayed_fput();
}

/**
 * pmu_test_record - pmu_test_open() for an event that has a ring buffer
 * @test:	The case
 * @attr:	The event
 * @leader:	An event to join, or NULL
 *
 * Return: The event. Its data is in use, and its samples count those taken out.
 */
struct pmu_test_event *pmu_test_record(struct kunit *test, struct perf_event_attr *attr,
				       struct pmu_test_event *leader)
{
	struct pmu_test_event *event = pmu_test_open(test, attr, leader);
	unsigned long ring = kunit_vm_mmap(test, event->file, 0, RING_SIZE,
					   PROT_READ | PROT_WRITE, MAP_SHARED, 0);

	KUNIT_ASSERT_TRUE(test, ring && !IS_ERR_VALUE(ring));
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, silence, event), 0);
	event->data = (void *)ring;
	WRITE_ONCE(event->perf->overflow_handler, perf_event_output_forward);
	return event;
}

/**
 * pmu_test_close_recorded - pmu_test_close() for an event of pmu_test_record()
 * @test:	The case
 * @event:	The event
 */
void pmu_test_close_recorded(struct kunit *test, struct pmu_test_event *event)
{
	KUNIT_EXPECT_EQ(test, vm_munmap((unsigned long)event->data, RING_SIZE), 0);
	flush_delayed_fput();
	pmu_test_close(test, event);
}

/**
 * pmu_test_next_sample - Take a sample out of a ring buffer
 * @test:	The case
 * @event:	An event of pmu_test_record()
 * @sample:	Receives the sample
 *
 * Return: False if there is none.
 */
bool pmu_test_next_sample(struct kunit *test, struct pmu_test_event *event,
			  struct pmu_test_sample *sample)
{
	struct perf_event_mmap_page __user *ring = ring_of(event);
	void __user *data = (void __user *)ring + PAGE_SIZE;
	u64 head, tail;

	KUNIT_ASSERT_EQ(test, get_user(head, &ring->data_head), 0);
	KUNIT_ASSERT_EQ(test, get_user(tail, &ring->data_tail), 0);
	KUNIT_ASSERT_LE(test, head, DATA_SIZE - sizeof(*sample));

	do {
		if (tail == head)
			return false;
		KUNIT_ASSERT_EQ(test, copy_from_user(sample, data + tail, sizeof(*sample)), 0);
		tail += sample->header.size;
	} while (sample->header.type != PERF_RECORD_SAMPLE);

	KUNIT_ASSERT_EQ(test, put_user(tail, &ring->data_tail), 0);
	event->samples++;
	return true;
}

/**
 * pmu_test_recorded - Empty a ring buffer
 * @test:	The case
 * @event:	An event of pmu_test_record()
 *
 * Return: All the samples that it has ever held.
 */
u64 pmu_test_recorded(struct kunit *test, struct pmu_test_event *event)
{
	struct pmu_test_sample sample;

	while (pmu_test_next_sample(test, event, &sample))
		;
	return event->samples;
}
