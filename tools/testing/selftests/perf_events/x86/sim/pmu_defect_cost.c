// SPDX-License-Identifier: GPL-2.0
/*
 * What the core PMU drivers cost, in register accesses and in instructions.
 *
 * Accesses are exact, and each bound is what the drivers take, so that one more
 * fails. Instructions depend on the compiler and the configuration, so they are
 * only printed, to compare two kernels by. They are the kernel's instructions
 * for an operation, less those for the same operation on dummy events, which
 * need the perf core but no driver. A dummy event has no PMI, so there they are
 * those of the whole NMI.
 */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "kselftest_harness.h"

#include "lib/cgroup.h"
#include "lib/compare.h"
#include "lib/portable.h"
#include "lib/ring.h"
#include "lib/sysfs.h"
#include "lib/topdown.h"

#define TRIES		5
#define MAX_EVENTS	1000
#define NMI_WATCHDOG	"/proc/sys/kernel/nmi_watchdog"
#define FREEZE_ON_SMI	core_pmu_path("freeze_on_smi")
/* Whole ticks, so that each rotation still comes with a tick afterwards */
#define SLOW_MUX_MS	60
#define CGROUP		"pmu_cost"

/* Intel has fixed counters for the first two. */
static const __u64 configs[] = {
	PERF_COUNT_HW_INSTRUCTIONS,		PERF_COUNT_HW_CPU_CYCLES,
	PERF_COUNT_HW_BRANCH_INSTRUCTIONS,	PERF_COUNT_HW_BRANCH_MISSES,
	PERF_COUNT_HW_CACHE_REFERENCES,		PERF_COUNT_HW_CACHE_MISSES,
};

#define NR_FIXED	2
#define NR_GENERAL	(ARRAY_SIZE(configs) - NR_FIXED)

/**
 * struct scenario - An operation, and the events that it is measured with
 * @op:		The operation
 * @prepare:	If set, called before each measurement
 * @events:	How many events the calling task has
 * @partners:	How many others its partner has
 * @general:	None of them can use a fixed counter
 * @group:	They form a group
 * @topdown:	They are slots and the metrics
 * @mapped:	The first is mapped, which allows RDPMC
 * @cgroup:	They belong to a cgroup that the task is in, and its partner is not
 * @precise:	The first is precise, and so uses PEBS or IBS
 * @period:	The first samples, with this period
 * @freq:	or at this frequency
 * @dummy:	They are all dummy events instead
 */
struct scenario {
	void		(*op)(void);
	void		(*prepare)(void);
	unsigned int	events;
	unsigned int	partners;
	bool		general;
	bool		group;
	bool		topdown;
	bool		mapped;
	bool		cgroup;
	bool		precise;
	__u64		period;
	__u64		freq;
	bool		dummy;
};

struct cost {
	long	accesses;
	long	instructions;
};

static int fds[MAX_EVENTS], truth;
static __u64 period = 200000;
static pid_t partner;

/* A bound for Intel, for AMD without a global control register, and with one. */
static long by_machine(long intel, long amd, long amd_v2)
{
	return sim_is_intel() ? intel : sim_has_global_regs() ? amd_v2 : amd;
}

static unsigned int capacity(bool general)
{
	return sim_general_counters() + (general ? 0 : by_machine(NR_FIXED, 0, 0));
}

static struct perf_event_attr nth_attr(const struct scenario *s, unsigned int n)
{
	unsigned int i = n + (s->general ? NR_FIXED : 0), round = 0;
	struct perf_event_attr attr;

	/* Vary the rings too, so that neighbours never share an event select. */
	if (i >= NR_FIXED) {
		round = (i - NR_FIXED) / NR_GENERAL % 3;
		i = NR_FIXED + (i - NR_FIXED) % NR_GENERAL;
	}
	attr = event_attr(PERF_TYPE_HARDWARE, configs[i]);
	attr.exclude_kernel = round == 0;
	attr.exclude_user = round == 1;

	if (s->topdown)
		attr = td_attr(n);
	if (s->dummy)
		attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	if (!n && !s->dummy) {
		attr.freq = !!s->freq;
		attr.sample_period = s->freq ?: s->period;
		attr.precise_ip = s->precise;
		attr.wakeup_events = s->precise;
	}

	/* IBS stands in for cycles, and cannot leave out a ring. */
	if (attr.precise_ip && sim_has_ibs()) {
		attr.config = PERF_COUNT_HW_CPU_CYCLES;
		attr.exclude_kernel = 0;
	}
	attr.read_format = s->group ? PERF_FORMAT_GROUP : 0;
	attr.disabled = 0;
	return attr;
}

