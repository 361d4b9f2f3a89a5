// SPDX-License-Identifier: GPL-2.0-only
/* PEBS: which instruction a sample names, what it says about it, and what is counted. */
#include <linux/delay.h>
#include <linux/sched/clock.h>

#include "pebs.h"

/* All that Skylake has, and more than any machine has with precise distribution */
#define EVENTS		4

struct mode {
	const char	*name;
	u64		needs;
	enum pebs_mode	mode;
	int		flags;
};

#define LARGE_FLAGS	(PERF_X86_EVENT_AUTO_RELOAD | PERF_X86_EVENT_LARGE_PEBS)

static const struct mode modes[] = {
	{ "single",	 PMU_TEST_PEBS, PEBS_SINGLE },
	{ "auto_reload", PMU_TEST_PEBS, PEBS_AUTO_RELOAD, PERF_X86_EVENT_AUTO_RELOAD },
	{ "large",	 PMU_TEST_PEBS, PEBS_LARGE,	  LARGE_FLAGS },
};

PMU_TEST_PARAM(mode, modes);

static struct pmu_test_event *record_in_mode(struct kunit *test, u64 period,
					     struct pmu_test_event *leader)
{
	const struct mode *mode = test->param_value;
	struct perf_event_attr attr = pebs_attr(mode->mode, period);
	struct pmu_test_event *event = pmu_test_record(test, &attr, leader);

	KUNIT_ASSERT_EQ(test, event->perf->hw.flags & LARGE_FLAGS, mode->flags);
	return event;
}

/* Each record overwrites the events that it has waited for. */
static void expect_samples(struct kunit *test, struct pmu_test_event *event, u64 retired,
			   unsigned int wait)
{
	u64 apart = event->perf->attr.sample_period + wait;
	struct pmu_test_sample sample;

	KUNIT_EXPECT_EQ(test, pmu_test_read(event), retired - retired / apart * wait);

	while (pmu_test_next_sample(test, event, &sample)) {
		KUNIT_EXPECT_EQ(test, sample.word[0],
				pmu_test_address(PMUSIM_USER, event->samples * apart));
		KUNIT_EXPECT_EQ(test, sample.header.misc,
				PERF_RECORD_MISC_USER | PERF_RECORD_MISC_EXACT_IP);
	}
	KUNIT_EXPECT_EQ(test, event->samples, retired / apart);
	KUNIT_EXPECT_EQ(test, pmu_test_lost(event), 0);
}

static void sample_side_by_side(struct kunit *test, u64 period_step, unsigned int assist)
{
	struct pmu_test_event *events[EVENTS];

	for (int i = 0; i < EVENTS; i++)
		events[i] = record_in_mode(test, PERIOD + i * period_step, NULL);

	pmu_test_inject(test, "assist %u", assist);
	pmu_test_retire(test, PMUSIM_USER, 10 * PERIOD + 700);

	for (int i = 0; i < EVENTS; i++) {
		unsigned int wait = pebs_wait(events[i]) * (1 + assist);

		expect_samples(test, events[i], 10 * PERIOD + 700, wait);
	}
}

static void skid_changes_nothing(struct kunit *test)
{
	pmu_test_inject(test, "skid 137");
	sample_side_by_side(test, 7, 0);
}

static void record_is_shared(struct kunit *test)
{
	sample_side_by_side(test, 0, 0);

	/* One is for the counters that wait, and one for those that do not. */
	KUNIT_EXPECT_LE(test, pmu_test_delta(test, core.pebs.records), 2 * 10);
}

/* The other events' PMIs come while a counter is armed. */
static void slow_assist(struct kunit *test)
{
	sample_side_by_side(test, 7, 20);
}

/* Return: The last of the events, which is on a counter that waits. */
static struct pmu_test_event *record_imprecisely_distributed(struct kunit *test)
{
	struct pmu_test_event *event;

	for (int i = 1; i < EVENTS; i++)
		record_in_mode(test, 100 * PERIOD, NULL);

