/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every change to the system goes through here. A trial notes it in shared
 * memory first, so that it is undone however the trial ends.
 */
#ifndef DIAGNOSE_CHANGES_H
#define DIAGNOSE_CHANGES_H

#include <stdbool.h>

void changes_start(void);

/* After each trial */
void changes_undo(void);

/* At the end of the run. Returns whether all is as it was, and complains if not. */
bool changes_finish(void);

/* kernel.perf_event_max_sample_rate */
long sample_rate(void);

/* For a trial. This one does nothing if the kernel refuses. */
void lower_sample_rate(long rate);

/* Returns a descriptor of a new, empty cgroup. */
int make_cgroup(const char *parent);

bool can_take_offline(int cpu);
void set_online(int cpu, bool online);

#endif /* DIAGNOSE_CHANGES_H */
