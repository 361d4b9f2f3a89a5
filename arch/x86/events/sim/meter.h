/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Simulated PMU: RAPL, C-state residency and AMD's uncore.
 *
 * A meter is a register that follows one of a few flows. That is fixed for
 * energy and residency, and chosen by an event select in AMD's uncore.
 */
#ifndef _PMUSIM_METER_H
#define _PMUSIM_METER_H

#include "flow.h"
#include "model.h"

enum pmusim_source {
	PMUSIM_NO_SOURCE,
	/* In microjoules */
	PMUSIM_ENERGY_PKG,
	PMUSIM_ENERGY_CORES,
	PMUSIM_ENERGY_RAM,
	PMUSIM_ENERGY_PSYS,
	PMUSIM_ENERGY_CORE,
	/* In ticks of the TSC. These have no rate; the owner adds to them. */
	PMUSIM_CORE_C6,
	PMUSIM_PKG_C6,
	PMUSIM_L3_LOOKUPS,
	PMUSIM_L3_MISSES,
	PMUSIM_DF_BEATS,
	PMUSIM_UMC_CLOCK,
	PMUSIM_UMC_COMMANDS,
	PMUSIM_NR_SOURCES,
};

/**
 * struct pmusim_meter_event - An event of AMD's uncore
 * @select:	Its event number and unit mask, as they lie in the select
 * @source:	What it counts; PMUSIM_NO_SOURCE ends a table
 */
struct pmusim_meter_event {
	u64			select;
	enum pmusim_source	source;
};

/**
 * struct pmusim_meter_type - One meter, or a set of them with event selects
 * @name:	Name, as in "rapl.pkg" or "l3.gp0"; NULL ends a table
 * @msr:	The first register. Each select is just before its counter.
 * @width:	The width in bits
 * @per_core:	Each core has one, rather than each die
 * @source:	What it counts, if it has no select
 * @energy_unit: It counts 2^-n joules
 * @stamped:	The register holds a time above its width
 * @nr_counters: The size of a set
 * @rdpmc:	What to add to a counter's number to get its index for RDPMC: for
 *		the first four, and for the rest. Zero if it has none.
 * @saturates:	It stops at its largest value, and sets the bit above that
 * @enable:	The bit of a select that starts the counter
 * @event_bits:	The bits that choose an event
 * @events:	The events
 */
struct pmusim_meter_type {
	const char			*name;
	u32				msr;
	u8				width;
	bool				per_core;
	enum pmusim_source		source;
	u8				energy_unit;
	bool				stamped;
	u8				nr_counters;
	u8				rdpmc[2];
	bool				saturates;
	u64				enable;
	u64				event_bits;
	const struct pmusim_meter_event	*events;
};

/**
 * struct pmusim_meter - One register
 * @type:	Its kind
 * @number:	Its place in its set
 * @source:	What it counts now
 * @select:	Its event select
 * @offset:	What to add to the source to get the register
 */
struct pmusim_meter {
	const struct pmusim_meter_type	*type;
	unsigned int			number;
	enum pmusim_source		source;
	u64				select;
	u64				offset;
};

#define PMUSIM_MAX_METERS	32

/**
 * struct pmusim_meters - The meters of a core, or of a die
 * @machine:	What they belong to
 * @nr:		How many there are
 * @meter:	The meters
 * @sources:	The flows that any of them can count
 * @flows:	The truth
 */
struct pmusim_meters {
	const struct pmusim_machine	*machine;
	unsigned int			nr;
	struct pmusim_meter		meter[PMUSIM_MAX_METERS];
	unsigned long			sources;
	struct pmusim_flow		flows[PMUSIM_NR_SOURCES];
};

/* meter_types.c */
extern const struct pmusim_meter_type pmusim_skx_meters[], pmusim_spr_meters[];
extern const struct pmusim_meter_type pmusim_client_meters[];
extern const struct pmusim_meter_type pmusim_zen2_meters[], pmusim_zen4_meters[];

/* meter.c */
extern const char * const pmusim_source_names[PMUSIM_NR_SOURCES];

void pmusim_meters_init(struct pmusim_meters *meters, const struct pmusim_machine *machine,
			bool per_core);
u64 pmusim_meter_read(const struct pmusim_meters *meters, const struct pmusim_meter *meter,
		      u64 now);
void pmusim_meter_write(const struct pmusim_meters *meters, struct pmusim_meter *meter, u64 value,
			u64 now);
bool pmusim_meters_has_msr(u32 msr);
int pmusim_meters_rdmsr(struct pmusim_meters *meters, u32 msr, u64 *value, u64 now);
int pmusim_meters_wrmsr(struct pmusim_meters *meters, u32 msr, u64 value, u64 now,
			struct pmusim_log *log);
int pmusim_meters_rdpmc(struct pmusim_meters *meters, u32 index, u64 *value, u64 now);
void pmusim_meters_cpuid(const struct pmusim_machine *machine, u32 leaf, u32 regs[4]);

#endif /* _PMUSIM_METER_H */
