// SPDX-License-Identifier: GPL-2.0
/* Events that know what they should have counted, and how often they have overflowed. */
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "parity.h"

#define MAX_COUNTERS	4

/* Shared, because a child may count for its parent. */
static struct {
	struct counter	all[MAX_COUNTERS];
	unsigned int	nr;
	__u64		earlier_overflows;
	__u64		next_address;
} *table;

#define for_each_counter()	\
	for (struct counter *counter = table->all; counter < table->all + table->nr; counter++)

/* Only the first counter may ask for SIGTRAP. */
static void count_sigtrap(int signal)
{
	table->all[0].signals++;
}

static sigset_t queued_signal(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGRTMIN);
	return set;
}

void counters_init(void)
{
	sigset_t set = queued_signal();

	table = mmap(NULL, sizeof(*table), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		     -1, 0);
	if (table == MAP_FAILED)
		ksft_exit_fail_perror("mmap()");
	table->earlier_overflows = statistic("overflows");
	table->next_address = USER_TEXT + sim_truth(0, "instructions", SIM_USER);

	sigprocmask(SIG_BLOCK, &set, NULL);
	signal(SIGTRAP, count_sigtrap);
}

static __u64 in_events(const struct counter *counter, __u64 instructions)
{
	return instructions * counter->kind->per_step / STEP;
}

/* An enabled event of the task's user mode, to be varied before it is opened. */
struct counter *counter_new(int kind, __u64 period)
{
	struct counter *counter = &table->all[table->nr++];

	*counter = (struct counter){
		.kind		= &kinds[kind],
		.attr		= event_attr(PERF_TYPE_HARDWARE, kinds[kind].config),
		.counting	= true,
		.period		= period,
		.left		= period,
	};
	counter->attr.disabled = 0;
	counter->attr.sample_period = in_events(counter, period);
	counter->attr.sample_type = PERF_SAMPLE_IP;
	counter->attr.wakeup_events = 1;
	return counter;
}

/* A counter of instructions, on which PEBS records the very one that overflows it. */
void counter_make_precise(struct counter *counter)
{
	static const char * const modes[] = { "one record at a time", "auto-reload", "large PEBS" };
	struct perf_event_attr *attr = &counter->attr;
	unsigned int mode = below(ARRAY_SIZE(modes));

	describe("%s", modes[mode]);
	attr->precise_ip = 3;
	attr->wakeup_events = !mode;
	if (mode == 1)
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;

	if (sim_fixed_counters() < 4 && !cpu_is_atom(0)) {
		attr->type = PERF_TYPE_RAW;
		attr->config = 0x01c0;
	}
}

void counter_open(struct counter *counter, struct counter *leader)
{
	struct perf_event_attr *attr = &counter->attr;
	bool on_cpu = counter->per_cpu || attr->inherit;

	describe("%s%s%s, period %llu%s%s", counter->kind->name, attr->exclude_kernel ? ":u" : "",
		 counter->per_cpu ? " of the CPU" : "", attr->sample_period,
		 attr->sigtrap ? ", SIGTRAP" : "", leader ? ", in the group" : "");

	counter->leader = leader ?: counter;
	counter->fd = event_open(attr, counter->per_cpu ? -1 : 0, on_cpu ? 0 : -1,
				 leader ? leader->fd : -1);

	if (counter->period && !attr->sigtrap &&
	    (fcntl(counter->fd, F_SETOWN, getpid()) || fcntl(counter->fd, F_SETSIG, SIGRTMIN) ||
	     fcntl(counter->fd, F_SETFL, O_ASYNC)))
		ksft_exit_fail_perror("fcntl()");
}

void counter_map(struct counter *counter)
{
	counter->page = ring_map(counter->fd, !!counter->period);
}

void counter_set_counting(struct counter *leader, bool counting)
{
	for_each_counter() {
		if (counter->leader == leader)
			counter->counting = counting;
	}
}

void counter_restart_period(struct counter *counter)
{
	event_ioctl(counter->fd, PERF_EVENT_IOC_PERIOD, (long)&counter->attr.sample_period);
	counter->left = counter->period;
}

static void account(__u64 instructions, bool in_task)
{
	if (!table)
		return;

	for_each_counter() {
		if (!counter->counting || !(in_task || counter->per_cpu))
			continue;

		counter->counted += instructions;
		if (!counter->period)
			continue;
		for (; counter->left <= instructions; counter->left += counter->period) {
			counter->addresses[counter->overflows++ % ARRAY_SIZE(counter->addresses)] =
				table->next_address + counter->left - 1;
		}
		counter->left -= instructions;
	}
	table->next_address += instructions;
}

/* That of the next instruction to retire */
__u64 next_address(void)
{
	return table->next_address;
}

static void advance(__u64 instructions, bool in_task)
{
	account(instructions, in_task);
	inject("retire user %llu", instructions);
}

/* Retire instructions in the user mode of the task that is being counted. */
void retire(__u64 instructions)
{
	advance(instructions, true);
}

/* The same in any other task. */
void retire_elsewhere(__u64 instructions)
{
	advance(instructions, false);
}

/* Let the latency of a PMI pass, with retire() or retire_elsewhere(). */
void await_pmi(void (*run)(__u64 instructions))
{
	if (setting.fault == SMI)
		inject("smi");
	run((setting.skid / STEP + 1) * STEP);
	if (setting.late)
		spin_until(now() + setting.late + RACE);
}

static void read_counters(bool costed)
{
	for_each_counter() {
		__u64 count, truth = in_events(counter, counter->counted);
		struct cost cost;

		/* The page holds nothing of a child's count. */
		if (counter->page && !counter->attr.inherit)
			report_exact("count in the user page", user_page_count(counter->page),
				     truth);

		cost = cost_begin();
		count = event_read(counter->fd);
		if (costed)
			cost_end("read()", cost);
		report_exact("count from read()", count, truth);
	}
}

void report_counts(void)
{
	read_counters(true);
}

/* Which read a PMI interrupts differs between two kernels, so its cost is no read's own. */
void report_counts_before_pmi(void)
{
	struct cost cost = cost_begin();

	read_counters(false);
	await_pmi(retire);
	cost_end("reads and a PMI", cost);
}

static bool has_overflowed_at(const struct counter *counter, __u64 address)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(counter->addresses); i++) {
		if (counter->addresses[i] == address)
			return true;
	}
	return false;
}

static void report_samples(struct counter *counter)
{
	unsigned int samples = 0, misplaced = 0;
	const __u64 *sample;

	while ((sample = ring_next_sample(counter->page))) {
		misplaced += !has_overflowed_at(counter, sample[1]);
		samples++;
	}

	report_delivered("samples", samples, counter->overflows);
	if (counter->attr.precise_ip)
		report_exact("samples of the wrong instruction", misplaced, 0);
}

void report_deliveries(void)
{
	sigset_t set = queued_signal();
	siginfo_t info;

	while (sigtimedwait(&set, &info, &(struct timespec){ }) > 0) {
		for_each_counter()
			counter->signals += counter->fd == info.si_fd;
	}

	for_each_counter() {
		if (!counter->period)
			continue;
		report_delivered("signals", counter->signals, counter->overflows);
		if (counter->page)
			report_samples(counter);
	}
}

/* Any more than the events account for come from a counter that should be off. */
void report_overflows(void)
{
	__u64 truth = 0;

	for_each_counter()
		truth += counter->overflows;
	report_exact("overflows of the hardware", statistic("overflows") - table->earlier_overflows,
		     truth);
}
