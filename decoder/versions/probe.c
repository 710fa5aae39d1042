#include "decoder/versions/probe.h"

#include "base/search.h"
#include "decoder/native/native.h"

enum {
	MOST_CHUNKS = 16,
	HEAD_SIZE = 1 << 10,
	TAIL_SIZE = 12 << 10, /* Linux asks for a sync every 4 KiB */

	/* Another counter may fall within a long AUX span by chance, but not this near to an end.
	 */
	NEAR_NANOSECONDS = 10 * 1000 * 1000,
};

/* Whether all of some numbers are equal. Zeroed has seen none. */
struct sameness {
	bool seen, varies;
	int value;
};

struct findings {
	uint64_t first_stamp, last_stamp; /* of the chunk at hand, or 0 */
	bool has_context;
	struct sameness ids;     /* in contexts */
	struct sameness runners; /* who ran at the timestamps in user code, by the switch records */
};

static void see(struct sameness *numbers, int value)
{
	*numbers = (struct sameness){
	    true, numbers->varies || (numbers->seen && value != numbers->value), value};
}

static void see_runner(const struct plan *plan, int cpu, uint64_t stamp, struct findings *found)
{
	const struct time_conversion *clock = &plan->recording->clock;
	struct cpu_turns turns = turns_of(history_turns(plan->history), cpu);
	size_t begun = search_up_to(turns.items, turns.count, time_convert(clock, stamp));
	if (turns.complete && begun &&
	    begun == search_up_to(turns.items, turns.count, time_convert(clock, stamp + 1)))
		see(&found->runners, turns.items[begun - 1].tid);
}

static void read_packets(const struct plan *plan, const struct trace_unit *unit, struct bytes bytes,
			 struct findings *found)
{
	struct packet_parser parser = packet_parser_for(unit);
	bool in_user_code = false;
	for (size_t at = packet_find_async(bytes, PACKET_ASYNC_SIZE); at < bytes.size;) {
		struct packet packet =
		    packet_parse(&parser, (struct bytes){bytes.data + at, bytes.size - at});
		if (packet_loses_sync(packet.kind))
			return;
		at += packet.size;
		int tid = packet_tid(&parser.context, plan->recording->tid_source);
		if (packet.has_context && tid >= 0)
			see(&found->ids, tid);
		found->has_context |= packet.has_context;
		if (packet.has_context || packet.kind == PACKET_EXCEPTION)
			in_user_code = packet.has_context && !parser.context.exception_level;
		if (packet.kind != PACKET_TIMESTAMP || !parser.timestamp)
			continue;
		found->first_stamp = found->first_stamp ? found->first_stamp : parser.timestamp;
		found->last_stamp = parser.timestamp;
		if (in_user_code && found->ids.seen && !found->ids.varies)
			see_runner(plan, unit->cpu, parser.timestamp, found);
		in_user_code = false; /* one for each stay there will do */
	}
}

/* Up to that many of the unit's bytes, from that offset in the chunk's frames. */
static struct bytes read_part(const struct trace_chunk *chunk, size_t offset, size_t size,
			      uint8_t *buffer)
{
	struct trace_chunk part = {.aux_span = chunk->aux_span, .trace_id = chunk->trace_id};
	part.source = (struct bytes){chunk->source.data + offset,
				     MIN(chunk->source.size - offset, TAIL_SIZE + FRAME_SIZE)};
	struct chunk_reader reader = chunk_open(&part);
	return (struct bytes){buffer, chunk_read(&reader, buffer, size)};
}

static struct bytes from_last_sync(struct bytes bytes)
{
	while (bytes.size > PACKET_ASYNC_SIZE) {
		struct bytes rest = {bytes.data + PACKET_ASYNC_SIZE,
				     bytes.size - PACKET_ASYNC_SIZE};
		size_t next = packet_find_async(rest, PACKET_ASYNC_SIZE);
		if (rest.size - next < HEAD_SIZE / 4) /* too little to hold a timestamp for sure */
			break;
		bytes = (struct bytes){rest.data + next, rest.size - next};
	}
	return bytes;
}

static void read_ends(const struct plan *plan, const struct trace_chunk *chunk, bool tail_too,
		      struct findings *found)
{
	uint8_t buffer[TAIL_SIZE + 3 * FRAME_SIZE + PACKET_LONGEST];
	found->first_stamp = found->last_stamp = 0;
	read_packets(plan, chunk->unit, read_part(chunk, 0, HEAD_SIZE, buffer), found);
	if (!tail_too && found->has_context)
		return;
	size_t offset = chunk->source.size - MIN(chunk->source.size, TAIL_SIZE);
	struct bytes tail =
	    read_part(chunk, offset - offset % FRAME_SIZE, TAIL_SIZE + FRAME_SIZE, buffer);
	read_packets(plan, chunk->unit, from_last_sync(tail), found);
}

/* How near the timestamps come to a record that bounds the chunk. False if they pass one. */
static bool find_margin(const struct plan *plan, const struct trace_chunk *chunk,
			const struct findings *found, uint64_t *margin)
{
	const struct time_conversion *clock = &plan->recording->clock;
	uint64_t first = time_convert(clock, found->first_stamp + 1); /* the end of its tick */
	uint64_t last = time_convert(clock, found->last_stamp);
	*margin = MIN(first - chunk->started, chunk->until - last);
	return found->first_stamp <= found->last_stamp && first >= chunk->started &&
	       last <= chunk->until;
}

struct probe probe_trace(const struct plan *plan)
{
	const struct recording *recording = plan->recording;
	bool may_fit =
	    !plan->timeless && !plan->trace_time && recording->timed && recording->clock.known;
	struct findings found = {0};
	uint64_t nearest = UINT64_MAX;
	size_t count = MIN(plan->chunks.count, MOST_CHUNKS);
	for (size_t i = 0; i < count; i++) {
		const struct trace_chunk *chunk =
		    &plan->chunks.items[i * plan->chunks.count / count];
		bool knows_ids = found.ids.varies || recording->tid_source == TID_NOT_TRACED ||
				 (found.ids.seen && !plan->trace_time);
		if (!may_fit && knows_ids)
			break;
		if (!native_supports(chunk->unit))
			return (struct probe){0};
		read_ends(plan, chunk, may_fit, &found);
		if (may_fit && found.first_stamp && !chunk->aux_span->estimated) {
			uint64_t margin;
			may_fit = find_margin(plan, chunk, &found, &margin);
			nearest = MIN(nearest, margin);
		}
	}
	bool fit = may_fit && nearest <= NEAR_NANOSECONDS;
	bool on_time = fit || (plan->trace_time && recording->timed);
	return (struct probe){.stamps_fit = fit,
			      .lacks_tids = found.has_context && !found.ids.seen,
			      .has_stuck_id = on_time && !found.ids.varies && found.runners.varies};
}
