// SPDX-License-Identifier: GPL-2.0
/* IBS is stopped between a sample and its NMI, perhaps beside a PMI of the core. */
#include <unistd.h>

#include "parity.h"

#define ROUNDS		3

/* Five steps have a number of cycles that IBS can take for a period. */
#define STRIDE		(5 * STEP)

static void leave_running(int fd)
{
}

static void restart(int fd)
{
	event_disable(fd);
	if (one_in(2))
		await_pmi(retire);
	event_enable(fd);
}

static void nap(int fd)
{
	sleep_until(now() + 3 * MAX_LATENCY);
}

void test_ibs(void)
{
	static void (* const operations[])(int fd) = { leave_running, restart, nap };
	struct perf_event_attr attr = event_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	__u64 period = (100 + below(100)) * STRIDE;
	unsigned int operation = below(ARRAY_SIZE(operations));

	describe("cycles:p, operation %u", operation);
	attr.exclude_kernel = 0;
	attr.precise_ip = 1;
	attr.sample_type = PERF_SAMPLE_IP;
	attr.sample_period = period * kinds[CYCLES].per_step / STEP;

	/* Its first PMI is raised together with the first sample. */
	if (one_in(2))
		counter_open(counter_new(INSTRUCTIONS, period), NULL);

	for (int round = 0; round < ROUNDS; round++) {
		int fd = event_open(&attr, 0, -1, -1);
		struct perf_event_mmap_page *ring = ring_map(fd, 1);
		__u64 last = next_address() + period - 1;
		const __u64 *sample;

		start_step();
		event_enable(fd);
		retire(period);
		operations[operation](fd);
		await_pmi(retire);
		event_disable(fd);

		/* The last cycle falls in one of the last two instructions. */
		sample = ring_next_sample(ring);
		if (!operation)
			report_required("there is a sample", !!sample, true);
		report_exact("samples of the wrong instruction", sample && last - sample[1] > 1, 0);
		report_counts();
	}
	await_pmi(retire);
}