	event = record_in_mode(test, PERIOD, NULL);
	KUNIT_ASSERT_TRUE(test, pebs_wait(event));
	return event;
}

/* Without auto-reload, the record sets the counter back to zero. That is no fault. */
static void read_while_armed(struct kunit *test)
{
	struct pmu_test_event *event = record_imprecisely_distributed(test);

	pmu_test_inject(test, "assist 20");
	pmu_test_retire(test, PMUSIM_USER, PERIOD + 10);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), PERIOD + 10);

	pmu_test_retire(test, PMUSIM_USER, 11 + 500);
	KUNIT_EXPECT_GE(test, pmu_test_read(event), PERIOD + 500);
	KUNIT_EXPECT_LE(test, pmu_test_read(event), PERIOD + 21 + 500);
	KUNIT_EXPECT_EQ(test, pmu_test_recorded(test, event), 1);

	pmu_test_retire(test, PMUSIM_USER, PERIOD);
	pmu_test_read(event);
	KUNIT_EXPECT_EQ(test, pmu_test_recorded(test, event), 2);
}

static void read_without_record(struct kunit *test)
{
	struct pmu_test_event *event = record_in_mode(test, PERIOD, NULL);

	for (int i = 1; i < 4; i++) {
		pmu_test_retire(test, PMUSIM_USER, 100);
		KUNIT_EXPECT_EQ(test, pmu_test_read(event), i * 100);
	}
}

static void read_beside_other_records(struct kunit *test)
{
	struct pmu_test_event *event = record_in_mode(test, 100 * PERIOD, NULL);

	record_in_mode(test, PERIOD, NULL);
	guard(preempt)();
	pmusim_retire(PMU_TEST_CPU, PMUSIM_USER, 2 * PERIOD + 500);
	scoped_guard(irqsave)
		event->perf->pmu->read(event->perf);
	KUNIT_EXPECT_EQ(test, local64_read(&event->perf->count), 2 * PERIOD + 500);
}

static void stop_and_go(struct kunit *test)
{
	struct pmu_test_event *event = record_in_mode(test, PERIOD, NULL);

	for (int i = 0; i < 20; i++) {
		perf_event_enable(event->perf);
		pmu_test_retire(test, PMUSIM_USER, 370);
		perf_event_disable(event->perf);
	}
	expect_samples(test, event, 20 * 370, pebs_wait(event));
}

static void release_at_rdpmc(struct pmusim_cpu *sim, enum pmusim_access access, u32 reg, u64 value)
{
	if (access == PMUSIM_RDPMC)
		pmusim_core_release(&sim->core);
}

/* The PMI finds the buffer emptied by the read, which has yet to count the records. */
static void pmi_inside_read(struct kunit *test)
{
	struct perf_event_attr attr = pebs_attr(PEBS_AUTO_RELOAD, PERIOD);
	struct pmu_test_event *event = pmu_test_record(test, &attr, NULL);

	pmu_test_inject(test, "hold");
	pmu_test_retire(test, PMUSIM_USER, PERIOD + 500);
	pmu_test_on_access(test, release_at_rdpmc, NULL);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), PERIOD + 500 - pebs_wait(event));
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, core.pmis), 1);
}

/* The records that wait at the stop stand for the old period. */
static void new_period(struct kunit *test)
{
	struct pmu_test_event *event = record_in_mode(test, PERIOD, NULL);

	pmu_test_retire(test, PMUSIM_USER, 2 * PERIOD + 500);
	KUNIT_EXPECT_EQ(test, perf_event_period(event->perf, 7 * PERIOD), 0);
	KUNIT_EXPECT_EQ(test, local64_read(&event->perf->count),
			2 * PERIOD + 500 - 2 * pebs_wait(event));
}

