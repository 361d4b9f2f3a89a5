/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Scripted readings for the drivers of PMUs that the simulator lacks.
 *
 * A test includes this and then the driver's source; see driver_copy.h.
 */
#ifndef _X86_PMU_TESTS_SCRIPT_H
#define _X86_PMU_TESTS_SCRIPT_H

#include <kunit/test.h>
#include <linux/device.h>

#include "../lib/accounting.h"
#include "../lib/driver_copy.h"

/**
 * struct script - Three readings of a register, and what must come of them
 * @name:	What happens
 * @seconds:	The time between the first two
 * @readings:	The baseline, and two updates
 * @count:	What the updates add up to
 * @rollbacks:	What they add to that file in sysfs
 * @resets:	Likewise
 */
struct script {
	const char	*name;
	unsigned int	seconds;
	u64		readings[3];
	u64		count;
	unsigned int	rollbacks;
	unsigned int	resets;
};

static inline struct perf_event *script_event(struct kunit *test, struct pmu *pmu, u32 msr)
{
	struct perf_event *event = kunit_kzalloc(test, sizeof(*event), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, event);
	event->pmu = pmu;
	event->hw.event_base = msr;
	event->hw.event_base_rdpmc = -1;
	return event;
}

static inline u64 script_figure(struct kunit *test, struct pmu *pmu, const char *file)
{
	struct device *dev = kunit_kzalloc(test, sizeof(*dev), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, dev);
	dev_set_drvdata(dev, pmu);
	return pmu_test_figure(dev, file);
}

/* What a baseline and two updates add up to, whatever the driver reports of them */
static inline u64 script_count(struct perf_event *event, const u64 readings[3])
{
	local64_set(&event->hw.prev_count, readings[0]);
	event->hw.freq_time_stamp = jiffies;

	for (unsigned int i = 1; i < 3; i++) {
		scripted_value = readings[i];
		event->pmu->read(event);
	}
	return local64_read(&event->count);
}

static inline void script_run(struct kunit *test, struct perf_event *event,
			      const struct script *script)
{
	u64 rollbacks = script_figure(test, event->pmu, "rollbacks");
	u64 resets = script_figure(test, event->pmu, "resets");
	u64 count;

	local64_set(&event->count, 0);
	local64_set(&event->hw.prev_count, script->readings[0]);
	event->hw.freq_time_stamp = jiffies - script->seconds * HZ;

	for (unsigned int i = 1; i < ARRAY_SIZE(script->readings); i++) {
		scripted_value = script->readings[i];
		event->pmu->read(event);

		count = local64_read(&event->count);
		KUNIT_EXPECT_LE_MSG(test, count, script->count, "%s", script->name);
	}

	KUNIT_EXPECT_EQ_MSG(test, count, script->count, "%s", script->name);
	KUNIT_EXPECT_EQ_MSG(test, script_figure(test, event->pmu, "rollbacks") - rollbacks,
			    script->rollbacks, "%s", script->name);
	KUNIT_EXPECT_EQ_MSG(test, script_figure(test, event->pmu, "resets") - resets,
			    script->resets, "%s", script->name);
}

#define script_run_all(test, event, scripts)					\
	do {									\
		unsigned int __n = sizeof(scripts) / sizeof(struct script);	\
										\
		for (unsigned int __i = 0; __i < __n; __i++)			\
			script_run(test, event, &(scripts)[__i]);		\
	} while (0)

#endif /* _X86_PMU_TESTS_SCRIPT_H */
