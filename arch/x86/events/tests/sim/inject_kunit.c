// SPDX-License-Identifier: GPL-2.0-only
/* Each command of pmusim_inject() does what it says, and a bad one nothing. */
#include <linux/delay.h>
#include <linux/nmi.h>

#include <asm/apic.h>
#include <asm/msr.h>
#include <asm/x86_init.h>

#include "../lib/fixture.h"

#define PERIOD		1000

static const struct pmusim_core *core(struct kunit *test)
{
	return &pmu_test_now(test)->core;
}

static u64 pmis(struct kunit *test)
{
	return pmu_test_delta(test, core.pmis);
}

static long restore_core(struct pmusim_cpu *sim, void *data)
{
	const struct pmusim_core *old = &pmu_test_start()->core;

	for (unsigned int idx = 0; idx < PMUSIM_NR_COUNTERS; idx++)
		sim->core.counters[idx] = old->counters[idx];
	sim->core.metrics = old->metrics;
	sim->core.fixed_ctrl = old->fixed_ctrl;
	sim->core.debugctl = old->debugctl;
	pmusim_core_set_global_ctrl(&sim->core, old->global_ctrl);
	return 0;
}

static void restore_registers(void *data)
{
	pmusim_call(PMU_TEST_CPU, restore_core, NULL);
}

/* The driver is idle, and must find the registers as it left them. */
static void borrow_registers(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, restore_registers, NULL), 0);
}

static void change_a_counter(struct kunit *test)
{
	borrow_registers(test);
	pmu_test_inject(test, "zero gp0");
	pmu_test_inject(test, "load gp1 0xff0123456789");
	KUNIT_EXPECT_EQ(test, rdpmc(1), 0xff0123456789);
	pmu_test_inject(test, "zero gp1");
	KUNIT_EXPECT_EQ(test, rdpmc(1), 0);
	pmu_test_inject(test, "advance gp1 30");
	KUNIT_EXPECT_EQ(test, rdpmc(1), 30);
	pmu_test_inject(test, "rollback gp1 32");
	KUNIT_EXPECT_EQ(test, rdpmc(1), PMUSIM_COUNTER_MASK - 1);

	KUNIT_EXPECT_EQ(test, rdpmc(0), 0);
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, core.overflows), 0);
	KUNIT_EXPECT_EQ(test, pmu_test_truth(test, PMUSIM_INSTRUCTIONS, PMUSIM_BOTH), 0);
}

static void change_a_fixed_counter(struct kunit *test)
{
	borrow_registers(test);
	pmu_test_inject(test, "load fixed2 77");
	KUNIT_EXPECT_EQ(test, rdpmc(INTEL_PMC_FIXED_RDPMC_BASE + 2), 77);
}

static void change_a_box_counter(struct kunit *test)
{
	const struct pmusim_box *box = &pmu_test_start()->uncore->boxes[0][3];

	pmu_test_inject(test, "load iio3.gp2 1000");
	pmu_test_inject(test, "advance iio3.gp2 30");
	pmu_test_inject(test, "rollback iio3.gp2 2");
	KUNIT_EXPECT_EQ(test, pmusim_box_read(box, 2, core(test)->now), 1028);

	pmu_test_inject(test, "zero iio3.clock");
	KUNIT_EXPECT_LT(test, pmusim_box_read(box, PMUSIM_BOX_CLOCK, core(test)->now), 1000000);
}

static void spelling_is_free(struct kunit *test)
{
	borrow_registers(test);
	pmu_test_inject(test, " \tLoad   GP1\t0XaB\r\n");
	KUNIT_EXPECT_EQ(test, rdpmc(1), 0xab);
	pmu_test_inject(test, "load gp1 010");
	KUNIT_EXPECT_EQ(test, rdpmc(1), 10);
	pmu_test_inject(test, "%-127s", "load gp1 127");
	KUNIT_EXPECT_EQ(test, rdpmc(1), 127);
}

static void firmware_and_reset(struct kunit *test)
{
	borrow_registers(test);
	pmu_test_inject(test, "zero gp2");
	pmu_test_inject(test, "firmware gp2");
	pmu_test_retire(test, PMUSIM_KERNEL, 1000);
	KUNIT_EXPECT_EQ(test, rdpmc(2), 800);

	pmu_test_inject(test, "reset");
	pmu_test_retire(test, PMUSIM_KERNEL, 1000);
	KUNIT_EXPECT_EQ(test, rdpmc(2), 0);
	KUNIT_EXPECT_EQ(test, core(test)->counters[2].select, 0);
	KUNIT_EXPECT_EQ(test, pmu_test_truth(test, PMUSIM_CYCLES, PMUSIM_KERNEL), 1600);
}

