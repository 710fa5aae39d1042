#include "decoder/versions/segmenter.h"

enum {
	READ_SIZE = 16 << 10,
	USUAL_SEGMENT = 16 << 10, /* past this, the next address starts a new one */
	LONGEST_SEGMENT = 64 << 10,
	LONGEST_WAIT = 256 << 10, /* for the timestamp that bounds a segment */
};

/* A segment whose bytes are still in the buffer, which may move. */
struct held {
	struct segment segment;
	uint64_t start, end;
	bool runs_code; /* so far; until then only the parser and the start are set */
	enum segment_length length;
};

struct segmenter {
	const struct recording *recording;
	struct segment_sink *sink;
	bool kernel_time;
	enum tid_source tid_source;

	struct chunk_reader reader;
	VEC(uint8_t) buffer;
	uint64_t buffer_start, position;
	bool drained, synced;

	struct packet_parser parser;
	struct packet exception; /* whose address is due, if its size is not 0 */
	uint64_t time, tick_end; /* of the last timestamp, in kernel time */
	bool has_last_tid, after_kernel;
	bool stamped; /* since the last exception or gap */
	int last_tid;
	struct held open;
	VEC(struct held) waiting;
};

static struct bytes bytes_between(const struct segmenter *segmenter, uint64_t start, uint64_t end)
{
	return (struct bytes){segmenter->buffer.items + (start - segmenter->buffer_start),
			      end - start};
}

static struct bytes bytes_ahead(struct segmenter *segmenter)
{
	uint64_t end = segmenter->buffer_start + segmenter->buffer.count;
	if (end - segmenter->position < PACKET_LONGEST && !segmenter->drained) {
		uint64_t keep = segmenter->waiting.count ? segmenter->waiting.items->start
							 : segmenter->open.start;
		vec_reserve(&segmenter->buffer, READ_SIZE + 2 * FRAME_SIZE);
		struct bytes kept = bytes_between(segmenter, keep, end);
		memmove(segmenter->buffer.items, kept.data, kept.size);
		size_t more =
		    chunk_read(&segmenter->reader, segmenter->buffer.items + kept.size, READ_SIZE);
		segmenter->buffer_start = keep;
		segmenter->buffer.count = kept.size + more;
		segmenter->drained = more < READ_SIZE;
		end += more;
	}
	return bytes_between(segmenter, segmenter->position, end);
}

static void hand_over(struct segmenter *segmenter, uint64_t until)
{
	vec_each (held, &segmenter->waiting) {
		held->segment.until = MIN(held->segment.until, until);
		held->segment.bytes = bytes_between(segmenter, held->start, held->end);
		segmenter->sink->take(segmenter->sink, &held->segment);
	}
	segmenter->waiting.count = 0;
}

/* The next segment starts at the current position, which may lie before the end. */
static void cut(struct segmenter *segmenter, uint64_t end, const struct packet_parser *parser)
{
	struct held *open = &segmenter->open;
	if (open->length != SEGMENTS_UNWANTED) {
		open->end = end;
		vec_push(&segmenter->waiting, *open);
	}
	if (segmenter->waiting.count &&
	    (!segmenter->kernel_time || open->segment.until != MOMENT_LAST ||
	     end - segmenter->waiting.items->start > LONGEST_WAIT))
		hand_over(segmenter, MOMENT_LAST);
	*open = (struct held){.segment = {.parser = *parser, .until = MOMENT_LAST},
			      .start = segmenter->position};
}

static int tid_of(const struct segmenter *segmenter, const struct packet_parser *parser)
{
	return packet_tid(&parser->context, segmenter->tid_source);
}

static void note_p0(struct segmenter *segmenter)
{
	struct segment *segment = &segmenter->open.segment;
	segment->until = MOMENT_LAST;
	if (segmenter->open.runs_code)
		return;
	segment->tid = tid_of(segmenter, &segmenter->parser);
	segment->position = segmenter->position;
	segment->since = segmenter->time;
	segment->since_tick_end = segmenter->tick_end;
	segment->follows = segmenter->has_last_tid && segmenter->last_tid == segment->tid;
	segment->in_kernel = segmenter->parser.context.exception_level > 0;
	segment->after_kernel = segmenter->after_kernel || segment->in_kernel;
	segment->stamped = segmenter->stamped;
	if (segmenter->after_kernel && !segment->in_kernel)
		segment->resume = segmenter->parser.addresses[0];
	segmenter->open.runs_code = segmenter->has_last_tid = true;
	segmenter->open.length = segmenter->sink->wants(segmenter->sink, segment->tid);
	segmenter->last_tid = segment->tid;
	segmenter->after_kernel = segment->in_kernel;
}

static void note_kernel_entry(struct segmenter *segmenter)
{
	segmenter->after_kernel = true;
	segmenter->stamped = false;
	segmenter->exception.size = 0;
}

