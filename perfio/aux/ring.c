#include "perfio/aux/ring.h"

enum {
	MOST_PADDING = FORMAT_ALIGNMENT - 1,
	BYTES_TO_COMPARE = 64,
	ETE_IGNORE = 0x70,
};

struct cutter {
	const struct ring *ring;
	struct ring_output *out;
	const struct ring_chunk *chunk, *chunks_end; /* those not yet passed */
	size_t first_fragment;
	uint64_t since; /* the until of the ring's last fragment */
};

static const uint8_t *byte_at(const struct ring_chunk *chunk, uint64_t offset)
{
	return chunk->held.bytes.data + (offset - chunk->held.offset);
}

static bool is_padding(const struct ring_chunk *chunk, uint64_t from)
{
	static const uint8_t zeros[MOST_PADDING];
	uint64_t size = chunk->end - from;
	return size <= MOST_PADDING && !memcmp(byte_at(chunk, from), zeros, size);
}

/* Judged at the end of the overlap, since the oldest bytes of a snapshot may be overwritten. */
static bool overlap_agrees(const struct ring_chunk *older, const struct ring_chunk *newer)
{
	if (newer->start >= older->end || older->end - newer->start <= MOST_PADDING)
		return true;
	uint64_t to = MIN(older->end - MOST_PADDING, newer->end);
	uint64_t size = MIN(to - newer->start, BYTES_TO_COMPARE);
	return !size || !memcmp(byte_at(older, to - size), byte_at(newer, to - size), size);
}

/* Takes the padding off a chunk, where the next one shows it to be that. */
static void trim_padding(struct ring_chunk *older, const struct ring_chunk *newer)
{
	uint64_t from = older->end - MIN(older->end - older->start, MOST_PADDING);
	for (from = MAX(from, newer->start); from < MIN(older->end, newer->end); from++)
		if (is_padding(older, from) && (from == newer->start || *byte_at(newer, from)))
			older->end = from;
}

/* Leaves each byte of the ring in one chunk. False if chunks differ about a byte. */
static bool remove_overlaps(const struct ring *ring)
{
	struct ring_chunk *older = NULL;
	for (size_t i = 0; i < ring->chunk_count; i++) {
		struct ring_chunk *newer = &ring->chunks[i];
		if (older) {
			if (!older->held.overlong && !overlap_agrees(older, newer))
				return false;
			trim_padding(older, newer);
			newer->start = MAX(newer->start, older->end);
			newer->end = MAX(newer->end, newer->start);
		}
		if (newer->start < newer->end)
			older = newer;
	}
	return true;
}

/* The first chunk that holds a byte of [from, to), or NULL. from must never fall. */
static const struct ring_chunk *chunk_within(struct cutter *cutter, uint64_t from, uint64_t to)
{
	while (cutter->chunk < cutter->chunks_end &&
	       cutter->chunk->end <= MAX(from, cutter->chunk->start))
		cutter->chunk++;
	bool found = cutter->chunk < cutter->chunks_end && MAX(from, cutter->chunk->start) < to;
	return found ? cutter->chunk : NULL;
}

static struct fragment *add_fragment(struct cutter *cutter, const struct fragment *model)
{
	vec_push(&cutter->out->fragments, *model);
	struct fragment *fragment = vec_last(&cutter->out->fragments);
	fragment->until = cutter->since = MAX(fragment->until, cutter->since);
	return fragment;
}

static void set_bytes(struct fragment *fragment, const struct ring_chunk *chunk, uint64_t from,
		      uint64_t to)
{
	fragment->bytes = (struct bytes){byte_at(chunk, from), to - from};
	fragment->file_offset = chunk->held.file_offset + (from - chunk->held.offset);
}

/* How far it is from there to the next frame, if one starts at the anchor. */
static uint64_t distance_to_frame(const struct fragment *model, uint64_t anchor, uint64_t from)
{
	return model->raw ? 0 : (anchor - from) % FORMAT_FRAME_SIZE;
}

/* TRBE starts a run only at an aligned place, and fills the ring up to there with no record. */
static uint64_t skip_filler(const struct ring_chunk *chunk, uint64_t from, uint64_t to)
{
	while (from < to && *byte_at(chunk, from) == ETE_IGNORE)
		from++;
	return from;
}

/* A chunk ends where a run of the sink did, so such bytes are never joined across chunks. */
static void add_undescribed_part(struct cutter *cutter, const struct ring_chunk *chunk,
				 uint64_t anchor, uint64_t to, uint64_t until)
{
	struct fragment model = cutter->ring->model;
	uint64_t from = MAX(anchor, chunk->start);
	if (model.raw)
		from = skip_filler(chunk, from, to);
	model.missing = distance_to_frame(&model, anchor, from);
	if (chunk->held.overlong || is_padding(chunk, from) || model.missing >= to - from)
		return;
	model.until = MIN(chunk->until, until);
	model.time = MIN(chunk->time, model.until);
	set_bytes(&model, chunk, from + model.missing, to);
	cutter->out->undescribed += add_fragment(cutter, &model)->bytes.size;
}

