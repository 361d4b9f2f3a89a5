// SPDX-License-Identifier: GPL-2.0-only
/* The core PMU's counts and samples when its registers misbehave. */
#include <linux/delay.h>
#include <linux/prandom.h>

#include <asm/msr-trace.h>

#include "../../perf_event.h"
#include "../../../../../kernel/events/internal.h"
#include "../lib/fixture.h"

#define PERIOD		100000
#define HALF		BIT_ULL(47)

/* Long enough to tell a reset from an overflow, which would be out of reach */
#define LONG_PERIOD	BIT_ULL(40)

static struct pmu_test_event *instructions(struct kunit *test, u64 period)
{
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS, .sample_period = period,
						  .exclude_kernel = 1);

	return pmu_test_create(test, &attr);
}

static u64 figure(const char *file)
{
	return pmu_test_figure(x86_get_pmu(PMU_TEST_CPU)->dev, file);
}

static void retire(struct kunit *test, u64 count)
{
	pmu_test_retire(test, PMUSIM_USER, count);
}

static void long_advances(struct kunit *test)
{
	static const u64 advances[] = { HALF / 2, HALF - 1, HALF, HALF + 400, 3 * HALF };

	for (unsigned int skid = 0; skid <= 400; skid += 400) {
		pmu_test_inject(test, "skid %u", skid);

		for (unsigned int i = 0; i < ARRAY_SIZE(advances); i++) {
			struct pmu_test_event *event = instructions(test, 0);

			/* Let the last PMI arrive. */
			retire(test, advances[i] + skid);
			KUNIT_EXPECT_EQ(test, pmu_test_read(event), advances[i] + skid);
			pmu_test_close(test, event);
		}
	}
}

/* Only the status register, or the time taken, vouches for this overflow. */
static void long_advance_before_pmi(struct kunit *test)
{
	struct pmu_test_event *event = instructions(test, 0);

	/* Stands in for the 1,100 seconds in which a CPU might get that far. */
	per_cpu(cpu_hw_events, PMU_TEST_CPU).read_at[event->perf->hw.idx] -= 1100 * HZ;

	pmu_test_inject(test, "hold");
	retire(test, HALF + 400);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), HALF + 400);
	pmu_test_inject(test, "release");
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), HALF + 400);
}

/* A reading just below the last is a wrap, given the time and no PMI. */
static void full_wrap_without_apic(struct kunit *test)
{
	struct pmu_test_event *event = instructions(test, 0);
	struct perf_event *perf = event->perf;

	retire(test, 5000);
	pmu_test_read(event);

	scoped_guard(irqsave) {
		__this_cpu_sub(cpu_hw_events.read_at[perf->hw.idx], 2200 * HZ);
		wrmsrq(perf->hw.event_base, rdpmc(perf->hw.event_base_rdpmc) - 1000);
		x86_pmu.apic = 0;
		perf->pmu->read(perf);
		x86_pmu.apic = 1;
	}
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 2 * HALF + 4000);
}

static void rolled_back(struct kunit *test)
{
	static const u64 steps[] = { 1, 255, 65536, 65537, 1000000, HALF / 2 };

	pmu_test_allow_faults();
	for (unsigned int i = 0; i < ARRAY_SIZE(steps); i++) {
		struct pmu_test_event *event = instructions(test, PERIOD);
		u64 rollbacks = figure("rollbacks"), resets = figure("resets");

		retire(test, 500);
		pmu_test_read(event);
		pmu_test_inject(test, "rollback active %llu", steps[i]);
		KUNIT_EXPECT_EQ(test, pmu_test_read(event), 500);

		retire(test, PERIOD - 501);
		KUNIT_EXPECT_EQ(test, event->samples, 0);
		retire(test, 1);
		KUNIT_EXPECT_EQ(test, event->samples, 1);
		KUNIT_EXPECT_EQ(test, pmu_test_read(event), PERIOD);
		KUNIT_EXPECT_EQ(test, figure("rollbacks") - rollbacks, 1);
		KUNIT_EXPECT_EQ(test, figure("resets") - resets, 0);
		pmu_test_close(test, event);
	}
}

/* A low reading that the register makes up for before the restart */
static void high_water_mark(struct kunit *test)
{
	struct pmu_test_event *event = instructions(test, 0);
	struct perf_event *perf = event->perf;
	u64 value;

	pmu_test_allow_faults();
	retire(test, 5000);
	pmu_test_read(event);

	scoped_guard(irqsave) {
		value = rdpmc(perf->hw.event_base_rdpmc);
		wrmsrq(perf->hw.event_base, value - 200);
		perf->pmu->read(perf);
		wrmsrq(perf->hw.event_base, value + 7);
	}
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 5007);
}

