// SPDX-License-Identifier: GPL-2.0-only
/* A KUnit fixture that drives the real PMU drivers on the simulator. */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mount.h>
#include <linux/sched.h>

#include "../../perf_event.h"
#include "fixture.h"

/* There is one simulator, and KUnit runs one case at a time. */
static struct {
	struct pmusim_cpu	start;
	struct pmusim_uncore	start_uncore;
	struct pmusim_cpu	now;
	u64			unknown_nmis;
	u64			faults_at_start;
	bool			faults_allowed;
} fixture;

static u64 broken_rules(const struct pmusim_log *log)
{
	u64 sum = 0;

	for (unsigned int rule = 0; rule < PMUSIM_NR_RULES; rule++)
		sum += log->count[rule];
	return sum;
}

static int add_faults(struct device *dev, void *sum)
{
	*(u64 *)sum += pmu_test_figure(dev, "rollbacks") + pmu_test_figure(dev, "resets");
	return 0;
}

/* A driver that absorbs faults can hide its own bugs that way too. */
static u64 absorbed_faults(void)
{
	struct device *core = x86_get_pmu(PMU_TEST_CPU)->dev;
	u64 sum = 0;

	if (core)
		bus_for_each_dev(core->bus, NULL, &sum, add_faults);
	return sum;
}

static long begin(struct pmusim_cpu *sim, void *data)
{
	sim->frozen = true;
	fixture.start = *sim;
	fixture.start_uncore = *sim->uncore;
	return 0;
}

static void restore_traffic(struct pmusim_box *box, const struct pmusim_box *old, u64 now)
{
	if (!box->type || !box->type->iio)
		return;

	for (unsigned int dir = 0; dir < PMUSIM_NR_DIRECTIONS; dir++) {
		for (unsigned int i = 0; i < PMUSIM_BOX_PORTS; i++)
			pmusim_flow_set_rate(&box->flows[dir][i], old->flows[dir][i].rate, now);
	}
}

/* Undo what "heal" leaves. Return: The rules that the case has broken. */
static long end(struct pmusim_cpu *sim, void *data)
{
	const struct pmusim_uncore *old = &fixture.start_uncore;
	struct pmusim_uncore *uncore = sim->uncore;

	/* A PMI that was dropped must not haunt the next case. */
	sim->core.status = 0;

	for (unsigned int t = 0; t < PMUSIM_MAX_BOX_TYPES; t++) {
		for (unsigned int n = 0; n < PMUSIM_MAX_BOXES; n++)
			restore_traffic(&uncore->boxes[t][n], &old->boxes[t][n], uncore->now);
	}

	return broken_rules(&sim->core.log) - broken_rules(&fixture.start.core.log) +
	       broken_rules(&uncore->log) - broken_rules(&old->log);
}

static void finish(void *data)
{
	struct kunit *test = data;
	u64 broken;

	KUNIT_EXPECT_EQ(test, pmusim_inject(PMU_TEST_CPU, "heal"), 0);
	broken = pmusim_call(PMU_TEST_CPU, end, NULL);

	KUNIT_EXPECT_EQ(test, broken, 0);
	KUNIT_EXPECT_EQ(test, pmu_test_delta(test, unknown_nmis), fixture.unknown_nmis);
	if (!fixture.faults_allowed)
		KUNIT_EXPECT_EQ(test, absorbed_faults(), fixture.faults_at_start);
}

/**
 * pmu_test_init_any - Set the fixture up, or skip the case if there is no simulator
 * @test:	The case
 *
 * Return: 0 or a negative error.
 */
int pmu_test_init_any(struct kunit *test)
{
	int err;

	if (!pmusim_machine())
		kunit_skip(test, "needs the simulated PMU; boot with pmusim=");

	err = set_cpus_allowed_ptr(current, cpumask_of(PMU_TEST_CPU));
	if (err)
		return err;

	pmu_test_raw_type = x86_get_pmu(PMU_TEST_CPU)->type;
	fixture.unknown_nmis = 0;
	fixture.faults_at_start = absorbed_faults();
	fixture.faults_allowed = false;
	return pmusim_call(PMU_TEST_CPU, begin, NULL) ?:
	       kunit_add_action_or_reset(test, finish, test);
}

/**
 * pmu_test_init - pmu_test_init_any(), for the Intel and AMD drivers only
 * @test:	The case
 *
 * Return: 0 or a negative error.
 */
int pmu_test_init(struct kunit *test)
{
	if (pmusim_machine() && pmu_test_has(PMU_TEST_ZHAOXIN))
		kunit_skip(test, "needs an Intel or AMD machine");
	return pmu_test_init_any(test);
}

/**
 * pmu_test_expect_report - Tell readers of the log about a deliberate complaint
 * @text:	Part of the warning that the case is about to provoke
 */
void pmu_test_expect_report(const char *text)
{
	pr_info("pmusim: expect: %s\n", text);
}

/**
 * pmu_test_expect_unknown_nmis - Announce NMIs that nobody will claim
 * @count:	How many the case must end with
 */
void pmu_test_expect_unknown_nmis(u64 count)
{
	fixture.unknown_nmis = count;
	if (count)
		pmu_test_expect_report("NMI received for unknown reason");
}

/**
 * pmu_test_allow_faults - Announce that a register will step back or be cleared
 */
void pmu_test_allow_faults(void)
{
	fixture.faults_allowed = true;
}

