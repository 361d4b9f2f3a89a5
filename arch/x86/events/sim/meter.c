// SPDX-License-Identifier: GPL-2.0-only
/* Simulated PMU: the registers of RAPL, C-state residency and AMD's uncore. */
#include <linux/bitfield.h>
#include <linux/bitmap.h>
#include <linux/errno.h>
#include <linux/hash.h>
#include <linux/string.h>
#include <linux/units.h>

#include "meter.h"

#define REG_INTEL_UNITS		0x606
#define REG_AMD_UNITS		0xc0010299
#define REG_DF_COUNTER		0xc0010241

/* 1/8 W and 1/1024 s, around the unit of energy */
#define OTHER_UNITS		0xa0003
#define ENERGY_UNIT		GENMASK_ULL(12, 8)

/* Topology extensions, and the counters of the data fabric and of L3 */
#define CPUID_UNCORE		(BIT(22) | BIT(24) | BIT(28))
#define CPUID_RAPL		BIT(14)
#define CPUID_DF_SHIFT		10
#define CPUID_UMC_SHIFT		16

const char * const pmusim_source_names[PMUSIM_NR_SOURCES] = {
	[PMUSIM_ENERGY_PKG]	= "energy-pkg",
	[PMUSIM_ENERGY_CORES]	= "energy-cores",
	[PMUSIM_ENERGY_RAM]	= "energy-ram",
	[PMUSIM_ENERGY_PSYS]	= "energy-psys",
	[PMUSIM_ENERGY_CORE]	= "energy-core",
	[PMUSIM_CORE_C6]	= "core-c6",
	[PMUSIM_PKG_C6]		= "pkg-c6",
	[PMUSIM_L3_LOOKUPS]	= "l3-lookups",
	[PMUSIM_L3_MISSES]	= "l3-misses",
	[PMUSIM_DF_BEATS]	= "df-beats",
	[PMUSIM_UMC_CLOCK]	= "umc-clock",
	[PMUSIM_UMC_COMMANDS]	= "umc-commands",
};

/* In millions per second, which for energy is watts */
static const u16 default_rates[PMUSIM_NR_SOURCES] = {
	[PMUSIM_ENERGY_PKG]	=  100,
	[PMUSIM_ENERGY_CORES]	=   60,
	[PMUSIM_ENERGY_RAM]	=   10,
	[PMUSIM_ENERGY_PSYS]	=  150,
	[PMUSIM_ENERGY_CORE]	=    5,
	[PMUSIM_L3_LOOKUPS]	=   10,
	[PMUSIM_L3_MISSES]	=    1,
	[PMUSIM_DF_BEATS]	=   50,
	[PMUSIM_UMC_CLOCK]	= 2400,
	[PMUSIM_UMC_COMMANDS]	=   25,
};

static bool is_energy(enum pmusim_source source)
{
	return source >= PMUSIM_ENERGY_PKG && source <= PMUSIM_ENERGY_CORE;
}

static void add_type(struct pmusim_meters *meters, const struct pmusim_meter_type *type)
{
	const struct pmusim_meter_event *event;

	for (event = type->events; event && event->source; event++)
		__set_bit(event->source, &meters->sources);
	if (type->source)
		__set_bit(type->source, &meters->sources);

	for (unsigned int n = 0; n < (type->nr_counters ?: 1); n++) {
		meters->meter[meters->nr++] = (struct pmusim_meter){
			.type	= type,
			.number	= n,
			.source	= type->source,
			/* Energy has been used since long before boot. */
			.offset	= is_energy(type->source) ? GOLDEN_RATIO_32 * type->source : 0,
		};
	}
}

/**
 * pmusim_meters_init - Power the meters of a core or of a die on
 * @meters:	Storage for them
 * @machine:	What to model
 * @per_core:	Which of the two
 */
void pmusim_meters_init(struct pmusim_meters *meters, const struct pmusim_machine *machine,
			bool per_core)
{
	const struct pmusim_meter_type *type;

	memset(meters, 0, sizeof(*meters));
	meters->machine = machine;

	for (type = machine->meters; type && type->name; type++) {
		if (type->per_core == per_core)
			add_type(meters, type);
	}
	for (unsigned int source = 0; source < PMUSIM_NR_SOURCES; source++)
		meters->flows[source].rate = default_rates[source] * MEGA;
}

static u64 source_of(const struct pmusim_meters *meters, const struct pmusim_meter *meter, u64 now)
{
	u64 total = pmusim_flow_total(&meters->flows[meter->source], now);

	if (is_energy(meter->source))
		return mul_u64_u64_div_u64(total, BIT_ULL(meter->type->energy_unit), MEGA);
	return total;
}

/**
 * pmusim_meter_read - Read a meter
 * @meters:	Those that it is among
 * @meter:	The meter
 * @now:	The time
 *
 * Return: Its value, with the overflow bit if it has saturated.
 */
u64 pmusim_meter_read(const struct pmusim_meters *meters, const struct pmusim_meter *meter,
		      u64 now)
{
	u64 value = source_of(meters, meter, now) + meter->offset;
	u64 mask = GENMASK_ULL(meter->type->width - 1, 0);

	return meter->type->saturates && value > mask ? mask << 1 | 1 : value & mask;
}

/**
 * pmusim_meter_write - Set a meter, even a read-only one
 * @meters:	Those that it is among
 * @meter:	The meter
 * @value:	Its new value
 * @now:	The time
 */
void pmusim_meter_write(const struct pmusim_meters *meters, struct pmusim_meter *meter, u64 value,
			u64 now)
{
	meter->offset = value - source_of(meters, meter, now);
}

