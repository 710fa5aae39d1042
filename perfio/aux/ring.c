#include "perfio/aux/ring.h"

enum {
	MOST_PADDING = FORMAT_ALIGNMENT - 1,
	BYTES_TO_COMPARE = 64,
	ETE_IGNORE = 0x70,
};

struct cutter {
	const struct ring *ring;
	struct ring_output *out;
	const struct held_buffer *buffer, *buffers_end; /* those not yet passed */
	size_t first_aux_span;
	uint64_t since; /* the until of the ring's last AUX span */
};

static const uint8_t *byte_at(const struct held_buffer *buffer, uint64_t offset)
{
	return buffer->held.bytes.data + (offset - buffer->held.offset);
}

static bool is_padding(const struct held_buffer *buffer, uint64_t from)
{
	static const uint8_t zeros[MOST_PADDING];
	uint64_t size = buffer->end - from;
	return size <= MOST_PADDING && !memcmp(byte_at(buffer, from), zeros, size);
}

/* Judged at the end of the overlap, since snapshot mode may overwrite the oldest bytes. */
static bool overlap_agrees(const struct held_buffer *older, const struct held_buffer *newer)
{
	if (newer->start >= older->end || older->end - newer->start <= MOST_PADDING)
		return true;
	uint64_t to = MIN(older->end - MOST_PADDING, newer->end);
	uint64_t size = MIN(to - newer->start, BYTES_TO_COMPARE);
	return !size || !memcmp(byte_at(older, to - size), byte_at(newer, to - size), size);
}

/* Takes the padding off an AUXTRACE buffer, where the next one shows it to be that. */
static void trim_padding(struct held_buffer *older, const struct held_buffer *newer)
{
	uint64_t from = older->end - MIN(older->end - older->start, MOST_PADDING);
	for (from = MAX(from, newer->start); from < MIN(older->end, newer->end); from++)
		if (is_padding(older, from) && (from == newer->start || *byte_at(newer, from)))
			older->end = from;
}

/* Leaves each byte of the ring in one AUXTRACE buffer. False if AUXTRACE buffers differ about a
 * byte. */
