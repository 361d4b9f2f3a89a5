// SPDX-License-Identifier: GPL-2.0-only
/* Simulated PMU: hands the kernel's register accesses to the model. */
#define pr_fmt(fmt) "pmusim: " fmt

#include <linux/cpumask.h>
#include <linux/hash.h>
#include <linux/irqflags.h>
#include <linux/kdebug.h>
#include <linux/ratelimit.h>
#include <linux/sched/signal.h>
#include <linux/smp.h>
#include <linux/uaccess.h>

#include <asm/apic.h>
#include <asm/msr.h>
#include <asm/trapnr.h>
#include <asm/tsc.h>

#include "observer.h"
#include "plugin.h"

#define OPCODE_RDPMC	0x330f
#define REPORTED_BITS	10

static void (*real_apic_write)(u32 reg, u32 value) __ro_after_init;
static u32 (*real_apic_read)(u32 reg) __ro_after_init;
static pmusim_observer_fn observer __ro_after_init;

/* Taken only inside a hook, where neither interrupts nor NMI handlers run. */
static arch_spinlock_t uncore_lock = __ARCH_SPIN_LOCK_UNLOCKED;

static const char * const log_messages[] = {
	[PMUSIM_RULE_MISPLACED]		= "broken rule: event on a counter that cannot count it",
	[PMUSIM_RULE_UNPAIRED]		= "broken rule: large increment event without its merge",
	[PMUSIM_RULE_RESERVED]		= "broken rule: reserved bits written",
	[PMUSIM_RULE_METRICS_ORDER]	= "broken rule: PERF_METRICS written before slots",
	[PMUSIM_RULE_METRICS_STALE]	= "broken rule: slots written without PERF_METRICS",
	[PMUSIM_RULE_PEBS_BUFFER]	= "broken rule: PEBS record with no buffer to go to",
	[PMUSIM_UNMODELLED]		= "note: event is not modelled and counts nothing",
};

static void report(struct pmusim_log *log)
{
	static struct ratelimit_state limit =
		RATELIMIT_STATE_INIT_FLAGS(limit, 5 * HZ, 100, RATELIMIT_MSG_ON_RELEASE);
	static u64 reported[BIT(REPORTED_BITS)];
	u64 key = ~(log->value ^ (u64)log->last << 56 ^ (unsigned long)log->unit << 32);

	if (!log->unread)
		return;
	log->unread = false;

	/* A context switch would repeat the same message without end. */
	if (xchg(&reported[hash_64(key, REPORTED_BITS)], key) == key || !__ratelimit(&limit))
		return;

	/* The scheduler accesses registers with its locks held. */
	printk_deferred_enter();
	pr_notice("%s: %#llx%s%s\n", log_messages[log->last], log->value, log->unit ? " in " : "",
		  log->unit ?: "");
	printk_deferred_exit();
}

/**
 * pmusim_sync - Bring the model up to date
 * @state:	This CPU's state, inside a hook
 */
void pmusim_sync(struct pmusim_state *state)
{
	struct pmusim_core *core = &state->sim.core;
	u64 *pending = state->clock.pending;

	pmusim_core_set_time(core, rdtsc());
	core->locate = pmusim_trail_locate;

	if (pmusim_real) {
		pmusim_plugin_sync(state);
	} else if (state->clock.ring == PMUSIM_USER) {
		/* Anything that can have happened did so in the current ring. */
		pmusim_core_retire(core, PMUSIM_KERNEL, pending[PMUSIM_KERNEL]);
		pmusim_core_retire(core, PMUSIM_USER, pending[PMUSIM_USER]);
	} else {
		pmusim_core_retire(core, PMUSIM_USER, pending[PMUSIM_USER]);
		pmusim_core_retire(core, PMUSIM_KERNEL, pending[PMUSIM_KERNEL]);
	}
	core->locate = NULL;
	memset(pending, 0, sizeof(state->clock.pending));
}

/**
 * pmusim_look_ahead - Tell the clock when the model next needs attention
 * @state:	This CPU's state, inside a hook and synchronised
 */