/* The first event's sample stops the others, whose records are in the same buffer. */
static void throttled_by_sibling(struct kunit *test)
{
	struct pmu_test_event *events[EVENTS];

	pmu_test_throttle_every_sample(test);
	for (int i = 0; i < EVENTS; i++)
		events[i] = record_in_mode(test, PERIOD, i ? events[0] : NULL);

	pmu_test_inject(test, "skid 10");
	pmu_test_retire(test, PMUSIM_USER, PERIOD + 20);
	perf_event_disable(events[0]->perf);

	for (int i = 0; i < EVENTS; i++)
		KUNIT_EXPECT_EQ_MSG(test, pmu_test_recorded(test, events[i]), 1, "event %d", i);
}

/* An ordinary PMI stops the last precise event, whose counter then goes to an ordinary one. */
static void throttled_by_plain_sibling(struct kunit *test)
{
	struct perf_event_attr attr = pebs_attr(PEBS_AUTO_RELOAD, 100 * PERIOD);
	struct pmu_test_event *leader, *next[EVENTS];

	pmu_test_throttle_every_sample(test);
	leader = pmu_test_record(test, &attr, NULL);
	attr = (struct perf_event_attr)PMU_TEST_HW(INSTRUCTIONS, .sample_period = PERIOD);
	pmu_test_open(test, &attr, leader);

	/* Start after a tick, so that the next one does not do the unthrottling. */
	msleep(jiffies_to_msecs(1));
	pmu_test_retire(test, PMUSIM_USER, PERIOD + 500);
	KUNIT_ASSERT_TRUE(test, leader->perf->hw.state & PERF_HES_STOPPED);
	perf_event_disable(leader->perf);

	for (int i = 0; i < EVENTS; i++)
		next[i] = pmu_test_create(test, &attr);
	pmu_test_inject(test, "skid 10");
	pmu_test_retire(test, PMUSIM_USER, PERIOD + 10);

	for (int i = 0; i < EVENTS; i++) {
		KUNIT_EXPECT_EQ(test, pmu_test_read(next[i]), PERIOD + 10);
		KUNIT_EXPECT_EQ(test, next[i]->samples, 1);
	}
}

/* Return: The first sample of the event, which must be the only one to run so far. */
static struct pmu_test_sample *first_sample(struct kunit *test, struct pmu_test_event *event,
					    enum pmusim_rings ring, u64 instructions)
{
	struct pmu_test_sample *sample = kunit_kzalloc(test, sizeof(*sample), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, sample);
	pmu_test_retire(test, ring, instructions);
	pmu_test_read(event);
	KUNIT_ASSERT_TRUE(test, pmu_test_next_sample(test, event, sample));
	return sample;
}

static void level_1_names_the_next(struct kunit *test)
{
	struct perf_event_attr attr = pebs_attr(PEBS_SINGLE, PERIOD);
	struct pmu_test_sample *sample;
	struct pmu_test_event *event;

	attr.precise_ip = 1;
	event = pmu_test_record(test, &attr, NULL);
	sample = first_sample(test, event, PMUSIM_USER, PERIOD + 1);

	KUNIT_EXPECT_EQ(test, sample->word[0],
			pmu_test_address(PMUSIM_USER, PERIOD + pebs_wait(event) + 1));
	KUNIT_EXPECT_EQ(test, sample->header.misc, PERF_RECORD_MISC_USER);
}

/* The driver has to find a counter that has precise distribution. */
static void level_3_does_not_wait(struct kunit *test)
{
	struct perf_event_attr attr = pebs_attr(PEBS_LARGE, PERIOD);
	struct pmu_test_event *event;

	attr.precise_ip = 3;
	if (!pmu_test_has(PMU_TEST_PEBS_GROUPS)) {
		attr.type = PERF_TYPE_RAW;
		attr.config = 0x01c0;
	}
	event = pmu_test_record(test, &attr, NULL);
	pmu_test_retire(test, PMUSIM_USER, 5 * PERIOD);
	expect_samples(test, event, 5 * PERIOD, 0);
}

