/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Events whose samples go to a ring buffer. Most PEBS records never reach an
 * overflow handler, so that is the only place to find them.
 */
#ifndef _X86_PMU_TESTS_SAMPLES_H
#define _X86_PMU_TESTS_SAMPLES_H

#include "fixture.h"

/**
 * struct pmu_test_sample - A PERF_RECORD_SAMPLE
 * @header:	Its header
 * @word:	What the event's sample_type asks for, as far as there is room
 */
struct pmu_test_sample {
	struct perf_event_header	header;
	u64				word[40];
};

struct pmu_test_event *pmu_test_record(struct kunit *test, struct perf_event_attr *attr,
				       struct pmu_test_event *leader);
void pmu_test_close_recorded(struct kunit *test, struct pmu_test_event *event);
bool pmu_test_next_sample(struct kunit *test, struct pmu_test_event *event,
			  struct pmu_test_sample *sample);
u64 pmu_test_recorded(struct kunit *test, struct pmu_test_event *event);

#endif /* _X86_PMU_TESTS_SAMPLES_H */
