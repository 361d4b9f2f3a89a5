// SPDX-License-Identifier: GPL-2.0
/* What counting events add to a context switch */
#include <unistd.h>

#include "event.h"
#include "probes.h"

#define EVENTS		4
#define BATCHES		15
#define ROUNDS		8

static int there[2], back[2];

/* The time for this task to leave the CPU to another, and get it back */
static __u64 round_trip(void)
{
	__u64 start = now();
	char byte = 0;

	for (int i = 0; i < ROUNDS; i++) {
		if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
			give_up("a pipe failed: %m");
	}
	return (now() - start) / ROUNDS;
}

void measure_switch(void)
{
	struct perf_event_attr attr = hardware_attr(BRANCHES);
	__u64 bare[BATCHES], counted[BATCHES];
	char byte;

	if (pipe(there) || pipe(back))
		give_up("pipe() failed: %m");
	if (!helper_fork()) {
		while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
			;
		_exit(0);
	}

	/* In turns, so that a change of the CPU's speed affects both alike */
	for (int i = 0; i < BATCHES; i++) {
		int fds[EVENTS];

		round_trip();
		bare[i] = round_trip();

		/* With one on a fixed counter, they fit beside the NMI watchdog. */
		for (int j = 0; j < EVENTS; j++)
			fds[j] = event_own(j ? attr : hardware_attr(INSTRUCTIONS), -1);
		round_trip();
		counted[i] = round_trip();
		for (int j = 0; j < EVENTS; j++) {
			event_count(fds[j]);
			close(fds[j]);
		}
	}

	measured("%llu ns out and in with %d events, %llu ns with none", median(counted, BATCHES),
		 EVENTS, median(bare, BATCHES));
}
