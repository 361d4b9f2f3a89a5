// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "changes.h"
#include "machine.h"
#include "trial.h"

/* The first two keep a run under two minutes, whatever happens. */
#define RUN_LIMIT	(100 * SEC)
#define TRIAL_LIMIT	(10 * SEC)
#define PROBE_LIMIT	(2 * SEC)
#define MAX_SPOILED	30

/* This many trials decide if they agree. Otherwise it takes MAX_VOTES. */
#define MIN_VOTES	3
#define MAX_VOTES	12

bool risky;

static struct result *shared;
static sigset_t awaited;
static __u64 time_used;
static long switches;

static noreturn void end(enum outcome outcome, const char *format, va_list args)
{
	vsnprintf(shared->text, sizeof(shared->text), format, args);
	shared->outcome = outcome;
	_exit(1);
}

void verdict(bool shown, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	end(shown ? SHOWN : NOT_SHOWN, format, args);
}

void measured(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	end(MEASURED, format, args);
}

void give_up(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	end(NOT_TRIED, format, args);
}

void try_again(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	end(SPOILED, format, args);
}

void need_risky(const char *harm)
{
	if (!risky)
		give_up("it can %s, so it takes --risky", harm);
}

static long count_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

void watch_switches(void)
{
	switches = count_switches();
}

long switches_seen(void)
{
	return count_switches() - switches;
}

void need_no_switch(void)
{
	if (switches_seen())
		try_again("other tasks kept taking the CPU");
}

void settle(void)
{
	sleep_for(8 * machine.tick);
	watch_switches();
}

pid_t helper_fork(void)
{
	pid_t pid = fork();

	if (pid < 0)
		give_up("fork() failed: %m");
	return pid;
}

void helper_wait(pid_t pid)
{
	int status;

	if (waitpid(pid, &status, 0) != pid || status)
		_exit(1);
}

static noreturn void wait_for_worker(pid_t worker)
{
	int status;

	while (!waitpid(worker, &status, WNOHANG)) {
		int number = sigwaitinfo(&awaited, NULL);

		if (number > 0 && number != SIGCHLD)
			kill(worker, number);
	}
	_exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

void trials_start(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT };
	pid_t worker, parent = getpid();
	sigset_t all;

	sigemptyset(&awaited);
	sigaddset(&awaited, SIGCHLD);
	sigaddset(&awaited, SIGTERM);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++) {
		/* As under nohup */
		if (signal(fatal[i], SIG_IGN) != SIG_IGN)
			sigaddset(&awaited, fatal[i]);
	}
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &awaited, NULL);

	worker = fork();
	if (worker < 0)
		err(1, "fork()");
	if (worker)
		wait_for_worker(worker);

	/* Out of reach of a signal to the caller's process group */
	setsid();
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != parent)
		_exit(1);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	shared = shared_memory(sizeof(*shared));
}

static noreturn void be_trial(void (*trial)(void), bool after_spoiled)
{
	sigset_t none;

	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ });
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);

	/* Fewer trials are preempted, if this is allowed. */
	setpriority(PRIO_PROCESS, 0, -20);
	move_to(core->cpu);
	if (after_spoiled)
		settle();
	watch_switches();
	trial();
	_exit(1);
}

/* Returns the signal that has ended the wait, SIGALRM for a timeout, or 0. */
static int wait_for_trial(pid_t pid, __u64 deadline)
{
	for (__u64 time = now(); time < deadline; time = now()) {
		struct timespec left = { (deadline - time) / SEC, (deadline - time) % SEC };
		int number = sigtimedwait(&awaited, NULL, &left);
		siginfo_t info = { };

		if (number > 0 && number != SIGCHLD)
			return number;

		/* Left unreaped, so that its ID still names its process group. */
		waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT);
		if (info.si_pid)
			return 0;
	}
	return SIGALRM;
}

static struct result run_once(void (*trial)(void), bool after_spoiled)
{
	__u64 start = now();
	int number;
	pid_t pid;

	if (time_used > RUN_LIMIT)
		return (struct result){ NOT_TRIED, "the run's time was up" };

	*shared = (struct result){ NOT_TRIED, "the trial died" };
	pid = fork();
	if (pid < 0)
		return (struct result){ NOT_TRIED, "fork() failed" };
	if (!pid)
		be_trial(trial, after_spoiled);

	setpgid(pid, pid);
	number = wait_for_trial(pid, start + TRIAL_LIMIT);
	kill(-pid, SIGKILL);
	while (waitpid(-pid, NULL, 0) > 0)
		;
	changes_undo();
	time_used += now() - start;

	if (number == SIGALRM)
		return (struct result){ NOT_TRIED, "the trial took too long" };
	if (number) {
		changes_finish();
		errx(128 + number, "stopped by a signal");
	}
	return *shared;
}

struct result trials_run(void (*trial)(void))
{
	struct result last[NOT_TRIED + 1] = { }, result;
	unsigned int nr[NOT_TRIED + 1] = { }, votes = 0;
	__u64 deadline = time_used + PROBE_LIMIT;

	while (votes < MAX_VOTES && nr[SPOILED] < MAX_SPOILED) {
		result = run_once(trial, nr[SPOILED]);
		if (result.outcome == MEASURED || result.outcome == NOT_TRIED)
			return result;

		last[result.outcome] = result;
		nr[result.outcome]++;
		votes = nr[SHOWN] + nr[NOT_SHOWN];
		if (votes >= MIN_VOTES && (!nr[SHOWN] || !nr[NOT_SHOWN]))
			return result;
		if (time_used > deadline && votes + nr[SPOILED] >= MIN_VOTES)
			break;
	}

	/* Noise can hide a fault far more easily than it can imitate one. */
	if (nr[SHOWN] >= MIN_VOTES && nr[SHOWN] >= 2 * nr[NOT_SHOWN])
		return last[SHOWN];
	if (votes == MAX_VOTES && nr[SHOWN] == 1)
		return last[NOT_SHOWN];

	result = last[SPOILED];
	result.outcome = NOT_TRIED;
	if (nr[SHOWN] || !nr[SPOILED])
		snprintf(result.text, sizeof(result.text),
			 "no clear answer, as %u of %u trials saw it", nr[SHOWN], votes);
	return result;
}
