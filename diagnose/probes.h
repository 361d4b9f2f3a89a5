/* SPDX-License-Identifier: GPL-2.0 */
/* The trials. probes.c says what each is for. */
#ifndef DIAGNOSE_PROBES_H
#define DIAGNOSE_PROBES_H

#include <stdbool.h>

struct probe {
	const char	*name;
	void		(*trial)(void);
	const char	*posting;
	const char	*fault;
};

struct measurement {
	const char	*name;
	void		(*trial)(void);
	/* It is made on each type of core. */
	bool		per_core;
};

/* Each ends with an entry that has no name. */
extern const struct probe probes[];
extern const struct measurement measurements[];

void probe_rdpmc_leak(void);
void probe_rdpmc_pair(void);
void probe_rdpmc_reset(void);

void probe_throttle_member(void);
void probe_throttle_stuck(void);
void probe_throttle_task_clock(void);
void probe_throttle_cpu_clock(void);
void probe_throttle_read(void);
void probe_throttle_fixed(void);
void probe_throttle_msr(void);
void probe_throttle_energy(void);
void probe_throttle_uncore(void);
void probe_throttle_page(void);
void probe_frequency_gap(void);

void probe_group_join(void);
void probe_group_move(void);
void probe_group_guest_lbr(void);
void probe_group_order(void);

void probe_branch_depth(void);
void probe_branch_refused(void);
void probe_branch_foreign(void);

void probe_cgroup_start(void);
void probe_cgroup_task(void);
void probe_cgroup_first(void);
void probe_cgroup_remote(void);

void probe_fork_breakpoint(void);
void probe_fork_any_thread(void);
void probe_fork_metric(void);
void probe_fork_group(void);
void probe_child_time(void);
void probe_child_swap(void);
void probe_child_reset(void);
void probe_child_lost(void);
void probe_exec_metric(void);

void probe_pebs_period(void);
void probe_pebs_read(void);
void probe_pebs_registers(void);

void probe_topdown_phases(void);
void probe_topdown_join(void);
void probe_topdown_page(void);
void probe_topdown_leak(void);
void probe_topdown_leader(void);

void probe_poll_iio(void);
void probe_poll_energy(void);
void probe_uncore_die(void);

void probe_hotplug_scope(void);
void probe_hotplug_leader(void);
void probe_hotplug_disabled(void);

void probe_late_pmi(void);

void measure_skid(void);
void measure_latency(void);
void measure_status(void);
void measure_metrics_sum(void);
void measure_metrics_rounding(void);
void measure_iio_clocks(void);
void measure_switch(void);

#endif /* DIAGNOSE_PROBES_H */
