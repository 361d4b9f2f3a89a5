/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Simulated PMU: what attaches the model to a running kernel.
 *
 * Under "qemu -icount shift=0" the TSC, the HPET and nanoseconds all advance
 * by one per instruction, so every time in here is in all three units.
 */
#ifndef _PMUSIM_SIM_H
#define _PMUSIM_SIM_H

#include <linux/percpu.h>

#include <asm/pmusim.h>
#include <asm/ptrace.h>

#include "mailbox.h"
#include "pmusim.h"

/**
 * struct pmusim_alarm - One CPU's HPET comparator
 * @regs:	Its registers
 * @at:		When it sends an NMI, or PMUSIM_FOREVER
 * @high:	What the upper half of the comparator holds
 * @enabled:	What its enable bit holds
 */
struct pmusim_alarm {
	void __iomem	*regs;
	u64		at;
	u32		high;
	bool		enabled;
};

/**
 * struct pmusim_nmi - Why this CPU takes NMIs, other than for the alarm
 * @announced:	An NMI IPI is on its way
 * @held:	An NMI that is not the simulator's has come and awaits delivery
 * @echo:	The alarm may have been latched behind another NMI
 * @foreign:	The running NMI is an injected one that has not found its owner
 */
struct pmusim_nmi {
	u32	announced;
	bool	held;
	bool	echo;
	bool	foreign;
};

/**
 * struct pmusim_clock - Attributes one CPU's instructions to rings
 * @ring:	Where the CPU runs; PMUSIM_NO_RING while it is halted
 * @resume:	Instructions after this time belong to @ring
 * @pending:	Instructions that the model has not been given yet, by ring
 * @budget:	What pmusim_core_budget() last said
 * @wake_at:	When the model needs attention even if nothing retires
 * @tail:	Instructions from the return of the running hook to @resume
 * @tail_paid:	The rest of the way to user mode is already in @pending
 * @in_nmi:	The kernel is handling an NMI
 * @nmi_ring:	The ring that it returns to, if not to user mode
 * @hidden:	How many of the running NMI and exception are the simulator's own
 * @postponed:	The running NMI came at a point where none can be delivered
 * @gap_at:	When the first such NMI since the last hook came
 * @gap:	How long they took
 */
struct pmusim_clock {
	enum pmusim_rings	ring;
	u64			resume;
	u64			pending[PMUSIM_NR_RING_SETS];
	u64			budget[PMUSIM_NR_RING_SETS];
	u64			wake_at;
	unsigned int		tail;
	bool			tail_paid;
	bool			in_nmi;
	enum pmusim_rings	nmi_ring;
	unsigned int		hidden;
	bool			postponed;
	u64			gap_at;
	u64			gap;
};

/**
 * struct pmusim_trail - The instruction that a ring was about to run
 * @ip:		Its address
 * @retired:	How many that ring had retired by then
 */
struct pmusim_trail {
	u64	ip;
	u64	retired;
};

/**
 * struct pmusim_state - All that the simulator keeps for one CPU
 * @sim:	What tests see
 * @clock:	Its instruction clock
 * @alarm:	Its alarm
 * @nmi:	Its other NMIs
 * @trail:	The last address that is known in each ring
 * @nmi_regs:	The registers at the NMI for which the model is catching up, or NULL
 * @meters:	What &pmusim_cpu.meters points to
 * @lvtpc:	What the real LVTPC holds
 * @level:	What it needs of the QEMU plugin
 * @box:	Its traffic with that
 */
struct pmusim_state {
	struct pmusim_cpu	sim;
	struct pmusim_clock	clock;
	struct pmusim_alarm	alarm;
	struct pmusim_nmi	nmi;
	struct pmusim_trail	trail[PMUSIM_BOTH];
	struct pt_regs		*nmi_regs;
	struct pmusim_meters	meters;
	u32			lvtpc;
	enum pmusim_level	level;
	struct pmusim_mailbox	box;
};

DECLARE_PER_CPU(struct pmusim_state, pmusim_state);

/* Shared with the assembly code */
DECLARE_PER_CPU(u64, pmusim_entry_stamp);
DECLARE_PER_CPU(u32, pmusim_depth);
DECLARE_PER_CPU(bool, pmusim_missed);

/* stubs.S */
extern const char pmusim_stubs_start[], pmusim_stubs_end[];

u64 pmusim_read_msr(u32 msr);
void pmusim_write_msr(u32 msr, u64 value);
int pmusim_read_msr_safe(u32 msr, u64 *value);
int pmusim_write_msr_safe(u32 msr, u64 value);
u64 pmusim_read_pmc(int index);
void pmusim_apic_write(u32 reg, u32 value);
unsigned char pmusim_get_nmi_reason(void);
long pmusim_call_here(pmusim_fn fn, void *data);
void pmusim_writel_at(void __iomem *reg, u32 value, u64 time);

/* clock.c */

/**
 * struct pmusim_return - How a hook ends
 * @result:	What its stub returns
 * @time:	When
 */
struct pmusim_return {
	u64	result;
	u64	time;
};

asmlinkage struct pmusim_return pmusim_hook(u64 arg1, u64 arg2, u64 stamp, unsigned int op);
asmlinkage u64 pmusim_replan(void);

/* alarm.c */
const char *pmusim_alarm_probe(void);
void pmusim_alarm_init(struct pmusim_alarm *alarm, unsigned int cpu);
u64 pmusim_alarm_align(u64 time);
void pmusim_alarm_set(struct pmusim_alarm *alarm, u64 at, u64 done);
bool pmusim_alarm_cancel(struct pmusim_alarm *alarm);

/* nmi.c */
void pmusim_nmi_init(void);
void pmusim_nmi_classify(struct pmusim_state *state, bool alarm, bool fired);
bool pmusim_nmi_take(struct pmusim_state *state);
u8 pmusim_nmi_reason(struct pmusim_state *state);
void pmusim_nmi_done(struct pmusim_state *state);

/* trail.c */
void pmusim_trail_locate(struct pmusim_core *core, enum pmusim_rings ring,
			 struct pmusim_site *site);

/* access.c */
void pmusim_access_init(void);
void pmusim_sync(struct pmusim_state *state);
void pmusim_look_ahead(struct pmusim_state *state);
u64 pmusim_access(struct pmusim_state *state, unsigned int op, u64 arg1, u64 arg2);
bool pmusim_user_rdpmc(struct pmusim_state *state, struct pt_regs *regs);

#endif /* _PMUSIM_SIM_H */
