// SPDX-License-Identifier: GPL-2.0
/* Reading an event, and having the reading judged. */
#include <errno.h>

#include "oracle.h"

struct member {
	__u64	count;
	__u64	id;
	__u64	lost;
};

union read_buffer {
	struct {
		__u64		count, enabled, running, id, lost;
	} one;
	struct {
		__u64		nr, enabled, running;
		struct member	members[MAX_EVENTS];
	} group;
};

static struct event *member_by_id(struct event *of, __u64 id)
{
	for (struct event *ev = NULL; next_member(&ev, of);) {
		if (ev->id == id)
			return ev;
	}
	fail("the group of event %d has a stranger in it", event_nr(of));
}

static struct reading parse(struct event *ev, const union read_buffer *buf)
{
	struct reading reading = { buf->one.count, buf->one.enabled, buf->one.running,
				   buf->one.lost };
	__u64 nr = 0;

	if (!(ev->attr.read_format & PERF_FORMAT_GROUP))
		return reading;

	for (struct event *member = NULL; next_member(&member, ev);)
		nr++;
	if (buf->group.nr != nr)
		fail("the group of event %d has %llu members, not %llu",
		     event_nr(ev), buf->group.nr, nr);

	for (const struct member *member = buf->group.members; nr--; member++) {
		oracle_glimpse(member_by_id(ev, member->id), member->count, "its group");
		if (member->id == ev->id) {
			reading.count = member->count;
			reading.lost = member->lost;
		}
	}
	return reading;
}

/* A pinned group that finds no counters goes into an error state, silently. */
static void note_error_state(struct event *ev)
{
	if (ev->broken || ev->orphaned)
		return;
	if (!ev->attr.pinned || !ev->crowded)
		fail("event %d is in the error state for no reason", event_nr(ev));

	for (struct event *member = NULL; next_member(&member, ev);)
		member->excused = true;
}

/*
 * An event in the error state does not say when it got there, and can be
 * enabled again. So look before anything depends on it, or covers it up.
 */
void event_check_pinned(struct event *ev)
{
	union read_buffer buf;

	if (!ev->leader->attr.pinned)
		return;

	if (!read(ev->leader->fd, &buf, sizeof(buf)))
		note_error_state(ev->leader);

	/* That of an heir cannot be seen at all. */
	if (ev->leader->bequeathed && ev->leader->crowded) {
		for (struct event *member = NULL; next_member(&member, ev);)
			member->excused = true;
	}
}

static bool swaps_counts(struct event *ev)
{
	for (struct event *member = NULL; next_member(&member, ev);) {
		if (member->attr.inherit_stat && ev->leader->bequeathed)
			return true;
	}
	return false;
}

/*
 * With inherit_stat, a switch between two tasks swaps their counts. If that
 * preempts the read(), its sum has one task's count twice and lacks another's.
 */
static ssize_t read_between_swaps(struct event *ev, union read_buffer *buf)
{
	long switches;
	ssize_t len;

	if (!swaps_counts(ev))
		return read(ev->fd, buf, sizeof(*buf));

	do {
		switches = own_switches();
		len = read(ev->fd, buf, sizeof(*buf));
	} while (own_switches() != switches);
	return len;
}

/* Return: False if the event cannot be read at present. */
bool event_observe(struct event *ev)
{
	union read_buffer buf;
	struct reading reading;
	__u64 start = now_ns(), glimpse;
	ssize_t len;
	int err;

	len = read_between_swaps(ev, &buf);
	err = errno;
	race_end();
	time_pass();

	if (!len) {
		trace_result("event %d is in the error state", event_nr(ev));
		note_error_state(ev);
		return false;
	}

	/* The group has changed since it was inherited. */
	if (len < 0 && err == ECHILD && ev->leader->bequeathed)
		return false;
	if (len < 0)
		fail("cannot read event %d: %s", event_nr(ev), strerror(err));

	reading = parse(ev, &buf);
	trace_result("event %d: %llu, ran %llu of %llu", event_nr(ev),
		     reading.count, reading.running, reading.enabled);

	if (ev != ev->leader || ev->bequeathed)
		event_check_pinned(ev);

	/* In a race, a sample can be later than the reading. */
	glimpse = ev->glimpse;
	ring_drain(ev->leader);
	ring_drain(ev);
	if (race_was_run())
		ev->glimpse = glimpse;

	ev->excused |= ring_may_be_throttled(ev);
	oracle_judge(ev, &reading);
	ev->excused |= ring_may_be_throttled(ev);
	time_reading(ev, start);
	ring_tally(ev, &reading);
	return true;
}
