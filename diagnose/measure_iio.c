// SPDX-License-Identifier: GPL-2.0
/* Whether an IIO box's free-running clock equals its clock event, as rfc-freerunning assumes */
#include <stdio.h>

#include "event.h"
#include "probes.h"

#define MAX_BOXES	16
#define MAX_PAIRS	128
#define DURATION	(500 * MSEC)

struct moment {
	__u64	general;
	__u64	free;
	__u64	time;
	/* The ticks that it took to read the two */
	__u64	doubt;
};

struct pair {
	int		general;
	int		free;
	struct moment	start;
};

static struct moment read_pair(const struct pair *pair)
{
	struct moment best = { .doubt = -1ULL };

	for (int i = 0; i < 5; i++) {
		__u64 before = event_count(pair->general), free = event_count(pair->free);
		__u64 doubt = event_count(pair->general) - before;

		if (doubt < best.doubt)
			best = (struct moment){ before + doubt / 2, free, now(), doubt };
	}
	return best;
}

static unsigned int open_pairs(struct pair *pairs)
{
	unsigned int nr = 0;

	for (int box = 0; box < MAX_BOXES; box++) {
		char general[32], free[48];
		cpu_set_t dies;

		snprintf(general, sizeof(general), "uncore_iio_%d", box);
		snprintf(free, sizeof(free), "uncore_iio_free_running_%d", box);
		if (pmu_type(general) < 0 || pmu_type(free) < 0)
			continue;

		dies = parse_cpus(read_line(PMUS_DIR "%s/cpumask", general));
		for (int cpu = -1; (cpu = next_cpu(&dies, cpu + 1)) >= 0 && nr < MAX_PAIRS; nr++) {
			pairs[nr].general = event_open(named_attr(general, IIO_CLOCK), -1, cpu, -1);
			pairs[nr].free = event_open(named_attr(free, IIO_FREE_CLOCK), -1, cpu, -1);
		}
	}
	return nr;
}

void measure_iio_clocks(void)
{
	unsigned int nr, running = 0, unequal = 0;
	double worst = -1, mhz[2] = { };
	struct pair pairs[MAX_PAIRS];

	nr = open_pairs(pairs);
	if (!nr)
		give_up("there is no IIO box with a free-running clock");

	for (unsigned int i = 0; i < nr; i++)
		pairs[i].start = read_pair(&pairs[i]);
	sleep_for(DURATION);

	for (unsigned int i = 0; i < nr; i++) {
		struct moment start = pairs[i].start, end = read_pair(&pairs[i]);
		double general = end.general - start.general, free = end.free - start.free;
		double larger = general > free ? general : free;
		double difference = 2 * larger - general - free;

		/* A box that the board does not use may have no clock. */
		if (!larger)
			continue;
		running++;
		unequal += difference > start.doubt + end.doubt + larger / 1e5;
		if (difference / larger > worst) {
			worst = difference / larger;
			mhz[0] = general * USEC / (end.time - start.time);
			mhz[1] = free * USEC / (end.time - start.time);
		}
	}

	if (!running)
		give_up("no IIO clock runs");
	measured("%s in %u of %u boxes (worst: %.1f MHz general, %.1f MHz free-running, %.0f ppm)",
		 unequal ? "unequal" : "equal", unequal ?: running, running, mhz[0], mhz[1],
		 worst * 1e6);
}
