// SPDX-License-Identifier: GPL-2.0-only
/*
 * PMIs that are still to arrive although their overflows have been dealt with.
 *
 * An NMI does not say where it comes from, so such a PMI looks like anybody
 * else's NMI. Each overflow that is dealt with ahead of its PMI therefore
 * grants a credit, which pays for one NMI that nothing else explains. An
 * ordinary PMI grants nothing.
 *
 * PMIs can coalesce, and then leave a credit that pays for somebody else's
 * NMI. To bound that, credits lapse, and a CPU holds at most one per counter.
 *
 * A credit is spent after the reason port has been read, so that it takes no
 * SERR. But that read is slow, takes a global lock, and makes up an error where
 * there is no port. So where perf expects an NMI, the credit comes first.
 *
 * The parts, in their order here:
 *
 *   The ledger	Grants and spends the credits of one CPU
 *   Settling	Deals with an overflow that x86_pmu_stop() finds pending
 *   Claiming	Tells default_do_nmi() whether an NMI is a PMI that is owed
 *   late_pmis	The sysfs file that counts such NMIs
 */
#include <linux/kprobes.h>
#include <linux/sched/clock.h>

#include "perf_event.h"
#include "late_pmi.h"

DEFINE_PER_CPU(struct x86_pmi_ledger, x86_pmi_ledger);

/**
 * x86_pmi_ledger_grant - Record that a PMI is owed
 * @ledger:	The ledger
 * @limit:	The most credits it may hold. Beyond that the oldest is dropped.
 * @now:	Time in nanoseconds
 *
 * Context: Interrupts disabled. An NMI may use @ledger meanwhile.
 * Return: The credit, for x86_pmi_revoke().
 */
local64_t *x86_pmi_ledger_grant(struct x86_pmi_ledger *ledger, unsigned int limit, u64 now)
{
	local64_t *oldest;
	s64 expiry;

	do {
		oldest = ledger->expiry;
		expiry = local64_read(oldest);

		for (unsigned int i = 1; i < limit; i++) {
			s64 other = local64_read(&ledger->expiry[i]);

			if (other < expiry) {
				oldest = &ledger->expiry[i];
				expiry = other;
			}
		}
	} while (!local64_try_cmpxchg(oldest, &expiry, now + X86_PMI_LIFETIME));

	return oldest;
}

/**
 * x86_pmi_ledger_spend - Pay for an NMI with the oldest credit that is valid
 * @ledger:	The ledger
 * @now:	Time in nanoseconds
 *
 * Context: NMI.
 * Return: True if there was one.
 */
bool x86_pmi_ledger_spend(struct x86_pmi_ledger *ledger, u64 now)
{
	local64_t *oldest = NULL;
	u64 expiry = U64_MAX;

	for (unsigned int i = 0; i < ARRAY_SIZE(ledger->expiry); i++) {
		u64 other = local64_read(&ledger->expiry[i]);

		if (other > now && other < expiry) {
			oldest = &ledger->expiry[i];
			expiry = other;
		}
	}
	if (!oldest)
		return false;

	local64_set(oldest, 0);
	WRITE_ONCE(ledger->late, ledger->late + 1);
	return true;
}

static unsigned int nr_counters(void)
{
	struct pmu *pmu = this_cpu_read(cpu_hw_events.pmu);

	return x86_pmu_num_counters(pmu) + x86_pmu_num_counters_fixed(pmu);
}

/**
 * x86_pmi_grant - x86_pmi_ledger_grant() for this CPU, now
 *
 * Return: The credit.
 */
local64_t *x86_pmi_grant(void)
{
	return x86_pmi_ledger_grant(this_cpu_ptr(&x86_pmi_ledger), nr_counters(), local_clock());
}

/**
 * x86_pmi_spend - x86_pmi_ledger_spend() for this CPU, now
 *
 * Return: True if there was a credit.
 */
bool x86_pmi_spend(void)
{
	return x86_pmi_ledger_spend(this_cpu_ptr(&x86_pmi_ledger), local_clock());
}

static bool wrap_raises_pmi(struct perf_event *event)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);

	/* A counter that was reset has wrapped without completing its period. */
	if (test_bit(event->hw.idx, cpuc->restart_mask) &&
	    local64_read(&event->hw.period_left) > 0)
		return false;

	/* PEBS interrupts for a record, and this overflow has none yet. */
	return !event->attr.precise_ip && !is_acr_self_reload_event(event);
}

static bool status_lacks(int idx)
{
	u64 status;

	if (!x86_pmu.status_msr)
		return false;

	rdmsrq(x86_pmu.status_msr, status);
	return !(status & BIT_ULL(idx));
}

/*
 * Provide for the PMI of a disabled counter that has wrapped, before the
 * handler loses sight of the overflow. Return the credit, if one is needed.
 */