static void check_reset(struct kunit *test, const char *command)
{
	u64 period = LONG_PERIOD, resets = figure("resets");
	struct pmu_test_event *event = instructions(test, period);

	pmu_test_allow_faults();

	/* The overflow before the reset must not vouch for it. */
	retire(test, period + 500);
	pmu_test_read(event);
	retire(test, 300);
	pmu_test_inject(test, "%s", command);

	KUNIT_EXPECT_EQ(test, pmu_test_read(event), period + 500);
	KUNIT_EXPECT_EQ(test, figure("resets") - resets, 1);

	retire(test, period - 501);
	KUNIT_EXPECT_EQ(test, event->samples, 1);
	retire(test, 1);
	KUNIT_EXPECT_EQ(test, event->samples, 2);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 2 * period);
}

static void counter_zeroed(struct kunit *test)
{
	check_reset(test, "zero active");
}

static void all_registers_lost(struct kunit *test)
{
	check_reset(test, "reset");
}

/* In a KVM guest, a counter can be read at or past zero before its status bit is set. */
static void overflow_ahead_of_status(struct kunit *test)
{
	struct pmu_test_event *event = instructions(test, PERIOD);

	if (x86_pmu.status_msr)
		pmu_test_inject(test, "late-status");

	for (unsigned int past = 0; past < 3; past++) {
		pmu_test_inject(test, "hold");
		retire(test, PERIOD + !!past);
		KUNIT_EXPECT_EQ(test, pmu_test_read(event), (past + 1) * PERIOD + past);
		pmu_test_inject(test, "release");
		KUNIT_EXPECT_EQ(test, event->samples, past + 1);
	}
}

static void counts_since_reset(struct kunit *test)
{
	struct pmu_test_event *event = instructions(test, 0);

	pmu_test_allow_faults();
	retire(test, 500);
	pmu_test_inject(test, "zero active");
	retire(test, 70);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 70);
}

static long zero_counter(struct pmusim_cpu *sim, void *data)
{
	struct perf_event *perf = data;
	int idx = perf->hw.idx;

	sim->core.counters[idx < 32 ? idx : idx - 32 + PMUSIM_FIXED].value = 0;
	return 0;
}

/* AMD's handlers look at every counter. */
static void reset_in_another_pmi(struct kunit *test)
{
	struct pmu_test_event *event = instructions(test, LONG_PERIOD);
	struct pmu_test_event *other = instructions(test, PERIOD / 10);

	pmu_test_allow_faults();
	pmusim_call(PMU_TEST_CPU, zero_counter, event->perf);
	retire(test, PERIOD / 2);

	KUNIT_EXPECT_EQ(test, other->samples, 5);
	KUNIT_EXPECT_EQ(test, event->samples, 0);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), PERIOD / 2);
}

/* Reading one event brings back another that nobody reads. */
static void reset_of_unread_event(struct kunit *test)
{
	struct pmu_test_event *unread = instructions(test, LONG_PERIOD);
	struct pmu_test_event *event = instructions(test, 0);

	pmu_test_allow_faults();
	pmu_test_inject(test, "zero active");
	pmu_test_read(event);
	retire(test, LONG_PERIOD);
	KUNIT_EXPECT_EQ(test, unread->samples, 1);
}

/* The core restarts a throttled event without reloading it. */
static void reset_while_stopped(struct kunit *test)
{
	struct pmu_test_event *event = instructions(test, LONG_PERIOD);
	struct perf_event *perf = event->perf;

	pmu_test_allow_faults();
	scoped_guard(irqsave)
		perf->pmu->stop(perf, 0);
	pmusim_call(PMU_TEST_CPU, zero_counter, perf);
	scoped_guard(irqsave)
		perf->pmu->stop(perf, PERF_EF_UPDATE);

	KUNIT_ASSERT_TRUE(test, perf->hw.state & PERF_HES_STOPPED);
	scoped_guard(irqsave) {
		perf_pmu_disable(perf->pmu);
		perf->pmu->start(perf, 0);
		perf_pmu_enable(perf->pmu);
	}
	retire(test, LONG_PERIOD);
	KUNIT_EXPECT_EQ(test, event->samples, 1);
}

