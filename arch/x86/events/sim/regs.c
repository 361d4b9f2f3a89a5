// SPDX-License-Identifier: GPL-2.0-only
/* Simulated PMU: which registers belong to the model of a core. */
#include "model.h"

#define CPUID_1_ECX_HYPERVISOR	BIT(31)

static const struct pmusim_vendor_ops * const vendors[] = {
	[PMUSIM_INTEL]	= &pmusim_intel_ops,
	[PMUSIM_AMD]	= &pmusim_amd_ops,
};

/**
 * pmusim_core_has_msr - Decide who answers for an MSR
 * @msr:	Its address
 *
 * The emulator reads every unknown MSR as zero, which a driver would take for
 * a counter at rest. So the model also answers for the facilities that it
 * lacks, with a fault.
 *
 * Return: True if the model does on every machine. pmusim_lbr_has_msr() has the rest.
 */
bool pmusim_core_has_msr(u32 msr)
{
	switch (msr) {
	/* Intel counters and their controls */
	case 0x0c1 ... 0x0ca:
	case 0x186 ... 0x18f:
	case 0x1d9:
	case 0x309 ... 0x30f:
	case 0x329:
	case 0x345:
	case 0x38d ... 0x392:
	case 0x4c1 ... 0x4ca:
	case 0x1900 ... 0x19bf:
	/* AMD counters and their controls */
	case 0xc0000300 ... 0xc0000303:
	case 0xc0010000 ... 0xc0010007:
	case 0xc0010200 ... 0xc001020b:
	/* Offcore response, front-end and snoop selects */
	case 0x1a6 ... 0x1a7:
	case 0x3f7:
	case 0x1328 ... 0x1329:
	/* PEBS */
	case 0x3f1 ... 0x3f2:
	case 0x3f4 ... 0x3f6:
	case 0x600:
	/* IBS */
	case 0xc0011030 ... 0xc001103f:
	/* LBR */
	case 0x1c8 ... 0x1c9:
	case 0x680 ... 0x6df:
	case 0xdc0 ... 0xddf:
	/* SMI count and productive cycles */
	case 0x034:
	case 0x64e:
		return true;
	}
	return false;
}

/**
 * pmusim_core_rdmsr - Execute RDMSR
 * @core:	The PMU
 * @msr:	Register address
 * @value:	Receives the value
 *
 * Return: 0, or -EIO for #GP.
 */
int pmusim_core_rdmsr(struct pmusim_core *core, u32 msr, u64 *value)
{
	if (!pmusim_lbr_has_msr(core->machine, msr))
		return vendors[core->machine->vendor]->rdmsr(core, msr, value);

	*value = pmusim_lbr_rdmsr(core, msr);
	return 0;
}

/**
 * pmusim_core_wrmsr - Execute WRMSR
 * @core:	The PMU
 * @msr:	Register address
 * @value:	The value
 *
 * Return: 0, or -EIO for #GP, which changes nothing.
 */
int pmusim_core_wrmsr(struct pmusim_core *core, u32 msr, u64 value)
{
	int err;

	if (pmusim_lbr_has_msr(core->machine, msr))
		err = pmusim_lbr_wrmsr(core, msr, value);
	else
		err = vendors[core->machine->vendor]->wrmsr(core, msr, value);

	pmusim_lbr_update(core);
	return err;
}

/**
 * pmusim_core_rdpmc - Execute RDPMC
 * @core:	The PMU
 * @index:	The value of ECX
 * @value:	Receives EDX:EAX
 *
 * Return: 0, or -EIO for #GP.
 */
int pmusim_core_rdpmc(struct pmusim_core *core, u32 index, u64 *value)
{
	return vendors[core->machine->vendor]->rdpmc(core, index, value);
}

/**
 * pmusim_cpuid - Add the PMU to a CPUID leaf
 * @machine:	The machine
 * @leaf:	The value of EAX
 * @subleaf:	The value of ECX
 * @regs:	The emulator's EAX, EBX, ECX and EDX, changed in place
 */
void pmusim_cpuid(const struct pmusim_machine *machine, u32 leaf, u32 subleaf, u32 regs[4])
{
	vendors[machine->vendor]->cpuid(machine, leaf, subleaf, regs);
	pmusim_lbr_cpuid(machine, leaf, subleaf, regs);

	if (leaf == 1 && machine->kvm)
		regs[2] |= CPUID_1_ECX_HYPERVISOR;
}
