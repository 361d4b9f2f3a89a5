// SPDX-License-Identifier: GPL-2.0-only
/*
 * Simulated PMU: the QEMU plugin, as a source of real events.
 *
 * The plugin counts into each CPU's mailbox, and raises an NMI when a count
 * gets to where the model needs attention. It slows the emulator down, so it
 * runs at the lowest level that serves all CPUs.
 */
#define pr_fmt(fmt) "pmusim: " fmt

#include <linux/memblock.h>
#include <linux/pgtable.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/timer.h>

#include <asm/desc.h>
#include <asm/proto.h>

#include "plugin.h"

/* A change of level costs as much as running for a good part of this. */
#define LOWER_AFTER	HZ

bool pmusim_real __ro_after_init;

static struct pmusim_hello hello;
static struct timer_list lower_timer;

/* Taken only inside a hook */
static arch_spinlock_t level_lock = __ARCH_SPIN_LOCK_UNLOCKED;

/* The least that a test needs, and the most that a CPU has needed since the timer last ran */
static enum pmusim_level floor_level, peak_level;

/* Context: With the lock held. */
static void set_level(enum pmusim_level level)
{
	if (level == hello.level)
		return;

	hello.wanted = level;
	pmusim_ring_doorbell(&hello);
	while (READ_ONCE(hello.level) != level)
		cpu_relax();
}

static void need_level(enum pmusim_level level)
{
	if (level <= READ_ONCE(peak_level))
		return;

	arch_spin_lock(&level_lock);
	set_level(max_t(u32, hello.level, level));
	WRITE_ONCE(peak_level, max(peak_level, level));
	arch_spin_unlock(&level_lock);
}

static long lower_level(struct pmusim_cpu *sim, void *unused)
{
	enum pmusim_level level;
	unsigned int cpu;

	arch_spin_lock(&level_lock);

	/* A CPU whose need this misses finds the peak gone, and waits for the lock. */
	level = xchg(&peak_level, PMUSIM_LEVEL_OFF);
	for_each_online_cpu(cpu)
		level = max(level, READ_ONCE(per_cpu(pmusim_state, cpu).level));
	set_level(min_t(u32, hello.level, max(level, floor_level)));

	arch_spin_unlock(&level_lock);
	return 0;
}

static void lower_timer_fn(struct timer_list *timer)
{
	if (READ_ONCE(hello.level) > READ_ONCE(floor_level))
		pmusim_call_here(lower_level, NULL);
	mod_timer(timer, jiffies + LOWER_AFTER);
}

/**
 * pmusim_plugin_keep_on - Count from the next hook on, whether or not any counter does
 */
void pmusim_plugin_keep_on(void)
{
	WRITE_ONCE(floor_level, PMUSIM_LEVEL_COUNT);
}

static void execute(struct pmusim_state *state, enum pmusim_rings ring)
{
	const struct pmusim_stop *stop = &state->box.stop;
	struct pmusim_core *core = &state->sim.core;
	u64 *counts = state->box.counts[ring];

	/* A REP that has not retired yet can have missed the cache. */
	if (!counts[PMUSIM_DO_INSTRUCTION] && !pmusim_sum(counts, PMUSIM_ANY_MISSES))
		return;

	state->trail[ring].ip = stop->ring == ring ? stop->ip : 0;
	state->trail[ring].retired = core->workload.retired[ring] + stop->position - 1;

	pmusim_core_execute(core, ring, counts);
	memset(counts, 0, sizeof(state->box.counts[ring]));
}

/**
 * pmusim_plugin_sync - Give the model what the plugin has counted
 * @state:	This CPU's state, inside a hook
 */
void pmusim_plugin_sync(struct pmusim_state *state)
{
	struct pmusim_mailbox *box = &state->box;
	enum pmusim_rings last = box->stop.ring ?: PMUSIM_KERNEL;

	execute(state, last ^ PMUSIM_BOTH);
	execute(state, last);
	box->stop.ring = PMUSIM_NO_RING;

	/* The scheduler accesses registers with its locks held. */
	if (box->lost_at) {
		printk_deferred_enter();
		WARN_ONCE(1, "pmusim: counts are wrong: the plugin lost track after %#llx\n",
			  box->lost_at);
		printk_deferred_exit();
		box->lost_at = 0;
	}
}

static void add_limit(struct pmusim_mailbox *box, u32 actions, enum pmusim_rings rings, u64 count)
{
	static_assert(PMUSIM_NR_COUNTERS + PMUSIM_BOTH <= PMUSIM_MAX_LIMITS);

	if (count != PMUSIM_FOREVER)
		box->limits[box->nr_limits++] = (struct pmusim_limit){ actions, rings, count };
}

/**
 * pmusim_plugin_look_ahead - Tell the plugin what to count, and where to stop
 * @state:	This CPU's state, inside a hook and synchronised
 */
