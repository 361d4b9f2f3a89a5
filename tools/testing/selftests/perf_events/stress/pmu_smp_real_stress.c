// SPDX-License-Identifier: GPL-2.0
/*
 * Random operations on four tasks that run at once, with real events.
 *
 * The other stress freezes the simulator, so that nothing moves during an
 * operation. Here everything does. In each round every worker runs the tour under
 * a pinned event, which has to be exact, as does one on each CPU. Meanwhile
 * other events come and go, sample, and follow it from CPU to CPU.
 *
 * The environment is as for pmu_stress.c. A seed decides the operations, but
 * not where in the tour they fall.
 */
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "kselftest_harness.h"

#include "lib/cpus.h"
#include "lib/ring.h"
#include "lib/simctl.h"
#include "lib/tour.h"

#include "options.h"
#include "random.h"

#define DEFAULT_OPS	300
#define ROUND_OPS	50
#define NR_WORKERS	4
#define NR_EVENTS	12
#define CHUNK		1000

/* A period is long enough for the simulator's PMIs to leave the workers some time */
#define MIN_LAPS	5000

/* None, as the guest's clock is shared by all CPUs. */
#define TIMEOUT		-1

static struct shared {
	__u64			go;
	unsigned int		ready;
	struct worker {
		pid_t		pid;
		enum real_event	kind;
		__s64		error;
		struct tour_data data;
	} workers[NR_WORKERS];
} *shared;

static struct event {
	int				fd;
	enum real_event			kind;
	struct worker			*worker;
	struct perf_event_attr		attr;
	struct perf_event_mmap_page	*ring;
	__u64				count;
} events[NR_EVENTS];

static struct {
	__u64	seed;
	bool	delays;
	bool	hotplug;
	bool	offline[NR_TEST_CPUS];
} this_round;

static struct {
	__u64	counts;
	__u64	samples;
	__u64	branches;
	__u64	overlaps;
} checked;

#define fail(fmt, ...) \
	ksft_exit_fail_msg("FAILED with seed %llu " fmt "\n", this_round.seed, ##__VA_ARGS__)

static enum real_event random_kind(void)
{
	enum real_event kind;

	do {
		kind = random_below(NR_REAL_EVENTS);
	} while (!real_exists(kind));
	return kind;
}

static int random_cpu(void)
{
	int cpu = random_below(NR_TEST_CPUS);

	return this_round.offline[cpu] ? 0 : cpu;
}

/* There is one way out, so that it costs the same for either reason. */
static noinline void work(__u64 chunks)
{
	do {
		tour(CHUNK);
	} while (--chunks * READ_ONCE(shared->go) > 0);
}

static void __noreturn be_worker(struct worker *worker)
{
	struct perf_event_attr attr = real_attr(worker->kind);
	__u64 first, each, count;
	int fd;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	tour_data = &worker->data;
	attr.pinned = 1;
	fd = event_open(&attr, 0, -1, -1);

	first = real_measure(fd, work, 1);
	each = real_measure(fd, work, 2) - first;
	worker->data.laps = 0;
	__atomic_add_fetch(&shared->ready, 1, __ATOMIC_SEQ_CST);

	count = real_measure(fd, work, -1ULL);
	worker->error = count - first - (worker->data.laps / CHUNK - 1) * each;

	/* What a chunk adds to the tour is a few instructions. */
	if (each - CHUNK * tour_per_lap(worker->kind) > 30)
		worker->error = each;
	_exit(0);
}

static void move(struct worker *worker, int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(worker->pid, sizeof(set), &set))
		fail("sched_setaffinity(): %m");
}

static void check_sample(const struct event *ev, const struct tour_sample *sample)
{
	if (tour_false_branches(sample, ev->attr.branch_sample_type))
		fail("in a sample of %s: false branches for the filter %#llx", real_names[ev->kind],
		     ev->attr.branch_sample_type);
	checked.branches += sample->nr;

	if (!tour_has(sample->ip) || (this_round.delays && !sample->exact))
		return;
	if (!tour_is_at(sample, ev->kind))
		fail("in a sample of %s: %#llx is not at one", real_names[ev->kind], sample->ip);
	checked.samples++;

	/* The hardware describes just one access if two counters share a record. */
	tour_data = ev->worker ? &ev->worker->data : NULL;
	if (sample->exact && tour_data && sample->address && tour_address(sample) &&
	    sample->address != tour_address(sample))
		fail("in a sample of %s: %#llx was not accessed", real_names[ev->kind],
		     sample->address);
}

