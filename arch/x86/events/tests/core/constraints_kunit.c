// SPDX-License-Identifier: GPL-2.0-only
/* The drivers put no event on a counter that, says the simulator, cannot count it. */
#include "../../perf_event.h"
#include "../lib/constraint_tables.h"
#include "../lib/fixture.h"

#define NR_ENCODINGS	BIT(16)

/* Intel has 8 bits each of event and unit mask. On AMD, try 12 and 4. */
static u64 encode(unsigned int n, u16 *code, u8 *umask)
{
	bool amd = pmu_test_has(PMU_TEST_AMD);

	*code = amd ? n & 0xfff : n & 0xff;
	*umask = amd ? (n >> 12) * 0x11 : n >> 8;
	return (u64)(*code >> 8) << 32 | *umask << 8 | (*code & 0xff);
}

/* pmusim_can_count() for all counters at once, which keeps the sweeps short. */
static u16 able_counters(const struct pmusim_restriction *rule, u16 code, u8 umask)
{
	for (; rule && rule->counters; rule++) {
		if (code >= rule->first && code <= rule->last &&
		    (rule->umask == umask || rule->umask == PMUSIM_ANY_UMASK))
			return rule->counters;
	}
	return U16_MAX;
}

static void test_every_encoding(struct kunit *test)
{
	struct cpu_hw_events *cpuc = kunit_kzalloc(test, sizeof(*cpuc), GFP_KERNEL);
	struct perf_event *event = kunit_kzalloc(test, sizeof(*event), GFP_KERNEL);
	const struct pmusim_machine *machine = pmusim_machine();
	unsigned int n;
	u16 able, code;
	u8 umask;

	KUNIT_ASSERT_TRUE(test, cpuc && event);
	cpuc->is_fake = 1;
	cpuc->pmu = x86_get_pmu(PMU_TEST_CPU);
	event->pmu = cpuc->pmu;
	event->hw.dyn_constraint = ~0ULL;
	event->hw.extra_reg.idx = EXTRA_REG_NONE;
	event->hw.branch_reg.idx = EXTRA_REG_NONE;

	for (n = 0; n < NR_ENCODINGS; n++) {
		u32 offered;

		event->hw.config = encode(n, &code, &umask);

		/* An Atom's load latency event exists only with PEBS. */
		event->attr.precise_ip = pmu_test_has(PMU_TEST_ATOM) && event->hw.config == 0x05d0;
		able = able_counters(machine->restrictions, code, umask) &
		       hybrid(cpuc->pmu, cntr_mask64);
		offered = x86_pmu.get_event_constraints(cpuc, 0, event)->idxmsk64;

		/*
		 * A guest obeys restrictions that KVM does not have. The driver also
		 * keeps some for event 0xa3 that Lion Cove's event list does not.
		 */
		if (machine->kvm || (machine->version >= 6 && code == 0xa3))
			able &= offered;

		/* Event 0 stands for the fixed counters and the metrics. */
		if (code && offered != able) {
			KUNIT_FAIL_AND_ABORT(test, "event %#llx gets counters %#x, not %#x",
					     event->hw.config, offered, able);
		}
	}
}

static void check_table(struct kunit *test, const char *name,
			const struct pmusim_restriction *rules, u8 counters)
{
	const struct event_constraint *c, *table = x86_pmu_test_find_table(name);
	const struct pmusim_restriction *rule;
	unsigned int code, umask;

	KUNIT_ASSERT_TRUE(test, table && rules);
	for (rule = rules; rule->counters; rule++) {
		for (code = rule->first; code <= rule->last; code++) {
			for (umask = 0; umask <= U8_MAX; umask++) {
				u8 offered = counters;

				for_each_event_constraint(c, table) {
					if (constraint_match((void *)c, umask << 8 | code))
						break;
				}
				if (c->weight > 0 && c->cmask != FIXED_EVENT_FLAGS)
					offered &= c->idxmsk64;
				if (offered & ~able_counters(rules, code, umask)) {
					KUNIT_FAIL(test, "%s gives event 0x%02x%02x counters %#x",
						   name, umask, code, offered);
					break;
				}
			}
		}
	}
}

/* Without SMT, Skylake has eight counters where the simulated one has four. */
static void test_skylake_without_smt(struct kunit *test)
{
	check_table(test, "intel_skl_event_constraints",
		    pmusim_find_machine("skx")->restrictions, 0xff);
}

static void test_iio(struct kunit *test)
{
	check_table(test, "skx_uncore_iio_constraints",
		    pmusim_find_machine("skx")->boxes[0].restrictions, 0xf);
	check_table(test, "icx_uncore_iio_constraints",
		    pmusim_find_machine("icx")->boxes[0].restrictions, 0xf);
}

static struct kunit_case constraints_cases[] = {
	KUNIT_CASE(test_every_encoding),
	KUNIT_CASE(test_skylake_without_smt),
	KUNIT_CASE(test_iio),
	{ }
};

static struct kunit_suite constraints_suite = {
	.name		= "x86_pmu_constraints",
	.init		= pmu_test_init,
	.test_cases	= constraints_cases,
};

kunit_test_suite(constraints_suite);
