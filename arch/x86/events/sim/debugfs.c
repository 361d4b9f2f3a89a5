// SPDX-License-Identifier: GPL-2.0-only
/* Simulated PMU: the control files under /sys/kernel/debug/pmusim. */
#include <linux/cpu.h>
#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "names.h"
#include "pmusim.h"

static const char * const access_names[PMUSIM_NR_ACCESSES] = {
	[PMUSIM_RDMSR]			= "rdmsr",
	[PMUSIM_WRMSR]			= "wrmsr",
	[PMUSIM_RDPMC]			= "rdpmc",
	[PMUSIM_USER_RDPMC]		= "user-rdpmc",
	[PMUSIM_LVTPC_WRITE]		= "lvtpc-writes",
};

static const char * const log_names[PMUSIM_NR_RULES + 1] = {
	[PMUSIM_RULE_MISPLACED]		= "rule-misplaced",
	[PMUSIM_RULE_UNPAIRED]		= "rule-unpaired",
	[PMUSIM_RULE_RESERVED]		= "rule-reserved",
	[PMUSIM_RULE_METRICS_ORDER]	= "rule-metrics-order",
	[PMUSIM_RULE_METRICS_STALE]	= "rule-metrics-stale",
	[PMUSIM_RULE_PEBS_BUFFER]	= "rule-pebs-buffer",
	[PMUSIM_UNMODELLED]		= "unmodelled-events",
};

/* What has no synthetic rate */
static const struct {
	const char	*name;
	u32		actions;
} real_truths[] = {
	{ "conditional-branches",	PMUSIM_RETIRED(PMUSIM_BR_COND) },
	{ "taken-branches",		PMUSIM_RETIRED(PMUSIM_BR_TAKEN) },
	{ "returns",			PMUSIM_RETIRED(PMUSIM_BR(RETURN)) },
	{ "far-branches",		PMUSIM_RETIRED(PMUSIM_BR(FAR)) },
};

/* Each report is written inside the simulator, so it shows a single instant. */
struct report {
	struct seq_file		*m;
	struct pmusim_cpu	*sim;
};

static long write_stats(struct pmusim_cpu *sim, void *m)
{
	unsigned int i;
	u64 broken = 0;

	for (i = 0; i < PMUSIM_NR_ACCESSES; i++)
		seq_printf(m, "%s %llu\n", access_names[i], sim->accesses[i]);

	seq_printf(m, "overflows %llu\n", sim->core.overflows);
	seq_printf(m, "pmis %llu\n", sim->core.pmis);
	seq_printf(m, "pmis-masked %llu\n", sim->core.pmis_masked);
	seq_printf(m, "pmis-in-flight %u\n", sim->core.nr_in_flight);
	seq_printf(m, "unknown-nmis %llu\n", sim->unknown_nmis);
	seq_printf(m, "foreign-nmis %llu\n", sim->foreign_nmis);
	seq_printf(m, "swallowed-nmis %llu\n", sim->swallowed_nmis);
	seq_printf(m, "port-reads %llu\n", sim->port_reads);
	seq_printf(m, "pebs-records %llu\n", sim->core.pebs.records);
	seq_printf(m, "pebs-dropped %llu\n", sim->core.pebs.dropped);
	seq_printf(m, "pebs-uncounted %llu\n", sim->core.pebs.uncounted);
	seq_printf(m, "ibs-fetch-samples %llu\n", sim->core.ibs[PMUSIM_IBS_FETCH].samples);
	seq_printf(m, "ibs-op-samples %llu\n", sim->core.ibs[PMUSIM_IBS_OP].samples);

	for (i = 0; i < ARRAY_SIZE(log_names); i++) {
		u64 count = sim->core.log.count[i] + sim->uncore->log.count[i];

		seq_printf(m, "%s %llu\n", log_names[i], count);
		broken += i < PMUSIM_NR_RULES ? count : 0;
	}
	seq_printf(m, "broken-rules %llu\n", broken);
	return 0;
}

static bool write_uncore_truth(const struct pmusim_item *item, void *data)
{
	struct report *report = data;
	u64 now = report->sim->uncore->now;

	if (item->flow)
		seq_printf(report->m, "%s %llu\n", item->name, pmusim_flow_total(item->flow, now));
	else if (item->box && item->idx == PMUSIM_BOX_CLOCK)
		seq_printf(report->m, "%s %llu\n", item->name, pmusim_box_clock(item->box, now));
	return false;
}