static void kernel_is_sampled(struct kunit *test)
{
	struct perf_event_attr attr = pebs_attr(PEBS_SINGLE, PERIOD);
	struct pmu_test_sample *sample;
	struct pmu_test_event *event;

	attr.exclude_user = 1;
	event = pmu_test_record(test, &attr, NULL);
	pmu_test_retire(test, PMUSIM_USER, 5 * PERIOD);
	sample = first_sample(test, event, PMUSIM_KERNEL, PERIOD + 1);

	KUNIT_EXPECT_EQ(test, sample->word[0],
			pmu_test_address(PMUSIM_KERNEL, PERIOD + pebs_wait(event)));
	KUNIT_EXPECT_EQ(test, sample->header.misc,
			PERF_RECORD_MISC_KERNEL | PERF_RECORD_MISC_EXACT_IP);
}

static void threshold_interrupts(struct kunit *test)
{
	struct perf_event_attr attr = pebs_attr(PEBS_LARGE, PERIOD);
	struct pmu_test_event *event = pmu_test_record(test, &attr, NULL);
	u64 records = 0, apart = PERIOD + pebs_wait(event);

	/* A context switch would drain the buffer. */
	scoped_guard(preempt) {
		while (!pmu_test_delta(test, core.pmis) && ++records < 3000)
			pmusim_retire(PMU_TEST_CPU, PMUSIM_USER, apart);
	}

	/* The buffer has 64 KiB, and no record has more than 200 bytes. */
	KUNIT_EXPECT_GT(test, records, 300);
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, core.pmis), 1);
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, core.pebs.dropped), 0);
	expect_samples(test, event, records * apart, pebs_wait(event));
}

static void switch_drains(struct kunit *test)
{
	struct perf_event_attr attr = pebs_attr(PEBS_LARGE, PERIOD);
	struct pmu_test_event *event;
	struct pmu_test_sample sample;

	attr.sample_type |= PERF_SAMPLE_TID;
	event = pmu_test_record(test, &attr, NULL);
	pmu_test_retire(test, PMUSIM_USER, 5 * PERIOD + 500);
	fsleep(USEC_PER_MSEC);

	while (pmu_test_next_sample(test, event, &sample))
		KUNIT_EXPECT_EQ(test, upper_32_bits(sample.word[1]), task_pid_vnr(current));
	KUNIT_EXPECT_EQ(test, event->samples, 5);
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, core.pmis), 0);
}

/* In the order of a sample */
static const enum pmusim_reg sampled_regs[] = {
	PMUSIM_AX, PMUSIM_BX, PMUSIM_CX, PMUSIM_DX, PMUSIM_SI, PMUSIM_DI, PMUSIM_BP, PMUSIM_SP,
	PMUSIM_R8, PMUSIM_R8 + 7,
};

#define SAMPLED_REGS	(GENMASK_ULL(PERF_REG_X86_SP, PERF_REG_X86_AX) |	\
			 BIT_ULL(PERF_REG_X86_R8) | BIT_ULL(PERF_REG_X86_R15))

static struct pmu_test_event *record_registers(struct kunit *test, u64 type, u64 mask)
{
	struct perf_event_attr attr = pebs_attr(PEBS_LARGE, PERIOD);

	attr.exclude_kernel = 1;
	attr.sample_type |= type;
	if (type == PERF_SAMPLE_REGS_USER)
		attr.sample_regs_user = mask;
	else
		attr.sample_regs_intr = mask;
	return pmu_test_record(test, &attr, NULL);
}

/* The model's registers hold their own number, and that of the instruction. */
static u64 register_at(const struct pmu_test_sample *sample, u64 reg)
{
	return reg << 56 | (sample->word[0] - PMUSIM_USER_TEXT);
}

static void expect_registers(struct kunit *test, struct pmu_test_event *event)
{
	struct pmu_test_sample *sample = first_sample(test, event, PMUSIM_USER, PERIOD + 1);

	KUNIT_EXPECT_NE(test, sample->word[1], PERF_SAMPLE_REGS_ABI_NONE);
	for (int i = 0; i < ARRAY_SIZE(sampled_regs); i++)
		KUNIT_EXPECT_EQ(test, sample->word[2 + i], register_at(sample, sampled_regs[i]));
}

static void interrupt_registers(struct kunit *test)
{
	expect_registers(test, record_registers(test, PERF_SAMPLE_REGS_INTR, SAMPLED_REGS));
}

