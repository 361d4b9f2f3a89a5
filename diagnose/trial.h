/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A trial is one attempt at a probe or a measurement. It has a process of its
 * own, bound to one CPU, and so need not close, unmap or reap anything.
 */
#ifndef DIAGNOSE_TRIAL_H
#define DIAGNOSE_TRIAL_H

#include <stdbool.h>
#include <stdnoreturn.h>
#include <sys/types.h>

#include "util.h"

enum outcome {
	SHOWN,
	NOT_SHOWN,
	MEASURED,
	SPOILED,
	NOT_TRIED,
};

struct result {
	enum outcome	outcome;
	char		text[240];
};

/* Whether --risky was given */
extern bool risky;

/*
 * Returns only in a new process that will run the trials. The calling one
 * stays behind, so that the other can still undo its changes if that is killed.
 */
void trials_start(void);

/* Repeat a trial until its outcomes agree. The result is never SPOILED. */
struct result trials_run(void (*trial)(void));

/* Each of these ends a trial, with the evidence or the reason. */
noreturn void verdict(bool shown, const char *format, ...) __printf(2, 3);
noreturn void measured(const char *format, ...) __printf(1, 2);
noreturn void give_up(const char *format, ...) __printf(1, 2);
noreturn void try_again(const char *format, ...) __printf(1, 2);

/* Give up without --risky. @harm completes "it can ...". */
void need_risky(const char *harm);

/* A context switch reloads the counters, which hides many a fault. */
void watch_switches(void);
long switches_seen(void);
void need_no_switch(void);

/* Let the kernel's threads finish what trials have given them to do, and then watch. */
void settle(void);

/* fork() and waitpid() for a helper, which may end the trial like its parent */
pid_t helper_fork(void);
void helper_wait(pid_t pid);

#endif /* DIAGNOSE_TRIAL_H */
