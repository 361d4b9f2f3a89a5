// SPDX-License-Identifier: GPL-2.0
/*
 * Core counters that step back or are cleared; see counter_fault.c.
 *
 * A counter is loaded with minus its period, so all values here are
 * sign-extended: negative before the overflow, and positive after it.
 */
#include <linux/hardirq.h>
#include <linux/irq_work.h>

#include "perf_event.h"
#include "counter_fault_core.h"
#include "shadow.h"

#define MAX_HOLD	BIT_ULL(16)

/* Increments per second: 15 per cycle, or 64 for a pair, at 8 GHz */
#define RATE_BITS	37
#define PAIR_RATE_BITS	39

static struct x86_accounting core_accounting;

/**
 * x86_pmu_accounting - Find the faults that a core PMU has absorbed
 * @pmu:	The PMU
 *
 * Return: Its figures.
 */
struct x86_accounting *x86_pmu_accounting(struct pmu *pmu)
{
	return is_hybrid() ? &hybrid_pmu(pmu)->accounting : &core_accounting;
}

static s64 extend(u64 value)
{
	return sign_extend64(value, x86_pmu.cntval_bits - 1);
}

static void restart_event(struct perf_event *event)
{
	bool stopped = event->hw.state & PERF_HES_STOPPED;

	event->pmu->stop(event, PERF_EF_UPDATE);

	/* A throttled event will be started without a reload. */
	if (stopped)
		static_call(x86_pmu_set_period)(event);
	else
		event->pmu->start(event, PERF_EF_RELOAD);
}

static void restart_counters(struct irq_work *work)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);
	struct perf_event *event;
	int idx;

	if (bitmap_empty(cpuc->restart_mask, X86_PMC_IDX_MAX))
		return;

	/* With no event left, the PMU may belong to a guest by now. */
	if (!cpuc->n_events) {
		bitmap_zero(cpuc->restart_mask, X86_PMC_IDX_MAX);
		return;
	}

	perf_pmu_disable(cpuc->pmu);

	/* What has hit one counter may have hit those that nobody reads. */
	for_each_set_bit(idx, cpuc->active_mask, X86_PMC_IDX_MAX) {
		event = cpuc->events[idx];
		if (!is_topdown_count(event) && !event->attr.precise_ip)
			x86_perf_event_update(event);
	}

	for_each_set_bit(idx, cpuc->restart_mask, X86_PMC_IDX_MAX) {
		event = cpuc->events[idx];
		if (event && !is_topdown_count(event))
			restart_event(event);
		clear_bit(idx, cpuc->restart_mask);
	}

	/* It may have hit the control registers too. */
	cpuc->active_fixed_ctrl_val = ~cpuc->fixed_ctrl_val;
	x86_shadow_invalidate();
	perf_events_lapic_init();

	perf_pmu_enable(cpuc->pmu);
}

static DEFINE_PER_CPU(struct irq_work, restart_work) = IRQ_WORK_INIT_HARD(restart_counters);

/**
 * x86_delta_restart - Have a counter of this CPU programmed afresh
 * @idx:	The counter
 *
 * A counter that has lost its value overflows at the wrong time or never, and
 * no longer matches the user page. It cannot be reloaded on the spot, because
 * an update can interrupt any other operation on the PMU.
 *
 * Context: Interrupts disabled, or NMI.
 */
void x86_delta_restart(int idx)
{
	set_bit(idx, this_cpu_ptr(&cpu_hw_events)->restart_mask);
	irq_work_queue(this_cpu_ptr(&restart_work));
}

static bool is_auto_counter_reload(struct perf_event *event)
{
	return is_acr_event_group(event) && event->hw.config1;
}

/* Whether this is an NMI that no other counter is likely to have raised. */
static bool is_own_pmi(struct perf_event *event)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);
	int idx;

	if (!in_nmi())
		return false;

	for_each_set_bit(idx, cpuc->active_mask, X86_PMC_IDX_MAX) {
		if (idx != event->hw.idx && is_sampling_event(cpuc->events[idx]))
			return false;
	}
	return true;
}