static bool remove_overlaps(const struct ring *ring)
{
	struct held_buffer *older = NULL;
	for (size_t i = 0; i < ring->buffer_count; i++) {
		struct held_buffer *newer = &ring->buffers[i];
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

/* The first AUXTRACE buffer that holds a byte of [from, to), or NULL. from must never fall. */
static const struct held_buffer *buffer_within(struct cutter *cutter, uint64_t from, uint64_t to)
{
	while (cutter->buffer < cutter->buffers_end &&
	       cutter->buffer->end <= MAX(from, cutter->buffer->start))
		cutter->buffer++;
	bool found = cutter->buffer < cutter->buffers_end && MAX(from, cutter->buffer->start) < to;
	return found ? cutter->buffer : NULL;
}

static struct aux_span *add_aux_span(struct cutter *cutter, const struct aux_span *model)
{
	vec_push(&cutter->out->aux_spans, *model);
	struct aux_span *aux_span = vec_last(&cutter->out->aux_spans);
	aux_span->until = cutter->since = MAX(aux_span->until, cutter->since);
	return aux_span;
}

static void set_bytes(struct aux_span *aux_span, const struct held_buffer *buffer, uint64_t from,
		      uint64_t to)
{
	aux_span->bytes = (struct bytes){byte_at(buffer, from), to - from};
	aux_span->file_offset = buffer->held.file_offset + (from - buffer->held.offset);
}

/* How far it is from there to the next frame, if one starts at the anchor. */
static uint64_t distance_to_frame(const struct aux_span *model, uint64_t anchor, uint64_t from)
{
	return model->raw ? 0 : (anchor - from) % FORMAT_FRAME_SIZE;
}

/* TRBE starts a run only at an aligned place, and fills the ring up to there with no record. */
static uint64_t skip_filler(const struct held_buffer *buffer, uint64_t from, uint64_t to)
{
	while (from < to && *byte_at(buffer, from) == ETE_IGNORE)
		from++;
	return from;
}

/* An AUXTRACE buffer ends where a run of the sink did, so such bytes are never joined across
 * AUXTRACE buffers. */
static void add_undescribed_part(struct cutter *cutter, const struct held_buffer *buffer,
				 uint64_t anchor, uint64_t to, uint64_t until)
{
	struct aux_span model = cutter->ring->model;
	uint64_t from = MAX(anchor, buffer->start);
	if (model.raw)
		from = skip_filler(buffer, from, to);
	model.missing = distance_to_frame(&model, anchor, from);
	if (buffer->held.overlong || is_padding(buffer, from) || model.missing >= to - from)
		return;
	model.until = MIN(buffer->until, until);
	model.time = MIN(buffer->time, model.until);
	set_bytes(&model, buffer, from + model.missing, to);
	cutter->out->undescribed += add_aux_span(cutter, &model)->bytes.size;
}

static void add_undescribed(struct cutter *cutter, uint64_t from, uint64_t to, uint64_t until)
{
	const struct held_buffer *buffer;
	for (uint64_t at = from; (buffer = buffer_within(cutter, at, to));) {
		at = MIN(to, buffer->end);
		add_undescribed_part(cutter, buffer, from, at, until);
	}
}

/* Lengthens the last AUX span, which ends at *at, by the AUXTRACE buffers that adjoin it. */
static bool join_following(struct cutter *cutter, uint64_t *at, uint64_t to, struct error *err)
{
	struct ring_output *out = cutter->out;
	struct aux_span *aux_span = vec_last(&out->aux_spans);
	const struct held_buffer *buffer;
	for (bool joined = false; (buffer = buffer_within(cutter, *at, to)) && buffer->start == *at;
	     joined = true) {
		if (!joined) {
			vec_push(&out->joins,
				 (struct ring_join){out->aux_spans.count - 1, out->spill.size});
			if (!spill_write(&out->spill, aux_span->bytes.data, aux_span->bytes.size,
					 err))
				return false;
		}
		uint64_t size = MIN(to, buffer->end) - *at;
		if (!spill_write(&out->spill, byte_at(buffer, *at), size, err))
			return false;
		aux_span->bytes.size += size;
		*at += size;
	}
	return true;
}

/* Snapshot mode leaves many AUX records in a row with no trace: they make one AUX span. */
static void add_absent(struct cutter *cutter, struct aux_span model, uint64_t size)
{
	if (!size && !model.truncated)
		return;
	model.missing = size;
	if (cutter->out->aux_spans.count > cutter->first_aux_span) {
		const struct aux_span *last = vec_last(&cutter->out->aux_spans);
		if (!last->bytes.size && !last->truncated) {
			model.missing += last->missing;
			cutter->out->aux_spans.count--;
		}
	}
	add_aux_span(cutter, &model);
}

/* One AUX span for each unbroken part that the file holds of the AUX record's trace. */
static bool add_record(struct cutter *cutter, const struct aux_record *record, uint64_t to,
		       struct error *err)
{
	struct aux_span model = record->model;
	uint64_t counted = record->start;
	const struct held_buffer *buffer;
	for (uint64_t at = record->start; (buffer = buffer_within(cutter, at, to));) {
		at = MAX(at, buffer->start);
		uint64_t distance = distance_to_frame(&model, record->start, at);
		if (distance) {
			at += MIN(distance, to - at);
			continue;
		}
		uint64_t held_to = MIN(to, buffer->end);
		model.missing = at - counted;
		model.truncated = record->model.truncated && !model.raw && counted == record->start;
		set_bytes(add_aux_span(cutter, &model), buffer, at, held_to);
		if (!join_following(cutter, &held_to, to, err))
			return false;
		at = counted = held_to;
	}
	if (counted == record->start) {
		add_absent(cutter, model, to - counted);
	} else {
		struct aux_span *last = vec_last(&cutter->out->aux_spans);
		last->missing += to - counted;
		last->truncated |= record->model.truncated && model.raw;
	}
	return true;
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(((const struct held_buffer *)a)->number,
		       ((const struct held_buffer *)b)->number);
}

/* In snapshot mode old kernels give offsets in the buffer, which match no AUX record. */
static void add_whole_buffers(struct cutter *cutter)
{
	const struct ring *ring = cutter->ring;
	cutter->out->offsets_clash = true;
	qsort(ring->buffers, ring->buffer_count, sizeof *ring->buffers, compare_numbers);
	for (size_t i = 0; i < ring->buffer_count; i++) {
		struct held_buffer *buffer = &ring->buffers[i];
		buffer->start = buffer->held.offset;
		buffer->end = buffer->start + buffer->held.bytes.size;
		add_undescribed_part(cutter, buffer, buffer->start, buffer->end, MOMENT_LAST);
	}
}

bool ring_cut(const struct ring *ring, struct ring_output *out, struct error *err)
{
	struct cutter cutter = {
	    .ring = ring,
	    .out = out,
	    .buffer = ring->buffers,
	    .buffers_end = ring->buffers + ring->buffer_count,
	    .first_aux_span = out->aux_spans.count,
	};
	if (!remove_overlaps(ring)) {
		add_whole_buffers(&cutter);
		return true;
	}
	uint64_t done = 0;
	for (size_t i = 0; i < ring->record_count; i++) {
		const struct aux_record *record = &ring->records[i];
		add_undescribed(&cutter, done, record->start, record->model.until);
		done = i + 1 < ring->record_count ? MIN(record->end, record[1].start) : record->end;
		if (!add_record(&cutter, record, done, err))
			return false;
	}
	add_undescribed(&cutter, done, UINT64_MAX, MOMENT_LAST);
	return true;
}