static void observe(struct event *ev)
{
	__u64 count = event_read(ev->fd);
	struct tour_sample sample;

	if (count < ev->count)
		fail("in a count of %s: it fell by %llu", real_names[ev->kind], ev->count - count);
	if (ev->worker && count > (READ_ONCE(ev->worker->data.laps) + CHUNK) *
				  (tour_per_lap(ev->kind) + 1))
		fail("in a count of %s: %llu is more than has run", real_names[ev->kind], count);
	ev->count = count;

	while (ev->ring && tour_next_sample(ev->ring, &ev->attr, &sample))
		check_sample(ev, &sample);
}

static __u64 random_period(enum real_event kind)
{
	return (MIN_LAPS + random_below(10 * MIN_LAPS)) * tour_per_lap(kind) + random_below(20);
}

static void open_event(struct event *ev)
{
	static const __u64 filters[] = {
		PERF_SAMPLE_BRANCH_ANY, PERF_SAMPLE_BRANCH_ANY, PERF_SAMPLE_BRANCH_COND,
		PERF_SAMPLE_BRANCH_ANY_CALL, PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_KERNEL,
	};
	__u64 filter = filters[random_below(ARRAY_SIZE(filters))] | PERF_SAMPLE_BRANCH_USER;

	*ev = (struct event){ .kind = random_kind() };
	ev->worker = one_in(4) ? NULL : &shared->workers[random_below(NR_WORKERS)];
	ev->attr = real_attr(ev->kind);

	if (!one_in(4)) {
		ev->attr = tour_attr(ev->kind, random_period(ev->kind),
				     sim_branch_records() && !one_in(3) ? filter : 0);
		ev->attr.precise_ip = sim_has_pebs() && !sim_is_kvm_guest() && one_in(2) ? 2 : 0;
		ev->attr.wakeup_events = one_in(2);
		ev->attr.sample_max_stack = one_in(4) ? 1 + random_below(32) : 0;
	}

	ev->attr.disabled = one_in(8);
	ev->fd = event_open(&ev->attr, ev->worker ? ev->worker->pid : -1,
			    ev->worker ? -1 : random_cpu(), -1);
	if (ev->attr.sample_period)
		ev->ring = ring_map(ev->fd, 16);
}

static void close_event(struct event *ev)
{
	observe(ev);
	if (ev->ring)
		munmap(ev->ring, ev->ring->data_offset + ev->ring->data_size);
	close(ev->fd);
	ev->fd = 0;
}

static void operate_on(struct event *ev)
{
	__u64 period = random_period(ev->kind);

	switch (random_below(6)) {
	case 0:
		close_event(ev);
		break;
	case 1:
		event_disable(ev->fd);
		break;
	case 2:
	case 3:
		event_enable(ev->fd);
		break;
	case 4:
		if (ev->attr.sample_period)
			event_change_period(ev->fd, period);
		break;
	default:
		observe(ev);
	}
}

static void toggle_cpu(int cpu)
{
	cpu_set_online(cpu, this_round.offline[cpu]);
	this_round.offline[cpu] ^= true;
}

static void operate(void)
{
	struct event *ev = &events[random_below(NR_EVENTS)];

	if (one_in(8))
		move(&shared->workers[random_below(NR_WORKERS)], random_cpu());
	else if (this_round.hotplug && one_in(25))
		toggle_cpu(1 + random_below(NR_TEST_CPUS - 1));
	else if (this_round.delays && one_in(8))
		sim_inject(random_cpu(), one_in(2) ? "skid %llu" : "late %llu", random_size(20000));
	else if (ev->fd)
		operate_on(ev);
	else
		open_event(ev);
}

static void start_workers(void)
{
	memset(shared, 0, sizeof(*shared));
	shared->go = 1;

	for (int i = 0; i < NR_WORKERS; i++) {
		struct worker *worker = &shared->workers[i];
		pid_t pid;

		worker->kind = random_kind();
		pid = fork();
		if (!pid)
			be_worker(worker);

		worker->pid = pid;
		move(worker, 1 + i % (NR_TEST_CPUS - 1));
	}

	while (READ_ONCE(shared->ready) < NR_WORKERS) {
		if (waitpid(-1, NULL, WNOHANG) > 0)
			fail("as a worker has exited before it was ready");
		usleep(100);
	}
}