static void user_registers(struct kunit *test)
{
	expect_registers(test, record_registers(test, PERF_SAMPLE_REGS_USER, SAMPLED_REGS));
}

/* With architectural PEBS, a hybrid offers these only once a second core of a type is up. */
static void vector_registers(struct kunit *test)
{
	u64 xmm1 = 3ULL << PERF_REG_X86_XMM1;
	struct pmu_test_event *event = record_registers(test, PERF_SAMPLE_REGS_INTR, xmm1);
	struct pmu_test_sample *sample = first_sample(test, event, PMUSIM_USER, PERIOD + 1);

	KUNIT_EXPECT_EQ(test, sample->word[2], register_at(sample, PMUSIM_NR_REGS + 2));
	KUNIT_EXPECT_EQ(test, sample->word[3], register_at(sample, PMUSIM_NR_REGS + 3));
}

static void registers_outlast_other_event(struct kunit *test)
{
	struct pmu_test_event *event = record_registers(test, PERF_SAMPLE_REGS_INTR, SAMPLED_REGS);
	struct perf_event_attr attr = pebs_attr(PEBS_LARGE, PERIOD);

	pmu_test_close(test, pmu_test_create(test, &attr));
	KUNIT_ASSERT_EQ(test, perf_event_period(event->perf, PERIOD), 0);
	expect_registers(test, event);
}

/* Records of two sizes must not meet in the buffer. */
static void record_grows(struct kunit *test)
{
	struct perf_event_attr attr = pebs_attr(PEBS_LARGE, PERIOD);
	struct pmu_test_event *first = pmu_test_record(test, &attr, NULL);
	struct pmu_test_event *event = record_registers(test, PERF_SAMPLE_REGS_INTR, SAMPLED_REGS);

	/* The records only shrink once no event is left. */
	perf_event_disable(event->perf);
	perf_event_disable(first->perf);
	perf_event_enable(first->perf);
	pmu_test_retire(test, PMUSIM_USER, 2 * PERIOD + 500);
	perf_event_enable(event->perf);

	expect_registers(test, event);
	expect_samples(test, first, 3 * PERIOD + 501, pebs_wait(first));
}

static long set_base(struct pmusim_cpu *sim, void *base)
{
	sim->core.setup.pebs_base = (unsigned long)base;
	return 0;
}

/* Otherwise a driver that does not restore it would fail all later cases too. */
static void restore_base(void *base)
{
	pmusim_call(PMU_TEST_CPU, set_base, base);
}

/* As the boot CPU comes back from suspend to RAM */
static void registers_after_resume(struct kunit *test)
{
	struct pmu_test_event *event = record_registers(test, PERF_SAMPLE_REGS_INTR, SAMPLED_REGS);
	void *base = (void *)pmu_test_now(test)->core.setup.pebs_base;

	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, restore_base, base), 0);
	perf_event_disable(event->perf);
	pmu_test_resume(test);
	perf_event_enable(event->perf);
	expect_registers(test, event);
}

static void time_is_that_of_the_record(struct kunit *test)
{
	struct perf_event_attr attr = pebs_attr(PEBS_LARGE, PERIOD);
	struct pmu_test_event *event;
	struct pmu_test_sample sample;
	u64 before, after;

	attr.sample_type |= PERF_SAMPLE_TIME;
	event = pmu_test_record(test, &attr, NULL);

	before = local_clock();
	pmu_test_retire(test, PMUSIM_USER, PERIOD + 1);
	after = local_clock();
	mdelay(1);
	pmu_test_read(event);

	KUNIT_ASSERT_TRUE(test, pmu_test_next_sample(test, event, &sample));
	KUNIT_EXPECT_GE(test, sample.word[1], before);
	KUNIT_EXPECT_LE(test, sample.word[1], after);
}