/**
 * x86_delta_status_shows - Look for a counter's overflow in the status register
 * @idx:	The counter
 *
 * A clear bit proves nothing. KVM can set it well after the counter has wrapped.
 *
 * Context: Interrupts disabled, or NMI.
 * Return: True if there is such a register, and the bit has been set since the
 * counter was loaded.
 */
static bool x86_delta_status_shows(int idx)
{
	u64 status;

	if (!x86_pmu.status_msr)
		return false;

	rdmsrq(x86_pmu.status_msr, status);

	/* An NMI moves bits from the register to the mask, so read that last. */
	barrier();
	status |= __this_cpu_read(cpu_hw_events.overflowed);

	return status & BIT_ULL(idx);
}

/* Whether something shows that the counter got to @now by overflowing. */
static bool has_overflowed(struct perf_event *event, s64 now)
{
	/* These overflow without leaving their status bit set. */
	if (event->attr.precise_ip || is_auto_counter_reload(event))
		return true;

	if (!x86_pmu.status_msr)
		return now <= X86_MAX_SKID && is_own_pmi(event);

	return x86_delta_status_shows(event->hw.idx);
}

static struct perf_delta_limits counter_limits(struct hw_perf_event *hwc)
{
	unsigned long read_at = __this_cpu_read(cpu_hw_events.read_at[hwc->idx]);
	unsigned int rate_bits = is_counter_pair(hwc) ? PAIR_RATE_BITS : RATE_BITS;
	u64 max_advance = perf_delta_max_advance(x86_pmu.cntval_bits);
	u64 reach = x86_counter_reach(read_at, rate_bits);

	/* With no PMI to reload it, a counter can use its whole range. */
	if (!x86_pmu.apic)
		max_advance = clamp(reach, max_advance, x86_pmu.cntval_mask);

	return (struct perf_delta_limits){
		.width		= x86_pmu.cntval_bits,
		.max_advance	= max_advance,
		.max_hold	= MAX_HOLD,
		.reach		= reach,
	};
}

static struct perf_delta classify(struct perf_event *event, s64 prev, s64 now)
{
	struct perf_delta_limits limits = counter_limits(&event->hw);

	/* An overflow from so far back looks like a reset to zero. */
	if (prev < 0 && now >= 0 && now - prev > limits.reach && has_overflowed(event, now))
		limits.reach = U64_MAX;

	return perf_delta_classify(&limits, prev, now);
}

/*
 * Hardware has set an auto counter reload event back to its reload value. It
 * does not say how often, nor from where, so the count is a lower bound.
 */
static struct perf_delta reloaded(struct perf_event *event, s64 prev, s64 now)
{
	struct hw_perf_event *hwc = &event->hw;
	/* intel_pmu_config_acr() passes on 32 bits, and hardware sets the rest. */
	s64 reload = -hwc->last_period | GENMASK_ULL(63, 32);
	u64 count = max_t(s64, now - reload, 0);

	/* If only its own overflow reloads it, then it has got that far. */
	if (prev < 0 && hwc->config1 == BIT_ULL(hwc->idx))
		count -= prev;

	return (struct perf_delta){ PERF_DELTA_WRAP, count, now };
}

/*
 * PEBS has written a record and set the counter back by a period. Take the
 * signed difference, as intel_pmu_save_and_restart_reload() does. The period is
 * added by whoever finds the record, which may be a guest: KVM derives its
 * counter from the count. Nobody finds one that has gone to PT.
 */
static struct perf_delta pebs_reloaded(struct perf_event *event, s64 prev, s64 now)
{
	s64 count = now - prev;

	if (__this_cpu_read(cpu_hw_events.n_pebs_via_pt))
		count = max_t(s64, count + event->hw.last_period, 0);

	return (struct perf_delta){ PERF_DELTA_WRAP, count, now };
}

static bool is_pebs_auto_reload(struct perf_event *event)
{
	return event->hw.flags & PERF_X86_EVENT_AUTO_RELOAD;
}

static struct perf_delta compare(struct perf_event *event, s64 prev, s64 now)
{
	if (now < prev && is_auto_counter_reload(event))
		return reloaded(event, prev, now);

	if (now < prev && is_pebs_auto_reload(event))
		return pebs_reloaded(event, prev, now);