static void stop_workers(void)
{
	WRITE_ONCE(shared->go, 0);

	for (struct worker *worker = shared->workers; worker < shared->workers + NR_WORKERS;
	     worker++) {
		int status;

		if (waitpid(worker->pid, &status, 0) < 0 || status)
			fail("in a worker, whose status is %#x", status);
		if (worker->error)
			fail("in a worker's count of %s: it is off by %lld",
			     real_names[worker->kind], worker->error);
		checked.counts++;
	}
}

/* Return: How many workers run during an operation, which is made. */
static unsigned int operate_and_watch(void)
{
	__u64 before[NR_WORKERS];
	unsigned int moved = 0;

	for (int i = 0; i < NR_WORKERS; i++)
		before[i] = READ_ONCE(shared->workers[i].data.laps);
	operate();
	for (int i = 0; i < NR_WORKERS; i++)
		moved += before[i] != READ_ONCE(shared->workers[i].data.laps);
	return moved;
}

/* The CPUs other than this one run no user code but the workers. */
static void run_round(__u64 ops)
{
	struct perf_event_attr attr;
	__u64 truth[NR_TEST_CPUS];
	int fds[NR_TEST_CPUS];
	enum real_event kind;

	random_seed(random_mix(~this_round.seed));
	this_round.delays = one_in(2);
	this_round.hotplug = one_in(6);
	kind = random_kind();
	attr = real_attr(kind);
	attr.pinned = 1;
	attr.disabled = 0;

	for (int cpu = 1; cpu < NR_TEST_CPUS; cpu++) {
		fds[cpu] = event_open(&attr, -1, cpu, -1);
		truth[cpu] = sim_truth(cpu, real_names[kind], SIM_USER);
	}

	start_workers();
	while (ops--)
		checked.overlaps += operate_and_watch() > 1;
	stop_workers();

	for (struct event *ev = events; ev < events + NR_EVENTS; ev++) {
		if (ev->fd)
			close_event(ev);
	}

	for (int cpu = 1; cpu < NR_TEST_CPUS; cpu++) {
		truth[cpu] = sim_truth(cpu, real_names[kind], SIM_USER) - truth[cpu];

		/* The truth has the far branches among those taken, and Intel's event does not. */
		if (!this_round.hotplug && kind != REAL_TAKEN && event_read(fds[cpu]) != truth[cpu])
			fail("in CPU %d's count of %s: %llu is not %llu", cpu, real_names[kind],
			     event_read(fds[cpu]), truth[cpu]);
		close(fds[cpu]);
		if (this_round.offline[cpu])
			toggle_cpu(cpu);
	}

	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++)
		sim_inject(cpu, "release");
	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++)
		sim_inject(cpu, "heal");
}

static __u64 complaints(void)
{
	__u64 sum = 0;

	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++)
		sum += sim_stat(cpu, "unknown-nmis") + sim_stat(cpu, "broken-rules");
	return sum;
}

FIXTURE(stress) {
};

FIXTURE_SETUP(stress)
{
	REQUIRE_REAL_EVENTS();
	REQUIRE_TEST_CPUS();
	pin_to_cpu(0);

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	ASSERT_NE(MAP_FAILED, shared);
}

FIXTURE_TEARDOWN_PARENT(stress)
{
	for (int cpu = 0; cpu < NR_TEST_CPUS; cpu++) {
		if (cpu)
			cpu_set_online(cpu, true);
		sim_inject(cpu, "heal");
	}
}

TEST_F_TIMEOUT(stress, running_tasks, TIMEOUT)
{
	struct options options = { .seed = 1, .ops = DEFAULT_OPS };
	__u64 before = complaints(), done = 0;

	options_read(&options);
	for (this_round.seed = options.seed; done < options.ops && !options_time_is_up(&options);
	     this_round.seed = random_mix(this_round.seed)) {
		run_round(ROUND_OPS);
		done += ROUND_OPS;
		if (complaints() != before)
			fail("in a round with an unknown NMI or a broken rule");
	}

	TH_LOG("%llu operations, %llu beside two running tasks", done, checked.overlaps);
	TH_LOG("%llu exact counts, %llu samples, %llu branches",
	       checked.counts, checked.samples, checked.branches);
	EXPECT_GT(checked.overlaps, done / 10);
	EXPECT_GT(checked.samples, 0);
	EXPECT_EQ(!!sim_branch_records(), !!checked.branches);
}

TEST_HARNESS_MAIN