/* The stack can only be unwound from the PMI's registers. */
static void call_chain_is_the_pmi_s(struct kunit *test)
{
	struct perf_event_attr attr = pebs_attr(PEBS_SINGLE, PERIOD);
	struct pmu_test_sample *sample;

	attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	sample = first_sample(test, pmu_test_record(test, &attr, NULL), PMUSIM_KERNEL, PERIOD + 1);

	KUNIT_EXPECT_GE(test, sample->word[0], PMUSIM_KERNEL_TEXT);
	KUNIT_ASSERT_GE(test, sample->word[1], 2);
	KUNIT_EXPECT_EQ(test, sample->word[2], PERF_CONTEXT_KERNEL);
	KUNIT_EXPECT_TRUE(test, core_kernel_text(sample->word[3]));
}

static struct pmu_test_event *record_memory(struct kunit *test, u64 config, u64 threshold,
					    u64 weight)
{
	struct perf_event_attr attr = PMU_TEST_RAW(config, .config1 = threshold, .precise_ip = 2,
						   .sample_period = 200,
						   .sample_type = weight | PERF_SAMPLE_DATA_SRC);
	struct perf_event_attr aux = PMU_TEST_RAW(0x8203);
	bool golden_cove = pmu_test_has(PMU_TEST_LEVEL2 | PMU_TEST_NO(PMU_TEST_SNAPSHOTS));

	return pmu_test_record(test, &attr, golden_cove ? pmu_test_open(test, &aux, NULL) : NULL);
}

static u64 slow_loads(void)
{
	return pmu_test_has(PMU_TEST_ATOM) ? 0x05d0 : 0x01cd;
}

static void load_latency(struct kunit *test)
{
	static const u64 weights[] = { PERF_SAMPLE_WEIGHT, PERF_SAMPLE_WEIGHT_STRUCT };

	for (int i = 0; i < ARRAY_SIZE(weights); i++) {
		struct pmu_test_event *event = record_memory(test, slow_loads(), 3, weights[i]);
		struct pmu_test_sample *sample = first_sample(test, event, PMUSIM_USER, 20000);
		union perf_mem_data_src source = { sample->word[1] };

		KUNIT_EXPECT_EQ(test, (u32)sample->word[0], PMUSIM_MISS_LATENCY);
		KUNIT_EXPECT_EQ(test, (u64)source.mem_op, PERF_MEM_OP_LOAD);
		KUNIT_EXPECT_EQ(test, (u64)source.mem_lvl_num, PERF_MEM_LVLNUM_L3);
		pmu_test_close_recorded(test, event);
	}
}

static void fast_loads_are_left_out(struct kunit *test)
{
	struct pmu_test_event *event = record_memory(test, slow_loads(), 2 * PMUSIM_MISS_LATENCY,
						     PERF_SAMPLE_WEIGHT);

	pmu_test_retire(test, PMUSIM_USER, 100000);
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 0);
	KUNIT_EXPECT_EQ(test, pmu_test_recorded(test, event), 0);
}

static void stores(struct kunit *test)
{
	u64 config = pmu_test_has(PMU_TEST_ATOM) ? 0x06d0 :
		     pmu_test_has(PMU_TEST_LEVEL2) ? 0x02cd : 0x82d0;
	struct pmu_test_event *event = record_memory(test, config, 0, PERF_SAMPLE_WEIGHT_STRUCT);
	union perf_mem_data_src source = { first_sample(test, event, PMUSIM_USER, 5000)->word[1] };

	KUNIT_EXPECT_EQ(test, (u64)source.mem_op, PERF_MEM_OP_STORE);
}

/* Event 0 with unit mask 4 stands for slots, but only on a core that has PERF_METRICS. */
static void atom_has_no_slots(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_RAW(INTEL_TD_SLOTS, .sample_period = PERIOD,
						   .precise_ip = 1);
	struct pmu_test_event *event = pmu_test_create(test, &attr);

	pmu_test_inject(test, "advance active 100");
	KUNIT_EXPECT_EQ(test, pmu_test_read(event), 100);
}

