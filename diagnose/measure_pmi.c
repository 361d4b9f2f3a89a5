// SPDX-License-Identifier: GPL-2.0
/* What lies between a counter's overflow and its PMI */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "changes.h"
#include "event.h"
#include "probes.h"

#define SAMPLES			64
#define SHORTEST_GAP		(250 * USEC)

/* Of the reads that fall between an overflow and its PMI */
#define ENOUGH_HITS		200
#define FEWEST_HITS		40
#define FEWEST_OVERFLOWS	20

#define INTEL_GENERAL		0xc1
#define INTEL_FIXED		0x309U
#define INTEL_STATUS		0x38e
#define AMD_GENERAL		0xc0010201
#define AMD_STATUS		0xc0000300

struct read_sample {
	struct perf_event_header	header;
	struct reading			reading;
};

struct sampler {
	struct perf_event_mmap_page	*ring;
	int				fd;
	__u64				period;
	/* The time of a period, and the events in a nanosecond, in spin() */
	__u64				gap;
	double				rate;
};

static double rate_of(struct perf_event_attr attr)
{
	int fd = event_own(attr, -1);
	struct reading reading;

	spin_for(2 * MSEC);
	event_disable(fd);
	reading = event_read(fd);
	if (!event_count(fd))
		give_up("the counter does not count");
	return (double)reading.count / reading.running;
}

/* It samples too seldom to be throttled. */
static struct sampler sampler_start(struct perf_event_attr attr)
{
	struct sampler sampler = { .gap = 4 * SEC / (sample_rate() ?: 1) };

	if (sampler.gap > 2 * machine.tick)
		give_up("perf_event_max_sample_rate is too low");
	if (sampler.gap < SHORTEST_GAP)
		sampler.gap = SHORTEST_GAP;

	sampler.rate = rate_of(attr);
	sampler.period = (__u64)(sampler.gap * sampler.rate) | 1;
	attr.disabled = 1;
	attr.pinned = 1;
	attr.sample_period = sampler.period;
	attr.sample_type = PERF_SAMPLE_READ;
	sampler.fd = event_own(attr, -1);
	sampler.ring = ring_map(sampler.fd, 8);
	event_enable(sampler.fd);
	return sampler;
}

/* A user-mode counter stops as its PMI enters the kernel, so a sample shows how far it ran on. */
static double sample_overshoots(__u64 config, __u64 *overshoots)
{
	struct sampler sampler = sampler_start(hardware_attr(config));
	__u64 deadline = now() + 20 * SAMPLES * sampler.gap, last = 0;
	unsigned int nr = 0;

	while (nr < SAMPLES && now() < deadline) {
		const struct read_sample *sample;

		spin(20000);
		while (nr < SAMPLES && (sample = ring_next_sample(sampler.ring))) {
			last = sample->reading.count;
			overshoots[nr++] = last % sampler.period;
		}
	}

	/* Just after a sample, no PMI is on its way. */
	event_disable(sampler.fd);
	event_count(sampler.fd);
	if (nr < SAMPLES)
		give_up("only %u of %d PMIs arrived", nr, SAMPLES);
	if (last / sampler.period > SAMPLES * 5 / 4)
		try_again("PMIs are lost, or over %llu us late", sampler.gap / USEC);
	return sampler.rate;
}

void measure_skid(void)
{
	__u64 skids[SAMPLES], middle;

	sample_overshoots(INSTRUCTIONS, skids);
	middle = median(skids, SAMPLES);
	measured("%llu instructions (median of %d, from %llu to %llu)", middle, SAMPLES, skids[0],
		 skids[SAMPLES - 1]);
}

void measure_latency(void)
{
	__u64 cycles[SAMPLES], middle;
	double rate = sample_overshoots(CYCLES, cycles);

	middle = median(cycles, SAMPLES);
	measured("%.0f ns, or %llu cycles (median of %d, from %llu to %llu)", middle / rate, middle,
		 SAMPLES, cycles[0], cycles[SAMPLES - 1]);
}

static int open_msrs(void)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", core->cpu);
	fd = open(path, O_RDONLY);
	if (fd < 0 && errno == ENOENT)
		give_up("the msr module is not loaded");
	if (fd < 0)
		give_up("it takes more privilege");
	return fd;
}

static __u64 read_msr(int msrs, __u32 msr)
{
	__u64 value;

	if (pread(msrs, &value, sizeof(value), msr) != sizeof(value))
		give_up("MSR %#x cannot be read", msr);
	return value;
}

static __u32 counter_msr(__u32 counter)
{
	if (machine.amd)
		return AMD_GENERAL + 2 * counter;
	return counter & RDPMC_FIXED ? INTEL_FIXED + (__u8)counter : INTEL_GENERAL + counter;
}

struct sightings {
	unsigned int	wrapped;
	unsigned int	raised;
};

/* Read the counter and the status in turn, up to the next sample. */
static struct sightings watch_overflow(const struct sampler *sampler, int msrs, __u64 deadline)
{
	__u32 status = machine.amd ? AMD_STATUS : INTEL_STATUS;
	__u64 top_bit = 1ULL << (sampler->ring->pmc_width - 1);
	struct sightings seen = { };

	while (!ring_next_sample(sampler->ring) && now() < deadline) {
		__u32 counter = counter_of(sampler->ring);
		unsigned int bit = (__u8)counter + (counter & RDPMC_FIXED ? 32 : 0);

		seen.wrapped += !(read_msr(msrs, counter_msr(counter)) & top_bit);
		seen.raised += read_msr(msrs, status) >> bit & 1;
	}
	return seen;
}

/* A read that the PMI is about to interrupt can find even a late bit. */
static const char *name_rise(double ratio)
{
	if (ratio < 0.35)
		return "rises with the PMI";
	return ratio > 0.65 ? "rises at the overflow" : "unclear";
}

/*
 * The handler puts the counter and the status back, so a read finds the counter
 * wrapped only between an overflow and its PMI. A status bit that rises at the
 * overflow is found just as often, however short that time is.
 */
void measure_status(void)
{
	struct perf_event_attr attr = hardware_attr(INSTRUCTIONS);
	unsigned int overflows = 0, wrapped = 0, raised = 0;
	__u64 deadline = now() + 3 * SEC;
	struct sampler sampler;
	int msrs;

	if (!machine.has_status)
		give_up("there is no status register");
	msrs = open_msrs();

	/* That driver warns of a status bit that rises after a context switch. */
	if (machine.amd && machine.guest)
		need_risky("make the kernel warn in a guest on AMD");

	attr.exclude_kernel = 0;
	sampler = sampler_start(attr);
	if (!sampler.ring->cap_user_rdpmc)
		give_up("RDPMC is switched off");

	while (now() < deadline && overflows < (wrapped ? 1000 : 100) &&
	       (wrapped < ENOUGH_HITS || overflows < FEWEST_OVERFLOWS)) {
		struct sightings seen;

		watch_switches();
		seen = watch_overflow(&sampler, msrs, deadline);
		if (switches_seen())
			continue;
		overflows++;
		wrapped += seen.wrapped;
		raised += seen.raised;
	}
	event_disable(sampler.fd);

	if (overflows < FEWEST_OVERFLOWS)
		give_up("only %u PMIs came undisturbed", overflows);
	if (wrapped < FEWEST_HITS)
		give_up("PMIs come too soon: of %u overflows, %u reads came before the PMI",
			overflows, wrapped);
	measured("%s (before %u PMIs, %u reads found the counter wrapped and %u the bit set)",
		 name_rise((double)raised / wrapped), overflows, wrapped, raised);
}