/* In a thread, because each event that a running task gets reschedules the rest. */
static void *open_events(void *scenario)
{
	const struct scenario *s = scenario;

	for (unsigned int n = 0; n < s->events + s->partners; n++) {
		struct perf_event_attr attr = nth_attr(s, n);

		if (s->cgroup)
			fds[n] = cgroup_event_open(&attr, CGROUP, 0, -1);
		else
			fds[n] = event_open(&attr, n < s->events ? getpid() : partner, -1,
					    s->group && n ? fds[0] : -1);
	}
	return NULL;
}

static long accesses(void)
{
	return sim_stat(0, "rdmsr") + sim_stat(0, "wrmsr") + sim_stat(0, "rdpmc");
}

/* Unlike sim_truth(), this takes the kernel equally long each time. */
static long kernel_work(void)
{
	char line[80] = "";
	long count;

	if (pread(truth, line, sizeof(line) - 1, 0) < 0 ||
	    sscanf(line, "instructions %*d %*d %ld", &count) != 1)
		ksft_exit_fail_msg("cannot read the true count of instructions\n");
	return count;
}

/* The least of several tries has no interrupt in it that does not belong. */
static long least(const struct scenario *s, long (*meter)(void))
{
	long best = LONG_MAX, used;

	for (int i = 0; i < TRIES; i++) {
		if (s->prepare)
			s->prepare();
		used = meter();
		s->op();
		used = meter() - used;
		best = used < best ? used : best;
	}
	return best;
}

/* The partner has the same real-time priority, and yields at once. */
static void switch_out_and_in(void)
{
	sched_yield();
}

static void stop_partner(void)
{
	if (kill(partner, SIGSTOP) || waitpid(partner, NULL, WUNTRACED) != partner)
		ksft_exit_fail_perror("stopping the partner");
}

static void read_first(void)
{
	__u64 values[1 + TD_MAX_MEMBERS];

	if (read(fds[0], values, sizeof(values)) <= 0)
		ksft_exit_fail_perror("read() of an event");
}

/* Multiplexed events rotate at the same moments. */
static void await_tick(void)
{
	struct timespec start, now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &start);
	do {
		spin(20000);
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	} while (now.tv_nsec == start.tv_nsec);
}

static void restart_period(void)
{
	event_change_period(fds[0], period);
}

static void run_one_period(void)
{
	spin(period);
}

/* IBS counts cycles, and a PEBS record waits for one more event. */
static void run_longer_period(void)
{
	spin(period * 3 / 2);
}

static struct cost measure(struct scenario s)
{
	struct perf_event_mmap_page *page = NULL;
	struct cost cost = { };
	pthread_t opener;

	if (pthread_create(&opener, NULL, open_events, &s) || pthread_join(opener, NULL))
		ksft_exit_fail_msg("cannot run a thread\n");
	if (s.mapped)
		page = ring_map(fds[0], 0);
	if (s.op == switch_out_and_in)
		kill(partner, SIGCONT);
	if (s.op == await_tick)
		await_tick();

	if (!s.dummy)
		cost.accesses = least(&s, accesses);
	cost.instructions = least(&s, kernel_work);

	if (s.op == switch_out_and_in)
		stop_partner();
	if (page)
		munmap(page, getpagesize());
	for (unsigned int n = s.events + s.partners; n--;)
		close(fds[n]);
	return cost;
}

/* What @s would take if there were no driver. */
static long without_driver(struct scenario s)
{
	/* Dummy events never have to wait, so events that do are not made up for. */
	if (!s.topdown && s.events > capacity(s.general))
		s.events = capacity(s.general);
	s.dummy = true;
	s.prepare = NULL;
	return measure(s).instructions;
}

static void report(struct __test_metadata *_metadata, const char *name, long bound,
		   struct scenario s)
{
	struct cost cost = measure(s);

	compare("accesses | %s | %ld | %ld", name, cost.accesses, bound);
	compare("instructions | %s | %ld |", name, cost.instructions - without_driver(s));

	/* No scenario can do without a counter's value. */
	EXPECT_GT(cost.accesses, 0)
		TH_LOG("%s", name);
	EXPECT_LE(cost.accesses, bound)
		TH_LOG("%s", name);
}

#define REPORT(name, bound, ...) report(_metadata, name, bound, (struct scenario){ __VA_ARGS__ })

FIXTURE(cost) {
	long	watchdog;
	long	mux_interval;
	bool	froze;
	bool	in_cgroup;
};

