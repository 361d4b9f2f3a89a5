// SPDX-License-Identifier: GPL-2.0-only
/* A KUnit fixture that drives the real PMU drivers on the simulator. */
#include <linux/fdtable.h>
#include <linux/file.h>
#include <linux/mman.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "../perf_event.h"
#include "fixture.h"

/* There is one simulator, and KUnit runs one case at a time. */
static struct {
	struct pmusim_cpu	start;
	struct pmusim_uncore	start_uncore;
	struct pmusim_cpu	now;
	u64			unknown_nmis;
	u64			faults_at_start;
	bool			faults_allowed;
	void __user		*user_attr;
} fixture;

static u64 broken_rules(const struct pmusim_log *log)
{
	u64 sum = 0;

	for (unsigned int rule = 0; rule < PMUSIM_NR_RULES; rule++)
		sum += log->count[rule];
	return sum;
}

/**
 * pmu_test_figure - Read a file of a PMU's sysfs directory "accounting"
 * @dev:	The PMU's device
 * @file:	"rollbacks" or "resets"
 *
 * Return: Its number, or 0 if the PMU has no such file.
 */
u64 pmu_test_figure(struct device *dev, const char *file)
{
	const struct attribute_group *const *group;
	struct pmu *pmu = dev_get_drvdata(dev);
	static char page[PAGE_SIZE] __aligned(PAGE_SIZE);
	struct device_attribute *attr;
	u64 figure;

	for (group = pmu->attr_groups; group && *group; group++) {
		if (!(*group)->name || strcmp((*group)->name, "accounting"))
			continue;

		for (unsigned int i = 0; (*group)->attrs[i]; i++) {
			attr = container_of((*group)->attrs[i], struct device_attribute, attr);
			if (!strcmp(attr->attr.name, file) && attr->show(dev, attr, page) > 0 &&
			    !kstrtou64(page, 10, &figure))
				return figure;
		}
	}
	return 0;
}

static int add_faults(struct device *dev, void *sum)
{
	*(u64 *)sum += pmu_test_figure(dev, "rollbacks") + pmu_test_figure(dev, "resets");
	return 0;
}

/* A driver that absorbs faults can hide its own bugs that way too. */
static u64 absorbed_faults(void)
{
	struct device *core = x86_get_static_pmu()->dev;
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

	fixture.unknown_nmis = 0;
	fixture.faults_at_start = absorbed_faults();
	fixture.faults_allowed = false;
	fixture.user_attr = NULL;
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
	if (pmusim_machine() && pmusim_machine()->zhaoxin)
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

static void count_sample(struct perf_event *perf, struct perf_sample_data *data,
			 struct pt_regs *regs)
{
	struct pmu_test_event *event = perf->overflow_handler_context;

	event->samples++;
	if (event->on_sample)
		event->on_sample(event, data, regs);
}

static void release_event(void *data)
{
	struct pmu_test_event *event = data;

	if (event->file)
		__fput_sync(event->file);
	else if (event->perf)
		perf_event_release_kernel(event->perf);
	event->file = NULL;
	event->perf = NULL;
}

static struct pmu_test_event *new_event(struct kunit *test)
{
	struct pmu_test_event *event = kunit_kzalloc(test, sizeof(*event), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, event);
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, release_event, event), 0);
	return event;
}

/**
 * pmu_test_create - Create a kernel counter, or end the case
 * @test:	The case
 * @attr:	The event
 *
 * Return: The event, which lasts until pmu_test_close() or the end of the case.
 */
struct pmu_test_event *pmu_test_create(struct kunit *test, struct perf_event_attr *attr)
{
	struct pmu_test_event *event = new_event(test);
	struct perf_event *perf;

	perf = perf_event_create_kernel_counter(attr, PMU_TEST_CPU, NULL, count_sample, event);
	KUNIT_ASSERT_NOT_ERR_OR_NULL_MSG(test, perf, "type %u, config %#llx", attr->type,
					 attr->config);
	event->perf = perf;
	return event;
}

static void __user *user_attr(struct kunit *test, struct perf_event_attr *attr)
{
	unsigned long addr;

	if (!fixture.user_attr) {
		addr = kunit_vm_mmap(test, NULL, 0, sizeof(*attr), PROT_READ | PROT_WRITE,
				     MAP_ANONYMOUS | MAP_PRIVATE, 0);
		KUNIT_ASSERT_TRUE(test, addr && !IS_ERR_VALUE(addr));
		fixture.user_attr = (void __user *)addr;
	}
	KUNIT_ASSERT_EQ(test, copy_to_user(fixture.user_attr, attr, sizeof(*attr)), 0);
	return fixture.user_attr;
}

long __x64_sys_perf_event_open(const struct pt_regs *regs);

/* Kernel threads share their descriptors, so none stays open. */
static struct file *open_file(void __user *attr, pid_t pid, struct file *leader)
{
	struct pt_regs regs = {
		.di	= (unsigned long)attr,
		.si	= pid,
		.dx	= PMU_TEST_CPU,
		.r10	= -1,
		.r8	= PERF_FLAG_FD_CLOEXEC,
	};
	struct file *file;
	int fd;

