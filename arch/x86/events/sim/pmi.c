// SPDX-License-Identifier: GPL-2.0-only
/* Simulated PMU: the way of a PMI from the counter to the CPU. */
#include <linux/overflow.h>
#include <linux/string.h>

#include <asm/apicdef.h>

#include "model.h"

static void arrive(struct pmusim_core *core, bool ibs)
{
	u32 lvt = ibs ? core->setup.extended_lvt : core->lvtpc;

	if (!ibs) {
		core->status |= core->status_due;
		core->status_due = 0;
		pmusim_lbr_freeze(core);
	}

	if ((lvt & (APIC_LVT_MASKED | APIC_MODE_MASK)) != APIC_DM_NMI) {
		core->pmis_masked++;
		return;
	}

	if (core->machine->vendor == PMUSIM_INTEL)
		core->lvtpc |= APIC_LVT_MASKED;

	/* The CPU latches one NMI. More coalesce with it. */
	if (!core->nmis) {
		core->nmis++;
		core->pmis++;
	}

	if (core->faults.repeat) {
		core->faults.repeat--;
		core->nmis++;
		core->pmis++;
	}
}

static void arrive_oldest(struct pmusim_core *core)
{
	bool ibs = core->in_flight->ibs;

	memmove(core->in_flight, core->in_flight + 1,
		--core->nr_in_flight * sizeof(*core->in_flight));
	arrive(core, ibs);
}

/**
 * pmusim_core_set_time - Let time pass, and the PMIs that are due arrive
 * @core:	The PMU
 * @now:	Time in nanoseconds
 */
void pmusim_core_set_time(struct pmusim_core *core, u64 now)
{
	core->now = now;
	while (pmusim_core_pmi_time(core) <= now)
		arrive_oldest(core);
}

/**
 * pmusim_core_release - Let every PMI in flight arrive now
 * @core:	The PMU
 */
void pmusim_core_release(struct pmusim_core *core)
{
	while (core->nr_in_flight)
		arrive_oldest(core);
}

static bool is_same(const struct pmusim_pmi *a, const struct pmusim_pmi *b)
{
	return a->retired == b->retired && a->time == b->time && a->ibs == b->ibs;
}

static void raise(struct pmusim_core *core, bool ibs)
{
	struct pmusim_pmi *next = &core->in_flight[core->nr_in_flight];
	struct pmusim_pmi pmi = {
		.retired	= core->workload.retired[PMUSIM_BOTH] + core->faults.skid,
		.ibs		= ibs,
	};

	if (core->faults.lose) {
		core->faults.lose--;
		return;
	}

	if (check_add_overflow(core->now, core->faults.late, &pmi.time))
		pmi.time = PMUSIM_FOREVER;

	if (core->nr_in_flight == PMUSIM_MAX_IN_FLIGHT ||
	    (core->nr_in_flight && is_same(&pmi, next - 1)))
		return;

	*next = pmi;
	core->nr_in_flight++;
}

/**
 * pmusim_core_raise - Send a PMI on its way
 * @core:	The PMU
 *
 * A PMI that would arrive together with the previous one, or that finds
 * PMUSIM_MAX_IN_FLIGHT on their way, becomes one with the previous one.
 */
void pmusim_core_raise(struct pmusim_core *core)
{
	raise(core, false);
}

/**
 * pmusim_core_raise_ibs - The same for the interrupt of IBS
 * @core:	The PMU
 */
void pmusim_core_raise_ibs(struct pmusim_core *core)
{
	raise(core, true);
}

/**
 * pmusim_core_pmi_budget - Look ahead at the skid of the next PMI
 * @core:	The PMU
 *
 * Return: The instructions that it is waiting for, or PMUSIM_FOREVER.
 */
u64 pmusim_core_pmi_budget(const struct pmusim_core *core)
{
	u64 retired = core->workload.retired[PMUSIM_BOTH];

	if (!core->nr_in_flight || core->in_flight->retired <= retired)
		return PMUSIM_FOREVER;
	return core->in_flight->retired - retired;
}

/**
 * pmusim_core_pmi_time - Look ahead at the delay of the next PMI
 * @core:	The PMU
 *
 * Return: When it arrives if no instruction retires, or PMUSIM_FOREVER.
 */
u64 pmusim_core_pmi_time(const struct pmusim_core *core)
{
	if (!core->nr_in_flight || pmusim_core_pmi_budget(core) != PMUSIM_FOREVER)
		return PMUSIM_FOREVER;
	return core->in_flight->time;
}
