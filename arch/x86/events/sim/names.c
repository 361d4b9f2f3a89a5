// SPDX-License-Identifier: GPL-2.0-only
/* Simulated PMU: the names that its commands and reports use. */
#include <linux/bitmap.h>
#include <linux/sprintf.h>
#include <linux/string.h>

#include "names.h"

static void name_box_counter(char *name, size_t size, unsigned int idx)
{
	if (idx < PMUSIM_BOX_CLOCK)
		snprintf(name, size, "gp%u", idx);
	else if (idx == PMUSIM_BOX_CLOCK)
		snprintf(name, size, "clock");
	else if (idx < PMUSIM_BOX_UTILISATION)
		snprintf(name, size, "bw%u", idx - PMUSIM_BOX_BANDWIDTH);
	else
		snprintf(name, size, "util%u", idx - PMUSIM_BOX_UTILISATION);
}

static bool visit_box(struct pmusim_box *box, unsigned int number, pmusim_visit_fn visit,
		      void *data)
{
	unsigned int len, nr_ports = box->type->iio ? box->type->iio->nr_ports : 0;
	struct pmusim_item item = { .box = box };

	len = scnprintf(item.name, sizeof(item.name), "%s%u.", box->type->name, number);

	for (item.idx = 0; item.idx < PMUSIM_BOX_NR_COUNTERS; item.idx++) {
		if (!pmusim_box_width(box, item.idx))
			continue;
		name_box_counter(item.name + len, sizeof(item.name) - len, item.idx);
		if (visit(&item, data))
			return true;
	}

	for (unsigned int i = 0; i < PMUSIM_NR_DIRECTIONS * nr_ports; i++) {
		item.flow = &box->flows[i / nr_ports][i % nr_ports];
		snprintf(item.name + len, sizeof(item.name) - len, "%s%u",
			 i < nr_ports ? "in" : "out", i % nr_ports);
		if (visit(&item, data))
			return true;
	}
	return false;
}

static bool visit_meters(struct pmusim_meters *meters, pmusim_visit_fn visit, void *data)
{
	struct pmusim_item item = { .meters = meters };
	unsigned int source;

	for (item.idx = 0; item.idx < meters->nr; item.idx++) {
		const struct pmusim_meter *meter = &meters->meter[item.idx];

		if (meter->type->events)
			snprintf(item.name, sizeof(item.name), "%s.gp%u", meter->type->name,
				 meter->number);
		else
			strscpy(item.name, meter->type->name);
		if (visit(&item, data))
			return true;
	}

	for_each_set_bit(source, &meters->sources, PMUSIM_NR_SOURCES) {
		item.flow = &meters->flows[source];
		strscpy(item.name, pmusim_source_names[source]);
		if (visit(&item, data))
			return true;
	}
	return false;
}

/**
 * pmusim_visit_items - Visit every counter of a CPU and its die
 * @sim:	The CPU
 * @visit:	Called for each counter and each flow, until it returns true
 * @data:	For @visit
 *
 * Return: True if @visit did.
 */
bool pmusim_visit_items(struct pmusim_cpu *sim, pmusim_visit_fn visit, void *data)
{
	struct pmusim_uncore *uncore = sim->uncore;
	struct pmusim_item item = { };

	for (item.idx = 0; item.idx < PMUSIM_NR_COUNTERS; item.idx++) {
		if (!(pmusim_counter_mask(sim->core.machine) & pmusim_global_bit(item.idx)))
			continue;
		snprintf(item.name, sizeof(item.name), "%s%u",
			 item.idx < PMUSIM_FIXED ? "gp" : "fixed", item.idx % PMUSIM_FIXED);
		if (visit(&item, data))
			return true;
	}

	for (unsigned int t = 0; t < PMUSIM_MAX_BOX_TYPES; t++) {
		for (unsigned int n = 0; n < PMUSIM_MAX_BOXES; n++) {
			struct pmusim_box *box = &uncore->boxes[t][n];

			if (box->type && visit_box(box, n, visit, data))
				return true;
		}
	}
	return visit_meters(sim->meters, visit, data) || visit_meters(&uncore->meters, visit, data);
}
