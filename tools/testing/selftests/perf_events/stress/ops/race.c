// SPDX-License-Identifier: GPL-2.0
/*
 * Operations during which real instructions count, so that a counter can
 * overflow at any instruction of the driver.
 */
#include "ops.h"

static bool soon, wanted;

void race_next(bool race)
{
	/* The oracle knows what real instructions count only if that is at a fixed rate. */
	wanted = race && !sim_has_real_events();
	race_forget();
}

/* Have the next operation race. */
void race_soon(void)
{
	soon = true;
}

bool race_is_due(void)
{
	bool due = soon;

	soon = false;
	return due;
}

void race_begin(struct event *target)
{
	int cpu = tasks[0].cpu;

	if (!wanted)
		return;

	if (target && target->cpu != ANY && !cpu_offline[target->cpu])
		cpu = target->cpu;

	nmis_before_work(cpu);
	wanted = false;
	race_start(cpu, target);
}