static struct pmu_test_event *sample(struct kunit *test)
{
	struct perf_event_attr attr = PMU_TEST_HW(INSTRUCTIONS, .sample_period = PERIOD);

	return pmu_test_create(test, &attr);
}

static void advance_carries(struct kunit *test)
{
	struct pmu_test_event *first = sample(test), *second = sample(test);

	pmu_test_inject(test, "advance active %d", PERIOD - 1);
	KUNIT_EXPECT_EQ(test, pmis(test), 0);
	pmu_test_inject(test, "advance active 1");
	KUNIT_EXPECT_EQ(test, pmis(test), 1);
	KUNIT_EXPECT_EQ(test, first->samples, 1);
	KUNIT_EXPECT_EQ(test, second->samples, 1);
}

static void skidding_pmi(struct kunit *test)
{
	sample(test);
	pmu_test_inject(test, "skid 7");
	pmu_test_retire(test, PMUSIM_USER, PERIOD + 6);
	KUNIT_EXPECT_EQ(test, pmis(test), 0);
	pmu_test_retire(test, PMUSIM_KERNEL, 1);
	KUNIT_EXPECT_EQ(test, pmis(test), 1);
}

static void note_time(struct pmu_test_event *event, struct perf_sample_data *data,
		      struct pt_regs *regs)
{
	event->data = (void *)rdtsc();
}

static void late_pmi(struct kunit *test)
{
	struct pmu_test_event *event = sample(test);
	u64 due;

	event->on_sample = note_time;
	pmu_test_inject(test, "late %ld", 50 * NSEC_PER_MSEC);
	due = rdtsc() + 50 * NSEC_PER_MSEC;
	pmu_test_retire(test, PMUSIM_USER, PERIOD);
	msleep(100);

	KUNIT_EXPECT_EQ(test, event->samples, 1);
	KUNIT_EXPECT_GE(test, (u64)event->data, due);
	KUNIT_EXPECT_LT(test, (u64)event->data, due + NSEC_PER_MSEC);
}

static void hold_and_release(struct kunit *test)
{
	struct pmu_test_event *event = sample(test);

	pmu_test_inject(test, "hold");
	pmu_test_retire(test, PMUSIM_USER, PERIOD);
	msleep(100);
	KUNIT_EXPECT_EQ(test, core(test)->nr_in_flight, 1);
	KUNIT_EXPECT_EQ(test, pmis(test), 0);

	pmu_test_inject(test, "release");
	KUNIT_EXPECT_EQ(test, event->samples, 1);
	pmu_test_retire(test, PMUSIM_USER, PERIOD);
	KUNIT_EXPECT_EQ(test, event->samples, 2);
}

static void lose_and_pmi(struct kunit *test)
{
	struct pmu_test_event *event = sample(test);

	pmu_test_inject(test, "lose 2");
	pmu_test_retire(test, PMUSIM_USER, PERIOD);
	pmu_test_inject(test, "pmi");
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, core.overflows), 1);
	KUNIT_EXPECT_EQ(test, pmis(test), 0);

	pmu_test_inject(test, "pmi");
	KUNIT_EXPECT_EQ(test, pmis(test), 1);
	KUNIT_EXPECT_EQ(test, event->samples, 1);
}

static atomic_t nmis_seen;

static int claim_nmi(unsigned int type, struct pt_regs *regs)
{
	atomic_inc(&nmis_seen);
	return NMI_HANDLED;
}

static void stop_claiming(void *data)
{
	unregister_nmi_handler(NMI_LOCAL, "pmusim_inject");
}

static void claim_every_nmi(struct kunit *test)
{
	atomic_set(&nmis_seen, 0);
	KUNIT_ASSERT_EQ(test, register_nmi_handler(NMI_LOCAL, claim_nmi, 0, "pmusim_inject"), 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, stop_claiming, NULL), 0);
}

/* Whether the driver claims the second NMI is not the simulator's business. */
static void double_pmi(struct kunit *test)
{
	struct pmu_test_event *event = sample(test);

	claim_every_nmi(test);
	pmu_test_inject(test, "double 1");
	pmu_test_retire(test, PMUSIM_USER, PERIOD);
	KUNIT_EXPECT_EQ(test, atomic_read(&nmis_seen), 2);
	pmu_test_retire(test, PMUSIM_USER, PERIOD);
	KUNIT_EXPECT_EQ(test, atomic_read(&nmis_seen), 3);
	KUNIT_EXPECT_EQ(test, event->samples, 2);
}

