/* SPDX-License-Identifier: GPL-2.0-only */
/* KUnit helpers for perf events and groups, which are closed when the case ends. */
#ifndef _KUNIT_PERF_EVENT_H
#define _KUNIT_PERF_EVENT_H

#include <kunit/test.h>
#include <linux/perf_event.h>

#define PMU_TEST_CPU	0

/* Initialisers of a struct perf_event_attr. Further fields may follow. */
#define PMU_TEST_ATTR(_type, _config, ...)				\
	{ .type = (_type), .size = sizeof(struct perf_event_attr),	\
	  .config = (_config), __VA_ARGS__ }
#define PMU_TEST_RAW(config, ...) PMU_TEST_ATTR(PERF_TYPE_RAW, config, __VA_ARGS__)
#define PMU_TEST_HW(name, ...) PMU_TEST_ATTR(PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name, __VA_ARGS__)

/* What these helpers turn PERF_TYPE_RAW into, where several PMUs could be meant */
extern u32 pmu_test_raw_type;

/**
 * struct pmu_test_event - An event on PMU_TEST_CPU
 * @perf:	For perf_event_enable() and the like; NULL once it is closed
 * @file:	Its file, if it comes from pmu_test_open()
 * @samples:	Samples so far
 * @on_sample:	If set, called from the overflow handler after each has been counted
 * @data:	For @on_sample
 */
struct pmu_test_event {
	struct perf_event	*perf;
	struct file		*file;
	u64			samples;
	void			(*on_sample)(struct pmu_test_event *event,
					     struct perf_sample_data *data, struct pt_regs *regs);
	void			*data;
};

struct pmu_test_event *pmu_test_create(struct kunit *test, struct perf_event_attr *attr);
struct pmu_test_event *pmu_test_open(struct kunit *test, struct perf_event_attr *attr,
				     struct pmu_test_event *leader);
struct pmu_test_event *pmu_test_open_task(struct kunit *test, struct perf_event_attr *attr,
					  struct task_struct *task, struct pmu_test_event *leader);
struct pmu_test_event *pmu_test_try_open(struct kunit *test, struct perf_event_attr *attr,
					 struct pmu_test_event *leader);
void pmu_test_close(struct kunit *test, struct pmu_test_event *event);
u64 pmu_test_read(struct pmu_test_event *event);
int pmu_test_find_type(struct kunit *test, const char *name);
u32 pmu_test_type(struct kunit *test, const char *name);

#endif /* _KUNIT_PERF_EVENT_H */
