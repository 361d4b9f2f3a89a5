// SPDX-License-Identifier: GPL-2.0
/*
 * IBS beside the core's events, for its NMIs to mingle with their PMIs. It
 * counts nothing while it waits for an NMI, so only its samples are judged.
 */
#include <sys/mman.h>

#include "ops.h"

#define DATA_PAGES	2

/* A piece of work has at most a few dozen samples. */
#define MIN_PERIOD	_BITUL(23)

static struct sampler {
	int				fd;
	struct perf_event_mmap_page	*ring;
	__u64				since[SIM_RINGS];
} samplers[NR_TEST_CPUS][2];

static void start(struct sampler *sampler, int cpu, const char *pmu)
{
	struct perf_event_attr attr = event_attr(pmu_type(pmu), 0);

	attr.disabled = 0;
	attr.exclude_kernel = 0;
	attr.sample_type = PERF_SAMPLE_IP;
	attr.sample_period = MIN_PERIOD + random_below(MIN_PERIOD);

	for (int rings = 0; rings < SIM_RINGS; rings++)
		sampler->since[rings] = truth_so_far(cpu, rings);
	sampler->fd = event_open(&attr, -1, cpu, -1);
	sampler->ring = ring_map(sampler->fd, DATA_PAGES);
}

static void stop(struct sampler *sampler, int cpu)
{
	const __u64 *sample;

	while ((sample = ring_next_sample(sampler->ring))) {
		if (!address_has_retired(cpu, sample[1], sampler->since))
			fail("IBS has a sample at %#llx, which it has not counted", sample[1]);
	}

	munmap(sampler->ring, (1 + DATA_PAGES) * getpagesize());
	close(sampler->fd);
	sampler->fd = 0;
}

bool op_ibs(void)
{
	int cpu, unit;

	/* The driver claims one NMI after each stop, so a foreign one may never arrive. */
	if (!this_round.precise || this_round.strangers || !sim_has_ibs())
		return false;

	cpu = cpu_random();
	unit = random_below(2);
	trace_op("%s IBS unit %d of CPU %d", samplers[cpu][unit].fd ? "stop" : "start", unit, cpu);

	if (samplers[cpu][unit].fd)
		stop(&samplers[cpu][unit], cpu);
	else
		start(&samplers[cpu][unit], cpu, unit ? "ibs_op" : "ibs_fetch");
	return true;
}

void ibs_end_round(void)
{
	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		for (int unit = 0; unit < 2; unit++) {
			if (samplers[cpu][unit].fd)
				stop(&samplers[cpu][unit], cpu);
		}
	}
}