static unsigned int nmi_ipis;

static int count_nmi_ipi(unsigned int type, struct pt_regs *regs)
{
	nmi_ipis++;
	return NMI_HANDLED;
}

/* The simulator drops the NMIs that are its own alarms, but not one that the kernel sends. */
static void nmi_ipi_is_passed_on(struct kunit *test)
{
	nmi_ipis = 0;
	KUNIT_ASSERT_EQ(test, register_nmi_handler(NMI_LOCAL, count_nmi_ipi, 0, "pmu_test"), 0);
	__apic_send_IPI(PMU_TEST_CPU, NMI_VECTOR);
	msleep(20);
	unregister_nmi_handler(NMI_LOCAL, "pmu_test");
	KUNIT_EXPECT_EQ(test, nmi_ipis, 1);
}

static void foreign_nmi(struct kunit *test)
{
	static const char * const kinds[] = { "unknown", "serr", "iochk" };

	/* Outlast whatever the driver is still owed from earlier cases. */
	msleep(200);

	for (unsigned int i = 0; i < ARRAY_SIZE(kinds); i++) {
		local_touch_nmi();
		pmu_test_inject(test, "nmi %s", kinds[i]);
		KUNIT_EXPECT_EQ(test, pmu_test_delta(test, foreign_nmis), i + 1);
	}

	pmu_test_inject(test, "nmi unknown %ld", 50 * NSEC_PER_MSEC);
	KUNIT_EXPECT_EQ(test, pmusim_inject(PMU_TEST_CPU, "nmi unknown"), -EINVAL);
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, foreign_nmis), 3);
	msleep(100);
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, foreign_nmis), 4);
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, swallowed_nmis), 0);
}

/* The fixture's own checks rest on these two statistics. */
static void unknown_and_swallowed_nmis(struct kunit *test)
{
	struct pmu_test_event *event = sample(test);

	msleep(200);
	pmu_test_expect_unknown_nmis(1);
	local_touch_nmi();
	pmu_test_inject(test, "pmi");
	pmu_test_close(test, event);

	claim_every_nmi(test);
	pmu_test_inject(test, "nmi unknown");
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, swallowed_nmis), 1);
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, foreign_nmis), 0);
}

static u64 acknowledge_all(struct kunit *test)
{
	wrmsrq(pmu_test_has(PMU_TEST_AMD) ? MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR :
					    MSR_CORE_PERF_GLOBAL_OVF_CTRL, 0xf);
	return core(test)->status;
}

static void status_and_stuck(struct kunit *test)
{
	pmu_test_inject(test, "status 0x5");
	pmu_test_inject(test, "stuck 0x2");
	KUNIT_EXPECT_EQ(test, core(test)->status, 0x7);
	KUNIT_EXPECT_EQ(test, acknowledge_all(test), 0x2);

	pmu_test_inject(test, "stuck 0");
	KUNIT_EXPECT_EQ(test, acknowledge_all(test), 0);
}

static void late_status(struct kunit *test)
{
	struct pmu_test_event *event = sample(test);

	pmu_test_inject(test, "late-status");
	pmu_test_inject(test, "hold");
	pmu_test_retire(test, PMUSIM_USER, PERIOD);
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, core.overflows), 1);
	KUNIT_EXPECT_EQ(test, core(test)->status, 0);

	/* The handlers go by the status. */
	pmu_test_inject(test, "release");
	KUNIT_EXPECT_EQ(test, event->samples, 1);
}

static void absent_port(struct kunit *test)
{
	KUNIT_EXPECT_NE(test, x86_platform.get_nmi_reason(), 0xff);
	pmu_test_inject(test, "no-port");
	KUNIT_EXPECT_EQ(test, x86_platform.get_nmi_reason(), 0xff);
	pmu_test_inject(test, "heal");
	KUNIT_EXPECT_NE(test, x86_platform.get_nmi_reason(), 0xff);
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, port_reads), 3);
}

