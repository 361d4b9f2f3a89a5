// SPDX-License-Identifier: GPL-2.0-only
/* Simulated PMU: what the boot options make of a machine. */
#include <linux/minmax.h>
#include <linux/string.h>

#include "machine.h"

static void remove_pebs(struct pmusim_machine *machine)
{
	machine->pebs_format = 0;
	machine->pebs_adaptive = false;
}

/* As kvm_init_pmu_capability() and vmx_get_perf_capabilities() cut it down. */
static void put_under_kvm(struct pmusim_machine *machine)
{
	machine->kvm = true;
	machine->version = min(machine->version, 2);
	machine->nr_fixed = min(machine->nr_fixed, 3);
	machine->nr_metrics = 0;
	machine->ibs_caps = 0;
	machine->lbr = PMUSIM_NO_LBR;
	machine->boxes = NULL;
	machine->meters = NULL;

	/* The host finds a counter for each event, whichever the guest has chosen. */
	machine->restrictions = NULL;

	/* Records need the guest's page tables, and KVM refuses the adaptive ones. */
	machine->pebs_adaptive = false;
	if (machine->pebs_format < 4)
		remove_pebs(machine);
}

/**
 * pmusim_vary_machine - Apply an option to a copy of a machine
 * @machine:	The copy
 * @option:	The option's name, in any letter case
 *
 * Return: False, with nothing changed, if the machine has no such option.
 */
bool pmusim_vary_machine(struct pmusim_machine *machine, const char *option)
{
	if (!strcasecmp(option, "narrow-writes") && machine->full_width && machine->version < 6) {
		machine->full_width = false;
	} else if (!strcasecmp(option, "no-precise")) {
		remove_pebs(machine);
		machine->ibs_caps = 0;
		machine->meters = NULL;
	} else if (!strcasecmp(option, "arch-pebs") && machine->pebs_format == 6) {
		machine->pebs_format = PMUSIM_ARCH_PEBS;
		machine->pebs_adaptive = false;
	} else if (!strcasecmp(option, "real")) {
		machine->real = true;
	} else if (!strcasecmp(option, "kvm") && !machine->core_type && !machine->zhaoxin) {
		put_under_kvm(machine);
	} else {
		return false;
	}
	return true;
}