	/* Without auto-reload, a record sets its counter back to zero. */
	if (now < prev && now >= 0 && event->attr.precise_ip)
		return (struct perf_delta){ PERF_DELTA_WRAP, now, now };

	return classify(event, prev, now);
}

/* How much of its period an event has used up with @delta. */
static s64 period_used(struct perf_event *event, const struct perf_delta *delta, s64 prev)
{
	s64 count = delta->count;

	/* A fault must not complete a period, which would make for a sample. */
	if (perf_delta_is_fault(delta))
		return count < local64_read(&event->hw.period_left) ? count : 0;

	if (is_auto_counter_reload(event) || is_pebs_auto_reload(event))
		return delta->base - prev;

	return count;
}

/**
 * x86_delta_fault - Report a fault of a counter, and have it programmed afresh
 * @event:	The counter's event
 * @delta:	The fault
 * @prev:	The counter's earlier value
 * @now:	Its faulty one
 *
 * Context: Interrupts disabled, or NMI.
 */
static void x86_delta_fault(struct perf_event *event, const struct perf_delta *delta,
			    s64 prev, s64 now)
{
	int idx = event->hw.idx;

	/* Until the restart, each reading may find the same fault again. */
	if (test_bit(idx, this_cpu_ptr(&cpu_hw_events)->restart_mask))
		return;

	x86_delta_restart(idx);
	x86_accounting_report(x86_pmu_accounting(event->pmu), event, delta,
			      prev & x86_pmu.cntval_mask, now & x86_pmu.cntval_mask);
}

/**
 * x86_delta_update - Finish x86_perf_event_update() for an unusual or nested reading
 * @event:	The event
 * @prev:	Its hw_perf_event::prev_count, before the caller claimed it
 * @now:	The reading taken after that
 *
 * Context: Interrupts disabled, or NMI.
 * Return: The value by which to judge whether the counter has overflowed.
 */
u64 x86_delta_update(struct perf_event *event, s64 prev, s64 now)
{
	struct hw_perf_event *hwc = &event->hw;
	s64 claim = prev + X86_PREV_CLAIM;
	struct perf_delta delta;
	s64 used;

	prev = extend(prev);
	delta = compare(event, prev, now);
	used = period_used(event, &delta, prev);

	/* Whoever has taken the claim has read the counter since. */
	if (!local64_try_cmpxchg(&hwc->prev_count, &claim, delta.base))
		return claim;

	/* At once: a PMI that comes first finds no period ended, and takes no sample. */
	local64_sub(used, &hwc->period_left);
	local64_add(delta.count, &event->count);
	x86_delta_stamp(hwc->idx);
	x86_perf_sync_userpage(event);

	if (!perf_delta_is_fault(&delta))
		return now;

	x86_delta_fault(event, &delta, prev, now);
	return prev;
}

/**
 * x86_delta_snapshot - Account for a counter's value in a PEBS record
 * @event:	The counter's event
 * @value:	The value
 *
 * The record may be older than the last reading of the register, so a lower
 * value is no fault. If the register is at fault, its next reading shows it.
 *
 * Context: The PMU is disabled.
 */
void x86_delta_snapshot(struct perf_event *event, u64 value)
{
	struct perf_delta_limits limits = counter_limits(&event->hw);
	s64 prev = extend(local64_read(&event->hw.prev_count));
	s64 now = extend(value);
	struct perf_delta delta;

	limits.max_hold = U64_MAX;
	limits.reach = U64_MAX;

	if (now < prev && is_auto_counter_reload(event))
		delta = reloaded(event, prev, now);
	else
		delta = perf_delta_classify(&limits, prev, now);

	local64_set(&event->hw.prev_count, delta.base);
	local64_sub(period_used(event, &delta, prev), &event->hw.period_left);
	local64_add(delta.count, &event->count);
}

/*
 * Sampling counters that have gone silent.
 *
 * A counter that has been cleared or set far back raises no PMI, and nothing
 * else may ever read it. So the tick does, each time that its silence has
 * doubled. That finds a fault before the sample that it has put off was due.
 */