static void smi(struct kunit *test)
{
	borrow_registers(test);
	wrmsrq(MSR_CORE_PERF_GLOBAL_CTRL, 0);
	wrmsrq(MSR_IA32_DEBUGCTLMSR, 0);
	pmu_test_inject(test, "smi");
	KUNIT_EXPECT_EQ(test, core(test)->global_ctrl, 0);

	wrmsrq(MSR_IA32_DEBUGCTLMSR, DEBUGCTLMSR_FREEZE_IN_SMM);
	pmu_test_inject(test, "smi");
	KUNIT_EXPECT_EQ(test, core(test)->global_ctrl, pmusim_global_mask(pmusim_machine()));
}

static void expect_shares(struct kunit *test, const u8 *percent)
{
	u64 slots = 8000 * pmusim_machine()->issue_width, before[PMUSIM_NR_METRICS];
	unsigned int i;

	for (i = 0; i < PMUSIM_NR_METRICS; i++)
		before[i] = pmu_test_truth(test, PMUSIM_RETIRING + i, PMUSIM_USER);
	pmu_test_retire(test, PMUSIM_USER, 1000000);

	for (i = 0; i < PMUSIM_NR_METRICS; i++) {
		KUNIT_EXPECT_EQ(test, pmu_test_truth(test, PMUSIM_RETIRING + i, PMUSIM_USER),
				before[i] + slots * percent[i]);
	}
}

static void topdown_shares(struct kunit *test)
{
	pmu_test_inject(test, "topdown 70 4 10 16");
	expect_shares(test, (u8[]){ 70, 4, 10, 16, 35, 2, 5, 8 });
	pmu_test_inject(test, "topdown 10 20 30 40 1 2 3 40");
	expect_shares(test, (u8[]){ 10, 20, 30, 40, 1, 2, 3, 40 });
}

static void metrics_model(struct kunit *test)
{
	pmu_test_inject(test, "metrics truncate");
	KUNIT_EXPECT_TRUE(test, core(test)->faults.truncate);
	pmu_test_inject(test, "metrics nearest");
	KUNIT_EXPECT_FALSE(test, core(test)->faults.truncate);

	pmu_test_inject(test, "metrics 254");
	KUNIT_EXPECT_EQ(test, core(test)->faults.excess, -1);
	pmu_test_inject(test, "metrics 256");
	KUNIT_EXPECT_EQ(test, core(test)->faults.excess, 1);
	pmu_test_inject(test, "metrics nearest");
	KUNIT_EXPECT_EQ(test, core(test)->faults.excess, 0);
}

static void traffic_rate(struct kunit *test)
{
	const struct pmusim_box *box = &pmu_test_start()->uncore->boxes[0][4];
	const struct pmusim_flow *flow = &box->flows[PMUSIM_OUT][1];
	u64 now, before = core(test)->now, bytes = pmusim_flow_total(flow, before);

	pmu_test_inject(test, "traffic iio4.out1 7000000000");
	now = core(test)->now;
	KUNIT_EXPECT_LE(test, pmusim_flow_total(flow, now) - bytes, 7 * (now - before));
	KUNIT_EXPECT_EQ(test, pmusim_flow_total(flow, now + 1000) - pmusim_flow_total(flow, now),
			7000);
}

static u64 instructions(struct kunit *test, enum pmusim_rings rings)
{
	return pmu_test_truth(test, PMUSIM_INSTRUCTIONS, rings);
}

static void freeze_thaw_and_retire(struct kunit *test)
{
	u64 count;

	pmu_test_inject(test, "retire user 5");
	pmu_test_inject(test, "retire kernel 0x10000000000000");
	KUNIT_EXPECT_EQ(test, instructions(test, PMUSIM_USER), 5);
	KUNIT_EXPECT_EQ(test, instructions(test, PMUSIM_KERNEL), BIT_ULL(52));

	pmu_test_inject(test, "thaw");
	udelay(5);
	pmu_test_inject(test, "freeze");
	count = instructions(test, PMUSIM_KERNEL);
	KUNIT_EXPECT_GT(test, count, BIT_ULL(52) + 2500);

	udelay(5);
	KUNIT_EXPECT_EQ(test, instructions(test, PMUSIM_KERNEL), count);
}

