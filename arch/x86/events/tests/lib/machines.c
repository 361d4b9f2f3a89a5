// SPDX-License-Identifier: GPL-2.0-only
/* What a test can require of a simulated machine, and what it should find there. */
#include <linux/perf_event.h>

#include "../../sim/model.h"
#include "machines.h"

static const struct pmu_test_facts facts[] = {
	{
		.name			= "skx",
		.nr_gp			= 4,
		.nr_fixed		= 3,
		.cpuid			= { 0x07300404, 0, 0, 0x603 },
		.capabilities		= 0x33c0,
		.offcore		= { 0x01b7, 0x01bb },
	}, {
		.name			= "icx",
		.nr_gp			= 8,
		.nr_fixed		= 4,
		.nr_metrics		= 4,
		.cpuid			= { 0x08300805, 0, 0xf, 0x8604 },
		.capabilities		= 0xf4c0,
		.offcore		= { 0x01b7, 0x01bb },
		.restricted_event	= 0x01d1,
		.restricted_counters	= 4,
	}, {
		.name			= "spr",
		.nr_gp			= 8,
		.nr_fixed		= 4,
		.nr_metrics		= 8,
		.cpuid			= { 0x08300805, 0, 0xf, 0x8604 },
		.capabilities		= 0xf4c0,
		.offcore		= { 0x012a, 0x012b },
		.restricted_event	= 0x08a4,
		.restricted_counters	= 1,
	}, {
		.name			= "adl",
		.core_type		= PMUSIM_CORE,
		.nr_gp			= 8,
		.nr_fixed		= 4,
		.nr_metrics		= 8,
		.cpuid			= { 0x07300605, 0, 0x7, 0x8603 },
		.capabilities		= 0xf4c0,
		.offcore		= { 0x012a, 0x012b },
		.restricted_event	= 0x08a4,
		.restricted_counters	= 1,
	}, {
		.name			= "adl",
		.core_type		= PMUSIM_ATOM,
		.nr_gp			= 6,
		.nr_fixed		= 3,
		.cpuid			= { 0x07300605, 0, 0x7, 0x8603 },
		.capabilities		= 0x74c0,
		.offcore		= { 0x01b7, 0x02b7 },
	}, {
		.name			= "lnl",
		.core_type		= PMUSIM_CORE,
		.nr_gp			= 10,
		.nr_fixed		= 4,
		.nr_metrics		= 8,
		.cpuid			= { 0x07300806, 0, 0x7, 0x8603 },
		.capabilities		= 0xaf6c0,
		.offcore		= { 0x012a, 0x012b },
		.restricted_event	= 0x01d1,
		.restricted_counters	= 4,
	}, {
		.name			= "lnl",
		.core_type		= PMUSIM_ATOM,
		.nr_gp			= 8,
		.nr_fixed		= 3,
		.topdown_counters	= 0x70,
		.cpuid			= { 0x07300806, 0, 0x7, 0x8603 },
		.capabilities		= 0x276c0,
		.offcore		= { 0x01b7, 0x02b7 },
	}, {
		.name			= "icx",
		.kvm			= true,
		.nr_gp			= 8,
		.nr_fixed		= 3,
		.cpuid			= { 0x07300802, 0, 0, 0x8603 },
		.capabilities		= 0x24c0,
		.offcore		= { 0x01b7, 0x01bb },
	}, {
		.name			= "k10",
		.nr_gp			= 4,
	}, {
		.name			= "zen2",
		.nr_gp			= 6,
		.capabilities		= BIT(10) | BIT(22) | BIT(23) | BIT(24) | BIT(28),
	}, {
		.name			= "zen4",
		.nr_gp			= 6,
		.cpuid			= { 1, 8 << 16 | 16 << 10 | 6, 0x3 },
		.capabilities		= BIT(10) | BIT(22) | BIT(23) | BIT(24) | BIT(28),
	}, {
		.name			= "zen4",
		.kvm			= true,
		.nr_gp			= 6,
		.cpuid			= { 1, 6 },
		.capabilities		= BIT(23),
	},
};

/**
 * pmu_test_facts - Look up what to expect of a machine, or fail the case
 * @test:	The case
 * @machine:	An Intel or AMD machine
 *
 * Return: Its facts.
 */
