// SPDX-License-Identifier: GPL-2.0
#include "real.h"

const char * const real_names[NR_REAL_EVENTS] = {
	"instructions", "branches", "conditional-branches", "taken-branches",
	"calls", "returns", "loads", "stores",
};

static const struct {
	const char	*machines;
	__u64		config[NR_REAL_EVENTS];
} encodings[] = {
	{ "skx",	{ 0xc0, 0xc4, 0x01c4, 0x20c4, 0x02c4, 0x08c4, 0x81d0, 0x82d0 } },
	{ "icx spr adl icx-kvm",
			{ 0xc0, 0xc4, 0x11c4, 0x20c4, 0x02c4, 0x08c4, 0x81d0, 0x82d0 } },
	{ "lnl",	{ 0xc0, 0xc4, 0x100000011c4, 0x20c4, 0x02c4, 0x08c4, 0x81d0, 0x82d0 } },
	{ "adl-atom lnl-atom",
			{ 0xc0, 0xc4, 0x7ec4, 0xc0c4, 0xf9c4, 0xf7c4, 0x81d0, 0x82d0 } },
	{ "k10",	{ 0xc0, 0xc2, 0, 0xc4, 0, 0xc8, 0x40, 0 } },
	{ "zen2 zen4 zen4-kvm",
			{ 0xc0, 0xc2, 0xd1, 0xc4, 0, 0xc8, 0x0129, 0x0229 } },
};

static __u64 config_of(enum real_event event)
{
	static const __u64 *config;

	config = config ?: sim_machine_row(encodings)->config;
	return config[event];
}

bool real_exists(enum real_event event)
{
	return config_of(event);
}

struct perf_event_attr real_attr(enum real_event event)
{
	return event_attr(PERF_TYPE_RAW, config_of(event));
}

noinline __u64 real_measure(int fd, void (*run)(__u64 laps), __u64 laps)
{
	__u64 before = event_read(fd);

	event_enable(fd);
	run(laps);
	event_disable(fd);
	return event_read(fd) - before;
}
