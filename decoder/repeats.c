#include "decoder/repeats.h"

#include "base/table.h"
#include "base/vec.h"
#include "decoder/protocol/deformatter.h"
#include "decoder/protocol/packet.h"

enum {
	TAIL_SIZE = 2 * FRAME_SIZE, /* that is hashed; less holds no instruction and its address */
	SEARCH_SIZE = 8 << 10,      /* for a timestamp: enough to reach a sync point */
};

static struct bytes tail_of(const struct aux_span *span, size_t size)
{
	return (struct bytes){span->bytes.data + span->bytes.size - size, size};
}

static bool lacks_its_start(const struct aux_span *span)
{
	return span->truncated || span->missing;
}

/* A ring with too little room takes only the end of a run, behind a barrier. */
static bool hold_one_run(const struct aux_span *a, const struct aux_span *b)
{
	const struct aux_span *shorter = a->bytes.size < b->bytes.size ? a : b;
	if (a->bytes.size != b->bytes.size && !lacks_its_start(shorter))
		return false;
	size_t size = shorter->bytes.size;
	if (lacks_its_start(a) || lacks_its_start(b))
		size -= FRAME_SIZE;
	return !memcmp(tail_of(a, size).data, tail_of(b, size).data, size);
}

/* A unit whose counter is not running stamps everything with 0. */
static bool has_timestamp(struct bytes frames, uint8_t trace_id, const struct trace_unit *unit)
{
	if (unit->protocol < PROTOCOL_ETMV4)
		return false;
	uint8_t buffer[SEARCH_SIZE + 2 * FRAME_SIZE];
	struct deformatter deformatter = deformatter_open(frames, trace_id);
	size_t size = deformatter_read(&deformatter, buffer, SEARCH_SIZE);
	struct packet_parser parser = packet_parser_for(unit);
	size_t at = packet_find_async((struct bytes){buffer, size}, PACKET_ASYNC_SIZE);
	while (at < size && !parser.timestamp)
		at += packet_parse(&parser, (struct bytes){buffer + at, size - at}).size;
	return parser.timestamp;
}

/*
 * A program can do the same thing twice. But it cannot do so at the same time, nor on another CPU
 * than the one that then stops the sink.
 */
static bool cannot_have_run_twice(const struct recording *recording, const struct aux_span *span)
{
	struct frame_counts counts;
	deformatter_count(span->bytes, &counts);
	struct bytes frames = {span->bytes.data + counts.start, counts.size - counts.start};
	bool has_trace = false, stopper_traced = span->stop_cpu < 0;
	for (size_t i = 0; i < counts.id_count; i++) {
		uint8_t trace_id = counts.ids[i];
		const struct trace_unit *unit =
		    frame_id_is_source(trace_id) ? recording_unit(recording, span, trace_id) : NULL;
		if (!unit)
			continue;
		if (has_timestamp(frames, trace_id, unit))
			return true;
		has_trace = true;
		stopper_traced |= unit->cpu == span->stop_cpu;
	}
	return has_trace && !stopper_traced;
}

static int compare_moments(const void *left, const void *right)
{
	const struct aux_span *a = *(const struct aux_span *const *)left;
	const struct aux_span *b = *(const struct aux_span *const *)right;
	return a->until != b->until ? COMPARE(a->until, b->until) : COMPARE(a, b);
}

enum repeat *repeats_find(const struct recording *recording)
{
	const struct aux_span *all = recording->aux_spans;
	enum repeat *repeats = memory_zeroed(recording->aux_span_count, sizeof *repeats);
	VEC(const struct aux_span *) spans = {0};
	for (size_t i = 0; i < recording->aux_span_count && !recording->arm_snapshot; i++)
		if (!all[i].raw && !all[i].estimated && all[i].bytes.size >= TAIL_SIZE)
			vec_push(&spans, &all[i]);
	vec_sort(&spans, compare_moments);

	struct table latest = {0}; /* from the hash of a tail to a span's index, plus 1 */
	vec_each (each, &spans) {
		const struct aux_span *span = *each;
		struct table_entry *entry =
		    table_insert(&latest, table_hash(tail_of(span, TAIL_SIZE).data, TAIL_SIZE), 0);
		if (entry->number && hold_one_run(&all[entry->number - 1], span) &&
		    cannot_have_run_twice(recording, span)) {
			repeats[entry->number - 1] = REPEAT_ORIGINAL;
			repeats[span - all] = REPEAT_COPY;
		} else {
			entry->number = (uint64_t)(span - all) + 1;
		}
	}
	table_free(&latest);
	vec_free(&spans);
	return repeats;
}