/**
 * struct watch - What the last tick has left for the next
 * @jiffy:	When it was
 * @wrapped:	The counters that had passed zero, with nothing to show why
 */
struct watch {
	unsigned long	jiffy;
	u64		wrapped;
};

static DEFINE_PER_CPU(struct watch, counter_watch);

/**
 * struct awaited - The overflow of a counter in watch::wrapped
 * @id:		Its event
 * @count:	The count at which the period ended
 */
struct awaited {
	u64	id;
	s64	count;
};

static DEFINE_PER_CPU(struct awaited, awaited_overflow[X86_PMC_IDX_MAX]);

/* Those that hardware reloads can be anywhere, and TopDown has no period. */
static bool is_predictable(struct perf_event *event)
{
	return event->hw.event_base && !event->attr.precise_ip && !is_topdown_count(event) &&
	       !is_acr_event_group(event) && !is_pebs_counter_event_group(event);
}

/* After 2, 4, 8... jiffies, and every second. Ticks may have been skipped. */
static bool is_due(unsigned long read_at, unsigned long last, unsigned long now)
{
	if (time_before(now, read_at + 2))
		return false;

	return time_before(last, read_at) || now / HZ != last / HZ ||
	       fls_long(now - read_at) != fls_long(last - read_at);
}

static bool has_lost_select(struct perf_event *event)
{
	u64 select;

	rdmsrq(event->hw.config_base, select);
	return !select;
}

static void report_reset(struct perf_event *event, s64 prev, s64 now)
{
	x86_delta_fault(event, &(struct perf_delta){ PERF_DELTA_RESET, now, now }, prev, now);
}

/*
 * With no status bit, only its PMI tells an overflow from a reset. Wait for
 * that for a tick, and until the counter is beyond any skid or another sample
 * would be due. Return whether to go on waiting.
 */
static bool await_pmi(struct perf_event *event, s64 prev, s64 now, bool waited)
{
	struct awaited *awaited = this_cpu_ptr(&awaited_overflow[event->hw.idx]);
	s64 overflow;

	if (has_lost_select(event)) {
		local64_set(&event->hw.prev_count, now);
		report_reset(event, prev, now);
		return false;
	}

	/* The PMI may just have been lost, so count the way here in any case. */
	now = x86_perf_event_update(event);
	if (now < 0)
		return false;

	/* With slow PMIs, each tick may find another overflow waiting. */
	overflow = local64_read(&event->count) + local64_read(&event->hw.period_left);
	if (awaited->id != event->id || awaited->count != overflow) {
		*awaited = (struct awaited){ event->id, overflow };
		waited = false;
	}

	if (!waited || now < min(event->hw.sample_period, X86_MAX_SKID))
		return true;

	report_reset(event, prev, now);
	return false;
}

/* Return whether the counter has passed zero with nothing to show why. */
static bool check_counter(struct perf_event *event, bool due, bool waited)
{
	s64 now, prev = local64_read(&event->hw.prev_count);

	if (!due && prev < 0)
		return false;

	if (!is_predictable(event))
		return false;

	/* An update would end the silence, and so the doubling. */
	now = sign_extend64(rdpmc(event->hw.event_base_rdpmc), x86_pmu.cntval_bits - 1);
	if (prev <= now && now < 0)
		return false;

	if (now >= 0 && !x86_delta_status_shows(event->hw.idx))
		return await_pmi(event, prev, now, waited);

	x86_perf_event_update(event);
	return false;
}

void arch_perf_event_task_tick(void)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);
	struct watch *watch = this_cpu_ptr(&counter_watch);
	struct watch last = *watch;
	int idx;

	/* There are no PMIs to miss, though the kernel may have opened an event. */
	if (!x86_pmu.apic)
		return;

	*watch = (struct watch){ .jiffy = jiffies };

	for_each_set_bit(idx, cpuc->active_mask, X86_PMC_IDX_MAX) {
		struct perf_event *event = cpuc->events[idx];

		if (is_sampling_event(event) &&
		    check_counter(event, is_due(cpuc->read_at[idx], last.jiffy, watch->jiffy),
				  last.wrapped & BIT_ULL(idx)))
			watch->wrapped |= BIT_ULL(idx);
	}
}
