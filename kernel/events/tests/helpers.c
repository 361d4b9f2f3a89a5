// SPDX-License-Identifier: GPL-2.0-only
/* KUnit helpers for perf events and groups. */
#include <kunit/perf_event.h>
#include <linux/device.h>
#include <linux/fdtable.h>
#include <linux/file.h>
#include <linux/mman.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "../internal.h"

u32 pmu_test_raw_type = PERF_TYPE_RAW;

static void aim_at_cpu(struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_RAW)
		attr->type = pmu_test_raw_type;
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

	aim_at_cpu(attr);
	perf = perf_event_create_kernel_counter(attr, PMU_TEST_CPU, NULL, count_sample, event);
	KUNIT_ASSERT_NOT_ERR_OR_NULL_MSG(test, perf, "type %u, config %#llx", attr->type,
					 attr->config);
	event->perf = perf;
	return event;
}

/* A case can open thousands of events, so they share one mapping. */
static void __user *attr_mapping;

static void forget_mapping(void *data)
{
	attr_mapping = NULL;
}

static void __user *user_attr(struct kunit *test, struct perf_event_attr *attr)
{
	unsigned long addr;

	if (!attr_mapping) {
		addr = kunit_vm_mmap(test, NULL, 0, sizeof(*attr), PROT_READ | PROT_WRITE,
				     MAP_ANONYMOUS | MAP_PRIVATE, 0);
		KUNIT_ASSERT_TRUE(test, addr && !IS_ERR_VALUE(addr));
		KUNIT_ASSERT_EQ(test, kunit_add_action(test, forget_mapping, NULL), 0);
		attr_mapping = (void __user *)addr;
	}
	KUNIT_ASSERT_EQ(test, copy_to_user(attr_mapping, attr, sizeof(*attr)), 0);
	return attr_mapping;
}

/* Kernel threads share their descriptors, so none stays open. */
static struct file *open_file(void __user *attr, pid_t pid, struct file *leader)
{
	int fd, group_fd = -1;
	struct file *file;

	if (leader) {
		group_fd = get_unused_fd_flags(O_CLOEXEC);
		if (group_fd < 0)
			return ERR_PTR(group_fd);
		fd_install(group_fd, get_file(leader));
	}

	fd = do_perf_event_open(attr, pid, PMU_TEST_CPU, group_fd, PERF_FLAG_FD_CLOEXEC);
	if (leader)
		close_fd(group_fd);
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
	aim_at_cpu(attr);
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
