#include "perfio/deferred_callchains.h"

#include "perfio/format.h"

/* The record from its cookie on; empty for any other event. */
static struct cursor body_of(const struct recording *recording, size_t index)
{
	struct event event;
	if (recording_event_kind(recording, index) != EVENT_OTHER)
		return (struct cursor){0};
	recording_event(recording, index, &event);
	struct cursor in = cursor_over(event.record, 0);
	return format_record_header(&in).type == RECORD_CALLCHAIN_DEFERRED ? in
									   : (struct cursor){0};
}

struct bytes deferred_callchains_find(struct deferred_callchains *chains,
				      const struct recording *recording, uint64_t cookie)
{
	for (size_t i = 0; !chains->indexed && i < recording->event_count; i++) {
		struct cursor in = body_of(recording, i);
		if (in.left)
			table_insert(&chains->events, cursor_u64(&in), 0)->number = i;
	}
	chains->indexed = true;
	const struct table_entry *entry = table_find(&chains->events, cookie, 0);
	if (!entry)
		return (struct bytes){0};
	struct cursor in = body_of(recording, entry->number);
	cursor_skip(&in, sizeof cookie);
	return format_array(&in, cursor_u64(&in), sizeof(uint64_t));
}