/**
 * pmu_test_max_period - Find out how far the drivers let a counter run
 *
 * Return: The most events between two PMIs of a core counter.
 */
u64 pmu_test_max_period(void)
{
	const struct pmusim_machine *machine = pmusim_machine();

	return BIT_ULL(machine->vendor == PMUSIM_INTEL && !machine->full_width ? 31 : 47) - 1;
}

/**
 * pmu_test_start - Look back at the simulator
 *
 * Return: A copy from when the case began. Its uncore is the live one.
 */
const struct pmusim_cpu *pmu_test_start(void)
{
	return &fixture.start;
}

static long copy(struct pmusim_cpu *sim, void *data)
{
	fixture.now = *sim;
	return 0;
}

/**
 * pmu_test_now - Look at the simulator, without counting as an access
 * @test:	The case
 *
 * Return: A copy, which the next call overwrites. Its uncore is the live one.
 */
const struct pmusim_cpu *pmu_test_now(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, pmusim_call(PMU_TEST_CPU, copy, NULL), 0);
	return &fixture.now;
}

/**
 * pmu_test_truth - Read the true count of an event
 * @test:	The case
 * @signal:	The event
 * @rings:	Where. Each set of rings rounds on its own, so give the event's.
 *
 * Return: How often it has occurred during the case.
 */
u64 pmu_test_truth(struct kunit *test, enum pmusim_signal signal, enum pmusim_rings rings)
{
	return pmusim_workload_count(&pmu_test_now(test)->core.workload, signal, rings) -
	       pmusim_workload_count(&fixture.start.core.workload, signal, rings);
}

/**
 * pmu_test_address - Find out where an instruction of pmu_test_retire() lies
 * @ring:	PMUSIM_USER or PMUSIM_KERNEL
 * @nth:	Which of those that the case retires there, counting from 1
 *
 * Return: The address that a precise sample of it must have.
 */
u64 pmu_test_address(enum pmusim_rings ring, u64 nth)
{
	return (ring == PMUSIM_USER ? PMUSIM_USER_TEXT : PMUSIM_KERNEL_TEXT) +
	       (fixture.start.core.workload.retired[ring] + nth - 1) % PMUSIM_TEXT_SIZE;
}

/**
 * pmu_test_resume - Do to a PMU without events what suspend to RAM does to the boot CPU's
 * @test:	The case
 */
void pmu_test_resume(struct kunit *test)
{
	pmu_test_inject(test, "power-off");
	scoped_guard(irqsave) {
		perf_restore_debug_store();
		perf_events_lapic_init();
	}
}

static void write_sysctl(struct vfsmount *proc, const char *path, int value)
{
	struct file *file = file_open_root_mnt(proc, path, O_WRONLY, 0);
	loff_t pos = 0;
	char text[16];
	int len;

	if (WARN_ON(IS_ERR(file)))
		return;

	len = scnprintf(text, sizeof(text), "%d", value);
	WARN_ON(kernel_write(file, text, len, &pos) != len);
	__fput_sync(file);
}

/* The rate cannot be written while the kernel is told not to adjust it. */
static void set_sample_rate(void *rate)
{
	struct file_system_type *type = get_fs_type("proc");
	struct vfsmount *proc;

	if (WARN_ON(!type))
		return;
	proc = kern_mount(type);
	put_filesystem(type);
	if (WARN_ON(IS_ERR(proc)))
		return;

	write_sysctl(proc, "sys/kernel/perf_cpu_time_max_percent", 25);
	write_sysctl(proc, "sys/kernel/perf_event_max_sample_rate", (long)rate);
	write_sysctl(proc, "sys/kernel/perf_cpu_time_max_percent", 0);
	kern_unmount(proc);
}

/**
 * pmu_test_throttle_every_sample - Allow one sample in each tick, for the rest of the case
 * @test:	The case
 */
void pmu_test_throttle_every_sample(struct kunit *test)
{
	void *old = (void *)(long)sysctl_perf_event_sample_rate;

	KUNIT_ASSERT_EQ(test, kunit_add_action(test, set_sample_rate, old), 0);
	set_sample_rate((void *)HZ);
}

struct hook {
	pmu_test_access_fn	fn;
	void			*data;
};

static long set_hook(struct pmusim_cpu *sim, void *data)
{
	const struct hook *hook = data;

	sim->on_access = hook->fn;
	sim->on_access_data = hook->data;
	return 0;
}

static void remove_hook(void *data)
{
	pmusim_call(PMU_TEST_CPU, set_hook, &(struct hook){ });
}

/**
 * pmu_test_on_access - Set &pmusim_cpu.on_access for the rest of the case
 * @test:	The case
 * @fn:		The hook, or NULL to remove it sooner
 * @data:	For the hook. The case's stack goes away too soon to hold it.
 */
void pmu_test_on_access(struct kunit *test, pmu_test_access_fn fn, void *data)
{
	kunit_remove_action(test, remove_hook, NULL);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, remove_hook, NULL), 0);
	KUNIT_ASSERT_EQ(test, pmusim_call(PMU_TEST_CPU, set_hook, &(struct hook){ fn, data }), 0);
}

/**
 * pmu_test_run_check - Run the &struct pmu_test_check that is the parameter
 * @test:	The case
 */
void pmu_test_run_check(struct kunit *test)
{
	const struct pmu_test_check *check = test->param_value;

	check->run(test);
}