static bool context_changed(const struct segmenter *segmenter, const struct packet_parser *before)
{
	return tid_of(segmenter, before) != tid_of(segmenter, &segmenter->parser) ||
	       before->context.exception_level != segmenter->parser.context.exception_level;
}

static void note_timestamp(struct segmenter *segmenter)
{
	if (!segmenter->kernel_time || !segmenter->parser.timestamp)
		return;
	const struct time_conversion *clock = &segmenter->recording->clock;
	segmenter->time = time_convert(clock, segmenter->parser.timestamp);
	segmenter->tick_end = time_convert(clock, segmenter->parser.timestamp + 1);
	segmenter->stamped = true;
	uint64_t latest = MAX(segmenter->time, segmenter->tick_end - 1);
	hand_over(segmenter, latest);
	if (segmenter->open.runs_code)
		segmenter->open.segment.until = MIN(segmenter->open.segment.until, latest);
}

static bool wants_cut_at_address(const struct segmenter *segmenter)
{
	const struct held *open = &segmenter->open;
	if (segmenter->position - open->start > USUAL_SEGMENT)
		return true;
	if (!open->runs_code) /* a Trace On before it says that the return stack is empty */
		return false;
	return open->length == SEGMENTS_SHORT || segmenter->time != open->segment.since;
}

/* `before` is the parser as it was before this packet. */
static void take(struct segmenter *segmenter, struct packet packet,
		 const struct packet_parser *before)
{
	uint64_t end = segmenter->position + packet.size;
	if (packet.kind == PACKET_ADDRESS && segmenter->exception.size) {
		segmenter->open.segment.exception = (enum exception)segmenter->exception.value;
		segmenter->open.segment.return_address = segmenter->parser.addresses[0];
		segmenter->position = end;
		cut(segmenter, end, &segmenter->parser);
		note_kernel_entry(segmenter);
	} else if (packet_is_p0(packet.kind)) {
		note_p0(segmenter);
		if (packet.exception_address != EXCEPTION_HAS_NO_ADDRESS)
			segmenter->exception = packet;
	} else if (packet.kind == PACKET_TIMESTAMP) {
		note_timestamp(segmenter);
	} else if (packet.kind == PACKET_TRACE_ON || packet_loses_sync(packet.kind)) {
		cut(segmenter, segmenter->position, before);
		note_kernel_entry(segmenter);
	} else if (packet.has_context && context_changed(segmenter, before)) {
		if (segmenter->open.runs_code)
			cut(segmenter, segmenter->position, before);
		segmenter->stamped = false;
	} else if (packet.kind == PACKET_ADDRESS && wants_cut_at_address(segmenter)) {
		cut(segmenter, end, before);
	}
	segmenter->position = end;
	if (end - segmenter->open.start > LONGEST_SEGMENT)
		cut(segmenter, end, &segmenter->parser);
}

static void skip_to_sync(struct segmenter *segmenter, struct bytes ahead)
{
	size_t at = packet_find_async(ahead, PACKET_ASYNC_SIZE);
	segmenter->synced = at < ahead.size;
	segmenter->position +=
	    segmenter->synced || segmenter->drained ? at : at - (PACKET_ASYNC_SIZE - 1);
	cut(segmenter, segmenter->position, &segmenter->parser);
}

uint64_t segmenter_run(struct segmenter *segmenter, uint64_t stamp)
{
	for (struct bytes ahead; (ahead = bytes_ahead(segmenter)).size;) {
		if (!segmenter->synced) {
			skip_to_sync(segmenter, ahead);
			continue;
		}
		struct packet_parser before = segmenter->parser;
		struct packet packet = packet_parse(&segmenter->parser, ahead);
		while (packet.kind == PACKET_ATOMS && packet.size < ahead.size &&
		       ahead.data[packet.size] >= PACKET_FIRST_ATOM_HEADER)
			packet.size++;
		take(segmenter, packet, &before);
		segmenter->synced = !packet_loses_sync(packet.kind);
		if (packet.kind == PACKET_TIMESTAMP && segmenter->parser.timestamp > stamp)
			return segmenter->parser.timestamp;
	}
	cut(segmenter, segmenter->position, &segmenter->parser);
	hand_over(segmenter, MOMENT_LAST);
	return 0;
}

struct segmenter *segmenter_new(const struct plan *plan, const struct trace_chunk *chunk,
				struct segment_sink *sink)
{
	struct segmenter *segmenter = memory_zeroed(1, sizeof *segmenter);
	segmenter->recording = plan->recording;
	segmenter->sink = sink;
	segmenter->tid_source = plan->tid_source;
	segmenter->kernel_time = plan->kernel_stamps;
	segmenter->reader = chunk_open(chunk);
	segmenter->parser = packet_parser_for(chunk->unit);
	return segmenter;
}

void segmenter_free(struct segmenter *segmenter)
{
	vec_free(&segmenter->buffer);
	vec_free(&segmenter->waiting);
	free(segmenter);
}