void pmusim_plugin_look_ahead(struct pmusim_state *state)
{
	const struct pmusim_core *core = &state->sim.core;
	struct pmusim_mailbox *box = &state->box;
	u32 actions = pmusim_core_watched(core);
	unsigned int idx;

	box->nr_limits = 0;
	for (int rings = PMUSIM_USER; rings <= PMUSIM_BOTH; rings++)
		add_limit(box, PMUSIM_DO(INSTRUCTION), rings, pmusim_core_real_budget(core, rings));

	for_each_set_bit(idx, &core->running, PMUSIM_NR_COUNTERS) {
		const struct pmusim_counter *counter = &core->counters[idx];

		if (counter->actions)
			add_limit(box, counter->actions, counter->rings,
				  pmusim_core_events_left(core, idx));
	}

	box->predict = !!(actions & PMUSIM_MISSED(PMUSIM_BR_ANY));

	WRITE_ONCE(state->level, actions & PMUSIM_ANY_MISSES ? PMUSIM_LEVEL_CACHE :
				 actions ? PMUSIM_LEVEL_COUNT : PMUSIM_LEVEL_OFF);
	need_level(max(state->level, READ_ONCE(floor_level)));
}

/**
 * pmusim_plugin_decide - Say whose the running NMI or invalid opcode is
 * @state:	This CPU's state, inside the hook of that
 * @hidden:	It is the simulator's own, and so is the code that has led here
 */
noinstr void pmusim_plugin_decide(struct pmusim_state *state, bool hidden)
{
	struct pmusim_undecided *undecided = &state->box.undecided;

	state->box.hidden = hidden;
	if (hidden)
		return;

	for (unsigned int action = 0; action < PMUSIM_NR_ACTIONS; action++) {
		state->box.counts[PMUSIM_KERNEL][action] += undecided->counts[action];
		undecided->counts[action] = 0;
	}

	for (unsigned int i = 0; i < undecided->nr_branches; i++) {
		const struct pmusim_branch_record *branch = &undecided->branches[i];

		pmusim_record_branch(&state->sim.core.lbr.ring, branch->from, branch->to,
				     branch->info, 0);
	}
	undecided->nr_branches = 0;
}

/**
 * pmusim_plugin_plan - Tell the plugin what to do when the running hook ends
 * @state:	This CPU's state
 * @counting:	Whether real instructions count
 * @interrupt:	Whether the CPU has to take an NMI
 *
 * Return: True if the plugin will see to that NMI, which otherwise needs an alarm.
 */
noinstr bool pmusim_plugin_plan(struct pmusim_state *state, bool counting, bool interrupt)
{
	bool able = hello.answer == PMUSIM_ACCEPTED && hello.level != PMUSIM_LEVEL_OFF;

	state->box.idle = !counting;
	state->box.armed = !state->clock.in_nmi;
	state->box.interrupt = able && interrupt;
	return able;
}

static void __init describe_kernel(void)
{
	struct desc_ptr idt;
	unsigned int cpu;

	store_idt(&idt);
	hello = (struct pmusim_hello){
		.version	= PMUSIM_PLUGIN_VERSION,
		.nr_cpus	= nr_cpu_ids,
		.self		= __pa_symbol(&hello),
		.ram_size	= PFN_PHYS(max_pfn),
		.page_table	= __pa_symbol(swapper_pg_dir),
		.idt		= idt.address,
		.stubs		= (unsigned long)pmusim_stubs_start,
		.stubs_size	= (unsigned long)pmusim_stubs_end -
				  (unsigned long)pmusim_stubs_start,
		.hooks		= (unsigned long)pmusim_hook_sites,
		.hooks_base	= (unsigned long)entry_SYSCALL_64,
	};

	for_each_possible_cpu(cpu) {
		struct pmusim_state *state = per_cpu_ptr(&pmusim_state, cpu);

		hello.cpus[cpu].mailbox = (unsigned long)&state->box;
		hello.cpus[cpu].ring = (unsigned long)&state->sim.core.lbr.ring;
		hello.cpus[cpu].depth = (unsigned long)per_cpu_ptr(&pmusim_depth, cpu);
	}
}

/**
 * pmusim_plugin_attach - Introduce the kernel to the plugin
 *
 * Return: NULL, or why there can be no real events.
 */
const char * __init pmusim_plugin_attach(void)
{
	if (nr_cpu_ids > PMUSIM_PLUGIN_CPUS)
		return "the plugin takes at most 8 CPUs";
	if (PFN_PHYS(max_pfn) > SZ_4G || pgtable_l5_enabled())
		return "the plugin needs four-level paging, and all memory below 4 GiB";

	describe_kernel();
	pmusim_ring_doorbell(&hello);

	if (hello.answer == PMUSIM_NO_ANSWER)
		return "real events need the plugin; give QEMU -plugin pmusim.so";
	if (hello.answer == PMUSIM_REFUSED)
		return "the plugin cannot work with this kernel, and says why on QEMU's stderr";
	if (hello.answer == PMUSIM_CANNOT_STOP)
		pr_notice("note: the plugin cannot stop a CPU, so a PMI waits for the next kernel entry\n");

	pmusim_real = true;
	timer_setup(&lower_timer, lower_timer_fn, TIMER_DEFERRABLE);
	mod_timer(&lower_timer, jiffies + LOWER_AFTER);
	return NULL;
}