void pmusim_look_ahead(struct pmusim_state *state)
{
	struct pmusim_core *core = &state->sim.core;
	struct pmusim_clock *clock = &state->clock;

	pmusim_core_set_time(core, core->now);

	if (pmusim_real)
		pmusim_plugin_look_ahead(state);
	for (int rings = PMUSIM_USER; rings <= PMUSIM_BOTH && !pmusim_real; rings++)
		clock->budget[rings] = pmusim_core_budget(core, rings);
	clock->wake_at = core->nmis ? 0 : min(pmusim_core_pmi_time(core), state->sim.foreign_at);

	if (state->lvtpc != core->lvtpc) {
		state->lvtpc = core->lvtpc;
		real_apic_write(APIC_LVTPC, core->lvtpc);
	}
	report(&core->log);
}

static void lock_uncore(struct pmusim_uncore *uncore)
{
	arch_spin_lock(&uncore_lock);
	uncore->now = rdtsc();
}

static void unlock_uncore(struct pmusim_uncore *uncore)
{
	report(&uncore->log);
	arch_spin_unlock(&uncore_lock);
}

static bool is_core_msr(const struct pmusim_cpu *sim, u32 msr)
{
	return pmusim_core_has_msr(msr) || pmusim_lbr_has_msr(sim->core.machine, msr);
}

static int do_rdmsr(struct pmusim_cpu *sim, u32 msr, u64 *value)
{
	struct pmusim_uncore *uncore = sim->uncore;

	if (is_core_msr(sim, msr))
		return pmusim_core_rdmsr(&sim->core, msr, value);
	if (pmusim_meters_has_msr(msr))
		return pmusim_meters_rdmsr(sim->meters, msr, value, uncore->now) ?
		       pmusim_meters_rdmsr(&uncore->meters, msr, value, uncore->now) : 0;
	return pmusim_uncore_rdmsr(uncore, msr, value);
}

static int do_wrmsr(struct pmusim_cpu *sim, u32 msr, u64 value)
{
	struct pmusim_uncore *uncore = sim->uncore;

	if (is_core_msr(sim, msr))
		return pmusim_core_wrmsr(&sim->core, msr, value);
	if (pmusim_meters_has_msr(msr))
		return pmusim_meters_wrmsr(&uncore->meters, msr, value, uncore->now, &uncore->log);
	return pmusim_uncore_wrmsr(uncore, msr, value);
}

static int do_rdpmc(struct pmusim_cpu *sim, u32 index, u64 *value)
{
	int err = pmusim_core_rdpmc(&sim->core, index, value);

	if (err)
		err = pmusim_meters_rdpmc(&sim->uncore->meters, index, value, sim->uncore->now);
	return err;
}

static int do_access(struct pmusim_cpu *sim, enum pmusim_access access, u32 reg, u64 *value)
{
	switch (access) {
	case PMUSIM_RDMSR:
		return do_rdmsr(sim, reg, value);
	case PMUSIM_WRMSR:
		return do_wrmsr(sim, reg, *value);
	case PMUSIM_LVTPC_WRITE:
		sim->core.lvtpc = *value;
		return 0;
	default:
		return do_rdpmc(sim, reg, value);
	}
}

/**
 * pmusim_observe - Set the observer of all CPUs
 * @fn:		The observer, of which there can be one
 */
void __init pmusim_observe(pmusim_observer_fn fn)
{
	WRITE_ONCE(observer, fn);
}

static int model_access(struct pmusim_state *state, enum pmusim_access access, u32 reg,
			u64 *value)
{
	struct pmusim_cpu *sim = &state->sim;
	int err;

	sim->accesses[access]++;

	/* A sample reads a hundred of these, and the model need not catch up for them. */
	if (access <= PMUSIM_WRMSR && !sim->on_access &&
	    pmusim_lbr_has_entry(sim->core.machine, reg))
		return do_access(sim, access, reg, value);

	pmusim_sync(state);
	lock_uncore(sim->uncore);

	if (sim->on_access) {
		sim->on_access(sim, access, reg, *value);
		pmusim_core_set_time(&sim->core, sim->core.now);
	}
	err = do_access(sim, access, reg, value);

	unlock_uncore(sim->uncore);
	if (observer && !err)
		observer(&sim->core, access, reg, *value);
	pmusim_look_ahead(state);
	return err;
}

static bool is_simulated(const struct pmusim_state *state, u32 msr)
{
	if (!pmusim_attached)
		return false;

	return is_core_msr(&state->sim, msr) ||
	       pmusim_meters_has_msr(msr) ||
	       pmusim_uncore_has_msr(state->sim.core.machine, msr);
}

