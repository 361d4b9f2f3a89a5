// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/sysfs.h"

#include "changes.h"
#include "trial.h"

#define SAMPLE_RATE	"/proc/sys/kernel/perf_event_max_sample_rate"

static struct changes {
	char	cgroup[128];
	int	offline_cpu;
	bool	rate_lowered;
} *changes;

static long first_rate;
static bool failed;

long sample_rate(void)
{
	return read_long_or(SAMPLE_RATE, 0);
}

static int write_sample_rate(long rate)
{
	char text[24];

	snprintf(text, sizeof(text), "%ld", rate);
	return text_try_write(SAMPLE_RATE, text);
}

void lower_sample_rate(long rate)
{
	if (sample_rate() <= rate)
		return;

	changes->rate_lowered = true;
	write_sample_rate(rate);
}

int make_cgroup(const char *parent)
{
	snprintf(changes->cgroup, sizeof(changes->cgroup), "%s/pmu-diagnose-%d", parent, getpid());
	if (mkdir(changes->cgroup, 0700)) {
		changes->cgroup[0] = '\0';
		give_up("a cgroup cannot be made: %m");
	}
	return open(changes->cgroup, O_RDONLY | O_DIRECTORY);
}

static const char *online_file(int cpu)
{
	static char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	return path;
}

bool can_take_offline(int cpu)
{
	return !access(online_file(cpu), W_OK) && read_long_or(online_file(cpu), 0);
}

void set_online(int cpu, bool online)
{
	int error;

	need_risky("take a CPU offline");
	changes->offline_cpu = cpu;
	error = text_try_write(online_file(cpu), online ? "1" : "0");
	if (error)
		give_up("CPU hotplug failed: %s", strerror(-error));
}

void changes_start(void)
{
	changes = shared_memory(sizeof(*changes));
	changes->offline_cpu = -1;
	first_rate = sample_rate();
}

static bool restore_sample_rate(void)
{
	return sample_rate() >= first_rate || !write_sample_rate(first_rate);
}

void changes_undo(void)
{
	int cpu = changes->offline_cpu;

	if (changes->cgroup[0] && rmdir(changes->cgroup) && errno != ENOENT) {
		warn("cannot remove %s", changes->cgroup);
		failed = true;
	}
	if (cpu >= 0 && text_try_write(online_file(cpu), "1")) {
		warnx("cannot bring CPU %d back online", cpu);
		failed = true;
	}
	if (changes->rate_lowered)
		restore_sample_rate();
	*changes = (struct changes){ .offline_cpu = -1 };
}

bool changes_finish(void)
{
	/* The kernel lowers it by itself if it finds PMIs slow, as under any profiler. */
	if (restore_sample_rate())
		return !failed;

	warnx("the kernel has lowered its sample rate. To restore it, run as root:");
	fprintf(stderr, "    sysctl kernel.perf_event_max_sample_rate=%ld\n", first_rate);
	return false;
}