static void snapshot(struct kunit *test)
{
	struct perf_event *perf = instructions(test, PERIOD)->perf;
	u64 loaded = -PERIOD & x86_pmu.cntval_mask, counts[3];

	retire(test, 900);
	scoped_guard(irqsave) {
		x86_delta_snapshot(perf, loaded + 500);
		counts[0] = local64_read(&perf->count);
		x86_delta_snapshot(perf, loaded + 100);
		counts[1] = local64_read(&perf->count);
		perf->pmu->read(perf);
		counts[2] = local64_read(&perf->count);
	}
	KUNIT_EXPECT_EQ(test, counts[0], 500);
	KUNIT_EXPECT_EQ(test, counts[1], 500);
	KUNIT_EXPECT_EQ(test, counts[2], 900);
}

static long set_frozen(struct pmusim_cpu *sim, void *frozen)
{
	sim->frozen = frozen;
	return 0;
}

/* Set for as long as read_thawed() is in the driver */
static bool reading;

/* Samples that came while it was set */
static unsigned int inside;

static void note_interrupted(struct pmu_test_event *event, struct perf_sample_data *data,
			     struct pt_regs *regs)
{
	inside += READ_ONCE(reading);
}

static void count_interrupted_reads(struct pmu_test_event *event)
{
	inside = 0;
	event->on_sample = note_interrupted;
}

/* Read with real instructions retiring, so that a PMI can land on each. */
static void read_thawed(struct perf_event *perf)
{
	guard(irqsave)();

	pmusim_call(PMU_TEST_CPU, set_frozen, NULL);
	WRITE_ONCE(reading, true);
	perf->pmu->read(perf);
	WRITE_ONCE(reading, false);
	pmusim_call(PMU_TEST_CPU, set_frozen, perf);
}

#define SWEEP	300

/* A sweep that misses the read proves nothing. */
#define MIN_INSIDE	15

/* The counter has overflowed before the update, and its PMI skids into it. */
static void pmi_skids_into_update(struct kunit *test)
{
	struct pmu_test_event *event = instructions(test, PERIOD);

	count_interrupted_reads(event);
	for (unsigned int skid = 1; skid <= SWEEP; skid++) {
		perf_event_period(event->perf, PERIOD);
		pmu_test_inject(test, "skid %u", skid);
		retire(test, PERIOD);
		read_thawed(event->perf);
		pmu_test_inject(test, "release");
		KUNIT_ASSERT_EQ(test, pmu_test_read(event), (u64)skid * PERIOD);

		/* Stay clear of throttling. */
		if (!(skid % 50))
			msleep(20);
	}
	KUNIT_EXPECT_GE(test, inside, MIN_INSIDE);
}

/* A buffer for perf_event::rb that has nothing but a user page. */
static struct perf_buffer *new_user_page(struct kunit *test, struct perf_event *perf)
{
	struct perf_buffer *rb = kunit_kzalloc(test, sizeof(*rb), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, rb);
	rb->user_page = kunit_kzalloc(test, sizeof(*rb->user_page), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, rb->user_page);
	perf->hw.flags |= PERF_EVENT_FLAG_USER_READ_CNT;
	return rb;
}

static u64 user_read(struct perf_event *perf, struct perf_buffer *rb)
{
	return rb->user_page->offset +
	       sign_extend64(rdpmc(perf->hw.event_base_rdpmc), x86_pmu.cntval_bits - 1);
}

/* As pmi_skids_into_update(), and on through the update's write of the user page. */
static void pmi_skids_into_user_page(struct kunit *test)
{
	struct pmu_test_event *event = instructions(test, PERIOD);
	struct perf_buffer *rb = new_user_page(test, event->perf);
	struct perf_event *perf = event->perf;

	count_interrupted_reads(event);
	for (unsigned int skid = 1; skid <= 2 * SWEEP; skid++) {
		perf_event_period(perf, PERIOD);
		pmu_test_inject(test, "skid %u", skid);
		retire(test, PERIOD);

		rcu_assign_pointer(perf->rb, rb);
		read_thawed(perf);
		pmu_test_inject(test, "release");
		RCU_INIT_POINTER(perf->rb, NULL);

		KUNIT_ASSERT_EQ_MSG(test, user_read(perf, rb), (u64)skid * PERIOD, "skid %u", skid);

		if (!(skid % 50))
			msleep(20);
	}
	KUNIT_EXPECT_GE(test, inside, MIN_INSIDE);
}