	if (leader) {
		fd = get_unused_fd_flags(O_CLOEXEC);
		if (fd < 0)
			return ERR_PTR(fd);
		fd_install(fd, get_file(leader));
		regs.r10 = fd;
	}

	fd = __x64_sys_perf_event_open(&regs);
	if (leader)
		close_fd(regs.r10);
	if (fd < 0)
		return ERR_PTR(fd);

	file = perf_event_get(fd);
	close_fd(fd);
	return file;
}

static struct pmu_test_event *try_open(struct kunit *test, struct perf_event_attr *attr, pid_t pid,
				       struct pmu_test_event *leader)
{
	struct pmu_test_event *event = new_event(test);
	struct file *file;

	KUNIT_ASSERT_TRUE_MSG(test, !leader || leader->file, "a kernel counter cannot lead");
	file = open_file(user_attr(test, attr), pid, leader ? leader->file : NULL);
	if (IS_ERR(file))
		return ERR_CAST(file);

	event->file = file;
	event->perf = file->private_data;
	WRITE_ONCE(event->perf->overflow_handler_context, event);
	WRITE_ONCE(event->perf->overflow_handler, count_sample);
	return event;
}

/**
 * pmu_test_try_open - Open an event that can lead or join a group
 * @test:	The case
 * @attr:	The event
 * @leader:	An event from here to join, or NULL
 *
 * Kernel counters cannot form groups, so this makes the system call.
 *
 * Return: As pmu_test_create(), or the error of perf_event_open(2).
 */
struct pmu_test_event *pmu_test_try_open(struct kunit *test, struct perf_event_attr *attr,
					 struct pmu_test_event *leader)
{
	return try_open(test, attr, -1, leader);
}

/**
 * pmu_test_open_task - pmu_test_open() for an event that follows a task
 * @test:	The case
 * @attr:	The event
 * @task:	The task, or NULL for whatever runs on PMU_TEST_CPU
 * @leader:	An event from here to join, or NULL
 *
 * Return: As pmu_test_create().
 */
struct pmu_test_event *pmu_test_open_task(struct kunit *test, struct perf_event_attr *attr,
					  struct task_struct *task, struct pmu_test_event *leader)
{
	struct pmu_test_event *event = try_open(test, attr, task ? task_pid_vnr(task) : -1, leader);

	KUNIT_ASSERT_NOT_ERR_OR_NULL_MSG(test, event, "type %u, config %#llx", attr->type,
					 attr->config);
	return event;
}

/**
 * pmu_test_open - pmu_test_try_open(), ending the case if it fails
 * @test:	The case
 * @attr:	The event
 * @leader:	An event from here to join, or NULL
 *
 * Return: As pmu_test_create().
 */
struct pmu_test_event *pmu_test_open(struct kunit *test, struct perf_event_attr *attr,
				     struct pmu_test_event *leader)
{
	return pmu_test_open_task(test, attr, NULL, leader);
}

/**
 * pmu_test_close - Close an event before the case ends
 * @test:	The case
 * @event:	The event. Its samples can still be looked at.
 */
void pmu_test_close(struct kunit *test, struct pmu_test_event *event)
{
	kunit_release_action(test, release_event, event);
}

/**
 * pmu_test_read - Read an event
 * @event:	The event
 *
 * Return: Its count, not scaled.
 */
u64 pmu_test_read(struct pmu_test_event *event)
{
	u64 enabled, running;

	return perf_event_read_value(event->perf, &enabled, &running);
}

/**
 * pmu_test_find_type - Look a PMU up
 * @test:	The case
 * @name:	Its name in sysfs, such as "uncore_iio_0"
 *
 * Return: Its perf_event_attr::type, or -ENOENT.
 */
int pmu_test_find_type(struct kunit *test, const char *name)
{
	struct perf_event_attr attr = PMU_TEST_ATTR(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	struct pmu_test_event *any = pmu_test_create(test, &attr);
	struct device *dev;
	int type;

	/* The core keeps its bus to itself, but every PMU is on it. */
	KUNIT_ASSERT_NOT_NULL(test, any->perf->pmu->dev);
	dev = bus_find_device_by_name(any->perf->pmu->dev->bus, NULL, name);
	pmu_test_close(test, any);
	if (!dev)
		return -ENOENT;

	type = ((struct pmu *)dev_get_drvdata(dev))->type;
	put_device(dev);
	return type;
}

/**
 * pmu_test_type - pmu_test_find_type(), ending the case if it fails
 * @test:	The case
 * @name:	The PMU's name
 *
 * Return: Its perf_event_attr::type.
 */
u32 pmu_test_type(struct kunit *test, const char *name)
{
	int type = pmu_test_find_type(test, name);

	KUNIT_ASSERT_GE_MSG(test, type, 0, "no PMU is named %s", name);
	return type;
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
 * pmu_test_listed - Look for a machine in a list
 * @machine:	The machine
 * @machines:	Names separated by spaces, or NULL for all
 *
 * Return: True if it is there.
 */
bool pmu_test_listed(const struct pmusim_machine *machine, const char *machines)
{
	if (!machines)
		return true;

	while (*machines) {
		size_t len = strcspn(machines, " ");

		if (len == strlen(machine->name) && !strncmp(machines, machine->name, len))
			return true;
		machines = skip_spaces(machines + len);
	}
	return false;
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