FIXTURE_SETUP(cost)
{
	REQUIRE_SIM();
	pin_to_cpu(0);
	self->mux_interval = read_long_or(MUX_INTERVAL, -1);
	ASSERT_GT(self->mux_interval, 0);
	self->watchdog = swap_setting(NMI_WATCHDOG, 0);

	truth = open(SIM_DIR "/cpu0/truth", O_RDONLY);
	ASSERT_GE(truth, 0);
	ASSERT_EQ(0, sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));

	partner = fork();
	ASSERT_GE(partner, 0);
	if (!partner) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (;;)
			sched_yield();
	}
	stop_partner();
}

FIXTURE_TEARDOWN(cost)
{
	if (!partner)
		return;

	kill(partner, SIGKILL);
	waitpid(partner, NULL, 0);
	if (self->in_cgroup) {
		cgroup_enter("", 0);
		cgroup_remove(CGROUP);
	}
	swap_setting(NMI_WATCHDOG, self->watchdog);
	swap_setting(MUX_INTERVAL, self->mux_interval);
	if (self->froze)
		swap_setting(FREEZE_ON_SMI, 1);

	/* A rotation that is already queued keeps its time. */
	usleep(SLOW_MUX_MS * 1000);
}

/*
 * Each counter has to be stopped, read, loaded and started. A global control
 * register stops or starts them all at once. On Intel that is enough only if an
 * SMI leaves it alone, so by default the event selects are written too.
 *
 * The watchdog's counter is stopped and started at each half of the switch.
 */
TEST_F(cost, watchdog)
{
	/* K10's watchdog leaves three counters. */
	unsigned int n = capacity(true) > 4 ? 4 : 3;
	char name[64];

	swap_setting(NMI_WATCHDOG, 1);
	REPORT("Watchdog on: switch, 1 event", by_machine(8, 8, 6),
	       .op = switch_out_and_in, .events = 1, .general = true);
	snprintf(name, sizeof(name), "Watchdog on: switch, %u events", n);
	REPORT(name, by_machine(4 + 4 * n, 4 + 4 * n, 4 + 2 * n),
	       .op = switch_out_and_in, .events = n, .general = true);
	REPORT("Watchdog on: PMI, 1 sampling event", by_machine(7, 3, 6),
	       .op = run_one_period, .prepare = restart_period, .events = 1, .period = period);

	if (access(FREEZE_ON_SMI, F_OK))
		return;

	self->froze = swap_setting(FREEZE_ON_SMI, 0);
	REPORT("Watchdog on, freeze_on_smi=0: switch, 1 event", 6,
	       .op = switch_out_and_in, .events = 1, .general = true);
	REPORT("Watchdog on, freeze_on_smi=0: switch, 1 fixed event", 6,
	       .op = switch_out_and_in, .events = 1);
	snprintf(name, sizeof(name), "Watchdog on, freeze_on_smi=0: switch, %u events", n);
	REPORT(name, 4 + 2 * n, .op = switch_out_and_in, .events = n, .general = true);
}

static long switch_instructions(unsigned int events)
{
	return measure((struct scenario){ .op = switch_out_and_in, .events = events,
					  .general = true }).instructions;
}

/* How far two measurements of a switch can differ. A debug kernel's is ten times as long. */
#define NOISE	(is_debug_kernel() ? 700 : 70)

TEST_F(cost, each_event_costs_the_same)
{
	unsigned int n = capacity(true);
	long first, last;

	if (n < 6)
		SKIP(return, "there are too few counters to tell");

	first = (switch_instructions(3) - switch_instructions(1)) / 2;
	last = (switch_instructions(n) - switch_instructions(n - 2)) / 2;

	compare("scaling | instructions for each of the last events to fit | %ld | about %ld",
		last, first);
	EXPECT_LE(last, first + NOISE);
}

/* Only the depth of the tree grows. */
TEST_F(cost, waiting_events_cost_nothing)
{
	long few, many;

	swap_setting(MUX_INTERVAL, SLOW_MUX_MS);
	few = switch_instructions(capacity(true) + 1);
	many = switch_instructions(MAX_EVENTS);

	compare("scaling | instructions with %u events | %ld | %ld, as with one that waits",
		MAX_EVENTS, many, few);
	EXPECT_LE(many, few + few / 10);
}