/**
 * pmusim_meters_has_msr - Decide who answers for an MSR
 * @msr:	Its address
 *
 * Return: True if the meters do, with a fault if the machine lacks it.
 */
bool pmusim_meters_has_msr(u32 msr)
{
	switch (msr) {
	/* C-state residency */
	case 0x3f8 ... 0x3fa:
	case 0x3fc ... 0x3fe:
	case 0x60d:
	case 0x630 ... 0x632:
	case 0x660 ... 0x664:
	/* RAPL */
	case REG_INTEL_UNITS:
	case 0x611:
	case 0x619:
	case 0x639:
	case 0x641:
	case 0x64d:
	case REG_AMD_UNITS ... 0xc001029b:
	/* L3, the data fabric and the memory controllers */
	case 0xc0010230 ... 0xc001025f:
	case 0xc0010800 ... 0xc001087f:
		return true;
	}
	return false;
}

static u32 counter_msr(const struct pmusim_meter *meter)
{
	return meter->type->msr + 2 * meter->number;
}

static bool is_select(const struct pmusim_meter *meter, u32 msr)
{
	return meter->type->events && msr == counter_msr(meter) - 1;
}

/**
 * pmusim_meters_rdmsr - Execute RDMSR
 * @meters:	The meters
 * @msr:	Register address
 * @value:	Receives the value
 * @now:	The time
 *
 * Return: 0, or -EIO if these have no such register.
 */
int pmusim_meters_rdmsr(struct pmusim_meters *meters, u32 msr, u64 *value, u64 now)
{
	const struct pmusim_machine *machine = meters->machine;

	if (machine->meters &&
	    msr == (machine->vendor == PMUSIM_AMD ? REG_AMD_UNITS : REG_INTEL_UNITS)) {
		*value = OTHER_UNITS | FIELD_PREP(ENERGY_UNIT, machine->meters->energy_unit);
		return 0;
	}

	for (unsigned int n = 0; n < meters->nr; n++) {
		struct pmusim_meter *meter = &meters->meter[n];

		if (is_select(meter, msr)) {
			*value = meter->select;
			return 0;
		}
		if (msr == counter_msr(meter)) {
			*value = pmusim_meter_read(meters, meter, now);
			if (meter->type->stamped)
				*value |= now << meter->type->width;
			return 0;
		}
	}
	return -EIO;
}

static enum pmusim_source decode(const struct pmusim_meter_type *type, u64 select,
				 struct pmusim_log *log)
{
	const struct pmusim_meter_event *event = type->events;

	if (!(select & type->enable))
		return PMUSIM_NO_SOURCE;

	while (event->source && event->select != (select & type->event_bits))
		event++;
	if (!event->source)
		pmusim_log_unmodelled(log, type->name, select);
	return event->source;
}

/**
 * pmusim_meters_wrmsr - Execute WRMSR
 * @meters:	The meters
 * @msr:	Register address
 * @value:	The value
 * @now:	The time
 * @log:	For an event that is not modelled
 *
 * Return: 0, or -EIO if these have no such register or it is read-only.
 */
int pmusim_meters_wrmsr(struct pmusim_meters *meters, u32 msr, u64 value, u64 now,
			struct pmusim_log *log)
{
	for (unsigned int n = 0; n < meters->nr; n++) {
		struct pmusim_meter *meter = &meters->meter[n];
		u64 count = value & PMUSIM_COUNTER_MASK;

		if (is_select(meter, msr)) {
			count = pmusim_meter_read(meters, meter, now);
			meter->select = value;
			meter->source = decode(meter->type, value, log);
		} else if (msr != counter_msr(meter) || !meter->type->events) {
			continue;
		}

		pmusim_meter_write(meters, meter, count, now);
		return 0;
	}
	return -EIO;
}

/**
 * pmusim_meters_rdpmc - Execute RDPMC
 * @meters:	The meters
 * @index:	The value of ECX
 * @value:	Receives EDX:EAX
 * @now:	The time
 *
 * Return: 0, or -EIO if none of these has that index.
 */
int pmusim_meters_rdpmc(struct pmusim_meters *meters, u32 index, u64 *value, u64 now)
{
	for (unsigned int n = 0; n < meters->nr; n++) {
		struct pmusim_meter *meter = &meters->meter[n];
		u8 base = meter->type->rdpmc[meter->number >= 4];

		if (base && index == base + meter->number) {
			*value = pmusim_meter_read(meters, meter, now);
			return 0;
		}
	}
	return -EIO;
}

/**
 * pmusim_meters_cpuid - Add the meters to a CPUID leaf
 * @machine:	The machine
 * @leaf:	The value of EAX
 * @regs:	EAX, EBX, ECX and EDX, changed in place
 *
 * Intel's drivers go by the CPU model instead.
 */
void pmusim_meters_cpuid(const struct pmusim_machine *machine, u32 leaf, u32 regs[4])
{
	const struct pmusim_meter_type *type = machine->meters;

	if (!type || machine->vendor != PMUSIM_AMD)
		return;

	if (leaf == 0x80000001)
		regs[2] |= CPUID_UNCORE;
	if (leaf == 0x80000007)
		regs[3] |= CPUID_RAPL;
	if (leaf != 0x80000022 || !pmusim_has_global_regs(machine))
		return;

	for (; type->name; type++) {
		if (type->msr == REG_DF_COUNTER)
			regs[1] |= type->nr_counters << CPUID_DF_SHIFT;

		/* ECX has a bit for each memory controller. */
		if (type->saturates) {
			regs[1] += type->nr_counters << CPUID_UMC_SHIFT;
			regs[2] = regs[2] << 1 | 1;
		}
	}
}