static long write_truth(struct pmusim_cpu *sim, void *m)
{
	const struct pmusim_workload *workload = &sim->core.workload;
	struct report report = { m, sim };

	for (int signal = 0; signal < PMUSIM_NR_SIGNALS; signal++) {
		seq_printf(m, "%s %llu %llu %llu\n", pmusim_signal_names[signal],
			   pmusim_workload_count(workload, signal, PMUSIM_BOTH),
			   pmusim_workload_count(workload, signal, PMUSIM_USER),
			   pmusim_workload_count(workload, signal, PMUSIM_KERNEL));
	}

	for (int i = 0; i < ARRAY_SIZE(real_truths) && sim->core.machine->real; i++) {
		seq_printf(m, "%s %llu %llu %llu\n", real_truths[i].name,
			   pmusim_workload_real(workload, real_truths[i].actions, PMUSIM_BOTH),
			   pmusim_workload_real(workload, real_truths[i].actions, PMUSIM_USER),
			   pmusim_workload_real(workload, real_truths[i].actions, PMUSIM_KERNEL));
	}

	pmusim_visit_items(sim, write_uncore_truth, &report);
	return 0;
}

static bool write_counter(const struct pmusim_item *item, void *data)
{
	struct report *report = data;
	u64 value, select = 0;

	if (item->flow)
		return false;

	if (item->box) {
		value = pmusim_box_read(item->box, item->idx, report->sim->uncore->now);
		if (item->idx < PMUSIM_BOX_CLOCK)
			select = item->box->select[item->idx];
	} else if (item->meters) {
		const struct pmusim_meter *meter = &item->meters->meter[item->idx];

		value = pmusim_meter_read(item->meters, meter, report->sim->uncore->now);
		select = meter->select;
	} else {
		value = report->sim->core.counters[item->idx].value;
		select = report->sim->core.counters[item->idx].select;
	}

	seq_printf(report->m, "%s 0x%llx 0x%llx\n", item->name, value, select);
	return false;
}

static long write_registers(struct pmusim_cpu *sim, void *m)
{
	struct report report = { m, sim };

	if (pmusim_has_global_regs(sim->core.machine)) {
		seq_printf(m, "control 0x%llx\n", sim->core.global_ctrl);
		seq_printf(m, "status 0x%llx\n", sim->core.status);
	}
	seq_printf(m, "lvtpc 0x%x\n", sim->core.lvtpc);

	pmusim_visit_items(sim, write_counter, &report);
	return 0;
}

static int report_show(struct seq_file *m, void *unused)
{
	guard(cpus_read_lock)();
	return pmusim_call(debugfs_get_aux_num(m->file), m->private, m);
}

/* With a smaller buffer seq_read() would start over, at a later instant. */
static int report_open(struct inode *inode, struct file *file)
{
	return single_open_size(file, report_show, inode->i_private, 4 * PAGE_SIZE);
}

static const struct file_operations report_fops = {
	.open		= report_open,
	.read		= seq_read,
	.llseek		= seq_lseek,
	.release	= single_release,
};

static ssize_t inject_write(struct file *file, const char __user *buf, size_t count, loff_t *pos)
{
	char *line __free(kfree) = memdup_user_nul(buf, min(count, PAGE_SIZE));

	if (IS_ERR(line))
		return PTR_ERR(line);
	if (strlen(line) != count)
		return -EINVAL;

	guard(cpus_read_lock)();
	return pmusim_inject(debugfs_get_aux_num(file), "%s", line) ?: count;
}

static const struct debugfs_short_fops inject_fops = {
	.write		= inject_write,
};

static int machine_show(struct seq_file *m, void *unused)
{
	seq_printf(m, "%s\n", pmusim_machine()->name);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(machine);

static int __init pmusim_debugfs_init(void)
{
	struct dentry *root, *dir;
	static u8 kvm, real;
	unsigned int cpu;
	char name[16];

	if (!pmusim_machine())
		return 0;

	root = debugfs_create_dir("pmusim", NULL);
	debugfs_create_file("machine", 0444, root, NULL, &machine_fops);
	kvm = pmusim_machine()->kvm;
	debugfs_create_u8("kvm", 0444, root, &kvm);
	real = pmusim_machine()->real;
	debugfs_create_u8("real", 0444, root, &real);

	for_each_possible_cpu(cpu) {
		snprintf(name, sizeof(name), "cpu%u", cpu);
		dir = debugfs_create_dir(name, root);
		debugfs_create_file_aux_num("inject", 0200, dir, NULL, cpu, &inject_fops);
		debugfs_create_file_aux_num("stats", 0400, dir, write_stats, cpu, &report_fops);
		debugfs_create_file_aux_num("truth", 0400, dir, write_truth, cpu, &report_fops);
		debugfs_create_file_aux_num("registers", 0400, dir, write_registers, cpu,
					    &report_fops);
	}
	return 0;
}
device_initcall(pmusim_debugfs_init);