TEST_F(cost, precise)
{
	/* Architectural PEBS keeps its buffer's index in an MSR, to be read and written. */
	long index = sim_has_arch_pebs() ? 2 : 0;

	if (!sim_has_pebs() && !sim_has_ibs())
		SKIP(return, "the machine has neither PEBS nor IBS");

	/* IBS also counts the kernel's part of the measurement. */
	if (sim_has_ibs() && is_debug_kernel())
		period *= 10;

	REPORT("Switch, 1 precise event", by_machine(10, 4, 4),
	       .op = switch_out_and_in, .events = 1, .precise = true, .period = 100 * period);
	REPORT("PMI, 1 precise event", by_machine(7 + index, 4, 4), .op = run_longer_period,
	       .prepare = restart_period, .events = 1, .precise = true, .period = period);
}

TEST_F(cost, cgroup_switch)
{
	REQUIRE_CGROUPS();
	cgroup_create(CGROUP);
	cgroup_enter(CGROUP, 0);
	self->in_cgroup = true;

	REPORT("Cgroup switch, 1 event", by_machine(8, 4, 4),
	       .op = switch_out_and_in, .events = 1, .general = true, .cgroup = true);
	REPORT("Cgroup switch, 4 events", by_machine(20, 16, 10),
	       .op = switch_out_and_in, .events = 4, .general = true, .cgroup = true);
}

TEST_F(cost, context_switch)
{
	static const unsigned int sizes[] = { 1, 2, 3, 4, 5, 6, 7, 8, 100, MAX_EVENTS };

	/* On a debug kernel, switching that many outlasts the usual interval. */
	swap_setting(MUX_INTERVAL, SLOW_MUX_MS);

	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		unsigned int n = sizes[i];
		bool general = n > capacity(false);
		long running = general ? capacity(true) : n;
		long intel = 4 * running + (general || n == 1 ? 4 : 2);
		char name[64];

		snprintf(name, sizeof(name), "Switch out and in, %u event%s", n, n > 1 ? "s" : "");
		REPORT(name, by_machine(intel, 4 * running, 2 + 2 * running),
		       .op = switch_out_and_in, .events = n, .general = general);
	}

	if (access(FREEZE_ON_SMI, F_OK))
		return;

	self->froze = swap_setting(FREEZE_ON_SMI, 0);
	REPORT("Switch, 1 event, freeze_on_smi=0", 4, .op = switch_out_and_in, .events = 1);
	REPORT("Switch, 4 events, freeze_on_smi=0", 10, .op = switch_out_and_in, .events = 4);
}

TEST_F(cost, pmi)
{
	REPORT("PMI, 1 sampling event", by_machine(7, 2, 6),
	       .op = run_one_period, .prepare = restart_period, .events = 1, .period = period);
	REPORT("PMI, 1 sampling and 3 counting events", by_machine(7, 5, 6),
	       .op = run_one_period, .prepare = restart_period, .events = 4, .period = period);
}

/*
 * The counter is stopped, read and started. It keeps its value. AMD also looks
 * for a PMI to wait for, and Intel writes the event select twice.
 */
TEST_F(cost, frequency_tick)
{
	REPORT("Tick that adjusts a frequency", by_machine(5, 4, 4),
	       .op = await_tick, .events = 1, .general = true, .freq = 1);
}

TEST_F(cost, other_switches)
{
	REPORT("Switch, 1 event on a general counter", by_machine(8, 4, 4),
	       .op = switch_out_and_in, .events = 1, .general = true);
	REPORT("Switch, 1 event mapped for RDPMC", by_machine(9, 5, 7),
	       .op = switch_out_and_in, .events = 1, .mapped = true);
	REPORT("Switch, 2 tasks with 2 different events each", by_machine(24, 16, 18),
	       .op = switch_out_and_in, .events = 2, .partners = 2, .general = true);

	if (td_simulated())
		REPORT("Switch, TopDown group", 10, .op = switch_out_and_in,
		       .events = td_nr_members(), .group = true, .topdown = true);
}

TEST_F(cost, reads)
{
	REPORT("Read, 1 event", 1, .op = read_first, .events = 1);
	REPORT("Read, group of 4", 4, .op = read_first, .events = 4, .group = true);

	if (td_simulated())
		REPORT("Read, TopDown group", 6, .op = read_first,
		       .events = td_nr_members(), .group = true, .topdown = true);
}

TEST_F(cost, rotation)
{
	static const unsigned int sizes[] = { 12, 100, MAX_EVENTS };
	long n = capacity(true);

	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		char name[64];

		snprintf(name, sizeof(name), "Rotation, %u events", sizes[i]);
		REPORT(name, by_machine(2 + 4 * n, 4 * n, 2 + 3 * n),
		       .op = await_tick, .events = sizes[i], .general = true);
	}
}

TEST_HARNESS_MAIN
