#include "perfio/aux/aux_spans.h"

/* A ring's key is its CPU, or this plus its tid. */
#define THREAD_RING (UINT64_C(1) << 32)

#define NO_RING UINT64_MAX

static uint64_t thread_key(int tid)
{
	return THREAD_RING | (uint32_t)tid;
}

static uint64_t cpu_key(int cpu)
{
	return cpu < 0 ? NO_RING : (uint64_t)cpu;
}

/* In snapshot mode, the copy of a ring that has not yet wrapped can begin before offset 0. */
static void drop_bytes_before_ring(struct auxtrace *buffer)
{
	if (buffer->offset + buffer->bytes.size >= buffer->offset)
		return;
	uint64_t unwritten = -buffer->offset;
	buffer->bytes =
	    (struct bytes){buffer->bytes.data + unwritten, buffer->bytes.size - unwritten};
	buffer->file_offset += unwritten;
	buffer->offset = 0;
}

void aux_spans_add_buffer(struct aux_spans *aux_spans, const struct auxtrace *held, uint32_t number)
{
	struct held_buffer buffer = {.held = *held, .number = number};
	drop_bytes_before_ring(&buffer.held);
	buffer.ring_key = held->cpu < 0 ? thread_key(held->tid) : cpu_key(held->cpu);
	buffer.start = buffer.held.offset;
	buffer.end = buffer.start + buffer.held.bytes.size;
	aux_spans->per_thread |= held->cpu < 0;
	aux_spans->cpu_wide |= held->cpu >= 0 && held->tid == -1;
	table_insert(&aux_spans->held_rings, buffer.ring_key, 0);
	if (buffer.held.bytes.size)
		vec_push(&aux_spans->buffers, buffer);
}

static uint64_t ring_of(const struct aux_spans *aux_spans, const struct event *aux,
			struct evsel_target target)
{
	const struct table *held = &aux_spans->held_rings;
	const uint64_t keys[] = {cpu_key(aux->cpu), thread_key(aux->tid), cpu_key(target.cpu),
				 thread_key(target.tid)};
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (table_find(held, keys[i], 0))
			return keys[i];

	/* Either the file holds nothing of that ring, or the record does not name one. */
	int cpu = aux->cpu >= 0 ? aux->cpu : target.cpu;
	bool named = aux_spans->per_thread ? aux->tid != -1 : cpu >= 0;
	if (!named && held->count)
		return held->count == 1 ? table_next(held, NULL)->key : NO_RING;
	return aux_spans->per_thread || cpu < 0 ? thread_key(aux->tid) : cpu_key(cpu);
}

static struct aux_span model_of_ring(uint64_t key)
{
	int cpu = key & THREAD_RING ? -1 : (int)key;
	return (struct aux_span){.cpu = cpu, .stop_cpu = cpu, .tid = cpu < 0 ? (int32_t)key : -1};
}

void aux_spans_add_record(struct aux_spans *aux_spans, const struct event *aux,
			  struct evsel_target target)
{
	struct aux_record record = {.ring_key = ring_of(aux_spans, aux, target)};
	if (record.ring_key == NO_RING)
		return;
	uint64_t offset = aux->aux.offset;
	bool overwrite = aux->aux.flags & PERF_AUX_FLAG_OVERWRITE;
	aux_spans->overwritten |= overwrite;
	record.start = overwrite ? offset - MIN(aux->aux.size, offset) : offset;
	record.end = overwrite ? offset : offset + MIN(aux->aux.size, UINT64_MAX - offset);

	struct aux_span *model = &record.model;
	*model = model_of_ring(record.ring_key);
	if (model->cpu < 0)
		model->stop_cpu = aux->cpu;
	else
		model->tid = aux->tid;
	model->until = aux->moment;
	model->time = aux->time;
	model->raw = aux->aux.flags & PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW;

	/* TRBE sets one of the last two when it paused at the buffer's end and the CPU ran on. */
	model->truncated = aux->aux.flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_COLLISION |
					     PERF_AUX_FLAG_PARTIAL);

	/* A whole CPU's sink stops for the recorder, whichever thread happens to be running. */
	if (model->tid != -1 && (model->cpu < 0 || !aux_spans->cpu_wide)) {
		struct table_entry *last =
		    table_insert(&aux_spans->last_stops, (uint32_t)model->tid, 0);
		model->thread_since = last->number;
		last->number = aux->moment;
	}
	if (record.start < record.end || model->truncated)
		vec_push(&aux_spans->records, record);
}