static int read_real_msr(u32 msr, u64 *value)
{
	int err = native_read_msr_safe(msr, value);

	/* The DS area would bring BTS along with PEBS. This is read before the model attaches. */
	if (msr == MSR_IA32_MISC_ENABLE)
		*value |= MSR_IA32_MISC_ENABLE_BTS_UNAVAIL;
	return err;
}

#define EXTENDED_LVT_0	0x500

/* The emulator has no extended entries in its local APIC. */
static bool is_extended_lvt(const struct pmusim_state *state, u32 reg)
{
	return reg == EXTENDED_LVT_0 && pmusim_attached && state->sim.core.machine->ibs_caps;
}

static u32 sim_apic_read(u32 reg)
{
	struct pmusim_state *state = raw_cpu_ptr(&pmusim_state);

	return is_extended_lvt(state, reg) ? state->sim.core.setup.extended_lvt :
					     real_apic_read(reg);
}

/* Say what the kernel says when a real access faults. */
static void report_fault(const char *what, u32 reg)
{
	static bool dumped;

	pr_warn_ratelimited("unchecked MSR access error: %s %#x\n", what, reg);
	if (!xchg(&dumped, true))
		dump_stack();
}

static int read_msr(struct pmusim_state *state, u32 msr, u64 *value)
{
	int err;

	if (!is_simulated(state, msr))
		return read_real_msr(msr, value);

	*value = 0;
	err = model_access(state, PMUSIM_RDMSR, msr, value);
	if (tracepoint_enabled(read_msr))
		do_trace_read_msr(msr, *value, err);
	return err;
}

static int write_msr(struct pmusim_state *state, u32 msr, u64 value)
{
	int err;

	if (!is_simulated(state, msr))
		return native_write_msr_safe(msr, value);

	err = model_access(state, PMUSIM_WRMSR, msr, &value);
	if (tracepoint_enabled(write_msr))
		do_trace_write_msr(msr, value, err);
	return err;
}

static long call(struct pmusim_state *state, pmusim_fn fn, void *data)
{
	long result;

	pmusim_sync(state);
	lock_uncore(state->sim.uncore);
	result = fn(&state->sim, data);
	unlock_uncore(state->sim.uncore);
	pmusim_look_ahead(state);
	return result;
}

static u64 dispatch(struct pmusim_state *state, unsigned int op, u64 arg1, u64 arg2)
{
	u64 value = 0;
	int err;

	switch (op) {
	case PMUSIM_OP_RDMSR:
		if (read_msr(state, arg1, &value))
			report_fault("RDMSR from", arg1);
		return value;
	case PMUSIM_OP_WRMSR:
		if (write_msr(state, arg1, arg2))
			report_fault("WRMSR to", arg1);
		return 0;
	case PMUSIM_OP_RDMSR_SAFE:
		return read_msr(state, arg1, (u64 *)arg2);
	case PMUSIM_OP_WRMSR_SAFE:
		return write_msr(state, arg1, arg2);
	case PMUSIM_OP_RDPMC:
		if (!pmusim_attached)
			return native_read_pmc(arg1);
		err = model_access(state, PMUSIM_RDPMC, arg1, &value);
		if (err)
			report_fault("RDPMC of", arg1);
		if (tracepoint_enabled(rdpmc))
			do_trace_rdpmc(arg1, value, err);
		return value;
	case PMUSIM_OP_APIC_WRITE:
		value = (u32)arg2;
		if ((u32)arg1 == APIC_TMICT && pmusim_attached && observer)
			observer(&state->sim.core, PMUSIM_TIMER_WRITE, APIC_TMICT, value);
		if ((u32)arg1 == APIC_LVTPC && pmusim_attached)
			model_access(state, PMUSIM_LVTPC_WRITE, APIC_LVTPC, &value);
		else if (is_extended_lvt(state, arg1))
			state->sim.core.setup.extended_lvt = value;
		else
			real_apic_write(arg1, value);
		return 0;
	case PMUSIM_OP_NMI_REASON:
		return pmusim_nmi_reason(state);
	default:
		return call(state, (pmusim_fn)arg1, (void *)arg2);
	}
}

/**
 * pmusim_access - Do what the caller of a stub asked for
 * @state:	This CPU's state
 * @op:		PMUSIM_OP_RDMSR or above
 * @arg1:	The stub's first argument
 * @arg2:	Its second
 *
 * Return: The stub's result.
 */