static void heal(struct kunit *test)
{
	static const char * const faults[] = {
		"skid 5", "hold", "pmi", "lose 3", "double 3", "topdown 100 0 0 0",
		"nmi serr 50000000",
	};
	struct pmusim_faults none = { };

	for (unsigned int i = 0; i < ARRAY_SIZE(faults); i++)
		pmu_test_inject(test, "%s", faults[i]);
	if (pmu_test_has(PMU_TEST_GLOBAL_REGS))
		pmu_test_inject(test, "stuck 1");
	if (pmu_test_has(PMU_TEST_METRICS))
		pmu_test_inject(test, "metrics truncate");
	KUNIT_ASSERT_EQ(test, core(test)->nr_in_flight, 1);

	pmu_test_inject(test, "heal");
	KUNIT_EXPECT_FALSE(test, pmu_test_now(test)->frozen);
	KUNIT_EXPECT_MEMEQ(test, &core(test)->faults, &none, sizeof(none));
	KUNIT_EXPECT_EQ(test, core(test)->status, 0);
	KUNIT_EXPECT_EQ(test, core(test)->nr_in_flight, 0);

	pmu_test_inject(test, "freeze");
	expect_shares(test, (u8[]){ 30, 10, 20, 40, 5, 8, 12, 25 });
	msleep(100);
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, foreign_nmis), 0);
}

static const struct {
	const char	*line;
	u64		needs;
} bad_commands[] = {
	{ "explode" }, { "heal now" }, { "load" }, { "load gp0" }, { "load gp0 1 2" },
	{ "load gp10 1" }, { "load gp0 0x1000000000000" }, { "load gp0 -1" }, { "load gp0 1k" },
	{ "load gp0 0x" }, { "zero gp0 1" }, { "zero active" }, { "zero gp0\nzero gp1" },
	{ "advance gp0 0x10000000000001" }, { "rollback gp0 18446744073709551616" },
	{ "reset gp0" }, { "firmware fixed0" }, { "firmware iio0.gp0" }, { "skid" },
	{ "skid many" }, { "late 1.5" }, { "lose -1" }, { "double 0x10000000000001" },
	{ "hold 1" }, { "release 1" }, { "pmi 1" }, { "nmi" }, { "nmi local" },
	{ "nmi serr soon" }, { "status all" }, { "stuck" }, { "topdown 25 25 25" },
	{ "topdown 25 25 25 26" }, { "topdown 25 25 25 25 1" }, { "topdown 356 0 0 0" },
	{ "topdown 25 25 25 25 1 1 1 26" }, { "topdown 25 25 25 25 1 1 1 1 1" },
	{ "traffic gp0 1" }, { "traffic iio6.in0 1" }, { "traffic iio0.in0 1000000000001" },
	{ "zero iio0.in0" }, { "freeze 1" }, { "thaw 1" }, { "retire user" },
	{ "retire guest 1" }, { "retire user 0x10000000000001" }, { "metrics" },
	{ "metrics up" }, { "metrics 253" }, { "metrics 257" }, { "smi 1" }, { "no-port 1" },
	{ "assist" }, { "assist 1", PMU_TEST_AMD }, { "power-off now" },
	{ "firmware rapl.pkg" }, { "load rapl.pkg 0x100000000" }, { "zero energy-pkg" },
	{ "late-status", PMU_TEST_NO(PMU_TEST_GLOBAL_REGS) },
	{ "metrics truncate", PMU_TEST_NO(PMU_TEST_METRICS) },
	{ "zero iio0.gp0", PMU_TEST_NO(PMU_TEST_IIO) },
	{ "zero iio0.util0", PMU_TEST_NO(PMU_TEST_IIO_UTILISATION) },
	{ "status 1", PMU_TEST_NO(PMU_TEST_GLOBAL_REGS) },
	{ "stuck 1", PMU_TEST_NO(PMU_TEST_GLOBAL_REGS) },
	{ "status 0x4000000000000001", PMU_TEST_INTEL },
	{ "stuck 0x1001", PMU_TEST_INTEL },
};

struct everything {
	struct pmusim_cpu	cpu;
	struct pmusim_uncore	uncore;
};

static long copy_all_but_time(struct pmusim_cpu *sim, void *data)
{
	struct everything *copy = data;

	memcpy(&copy->cpu, sim, sizeof(*sim));
	memcpy(&copy->uncore, sim->uncore, sizeof(*sim->uncore));
	copy->cpu.core.now = 0;
	copy->uncore.now = 0;
	return 0;
}

static void expect_refusal(struct kunit *test, struct everything *copies, const char *line)
{
	int err = 0;

	/* Whatever else ran meanwhile would change the state too. */
	scoped_guard(irqsave) {
		pmusim_call(PMU_TEST_CPU, copy_all_but_time, &copies[0]);
		err = pmusim_inject(PMU_TEST_CPU, "%s", line);
		pmusim_call(PMU_TEST_CPU, copy_all_but_time, &copies[1]);
	}
	KUNIT_EXPECT_EQ_MSG(test, err, -EINVAL, "%s", line);
	KUNIT_EXPECT_EQ_MSG(test, memcmp(&copies[0], &copies[1], sizeof(*copies)), 0, "%s", line);
}

