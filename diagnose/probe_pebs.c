// SPDX-License-Identifier: GPL-2.0
/* Large PEBS, whose records wait in a buffer. These take too few to raise a PMI. */
#include <string.h>

#include "event.h"
#include "probes.h"

#define PERIOD		100003
#define RECORDS		4
#define WORK		(RECORDS * PERIOD + PERIOD / 2)
/* PERF_REG_X86_R12 is bit 20. */
#define R12_MASK	0x100000
#define MARKER		0x0123456789abcdefULL

struct register_sample {
	struct perf_event_header	header;
	__u64				ip;
	__u64				abi;
	__u64				r12;
};

static struct perf_event_attr pebs_attr(__u64 period)
{
	struct perf_event_attr attr = hardware_attr(INSTRUCTIONS);

	attr.disabled = 1;
	attr.precise_ip = 2;
	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_IP;
	return attr;
}

static int pebs_open(struct perf_event_attr attr)
{
	int fd = machine.intel ? event_try(attr, 0, -1, -1, 0) : -1;

	if (fd < 0)
		give_up("there is no PEBS for this event");
	return fd;
}

/* Leave the event running, with records that the driver has not seen yet. */
static struct perf_event_mmap_page *fill_buffer(int fd)
{
	struct perf_event_mmap_page *ring = ring_map(fd, 1);

	need_sample_rate(RECORDS);
	watch_switches();
	event_enable(fd);
	spin_marked(WORK, MARKER);
	need_no_switch();
	if (ring_next_sample(ring))
		try_again("the driver does not leave PEBS records waiting here");
	return ring;
}

static void need_records(unsigned int nr)
{
	if (!nr)
		try_again("PEBS wrote no record");
}

void probe_pebs_period(void)
{
	int fd = pebs_open(pebs_attr(PERIOD));
	struct perf_event_mmap_page *ring = fill_buffer(fd);
	__u64 count;

	event_set_period(fd, 10 * PERIOD);
	event_disable(fd);
	need_no_switch();
	need_records(ring_count_samples(ring));

	count = event_count(fd);
	verdict(count > 2 * WORK, "it counted %llu instructions of %d", count, WORK);
}

void probe_pebs_read(void)
{
	int quiet = pebs_open(pebs_attr(1000 * PERIOD)), busy = pebs_open(pebs_attr(PERIOD));
	struct perf_event_mmap_page *ring;
	__u64 early, late;

	event_enable(quiet);
	ring = fill_buffer(busy);
	early = event_count(quiet);
	event_disable(busy);
	need_no_switch();
	need_records(ring_count_samples(ring));

	event_disable(quiet);
	late = event_count(quiet);
	if (late < WORK / 2)
		give_up("a second precise event does not count");
	verdict(early < late / 2, "read() gave %llu instructions of %llu", early, late);
}

/* Those with large PEBS, but not yet adaptive PEBS */
static bool has_fixed_format(void)
{
	static const char * const names[] = {
		"nehalem", "westmere", "sandybridge", "ivybridge", "haswell", "broadwell",
		"skylake", "silvermont", "goldmont", "goldmont_plus", "knights-landing",
	};
	const char *name = read_line(PMUS_DIR "%s/caps/pmu_name", core->name);

	for (size_t i = 0; name && i < ARRAY_SIZE(names); i++) {
		if (!strcmp(name, names[i]))
			return true;
	}
	return false;
}

void probe_pebs_registers(void)
{
	struct perf_event_attr attr = pebs_attr(PERIOD);
	const struct register_sample *sample;
	struct perf_event_mmap_page *ring;
	unsigned int nr = 0, right = 0;
	int fd;

	if (!has_fixed_format())
		give_up("it needs PEBS from before Ice Lake");

	attr.sample_type |= PERF_SAMPLE_REGS_USER;
	attr.sample_regs_user = R12_MASK;
	fd = pebs_open(attr);
	ring = fill_buffer(fd);
	event_disable(fd);

	for (; (sample = ring_next_sample(ring)); nr++)
		right += sample->abi && sample->r12 == MARKER;
	need_records(nr);
	verdict(!right, "%u of %u samples have the right ones", right, nr);
}
