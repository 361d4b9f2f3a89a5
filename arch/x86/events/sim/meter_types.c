// SPDX-License-Identifier: GPL-2.0-only
/*
 * Simulated PMU: the meters of each machine.
 *
 * Each table starts with the package's energy, whose unit is the one that the
 * unit register reports.
 */
#include "meter.h"

#define ENERGY(_name, _msr, _source, _unit, ...)				\
	{ .name = _name, .msr = _msr, .width = 32, .source = _source,		\
	  .energy_unit = _unit, __VA_ARGS__ }

#define CORE_C6 { .name = "cstate.core", .msr = 0x3fd, .width = 64, .source = PMUSIM_CORE_C6, \
		  .per_core = true }
#define PKG_C6	{ .name = "cstate.pkg", .msr = 0x3f9, .width = 64, .source = PMUSIM_PKG_C6 }

/* Until Sapphire Rapids, a server's DRAM has a unit of its own. */
const struct pmusim_meter_type pmusim_skx_meters[] = {
	ENERGY("rapl.pkg", 0x611, PMUSIM_ENERGY_PKG, 14),
	ENERGY("rapl.ram", 0x619, PMUSIM_ENERGY_RAM, 16),
	CORE_C6,
	PKG_C6,
	{ }
};

const struct pmusim_meter_type pmusim_spr_meters[] = {
	ENERGY("rapl.pkg", 0x611, PMUSIM_ENERGY_PKG, 14, .stamped = true),
	ENERGY("rapl.ram", 0x619, PMUSIM_ENERGY_RAM, 14, .stamped = true),
	ENERGY("rapl.psys", 0x64d, PMUSIM_ENERGY_PSYS, 0, .stamped = true),
	CORE_C6,
	PKG_C6,
	{ }
};

const struct pmusim_meter_type pmusim_client_meters[] = {
	ENERGY("rapl.pkg", 0x611, PMUSIM_ENERGY_PKG, 14),
	ENERGY("rapl.cores", 0x639, PMUSIM_ENERGY_CORES, 14),
	ENERGY("rapl.psys", 0x64d, PMUSIM_ENERGY_PSYS, 14),
	CORE_C6,
	PKG_C6,
	{ }
};

#define L3(_events)								\
	{ .name = "l3", .msr = 0xc0010231, .width = 48, .nr_counters = 6,	\
	  .rdpmc = { 10, 10 }, .enable = PMUSIM_SEL_ENABLE,			\
	  .event_bits = GENMASK_ULL(15, 0), .events = _events }

#define DF(_counters, _high_bits, _events)					\
	{ .name = "df", .msr = 0xc0010241, .width = 48, .nr_counters = _counters, \
	  .rdpmc = { 6, 12 }, .enable = PMUSIM_SEL_ENABLE,			\
	  .event_bits = GENMASK_ULL(15, 0) | (_high_bits), .events = _events }

#define UMC(_name, _msr)							\
	{ .name = _name, .msr = _msr, .width = 48, .nr_counters = 4,		\
	  .saturates = true, .enable = BIT_ULL(31),				\
	  .event_bits = GENMASK_ULL(9, 0), .events = umc_events }

static const struct pmusim_meter_event zen2_l3_events[] = {
	{ 0xff04, PMUSIM_L3_LOOKUPS },
	{ 0x0106, PMUSIM_L3_MISSES },
	{ }
};

static const struct pmusim_meter_event zen4_l3_events[] = {
	{ 0xff04, PMUSIM_L3_LOOKUPS },
	{ 0x0104, PMUSIM_L3_MISSES },
	{ }
};

/* The data of the first memory channel */
static const struct pmusim_meter_event zen2_df_events[] = {
	{ 0x3807, PMUSIM_DF_BEATS },
	{ }
};

static const struct pmusim_meter_event zen4_df_events[] = {
	{ 0x0700fe1f, PMUSIM_DF_BEATS },
	{ }
};

static const struct pmusim_meter_event umc_events[] = {
	{ 0x00, PMUSIM_UMC_CLOCK },
	{ 0x0a, PMUSIM_UMC_COMMANDS },
	{ }
};

const struct pmusim_meter_type pmusim_zen2_meters[] = {
	ENERGY("rapl.pkg", 0xc001029b, PMUSIM_ENERGY_PKG, 16),
	ENERGY("rapl.core", 0xc001029a, PMUSIM_ENERGY_CORE, 16, .per_core = true),
	L3(zen2_l3_events),
	DF(4, GENMASK_ULL(35, 32) | GENMASK_ULL(60, 59), zen2_df_events),
	{ }
};

const struct pmusim_meter_type pmusim_zen4_meters[] = {
	ENERGY("rapl.pkg", 0xc001029b, PMUSIM_ENERGY_PKG, 16),
	ENERGY("rapl.core", 0xc001029a, PMUSIM_ENERGY_CORE, 16, .per_core = true),
	L3(zen4_l3_events),
	DF(16, GENMASK_ULL(27, 24) | GENMASK_ULL(37, 32), zen4_df_events),
	UMC("umc0", 0xc0010801),
	UMC("umc1", 0xc0010809),
	{ }
};