static void bad_commands_change_nothing(struct kunit *test)
{
	struct everything *copies = kunit_kcalloc(test, 2, sizeof(*copies), GFP_KERNEL);
	const struct pmusim_machine *machine = pmusim_machine();
	char line[129];

	KUNIT_ASSERT_NOT_NULL(test, copies);

	/* Zeroing a counter that is zero would not show. */
	borrow_registers(test);
	pmu_test_inject(test, "load gp0 42");

	for (unsigned int i = 0; i < ARRAY_SIZE(bad_commands); i++) {
		if (pmu_test_has(bad_commands[i].needs))
			expect_refusal(test, copies, bad_commands[i].line);
	}

	/* Each of these is just beyond a limit. */
	snprintf(line, sizeof(line), "zero gp%u", machine->nr_gp);
	expect_refusal(test, copies, line);
	snprintf(line, sizeof(line), "zero fixed%u", machine->nr_fixed);
	expect_refusal(test, copies, line);
	snprintf(line, sizeof(line), "%-128s", "zero gp0");
	expect_refusal(test, copies, line);
	if (pmu_test_has(PMU_TEST_IIO)) {
		snprintf(line, sizeof(line), "load iio0.clock %llu",
			 BIT_ULL(machine->boxes->iio->width));
		expect_refusal(test, copies, line);
	}
}

static void absent_cpu(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, pmusim_inject(nr_cpu_ids, "heal"), -ENODEV);
	KUNIT_EXPECT_EQ(test, pmusim_retire(nr_cpu_ids, PMUSIM_USER, 1), -ENODEV);
}

static const struct pmu_test_check command_checks[] = {
	PMU_TEST_CHECK(change_a_counter, PMU_TEST_ANY),
	PMU_TEST_CHECK(change_a_fixed_counter, PMU_TEST_INTEL),
	PMU_TEST_CHECK(change_a_box_counter, PMU_TEST_IIO),
	PMU_TEST_CHECK(firmware_and_reset, PMU_TEST_ANY),
	PMU_TEST_CHECK(advance_carries, PMU_TEST_ANY),
	PMU_TEST_CHECK(skidding_pmi, PMU_TEST_ANY),
	PMU_TEST_CHECK(late_pmi, PMU_TEST_ANY),
	PMU_TEST_CHECK(hold_and_release, PMU_TEST_ANY),
	PMU_TEST_CHECK(lose_and_pmi, PMU_TEST_ANY),
	PMU_TEST_CHECK(double_pmi, PMU_TEST_ANY),
	PMU_TEST_CHECK(foreign_nmi, PMU_TEST_ANY),
	PMU_TEST_CHECK(nmi_ipi_is_passed_on, PMU_TEST_ANY),
	PMU_TEST_CHECK(unknown_and_swallowed_nmis, PMU_TEST_ANY),
	PMU_TEST_CHECK(status_and_stuck, PMU_TEST_GLOBAL_REGS),
	PMU_TEST_CHECK(late_status, PMU_TEST_GLOBAL_REGS),
	PMU_TEST_CHECK(absent_port, PMU_TEST_ANY),
	PMU_TEST_CHECK(smi, PMU_TEST_INTEL | PMU_TEST_NO(PMU_TEST_KVM)),
	PMU_TEST_CHECK(topdown_shares, PMU_TEST_ANY),
	PMU_TEST_CHECK(metrics_model, PMU_TEST_METRICS),
	PMU_TEST_CHECK(traffic_rate, PMU_TEST_IIO),
	PMU_TEST_CHECK(freeze_thaw_and_retire, PMU_TEST_ANY),
	PMU_TEST_CHECK(heal, PMU_TEST_ANY),
};

PMU_TEST_PARAM(command, command_checks);

static struct kunit_case inject_cases[] = {
	PMU_TEST_CHECKS(command),
	KUNIT_CASE(spelling_is_free),
	KUNIT_CASE(bad_commands_change_nothing),
	KUNIT_CASE(absent_cpu),
	{ }
};

static struct kunit_suite inject_suite = {
	.name		= "pmusim_inject",
	.init		= pmu_test_init,
	.test_cases	= inject_cases,
};

kunit_test_suite(inject_suite);
