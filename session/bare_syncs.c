/* Read in the wrong framing, a buffer shows fewer A-syncs, and trace IDs that have none. */
#include "base/file.h"
#include "base/text.h"
#include "decoder/protocol/deformatter.h"
#include "decoder/protocol/packet.h"
#include "session/bare.h"

enum {
	LOOKED_AT = 1 << 20,
	ALIGNED_BY = 32 << 10, /* enough to tell the framing, if it has an A-sync */
	MOST_STRAY_IDS = 4,    /* as of an STM or an idle core. Raw trace seems to have dozens */
	AARCH32_ASYNC_SIZE = 6,
	TRACE_INFO_HEADER = 0x01,
	I_SYNC_HEADER = 0x08,
	I_SYNC_CYCLES_HEADER = 0x70,
};

struct reading {
	struct bare_syncs syncs;
	size_t count;       /* of syncs of the strongest kind */
	uint64_t unframed;  /* bytes between a port's syncs that make no whole frame */
	size_t ids, strays; /* all, and those that have no such sync */
};

static void count_syncs(struct bytes trace, size_t counts[SYNC_KINDS])
{
	for (size_t at = 0; at < trace.size;) {
		at += packet_find_async((struct bytes){trace.data + at, trace.size - at},
					AARCH32_ASYNC_SIZE) +
		      AARCH32_ASYNC_SIZE;
		if (at >= trace.size)
			break;
		struct bytes longer = {trace.data + at - MIN(at, PACKET_ASYNC_SIZE),
				       MIN(at, PACKET_ASYNC_SIZE)};
		uint8_t next = trace.data[at];
		counts[SYNC_ALONE]++;
		counts[SYNC_AARCH32] += next == I_SYNC_HEADER || next == I_SYNC_CYCLES_HEADER;
		counts[SYNC_ETMV4] +=
		    next == TRACE_INFO_HEADER && !packet_find_async(longer, PACKET_ASYNC_SIZE);
	}
}

/* The text is then one ID's bytes in those frames. */
static struct bytes deformat(struct bytes frames, uint8_t id, struct text *out)
{
	struct deformatter reader = deformatter_open(frames, id);
	out->size = 0;
	text_reserve(out, frames.size + (size_t)2 * FRAME_SIZE);
	out->size = deformatter_read(&reader, (uint8_t *)out->data, frames.size);
	return (struct bytes){(const uint8_t *)out->data, out->size};
}

static void add_id(struct reading *reading, uint8_t id, struct bytes trace)
{
	size_t counts[SYNC_KINDS] = {0};
	count_syncs(trace, counts);
	enum sync_kind kind = counts[SYNC_ETMV4]     ? SYNC_ETMV4
			      : counts[SYNC_AARCH32] ? SYNC_AARCH32
						     : SYNC_ALONE;
	struct bare_syncs *syncs = &reading->syncs;
	if (kind > syncs->kind) {
		reading->strays = reading->ids;
		reading->count = 0;
		syncs->kind = kind;
	}
	reading->ids++;
	reading->count += counts[syncs->kind];
	reading->strays += !counts[syncs->kind];
	if (counts[kind])
		syncs->sources[syncs->count++] = (struct bare_source){id, kind};
}

static struct reading read_as(struct bytes bytes, enum framing framing, size_t lead)
{
	struct reading reading = {.syncs = {.framing = framing, .lead = lead}};
	if (framing == FRAMING_RAW) {
		add_id(&reading, 0, bytes);
		return reading;
	}
	struct bytes frames = {bytes.data + lead, bytes.size - lead};
	bool seen[FRAME_ID_COUNT] = {0};
	struct frame_counts counts;
	for (struct bytes left = frames; left.size >= FRAME_SIZE;
	     left = (struct bytes){left.data + counts.size, left.size - counts.size}) {
		deformatter_count(left, &counts);
		for (size_t i = 0; i < counts.id_count; i++)
			seen[counts.ids[i]] = true;
	}
	struct text trace = {0};
	for (uint8_t id = 0; id < INT8_MAX; id++)
		if (seen[id] && frame_id_is_source(id))
			add_id(&reading, id, deformat(frames, id, &trace));
	text_free(&trace);
	return reading;
}

static bool is_better(const struct reading *a, const struct reading *b)
{
	if (a->syncs.kind != b->syncs.kind)
		return a->syncs.kind > b->syncs.kind;
	if (a->count != b->count)
		return a->count > b->count;
	if (b->syncs.framing == FRAMING_RAW)
		return a->count && a->strays <= MOST_STRAY_IDS;
	return a->unframed != b->unframed ? a->unframed < b->unframed : a->strays < b->strays;
}

/* Keeps the better of this framing and the best so far, if there is one. */
static bool try_framing(struct bytes bytes, enum framing framing, struct reading *best,
			bool *has_best, struct error *err)
{
	struct aux_span aux_span;
	struct bytes copy;
	if (!port_read_buffer(bytes, framing, 0, &aux_span, &copy, err))
		return false;
	size_t leads = aux_span.seek_alignment ? MIN(FRAME_SIZE, aux_span.bytes.size) : 0;
	for (size_t lead = 0; lead < MAX(leads, 1); lead++) {
		struct reading reading = read_as(aux_span.bytes, framing, lead);
		reading.unframed = aux_span.unframed;
		if (!*has_best || is_better(&reading, best))
			*best = reading;
		*has_best = true;
	}
	file_unmap(copy);
	return true;
}

static bool find_best(struct bytes bytes, const enum framing *given, struct reading *best,
		      struct error *err)
{
	bool has_best = false;
	if (given)
		return try_framing(bytes, *given, best, &has_best, err);
	return try_framing(bytes, FRAMING_RAW, best, &has_best, err) &&
	       try_framing(bytes, FRAMING_FRAMES, best, &has_best, err) &&
	       (!port_has_sync(bytes) || try_framing(bytes, FRAMING_DSTREAM, best, &has_best, err));
}

bool bare_find_syncs(struct bytes bytes, const enum framing *given, struct bare_syncs *syncs,
		     struct error *err)
{
	struct reading best;
	size_t size = ALIGNED_BY;
	for (;; size *= 4) {
		if (!find_best((struct bytes){bytes.data, MIN(bytes.size, size)}, given, &best,
			       err))
			return false;
		if (best.syncs.kind != SYNC_ALONE || size >= MIN(bytes.size, LOOKED_AT))
			break;
	}
	/* A core may start late, so all of the buffer says which IDs there are. */
	if (size < bytes.size && best.syncs.framing != FRAMING_RAW && best.count) {
		struct aux_span aux_span;
		struct bytes copy;
		if (!port_read_buffer(bytes, best.syncs.framing, 0, &aux_span, &copy, err))
			return false;
		best = read_as(aux_span.bytes, best.syncs.framing,
			       aux_span.seek_alignment ? best.syncs.lead : 0);
		file_unmap(copy);
	}
	*syncs = best.syncs;
	return true;
}

void bare_sample(const struct aux_span *aux_span, size_t lead, uint8_t id, size_t size,
		 struct text *out)
{
	struct text all = {0};
	struct bytes trace = aux_span->bytes;
	if (!aux_span->raw)
		trace = deformat((struct bytes){trace.data + lead, trace.size - lead}, id, &all);
	size_t start = packet_find_async(trace, AARCH32_ASYNC_SIZE);
	start -= MIN(start, PACKET_ASYNC_SIZE - AARCH32_ASYNC_SIZE);
	out->size = 0;
	text_add(out, (const char *)trace.data + start, MIN(trace.size - start, size));
	text_free(&all);
}
