/* SPDX-License-Identifier: GPL-2.0-only */
/* What a test can require of a simulated machine, and what it should find there. */
#ifndef _X86_PMU_TESTS_MACHINES_H
#define _X86_PMU_TESTS_MACHINES_H

#include <kunit/test.h>
#include <linux/bits.h>

#include "../../sim/machine.h"

/**
 * enum pmu_test_feature - What a test needs; several can be ORed together
 * @PMU_TEST_ANY:		Nothing
 * @PMU_TEST_INTEL:		Intel's driver
 * @PMU_TEST_AMD:		AMD's driver
 * @PMU_TEST_ZHAOXIN:		Zhaoxin's driver
 * @PMU_TEST_GLOBAL_REGS:	Global control and status registers
 * @PMU_TEST_METRICS:		The slots counter and PERF_METRICS
 * @PMU_TEST_LEVEL2:		Level 2 of TopDown in PERF_METRICS
 * @PMU_TEST_PREC_DIST:		An event that only fixed counter 0 can count
 * @PMU_TEST_RESTRICTED:	Load events that only the first four of the
 *				counters can count
 * @PMU_TEST_CORE_EXT:		AMD's core counter extension
 * @PMU_TEST_PAIRS:		A FLOPs event that takes a pair of counters
 * @PMU_TEST_REF_CYCLES:	The generic event ref-cycles
 * @PMU_TEST_BUS_CYCLES:	The generic event bus-cycles, at the crystal's rate
 * @PMU_TEST_UNCORE:		The uncore boxes of an Intel server
 * @PMU_TEST_IIO:		IIO boxes, which come first among those
 * @PMU_TEST_IIO_UTILISATION:	Their outbound bandwidth and utilisation counters
 * @PMU_TEST_PEBS:		PEBS in any format, for any event
 * @PMU_TEST_PEBS_GROUPS:	Records of which software chooses the contents
 * @PMU_TEST_ARCH_PEBS:		Architectural PEBS
 * @PMU_TEST_SNAPSHOTS:		Counter snapshots in PEBS records
 * @PMU_TEST_ACR:		Auto counter reload
 * @PMU_TEST_IBS:		IBS
 * @PMU_TEST_IBS_ZEN4:		Its filter for L3 misses
 * @PMU_TEST_METERS:		RAPL, with cstate on Intel and the uncore on AMD
 * @PMU_TEST_HYBRID:		Either core of a hybrid
 * @PMU_TEST_ATOM:		Its small core
 * @PMU_TEST_KVM:		The PMU of a KVM guest
 */
enum pmu_test_feature {
	PMU_TEST_ANY			= 0,
	PMU_TEST_INTEL			= BIT(0),
	PMU_TEST_AMD			= BIT(1),
	PMU_TEST_ZHAOXIN		= BIT(2),
	PMU_TEST_GLOBAL_REGS		= BIT(3),
	PMU_TEST_METRICS		= BIT(4),
	PMU_TEST_LEVEL2			= BIT(5),
	PMU_TEST_PREC_DIST		= BIT(6),
	PMU_TEST_RESTRICTED		= BIT(7),
	PMU_TEST_CORE_EXT		= BIT(8),
	PMU_TEST_PAIRS			= BIT(9),
	PMU_TEST_REF_CYCLES		= BIT(10),
	PMU_TEST_BUS_CYCLES		= BIT(11),
	PMU_TEST_UNCORE			= BIT(12),
	PMU_TEST_IIO			= BIT(13),
	PMU_TEST_IIO_UTILISATION	= BIT(14),
	PMU_TEST_PEBS			= BIT(15),
	PMU_TEST_PEBS_GROUPS		= BIT(16),
	PMU_TEST_ARCH_PEBS		= BIT(17),
	PMU_TEST_SNAPSHOTS		= BIT(18),
	PMU_TEST_ACR			= BIT(19),
	PMU_TEST_IBS			= BIT(20),
	PMU_TEST_IBS_ZEN4		= BIT(21),
	PMU_TEST_METERS			= BIT(22),
	PMU_TEST_HYBRID			= BIT(23),
	PMU_TEST_ATOM			= BIT(24),
	PMU_TEST_KVM			= BIT(25),
};

/* The test needs a machine that lacks these features. */
#define PMU_TEST_NO(features)	((u64)(features) << 32)

/**
 * struct pmu_test_facts - What the manuals say about a machine
 * @name:	Its name in the simulator
 * @core_type:	Which of its cores this is about, if it is a hybrid
 * @kvm:	This is about a KVM guest on it
 * @nr_gp:	General counters
 * @nr_fixed:	Fixed counters, up to the first that is missing
 * @topdown_counters: Mask of the fixed counters beyond those
 * @nr_metrics:	Bytes of PERF_METRICS in use
 * @cpuid:	CPUID leaf 0xa on Intel, or leaf 0x80000022 on AMD
 * @capabilities: IA32_PERF_CAPABILITIES on Intel, or the PMU's bits in ECX of
 *		CPUID leaf 0x80000001 on AMD
 * @offcore:	The event that goes with each offcore response register
 * @restricted_event: With PMU_TEST_RESTRICTED, an event for the first few counters
 * @restricted_counters: How many those are
 *
 * These are kept apart from the simulator's table, so that a mistake there shows.
 */
struct pmu_test_facts {
	const char	*name;
	u8		core_type;
	bool		kvm;
	unsigned int	nr_gp;
	unsigned int	nr_fixed;
	u8		topdown_counters;
	unsigned int	nr_metrics;
	u32		cpuid[4];
	u32		capabilities;
	u16		offcore[2];
	u16		restricted_event;
	unsigned int	restricted_counters;
};

bool pmu_test_suits(const struct pmusim_machine *machine, u64 needs);
const struct pmu_test_facts *pmu_test_facts(struct kunit *test,
					    const struct pmusim_machine *machine);

#endif /* _X86_PMU_TESTS_MACHINES_H */
