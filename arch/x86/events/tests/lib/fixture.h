/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A KUnit fixture that drives the real PMU drivers on the simulator.
 *
 * With pmu_test_init() as its suite's .init, a case runs on PMU_TEST_CPU with
 * the simulator frozen: only pmu_test_retire() makes the core count, so every
 * count is exact. PMIs are real NMIs, and are over when the call that caused
 * them returns. Afterwards the events are closed, the faults are healed, and
 * the case fails if an NMI was unknown, a hardware rule was broken, or a driver
 * absorbed a rollback or a reset.
 *
 *	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS, .sample_period = 1000);
 *	struct pmu_test_event *event = pmu_test_create(test, &attr);
 *
 *	pmu_test_inject(test, "skid 10");
 *	pmu_test_retire(test, PMUSIM_USER, 5500);
 *	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 5500);
 *	KUNIT_EXPECT_EQ(test, event->samples, 5);
 *	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, core.pmis), 5);
 *
 * Time is not frozen. The uncore counts, events are multiplexed, and 100000/HZ
 * samples within one tick throttle an event. A case that enables a counter
 * behind the driver's back has to disable it again. Injected NMIs all arrive at
 * one address, so the NMI core takes them for back-to-back ones unless the case
 * calls local_touch_nmi(). test->priv is free.
 */
#ifndef _X86_PMU_TESTS_FIXTURE_H
#define _X86_PMU_TESTS_FIXTURE_H

#include <kunit/perf_event.h>

#include "../../sim/pmusim.h"
#include "accounting.h"
#include "machines.h"

typedef void (*pmu_test_access_fn)(struct pmusim_cpu *sim, enum pmusim_access access, u32 reg,
				   u64 value);

int pmu_test_init(struct kunit *test);
int pmu_test_init_any(struct kunit *test);
void pmu_test_expect_report(const char *text);
void pmu_test_expect_unknown_nmis(u64 count);
void pmu_test_allow_faults(void);
u64 pmu_test_max_period(void);

const struct pmusim_cpu *pmu_test_start(void);
const struct pmusim_cpu *pmu_test_now(struct kunit *test);
u64 pmu_test_truth(struct kunit *test, enum pmusim_signal signal, enum pmusim_rings rings);
u64 pmu_test_address(enum pmusim_rings ring, u64 nth);
void pmu_test_resume(struct kunit *test);
void pmu_test_throttle_every_sample(struct kunit *test);
void pmu_test_on_access(struct kunit *test, pmu_test_access_fn fn, void *data);

/* The overflows that have made no sample */
static inline u64 pmu_test_lost(struct pmu_test_event *event)
{
	return atomic64_read(&event->perf->lost_samples);
}

/* How far a field of struct pmusim_cpu has advanced during this case. */
#define pmu_test_delta(test, field)						\
({										\
	const struct pmusim_cpu *__sim[] = { pmu_test_start(), pmu_test_now(test) }; \
	u64 __value[2];								\
										\
	for (int __i = 0; __i < 2; __i++)					\
		__value[__i] = (*__sim[__i]).field;				\
	__value[1] - __value[0];						\
})

/* pmusim_inject() and pmusim_retire(), ending the case if they fail. */
#define pmu_test_inject(test, ...) \
	KUNIT_ASSERT_EQ(test, pmusim_inject(PMU_TEST_CPU, __VA_ARGS__), 0)
#define pmu_test_retire(test, ring, instructions) \
	KUNIT_ASSERT_EQ(test, pmusim_retire(PMU_TEST_CPU, ring, instructions), 0)

/* Does the running machine have these features? */
#define pmu_test_has(needs) pmu_test_suits(pmusim_machine(), needs)

/**
 * PMU_TEST_PARAM - Define a generator of the rows that suit this machine
 * @prefix:	It is named prefix##_gen_params
 * @array:	The rows. Each has a "name", and "needs" for pmu_test_suits().
 *
 * A case that is left with no row is skipped.
 */
#define PMU_TEST_PARAM(prefix, array)							\
static const void *prefix##_gen_params(struct kunit *test, const void *prev, char *desc) \
{											\
	auto rows = &(array);								\
											\
	for (size_t i = prev ? (prev - (void *)rows) / sizeof(**rows) + 1 : 0;		\
	     i < ARRAY_SIZE(*rows); i++) {						\
		if (!pmusim_machine() || pmu_test_has((*rows)[i].needs)) {		\
			strscpy(desc, (*rows)[i].name, KUNIT_PARAM_DESC_SIZE);		\
			return &(*rows)[i];						\
		}									\
	}										\
	return NULL;									\
}

/**
 * struct pmu_test_check - A row for PMU_TEST_PARAM() that is a test of its own
 * @name:	Its name
 * @needs:	The features that it needs
 * @run:	The test, which pmu_test_run_check() calls
 */
struct pmu_test_check {
	const char	*name;
	u64		needs;
	void		(*run)(struct kunit *test);
};

#define PMU_TEST_CHECK(fn, needs)	{ #fn, needs, fn }

/* The case that runs a table of them, given to PMU_TEST_PARAM(prefix, ...). */
#define PMU_TEST_CHECKS(prefix)						\
	{ .run_case = pmu_test_run_check, .name = #prefix,		\
	  .generate_params = prefix##_gen_params, .module_name = KBUILD_MODNAME }

void pmu_test_run_check(struct kunit *test);

#endif /* _X86_PMU_TESTS_FIXTURE_H */