local64_t *x86_pmu_expect_pmi(struct perf_event *event)
{
	local64_t *credit;

	/* KVM sets the bit only with the PMI, which then explains itself. */
	if (status_lacks(event->hw.idx)) {
		if (wrap_raises_pmi(event))
			x86_pmi_expect();
		return NULL;
	}

	credit = wrap_raises_pmi(event) ? x86_pmi_grant_next() : NULL;
	if (x86_pmu.ack_status)
		x86_pmu.ack_status(BIT_ULL(event->hw.idx));

	return credit;
}

/* Drain records that were meant for a PMI. What only that can deliver is lost. */
void x86_pmu_drain_pebs_at_stop(void)
{
	struct perf_sample_data data;

	guard(rcu)();
	__this_cpu_write(cpu_hw_events.pebs_stopping, true);
	static_call(x86_pmu_drain_pebs)(NULL, &data);
	__this_cpu_write(cpu_hw_events.pebs_stopping, false);
}

/* The event is inactive, so the handler has either taken the overflow or never will. */
void x86_pmu_settle_overflow(struct perf_event *event, local64_t *credit)
{
	struct perf_event *owner = event->parent ?: event;

	if (!counter_has_wrapped(event)) {
		if (credit)
			x86_pmi_revoke(credit);
		return;
	}

	/* PEBS records may hold values of this counter from before the reload. */
	if (is_pebs_counter_event_group(event))
		x86_pmu_drain_pebs_at_stop();

	if (static_call(x86_pmu_set_period)(event) && is_sampling_event(event))
		atomic64_inc(&owner->lost_samples);
}

/*
 * The handler finds PEBS overflows by their records, so it has passed over
 * those that have none yet. If it has throttled their events, none will come.
 */
void x86_pmu_settle_throttled_pebs(void)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);
	int idx;

	for_each_andnot_bit(idx, cpuc->pmi_mask, cpuc->active_mask, X86_PMC_IDX_MAX) {
		struct perf_event *event = cpuc->events[idx];

		if (event && is_in_pebs_records(event) && counter_shows_overflow(event)) {
			static_call(x86_pmu_update)(event);
			x86_pmu_settle_overflow(event, NULL);
		}
	}
}

static unsigned long event_destroyed_at; /* jiffies */

/* The event may have been the last, and its PMI may still be on its way. */
void x86_pmi_event_destroyed(void)
{
	WRITE_ONCE(event_destroyed_at, jiffies);
}

/*
 * TopDown, large PEBS and KVM have overflows that only the status register
 * shows, and the handler does not read it once the last event is gone.
 */
static void x86_pmu_collect_overflows(void)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);
	u64 status;

	if (!x86_pmu.status_msr || cpuc->n_events || this_cpu_read(guest_lvtpc_loaded) ||
	    jiffies - READ_ONCE(event_destroyed_at) > nsecs_to_jiffies(X86_PMI_LIFETIME))
		return;

	rdmsrq(x86_pmu.status_msr, status);
	status &= hybrid(cpuc->pmu, intel_ctrl) | GLOBAL_STATUS_BUFFER_OVF |
		  GLOBAL_STATUS_ARCH_PEBS_THRESHOLD;
	if (!status)
		return;

	x86_pmu.ack_status(status);
	for (unsigned int owed = hweight64(status); owed; owed--)
		x86_pmi_grant();
}

/**
 * perf_nmi_claim - Offer perf an NMI that nothing else explains
 *
 * Return: True if a PMI was owed, which this is taken to be.
 */
bool perf_nmi_claim(void)
{
	x86_pmu_collect_overflows();
	if (!x86_pmi_spend())
		return false;

	/* The PMI may have masked the LVTPC with no event left to unmask it. */
	if (!this_cpu_read(guest_lvtpc_loaded))
		perf_events_lapic_init();

	return true;
}
NOKPROBE_SYMBOL(perf_nmi_claim);

/**
 * perf_nmi_handled - Account for what the local handlers have made of an NMI
 * @handled:	The sum of what they returned
 *
 * The NMI stands for one event. If perf expected it, each of the others may
 * have a PMI on its way, and if there was no event it may be such a PMI.
 *
 * Return: @handled, or 1 if a credit has paid for the NMI.
 */
int perf_nmi_handled(int handled)
{
	if (!this_cpu_read(x86_pmi_ledger.expected))
		return handled;

	this_cpu_write(x86_pmi_ledger.expected, false);
	if (likely(handled == 1))
		return handled;
	if (!handled)
		return perf_nmi_claim();

	for (unsigned int owed = umin(handled - 1, nr_counters()); owed; owed--)
		x86_pmi_grant();
	return handled;
}

static ssize_t late_pmis_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct pmu *pmu = dev_get_drvdata(dev);
	unsigned long late = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		if (!is_hybrid() || per_cpu(cpu_hw_events.pmu, cpu) == pmu)
			late += READ_ONCE(per_cpu(x86_pmi_ledger.late, cpu));
	}

	return sysfs_emit(buf, "%lu\n", late);
}

DEVICE_ATTR_RO(late_pmis);