/* The counter overflows at each instruction of the update in turn. */
static void overflow_in_update(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS, .sample_period = PERIOD);
	struct pmu_test_event *event = pmu_test_create(test, &attr);
	u64 count, truth;

	count_interrupted_reads(event);
	for (unsigned int left = 1; left <= SWEEP; left++) {
		perf_event_period(event->perf, PERIOD);
		count = pmu_test_read(event);
		truth = pmu_test_truth(test, PMUSIM_INSTRUCTIONS, PMUSIM_BOTH);

		retire(test, PERIOD - left);
		read_thawed(event->perf);

		/* The counter misses a part of its own handler. */
		count = pmu_test_read(event) - count;
		truth = pmu_test_truth(test, PMUSIM_INSTRUCTIONS, PMUSIM_BOTH) - truth;
		KUNIT_ASSERT_LE(test, count, truth);
		KUNIT_ASSERT_GT(test, count, PERIOD - left);

		if (!(left % 50))
			msleep(20);
	}
	KUNIT_EXPECT_GE(test, inside, MIN_INSIDE);
}

/* The reading is a plain one, and the PMI writes the page before it is added. */
static void overflow_in_update_with_user_page(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS, .sample_period = PERIOD);
	struct pmu_test_event *event = pmu_test_create(test, &attr);
	struct perf_buffer *rb = new_user_page(test, event->perf);
	struct perf_event *perf = event->perf;
	u64 count;

	count_interrupted_reads(event);
	for (unsigned int left = 1; left <= SWEEP; left++) {
		rcu_assign_pointer(perf->rb, rb);
		perf_event_period(perf, PERIOD);
		pmusim_retire(PMU_TEST_CPU, PMUSIM_USER, PERIOD - left);
		read_thawed(perf);
		RCU_INIT_POINTER(perf->rb, NULL);

		count = user_read(perf, rb);
		KUNIT_ASSERT_EQ_MSG(test, count, pmu_test_read(event), "%u left", left);

		if (!(left % 50))
			msleep(20);
	}
	KUNIT_EXPECT_GE(test, inside, MIN_INSIDE);
}

/*
 * A step with no fault is counted exactly. One with a fault adds no more than
 * the truth, and takes nothing away. Samples never outnumber the true periods.
 */
static void check_random(struct kunit *test, u64 seed, u64 period, bool faulty)
{
	u64 faults = figure("rollbacks") + figure("resets"), injected = 0;
	struct pmu_test_event *event = instructions(test, period);
	u64 last = 0, count, amount, least;
	u64 scale = period ?: HALF / 16;
	struct rnd_state random;

	prandom_seed_state(&random, seed);

	for (unsigned int step = 0; step < 100; step++) {
		amount = (u64)prandom_u32_state(&random) << 32;
		amount = (amount | prandom_u32_state(&random)) % scale;
		amount >>= prandom_u32_state(&random) % 2 * 12;
		retire(test, amount);
		least = amount;

		switch (prandom_u32_state(&random) % (faulty ? 5 : 3)) {
		case 0:
			perf_event_disable(event->perf);
			perf_event_enable(event->perf);
			break;
		case 3:
			pmu_test_inject(test, "rollback active %llu", amount + 1);
			least = 0;
			injected++;
			break;
		case 4:
			/* See "What cannot be detected" in pmu-accounting.rst. */
			if (local64_read(&event->perf->hw.prev_count) > -(s64)LONG_PERIOD / 16)
				break;
			pmu_test_inject(test, "zero active");
			least = 0;
			injected++;
			break;
		}

		count = pmu_test_read(event);
		KUNIT_ASSERT_GE_MSG(test, count, last + least, "seed %llu, step %u", seed, step);
		KUNIT_ASSERT_LE_MSG(test, count, last + amount, "seed %llu, step %u", seed, step);
		last = count;
	}

	if (period)
		KUNIT_EXPECT_EQ_MSG(test, event->samples, count / period, "seed %llu", seed);

	faults = figure("rollbacks") + figure("resets") - faults;
	KUNIT_EXPECT_LE(test, faults, injected);
	KUNIT_EXPECT_EQ(test, faults > 0, faulty);
	pmu_test_close(test, event);
}

static void random_healthy(struct kunit *test)
{
	for (u64 seed = 1; seed <= 4; seed++)
		check_random(test, seed, seed % 2 ? PERIOD : 0, false);
}

static void random_faults(struct kunit *test)
{
	pmu_test_allow_faults();
	for (u64 seed = 1; seed <= 8; seed++)
		check_random(test, seed, seed % 2 ? LONG_PERIOD : 0, true);
}

static u64 accesses(struct kunit *test)
{
	const struct pmusim_cpu *sim = pmu_test_now(test);

	return sim->accesses[PMUSIM_RDMSR] + sim->accesses[PMUSIM_WRMSR] +
	       sim->accesses[PMUSIM_RDPMC];
}

