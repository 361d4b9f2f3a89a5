// SPDX-License-Identifier: GPL-2.0
/* How PERF_METRICS turns shares into bytes */
#include "event.h"
#include "probes.h"

#define MIXES		48
#define LOOPS		500
#define RETIRED_SLOTS	0x02c2

struct snapshot {
	__u64	metrics;
	/* The retiring share out of 255, by a general counter */
	double	retiring;
};

/* Each mix of the two loops has other shares, and starts with both registers at zero. */
static void take_snapshots(struct snapshot *snapshots)
{
	int slots = topdown_open(0, NULL), retired = event_own(raw_attr(RETIRED_SLOTS), slots);
	struct perf_event_mmap_page *slots_page = map_for_rdpmc(slots);
	struct perf_event_mmap_page *retired_page = map_for_rdpmc(retired);
	unsigned int nr = 0;

	event_enable(slots);
	for (int tries = 0; nr < MIXES; tries++) {
		__u64 before, total, part;

		if (tries > 10 * MIXES)
			try_again("other tasks kept taking the CPU");

		watch_switches();
		event_count(slots);
		before = rdpmc(counter_of(retired_page));
		work_retiring(LOOPS * (nr + 1) / 2);
		work_stalled(LOOPS * (MIXES - nr));
		snapshots[nr].metrics = rdpmc(RDPMC_METRICS);
		total = rdpmc(counter_of(slots_page));
		part = rdpmc(counter_of(retired_page)) - before;
		if (switches_seen())
			continue;

		if (!total || !snapshots[nr].metrics)
			give_up("slots are not counted");
		snapshots[nr++].retiring = 255.0 * part / total;
	}
}

static int byte_of(__u64 metrics, int index)
{
	return metrics >> 8 * index & 0xff;
}

void measure_metrics_sum(void)
{
	int least = 4 * 255, most = 0, exact = 0, over = 0;
	struct snapshot snapshots[MIXES];

	take_snapshots(snapshots);
	for (int i = 0; i < MIXES; i++) {
		__u64 metrics = snapshots[i].metrics;
		bool passed = false;
		int sum = 0;

		for (int j = 0; j < 4; j++) {
			sum += byte_of(metrics, j);
			passed |= byte_of(metrics, j + 4) > byte_of(metrics, j);
		}
		least = sum < least ? sum : least;
		most = sum > most ? sum : most;
		exact += sum == 255;
		over += passed;
	}

	if (!core_has("events/topdown-heavy-ops"))
		measured("from %d to %d (255 in %d of %d readings)", least, most, exact, MIXES);
	measured("from %d to %d (255 in %d of %d readings; level 2 passes its parent in %d)",
		 least, most, exact, MIXES, over);
}

/* A byte that is nearest to its share can be off by 3/4 if the four have to add up. */
static const char *name_rounding(double least, double most)
{
	if (least < -1.1 || most > 1.1)
		return "unclear, as the general counter disagrees";
	if (most < 0.1 && least < -0.6)
		return "down";
	if (least > -0.1 && most > 0.6)
		return "up";
	if (least > -0.8 && most < 0.8 && least < -0.1 && most > 0.1)
		return "to the nearest";
	return "unclear";
}

void measure_metrics_rounding(void)
{
	double least = 255, most = -255, sum = 0;
	struct snapshot snapshots[MIXES];

	take_snapshots(snapshots);
	for (int i = 0; i < MIXES; i++) {
		double error = byte_of(snapshots[i].metrics, 0) - snapshots[i].retiring;

		least = error < least ? error : least;
		most = error > most ? error : most;
		sum += error;
	}
	measured("%s (the retiring byte is off by %+.2f to %+.2f, %+.2f on average)",
		 name_rounding(least, most), least, most, sum / MIXES);
}