/* KVM does not offer adaptive PEBS, without which the driver takes only listed events. */
static void guest_samples_loads(struct kunit *test)
{
	struct perf_event_attr attr = pebs_attr(PEBS_LARGE, PERIOD);
	struct pmu_test_sample *sample;
	u64 nth;

	attr.type = PERF_TYPE_RAW;
	attr.config = 0x81d0;
	pmu_test_inject(test, "skid 137");
	sample = first_sample(test, pmu_test_record(test, &attr, NULL), PMUSIM_USER, 5 * PERIOD);
	nth = sample->word[0] - pmu_test_address(PMUSIM_USER, 0);

	KUNIT_EXPECT_TRUE(test, sample->header.misc & PERF_RECORD_MISC_EXACT_IP);
	KUNIT_EXPECT_LE(test, abs_diff(nth * pmu_test_truth(test, PMUSIM_LOADS, PMUSIM_USER) /
				       (5 * PERIOD), PERIOD + 1ULL), 1);
}

static const struct pmu_test_check checks[] = {
	PMU_TEST_CHECK(level_1_names_the_next, PMU_TEST_PEBS),
	PMU_TEST_CHECK(level_3_does_not_wait, PMU_TEST_PEBS),
	PMU_TEST_CHECK(kernel_is_sampled, PMU_TEST_PEBS),
	PMU_TEST_CHECK(threshold_interrupts, PMU_TEST_PEBS),
	PMU_TEST_CHECK(pmi_inside_read, PMU_TEST_PEBS),
	PMU_TEST_CHECK(throttled_by_plain_sibling, PMU_TEST_PEBS),
	PMU_TEST_CHECK(switch_drains, PMU_TEST_PEBS),
	PMU_TEST_CHECK(interrupt_registers, PMU_TEST_PEBS),
	PMU_TEST_CHECK(user_registers, PMU_TEST_PEBS),
	PMU_TEST_CHECK(vector_registers, PMU_TEST_PEBS_GROUPS | PMU_TEST_NO(PMU_TEST_ARCH_PEBS)),
	PMU_TEST_CHECK(registers_outlast_other_event, PMU_TEST_PEBS_GROUPS),
	PMU_TEST_CHECK(record_grows, PMU_TEST_PEBS_GROUPS),
	PMU_TEST_CHECK(registers_after_resume, PMU_TEST_PEBS),
	PMU_TEST_CHECK(time_is_that_of_the_record, PMU_TEST_PEBS),
	PMU_TEST_CHECK(call_chain_is_the_pmi_s, PMU_TEST_PEBS),
	PMU_TEST_CHECK(load_latency, PMU_TEST_PEBS),
	PMU_TEST_CHECK(fast_loads_are_left_out, PMU_TEST_PEBS),
	PMU_TEST_CHECK(stores, PMU_TEST_PEBS),
	PMU_TEST_CHECK(atom_has_no_slots, PMU_TEST_PEBS | PMU_TEST_ATOM),
	PMU_TEST_CHECK(guest_samples_loads, PMU_TEST_INTEL | PMU_TEST_KVM),
};

PMU_TEST_PARAM(samples, checks);

static struct kunit_case pebs_cases[] = {
	KUNIT_CASE_PARAM(skid_changes_nothing, mode_gen_params),
	KUNIT_CASE_PARAM(record_is_shared, mode_gen_params),
	KUNIT_CASE_PARAM(slow_assist, mode_gen_params),
	KUNIT_CASE_PARAM(read_while_armed, mode_gen_params),
	KUNIT_CASE_PARAM(read_without_record, mode_gen_params),
	KUNIT_CASE_PARAM(read_beside_other_records, mode_gen_params),
	KUNIT_CASE_PARAM(stop_and_go, mode_gen_params),
	KUNIT_CASE_PARAM(new_period, mode_gen_params),
	KUNIT_CASE_PARAM(throttled_by_sibling, mode_gen_params),
	PMU_TEST_CHECKS(samples),
	{ }
};

static struct kunit_suite pebs_suite = {
	.name		= "x86_pmu_pebs",
	.init		= pmu_test_init,
	.test_cases	= pebs_cases,
};

kunit_test_suite(pebs_suite);