static void add_undescribed(struct cutter *cutter, uint64_t from, uint64_t to, uint64_t until)
{
	const struct ring_chunk *chunk;
	for (uint64_t at = from; (chunk = chunk_within(cutter, at, to));) {
		at = MIN(to, chunk->end);
		add_undescribed_part(cutter, chunk, from, at, until);
	}
}

/* Lengthens the last fragment, which ends at *at, with the chunks that follow it with no hole. */
static bool join_following(struct cutter *cutter, uint64_t *at, uint64_t to, struct error *err)
{
	struct ring_output *out = cutter->out;
	struct fragment *fragment = vec_last(&out->fragments);
	const struct ring_chunk *chunk;
	for (bool joined = false; (chunk = chunk_within(cutter, *at, to)) && chunk->start == *at;
	     joined = true) {
		if (!joined) {
			vec_push(&out->joins,
				 (struct ring_join){out->fragments.count - 1, out->spill.size});
			if (!spill_write(&out->spill, fragment->bytes.data, fragment->bytes.size,
					 err))
				return false;
		}
		uint64_t size = MIN(to, chunk->end) - *at;
		if (!spill_write(&out->spill, byte_at(chunk, *at), size, err))
			return false;
		fragment->bytes.size += size;
		*at += size;
	}
	return true;
}

/* A snapshot leaves many such spans in a row: they make one fragment. */
static void add_absent(struct cutter *cutter, struct fragment model, uint64_t size)
{
	if (!size && !model.truncated)
		return;
	model.missing = size;
	if (cutter->out->fragments.count > cutter->first_fragment) {
		const struct fragment *last = vec_last(&cutter->out->fragments);
		if (!last->bytes.size && !last->truncated) {
			model.missing += last->missing;
			cutter->out->fragments.count--;
		}
	}
	add_fragment(cutter, &model);
}

/* One fragment for each stretch of the span that the file holds. */
static bool add_span(struct cutter *cutter, const struct ring_span *span, uint64_t to,
		     struct error *err)
{
	struct fragment model = span->model;
	uint64_t counted = span->start;
	const struct ring_chunk *chunk;
	for (uint64_t at = span->start; (chunk = chunk_within(cutter, at, to));) {
		at = MAX(at, chunk->start);
		uint64_t distance = distance_to_frame(&model, span->start, at);
		if (distance) {
			at += MIN(distance, to - at);
			continue;
		}
		uint64_t held_to = MIN(to, chunk->end);
		model.missing = at - counted;
		set_bytes(add_fragment(cutter, &model), chunk, at, held_to);
		model.truncated = false;
		if (!join_following(cutter, &held_to, to, err))
			return false;
		at = counted = held_to;
	}
	if (counted == span->start)
		add_absent(cutter, model, to - counted);
	else
		vec_last(&cutter->out->fragments)->missing += to - counted;
	return true;
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(((const struct ring_chunk *)a)->number,
		       ((const struct ring_chunk *)b)->number);
}

/* Old kernels give a snapshot's place in the buffer, not in the trace. Then no span can be found.
 */
static void add_whole_chunks(struct cutter *cutter)
{
	const struct ring *ring = cutter->ring;
	cutter->out->offsets_clash = true;
	qsort(ring->chunks, ring->chunk_count, sizeof *ring->chunks, compare_numbers);
	for (size_t i = 0; i < ring->chunk_count; i++) {
		struct ring_chunk *chunk = &ring->chunks[i];
		chunk->start = chunk->held.offset;
		chunk->end = chunk->start + chunk->held.bytes.size;
		add_undescribed_part(cutter, chunk, chunk->start, chunk->end, MOMENT_LAST);
	}
}

bool ring_cut(const struct ring *ring, struct ring_output *out, struct error *err)
{
	struct cutter cutter = {
	    .ring = ring,
	    .out = out,
	    .chunk = ring->chunks,
	    .chunks_end = ring->chunks + ring->chunk_count,
	    .first_fragment = out->fragments.count,
	};
	if (!remove_overlaps(ring)) {
		add_whole_chunks(&cutter);
		return true;
	}
	uint64_t done = 0;
	for (size_t i = 0; i < ring->span_count; i++) {
		const struct ring_span *span = &ring->spans[i];
		add_undescribed(&cutter, done, span->start, span->model.until);
		done = i + 1 < ring->span_count ? MIN(span->end, span[1].start) : span->end;
		if (!add_span(&cutter, span, done, err))
			return false;
	}
	add_undescribed(&cutter, done, UINT64_MAX, MOMENT_LAST);
	return true;
}