u64 pmusim_access(struct pmusim_state *state, unsigned int op, u64 arg1, u64 arg2)
{
	bool irqs_were_on = lockdep_hardirqs_enabled();
	u64 result;

	/* The stub has disabled interrupts behind lockdep's back. */
	if (irqs_were_on)
		trace_hardirqs_off();
	result = dispatch(state, op, arg1, arg2);
	if (irqs_were_on)
		trace_hardirqs_on();
	return result;
}

static bool at_user_rdpmc(struct pt_regs *regs)
{
	u16 opcode;

	return user_mode(regs) &&
	       !copy_from_user_nofault(&opcode, (void __user *)regs->ip, sizeof(opcode)) &&
	       opcode == OPCODE_RDPMC;
}

/**
 * pmusim_user_rdpmc - Emulate RDPMC in user mode
 * @state:	This CPU's state, inside the hook of an invalid opcode exception
 * @regs:	The registers at the exception
 *
 * The emulator raises #GP if CR4.PCE is clear, and otherwise #UD.
 *
 * Return: True if the instruction was an RDPMC, and has now been executed.
 */
bool pmusim_user_rdpmc(struct pmusim_state *state, struct pt_regs *regs)
{
	u64 value = 0;

	if (!at_user_rdpmc(regs) || model_access(state, PMUSIM_USER_RDPMC, regs->cx, &value))
		return false;

	regs->ax = lower_32_bits(value);
	regs->dx = upper_32_bits(value);
	regs->ip += 2;
	return true;
}

/* An RDPMC that gets this far has a bad index, for which hardware raises #GP. */
static int bad_user_rdpmc(struct notifier_block *nb, unsigned long action, void *data)
{
	struct die_args *args = data;

	if (action != DIE_TRAP || args->trapnr != X86_TRAP_UD || !at_user_rdpmc(args->regs))
		return NOTIFY_DONE;

	current->thread.error_code = 0;
	current->thread.trap_nr = X86_TRAP_GP;
	force_sig(SIGSEGV);
	return NOTIFY_STOP;
}

static struct notifier_block rdpmc_notifier = {
	.notifier_call	= bad_user_rdpmc,
};

/**
 * pmusim_access_init - Hook the accesses that are not paravirtualised
 */
void __init pmusim_access_init(void)
{
	real_apic_write = apic->write;
	apic_update_callback(write, pmusim_apic_write);
	real_apic_read = apic->read;
	apic_update_callback(read, sim_apic_read);
	register_die_notifier(&rdpmc_notifier);
}

struct remote_call {
	pmusim_fn		fn;
	void			*data;
	long			result;
	struct pmusim_cpu	*offline;
};

static void remote_call(void *info)
{
	struct remote_call *call = info;

	call->result = pmusim_call_here(call->fn, call->data);
}

/* The CPU looks ahead again at its first access to the APIC or the PMU. */
static long offline_call(struct pmusim_cpu *self, void *info)
{
	struct remote_call *call = info;
	struct pmusim_cpu *sim = call->offline;

	sim->uncore->now = self->uncore->now;
	pmusim_core_set_time(&sim->core, self->core.now);
	return call->fn(sim, call->data);
}

/**
 * pmusim_call - Run a function inside the simulator
 * @cpu:	The CPU whose PMU it gets. If that is offline, the caller has to
 *		keep it so.
 * @fn:		The function
 * @data:	For @fn
 *
 * Context: Any, for the current CPU. Otherwise as smp_call_function_single().
 * Return: What @fn returns, or -ENODEV if @cpu has no simulated PMU.
 */
long pmusim_call(unsigned int cpu, pmusim_fn fn, void *data)
{
	struct remote_call call = { .fn = fn, .data = data };

	if (!pmusim_attached || cpu >= nr_cpu_ids)
		return -ENODEV;

	/* Whoever looks at the truth wants all of it. */
	pmusim_plugin_keep_on();

	guard(preempt)();
	if (cpu == smp_processor_id())
		return pmusim_call_here(fn, data);
	if (!smp_call_function_single(cpu, remote_call, &call, true))
		return call.result;

	call.offline = &per_cpu(pmusim_state, cpu).sim;
	return pmusim_call_here(offline_call, &call);
}
