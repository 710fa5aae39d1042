#include "perfio/snapshot/port.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/spill.h"
#include "perfio/format.h"

enum {
	PROBE_BLOCK_SIZE = 512,
	PROBE_TRAILER_SIZE = 8,
	FULL_SYNC_SIZE = 4,
	HALF_SYNC_SIZE = 2,
	OUTPUT_SIZE = 16 << 10,
};

/* A half sync is its second half. Frames hold neither: 0xff would set the reserved ID 0x7f. */
static const uint8_t full_sync[FULL_SYNC_SIZE] = {0xff, 0xff, 0xff, 0x7f};

const char *const framing_formats[] = {[FRAMING_FRAMES] = "coresight",
				       [FRAMING_RAW] = "source_data",
				       [FRAMING_DSTREAM] = "dstream_coresight"};

struct output {
	struct spill spill;
	struct error *err;
	bool failed;
	size_t size;
	uint8_t bytes[OUTPUT_SIZE];
};

static void flush(struct output *out)
{
	out->failed = out->failed || !spill_write(&out->spill, out->bytes, out->size, out->err);
	out->size = 0;
}

static void put(struct output *out, const uint8_t *bytes, size_t size)
{
	if (size > OUTPUT_SIZE - out->size)
		flush(out);
	memcpy(out->bytes + out->size, bytes, size);
	out->size += size;
}

static bool finish(struct output *out, struct aux_span *aux_span, struct bytes *copy)
{
	flush(out);
	file_unmap(*copy);
	*copy = (struct bytes){0};
	bool ok = !out->failed && spill_map(&out->spill, copy, out->err);
	aux_span->bytes = *copy;
	spill_close(&out->spill);
	return ok;
}

static bool strip_probe(struct aux_span *aux_span, struct bytes *copy, struct error *err)
{
	struct output out = {.err = err};
	for (struct cursor in = cursor_over(aux_span->bytes, 0); in.left;) {
		struct bytes block = cursor_bytes(&in, MIN(in.left, PROBE_BLOCK_SIZE));
		size_t size = MIN(block.size, PROBE_BLOCK_SIZE - PROBE_TRAILER_SIZE);
		put(&out, block.data, size);
		aux_span->stripped += block.size - size;
	}
	return finish(&out, aux_span, copy);
}

static size_t find_sync(struct bytes bytes, size_t from)
{
	const uint8_t *found = from < bytes.size ? memmem(bytes.data + from, bytes.size - from,
							  full_sync, FULL_SYNC_SIZE)
						 : NULL;
	return found ? (size_t)(found - bytes.data) : bytes.size;
}

bool port_has_sync(struct bytes bytes)
{
	return find_sync(bytes, 0) < bytes.size;
}

static bool is_half_sync(const uint8_t *at)
{
	return !memcmp(at, full_sync + HALF_SYNC_SIZE, HALF_SYNC_SIZE);
}

/* In a sink's memory, syncs come only as whole frames, which mark lost trace and must stay. */
static bool has_only_barriers(struct bytes bytes)
{
	size_t at = find_sync(bytes, 0);
	for (; at < bytes.size; at = find_sync(bytes, at + FORMAT_FRAME_SIZE)) {
		size_t end = at;
		while (end < bytes.size && find_sync(bytes, end) == end)
			end += FULL_SYNC_SIZE;
		if (at % FORMAT_FRAME_SIZE || end - at != FORMAT_FRAME_SIZE)
			return false;
	}
	return true;
}

/* How many bytes to pass over, not counting half syncs, for the frames to end at the next sync. */
static size_t lead_of(struct bytes between)
{
	size_t size = between.size;
	for (size_t at = size % HALF_SYNC_SIZE; at < between.size; at += HALF_SYNC_SIZE)
		size -= is_half_sync(between.data + at) ? HALF_SYNC_SIZE : 0;
	return size % FORMAT_FRAME_SIZE;
}

/* Puts out the whole frames in bytes that have no full sync. */
static void put_frames(struct output *out, struct bytes between, size_t lead,
		       struct aux_span *aux_span)
{
	uint8_t frame[FORMAT_FRAME_SIZE];
	size_t at = lead % HALF_SYNC_SIZE, filled = 0;
	aux_span->unframed += lead;
	for (lead -= at; between.size - at >= HALF_SYNC_SIZE; at += HALF_SYNC_SIZE) {
		if (is_half_sync(between.data + at)) {
			aux_span->stripped += HALF_SYNC_SIZE;
		} else if (lead) {
			lead -= HALF_SYNC_SIZE;
		} else {
			memcpy(frame + filled, between.data + at, HALF_SYNC_SIZE);
			filled = (filled + HALF_SYNC_SIZE) % FORMAT_FRAME_SIZE;
			if (!filled)
				put(out, frame, sizeof frame);
		}
	}
	aux_span->unframed += filled + between.size - at;
}

/* Where there is no sync, the frames may begin anywhere. */
static bool strip_syncs(struct aux_span *aux_span, struct bytes *copy, struct error *err)
{
	struct bytes bytes = aux_span->bytes;
	aux_span->seek_alignment = !port_has_sync(bytes);
	if (aux_span->seek_alignment || (!aux_span->stripped && has_only_barriers(bytes)))
		return true;

	struct output out = {.err = err};
	for (size_t at = 0; at < bytes.size;) {
		size_t sync = find_sync(bytes, at);
		struct bytes between = {bytes.data + at, sync - at};
		put_frames(&out, between, at ? 0 : lead_of(between), aux_span);
		aux_span->stripped += sync < bytes.size ? FULL_SYNC_SIZE : 0;
		at = sync + FULL_SYNC_SIZE;
	}
	return finish(&out, aux_span, copy);
}

bool port_read_buffer(struct bytes bytes, enum framing framing, uint32_t index,
		      struct aux_span *aux_span, struct bytes *copy, struct error *err)
{
	*copy = (struct bytes){0};
	*aux_span = (struct aux_span){.bytes = bytes,
				      .ring = index,
				      .cpu = -1,
				      .tid = -1,
				      .stop_cpu = -1,
				      .until = index + 1,
				      .raw = framing == FRAMING_RAW};
	return (framing != FRAMING_DSTREAM || strip_probe(aux_span, copy, err)) &&
	       (aux_span->raw || strip_syncs(aux_span, copy, err));
}
