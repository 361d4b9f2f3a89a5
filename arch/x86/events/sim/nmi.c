// SPDX-License-Identifier: GPL-2.0-only
/*
 * Simulated PMU: which NMIs the kernel gets to see.
 *
 * Every NMI stops at the simulator first. An alarm, or an NMI of the QEMU
 * plugin, is passed on only if the model has a PMI or a test has injected an
 * NMI. An NMI IPI always is, but one from outside the kernel can be taken for
 * an alarm.
 */
#include <linux/atomic.h>
#include <linux/nmi.h>
#include <linux/smp.h>

#include <asm/apic.h>
#include <asm/mach_traps.h>
#include <asm/x86_init.h>

#include "sim.h"

static unsigned char (*real_nmi_reason)(void) __ro_after_init;

/**
 * pmusim_announce_nmi - Note that an NMI IPI is about to be sent
 * @shorthand:	The destination shorthand of the ICR, or zero
 * @apicid:	The destination, if there is no shorthand
 *
 * It could become one with an alarm, and be taken for that alone.
 */
void pmusim_announce_nmi(u32 shorthand, u32 apicid)
{
	unsigned int cpu, self = raw_smp_processor_id();

	if (!pmusim_attached)
		return;

	for_each_possible_cpu(cpu) {
		if (shorthand & APIC_DEST_ALLINC ? cpu != self || shorthand == APIC_DEST_ALLINC :
		    shorthand ? cpu == self : cpuid_to_apicid[cpu] == apicid)
			WRITE_ONCE(per_cpu(pmusim_state, cpu).nmi.announced, true);
	}
}

/**
 * pmusim_nmi_classify - Work out whether an NMI is somebody else's
 * @state:	This CPU's state
 * @alarm:	The alarm was due when the NMI came
 * @fired:	The alarm has fired by now
 */
noinstr void pmusim_nmi_classify(struct pmusim_state *state, bool alarm, bool fired)
{
	struct pmusim_nmi *nmi = &state->nmi;
	bool announced = arch_xchg(&nmi->announced, false);
	bool raised = state->box.raised;

	state->box.raised = false;

	if (announced || !(alarm || raised || nmi->echo))
		nmi->held = true;
	else if (!alarm && !raised)
		nmi->echo = false;

	/* If the two did not coalesce, the second NMI is still to come. */
	if (fired && (announced || raised || !alarm))
		nmi->echo = true;
}

/**
 * pmusim_nmi_take - Find a reason to pass the running NMI on
 * @state:	This CPU's state, synchronised
 *
 * Return: True if there is one.
 */
bool pmusim_nmi_take(struct pmusim_state *state)
{
	struct pmusim_cpu *sim = &state->sim;
	bool other = state->nmi.held || sim->core.nmis;

	state->nmi.held = false;
	if (sim->core.nmis)
		sim->core.nmis--;

	/* One with no reason comes alone, so that claiming it is always a mistake. */
	if (sim->foreign_at > sim->core.now || (other && !sim->foreign_reason))
		return other;

	sim->foreign_at = PMUSIM_FOREVER;
	sim->latched_reason |= sim->foreign_reason;
	state->nmi.foreign = !sim->foreign_reason;
	return true;
}

/**
 * pmusim_nmi_done - Note that the kernel has finished with an NMI
 * @state:	This CPU's state
 */
noinstr void pmusim_nmi_done(struct pmusim_state *state)
{
	state->sim.swallowed_nmis += state->nmi.foreign;
	state->nmi.foreign = false;
}

/**
 * pmusim_nmi_reason - Read port 0x61
 * @state:	This CPU's state
 *
 * Return: The emulator's bits, and those of the injected errors.
 */
u8 pmusim_nmi_reason(struct pmusim_state *state)
{
	state->sim.port_reads++;
	return state->sim.no_port ? U8_MAX : real_nmi_reason() | state->sim.latched_reason;
}

static int claim_error(unsigned int type, struct pt_regs *regs)
{
	struct pmusim_cpu *sim = &this_cpu_ptr(&pmusim_state)->sim;
	u8 reason = type == NMI_SERR ? NMI_REASON_SERR : NMI_REASON_IOCHK;

	if (!(sim->latched_reason & reason))
		return NMI_DONE;

	sim->latched_reason &= ~reason;
	sim->foreign_nmis++;
	return NMI_HANDLED;
}

/* The owner of the other injected NMIs. Like a watchdog's, it has no status to read. */
static int claim_foreign(unsigned int type, struct pt_regs *regs)
{
	struct pmusim_state *state = this_cpu_ptr(&pmusim_state);

	if (!state->nmi.foreign) {
		state->sim.unknown_nmis++;
		return NMI_DONE;
	}

	state->nmi.foreign = false;
	state->sim.foreign_nmis++;
	return NMI_HANDLED;
}

/**
 * pmusim_nmi_init - Start to watch the NMIs that no local handler claims
 */
void __init pmusim_nmi_init(void)
{
	real_nmi_reason = x86_platform.get_nmi_reason;
	x86_platform.get_nmi_reason = pmusim_get_nmi_reason;

	register_nmi_handler(NMI_UNKNOWN, claim_foreign, 0, "pmusim");
	register_nmi_handler(NMI_SERR, claim_error, 0, "pmusim");
	register_nmi_handler(NMI_IO_CHECK, claim_error, 0, "pmusim");
}