const struct pmu_test_facts *pmu_test_facts(struct kunit *test,
					    const struct pmusim_machine *machine)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(facts); i++) {
		if (!strcmp(facts[i].name, machine->name) && facts[i].kvm == machine->kvm &&
		    facts[i].core_type == machine->core_type)
			return &facts[i];
	}
	KUNIT_FAIL_AND_ABORT(test, "add %s to the table in %s", machine->name, __FILE__);
}

static bool counts(const struct pmusim_machine *machine, u16 code, u8 umask,
		   enum pmusim_signal signal)
{
	const struct pmusim_event *event = pmusim_find_event(machine, code, umask);

	return event && event->signal == signal;
}

static u32 features_of(const struct pmusim_machine *machine)
{
	const struct pmusim_iio *iio = machine->boxes ? machine->boxes->iio : NULL;
	bool amd = machine->vendor == PMUSIM_AMD;
	u32 has;

	has = amd ? PMU_TEST_AMD : machine->zhaoxin ? PMU_TEST_ZHAOXIN : PMU_TEST_INTEL;
	if (pmusim_has_global_regs(machine))
		has |= PMU_TEST_GLOBAL_REGS;
	if (machine->nr_metrics)
		has |= PMU_TEST_METRICS;
	if (machine->nr_metrics == PMUSIM_NR_METRICS)
		has |= PMU_TEST_LEVEL2;
	if (!amd && machine->version >= 5 && machine->core_type != PMUSIM_ATOM)
		has |= PMU_TEST_PREC_DIST;
	if (!pmusim_can_count(machine->restrictions, 0xd0, 0x81, machine->nr_gp - 1))
		has |= PMU_TEST_RESTRICTED;
	if (amd && machine->version >= 1)
		has |= PMU_TEST_CORE_EXT;
	if (amd && counts(machine, 0x003, 0xff, PMUSIM_FLOPS))
		has |= PMU_TEST_PAIRS;
	if (machine->nr_fixed > 2 || counts(machine, 0x120, 0x01, PMUSIM_REF_CYCLES))
		has |= PMU_TEST_REF_CYCLES;
	if (counts(machine, 0x3c, 0x01, PMUSIM_CRYSTAL_CYCLES))
		has |= PMU_TEST_BUS_CYCLES;
	if (machine->boxes && !machine->core_type)
		has |= PMU_TEST_UNCORE;
	if (iio)
		has |= PMU_TEST_IIO;
	if (iio && iio->utilisation)
		has |= PMU_TEST_IIO_UTILISATION;
	if (machine->pebs_format && !machine->kvm)
		has |= PMU_TEST_PEBS;
	if (machine->pebs_format == PMUSIM_ARCH_PEBS)
		has |= PMU_TEST_ARCH_PEBS | PMU_TEST_PEBS_GROUPS;
	if (machine->pebs_adaptive)
		has |= PMU_TEST_PEBS_GROUPS;
	if (machine->pebs_format >= 6)
		has |= PMU_TEST_SNAPSHOTS;
	if (machine->reloadable)
		has |= PMU_TEST_ACR;
	if (machine->ibs_caps)
		has |= PMU_TEST_IBS;
	if (machine->ibs_caps & IBS_CAPS_ZEN4)
		has |= PMU_TEST_IBS_ZEN4;
	if (machine->meters)
		has |= PMU_TEST_METERS;
	if (machine->core_type)
		has |= PMU_TEST_HYBRID;
	if (machine->core_type == PMUSIM_ATOM)
		has |= PMU_TEST_ATOM;
	if (machine->kvm)
		has |= PMU_TEST_KVM;
	return has;
}

/**
 * pmu_test_suits - Check a machine against what a test needs
 * @machine:	The machine
 * @needs:	Bits of &enum pmu_test_feature, and of PMU_TEST_NO()
 *
 * Return: True if the test can run there.
 */
bool pmu_test_suits(const struct pmusim_machine *machine, u64 needs)
{
	u32 has = features_of(machine);

	return !(lower_32_bits(needs) & ~has) && !(upper_32_bits(needs) & has);
}