static int compare_buffers(const void *left, const void *right)
{
	const struct held_buffer *a = left;
	const struct held_buffer *b = right;
	if (a->ring_key != b->ring_key)
		return COMPARE(a->ring_key, b->ring_key);
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->number, b->number);
}

static int compare_records(const void *left, const void *right)
{
	const struct aux_record *a = left;
	const struct aux_record *b = right;
	if (a->ring_key != b->ring_key)
		return COMPARE(a->ring_key, b->ring_key);
	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(a->model.until, b->model.until);
}

/* The recorder copied the AUXTRACE buffer at about the time of the last record of its round. */
static void estimate_moment(struct held_buffer *buffer, const struct event_index *events)
{
	if (!events->timed) {
		buffer->until = buffer->number;
		return;
	}
	size_t round = event_index_round(events, buffer->number);
	buffer->time =
	    round < events->rounds.count ? events->rounds.items[round].moment : events->latest;
	buffer->until = buffer->time + 1;
}

/* Takes the ring with the lowest key off the front of the rest. */
static struct ring take_ring(struct ring *rest)
{
	struct ring ring = {.buffers = rest->buffers, .records = rest->records};
	uint64_t key = MIN(rest->buffer_count ? rest->buffers->ring_key : NO_RING,
			   rest->record_count ? rest->records->ring_key : NO_RING);
	for (; rest->buffer_count && rest->buffers->ring_key == key; rest->buffer_count--) {
		rest->buffers++;
		ring.buffer_count++;
	}
	for (; rest->record_count && rest->records->ring_key == key; rest->record_count--) {
		rest->records++;
		ring.record_count++;
	}
	ring.model = model_of_ring(key);
	ring.model.estimated = true;
	return ring;
}

static bool is_raw(const struct ring *ring, const struct units *units)
{
	for (size_t i = 0; i < ring->record_count; i++)
		if (ring->records[i].start < ring->records[i].end)
			return ring->records[i].model.raw;
	return ring->buffer_count && units_wrote_raw(units, ring->buffers->held.bytes);
}

static bool cut_rings(struct aux_spans *aux_spans, const struct units *units, struct error *err)
{
	struct ring_output *out = &aux_spans->out;
	struct ring rest = {
	    .buffers = vec_reserve(&aux_spans->buffers, 0),
	    .buffer_count = aux_spans->buffers.count,
	    .records = aux_spans->records.items,
	    .record_count = aux_spans->records.count,
	};
	for (; rest.buffer_count || rest.record_count; aux_spans->ring_count++) {
		struct ring ring = take_ring(&rest);
		size_t first = out->aux_spans.count;
		ring.model.raw = is_raw(&ring, units);
		aux_spans->per_thread |= ring.model.cpu < 0;
		if (!ring_cut(&ring, out, err))
			return false;
		for (size_t i = first; i < out->aux_spans.count; i++)
			out->aux_spans.items[i].ring = aux_spans->ring_count;
	}
	return true;
}

/* Frees all but the result. */
static void free_temporaries(struct aux_spans *aux_spans)
{
	vec_free(&aux_spans->buffers);
	vec_free(&aux_spans->records);
	table_free(&aux_spans->held_rings);
	table_free(&aux_spans->last_stops);
	vec_free(&aux_spans->out.joins);
	spill_close(&aux_spans->out.spill);
}

bool aux_spans_finish(struct aux_spans *aux_spans, const struct event_index *events,
		      const struct units *units, struct error *err)
{
	struct ring_output *out = &aux_spans->out;
	vec_each (buffer, &aux_spans->buffers)
		estimate_moment(buffer, events);
	vec_sort(&aux_spans->buffers, compare_buffers);
	vec_sort(&aux_spans->records, compare_records);
	if (!cut_rings(aux_spans, units, err) || !spill_map(&out->spill, &aux_spans->joined, err))
		return false;
	vec_each (join, &out->joins)
		out->aux_spans.items[join->aux_span].bytes.data =
		    aux_spans->joined.data + join->spill_offset;
	free_temporaries(aux_spans);
	return true;
}

void aux_spans_free(struct aux_spans *aux_spans)
{
	free_temporaries(aux_spans);
	vec_free(&aux_spans->out.aux_spans);
	file_unmap(aux_spans->joined);
}