/**
 * struct nested_reads - What sampling the RDPMC tracepoint with PERF_SAMPLE_READ does
 * @perf:	The event to read
 * @depth:	How many more reads may be nested
 * @reads:	How many there have been
 */
struct nested_reads {
	struct perf_event	*perf;
	unsigned int		depth;
	unsigned int		reads;
};

static void read_again(void *data, unsigned int counter, u64 value, int failed)
{
	struct nested_reads *nest = data;

	/* Let a driver that retries for ever come to an end. */
	if (!nest->depth || nest->reads == 100)
		return;

	nest->depth--;
	nest->reads++;
	pmusim_retire(PMU_TEST_CPU, PMUSIM_USER, 10);
	nest->perf->pmu->read(nest->perf);
	nest->depth++;
}

/* A read, a tracepoint, an NMI and another tracepoint make four levels. */
static void read_within_read(struct kunit *test)
{
	struct pmu_test_event *event = instructions(test, 0);
	u64 count = 0;

	for (unsigned int depth = 1; depth <= 3; depth++) {
		struct nested_reads nest = { event->perf, depth };

		KUNIT_ASSERT_EQ(test, register_trace_rdpmc(read_again, &nest), 0);
		scoped_guard(irqsave)
			event->perf->pmu->read(event->perf);
		unregister_trace_rdpmc(read_again, &nest);

		count += 10 * nest.reads;
		KUNIT_EXPECT_EQ(test, nest.reads, depth);
		KUNIT_EXPECT_EQ(test, local64_read(&event->perf->count), count);
	}
}

static void count_status_reads(struct pmusim_cpu *sim, enum pmusim_access access, u32 reg,
			       u64 value)
{
	*(unsigned int *)sim->on_access_data += access == PMUSIM_RDMSR && reg == x86_pmu.status_msr;
}

static void no_further_access(struct kunit *test)
{
	unsigned int *reads = kunit_kzalloc(test, sizeof(*reads), GFP_KERNEL);
	struct pmu_test_event *event = instructions(test, PERIOD);
	u64 before = accesses(test);

	KUNIT_ASSERT_NOT_NULL(test, reads);
	retire(test, 500);
	pmu_test_read(event);
	KUNIT_EXPECT_EQ(test, accesses(test) - before, 1);

	/* Intel's handler reads the status until it is clear, and AMD's once. */
	pmu_test_on_access(test, count_status_reads, reads);
	retire(test, PERIOD);
	KUNIT_EXPECT_EQ(test, event->samples, 1);
	KUNIT_EXPECT_LE(test, *reads, pmu_test_has(PMU_TEST_INTEL) ? 2 : 1);
}

/* A reach that wrapped would make a long, healthy advance look like a fault. */
static void reach_saturates(struct kunit *test)
{
	unsigned long since = jiffies - 4 * HZ;

	KUNIT_EXPECT_GT(test, x86_counter_reach(since, 60), 4 * BIT_ULL(60));
	KUNIT_EXPECT_LT(test, x86_counter_reach(since, 60), 5 * BIT_ULL(60));
	KUNIT_EXPECT_EQ(test, x86_counter_reach(since, 62), U64_MAX);
}

static struct kunit_case delta_cases[] = {
	KUNIT_CASE(reach_saturates),
	KUNIT_CASE(long_advances),
	KUNIT_CASE(long_advance_before_pmi),
	KUNIT_CASE(full_wrap_without_apic),
	KUNIT_CASE(rolled_back),
	KUNIT_CASE(high_water_mark),
	KUNIT_CASE(counter_zeroed),
	KUNIT_CASE(all_registers_lost),
	KUNIT_CASE(overflow_ahead_of_status),
	KUNIT_CASE(counts_since_reset),
	KUNIT_CASE(reset_in_another_pmi),
	KUNIT_CASE(reset_of_unread_event),
	KUNIT_CASE(reset_while_stopped),
	KUNIT_CASE(snapshot),
	KUNIT_CASE(pmi_skids_into_update),
	KUNIT_CASE(pmi_skids_into_user_page),
	KUNIT_CASE(overflow_in_update),
	KUNIT_CASE(overflow_in_update_with_user_page),
	KUNIT_CASE(read_within_read),
	KUNIT_CASE(random_healthy),
	KUNIT_CASE(random_faults),
	KUNIT_CASE(no_further_access),
	{ }
};

static struct kunit_suite delta_suite = {
	.name		= "x86_pmu_delta",
	.init		= pmu_test_init,
	.test_cases	= delta_cases,
};

kunit_test_suite(delta_suite);
