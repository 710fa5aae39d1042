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

/* A snapshot of a ring that has not yet wrapped can begin before offset 0. */
static void drop_bytes_before_ring(struct trace_chunk *chunk)
{
	if (chunk->offset + chunk->bytes.size >= chunk->offset)
		return;
	uint64_t unwritten = -chunk->offset;
	chunk->bytes = (struct bytes){chunk->bytes.data + unwritten, chunk->bytes.size - unwritten};
	chunk->file_offset += unwritten;
	chunk->offset = 0;
}

void fragments_add_chunk(struct fragments *fragments, const struct trace_chunk *held,
			 uint32_t number)
{
	struct ring_chunk chunk = {.held = *held, .number = number};
	drop_bytes_before_ring(&chunk.held);
	chunk.ring_key = held->cpu < 0 ? thread_key(held->tid) : cpu_key(held->cpu);
	chunk.start = chunk.held.offset;
	chunk.end = chunk.start + chunk.held.bytes.size;
	fragments->per_thread |= held->cpu < 0;
	fragments->cpu_wide |= held->cpu >= 0 && held->tid == -1;
	table_insert(&fragments->held_rings, chunk.ring_key, 0);
	if (chunk.held.bytes.size)
		vec_push(&fragments->chunks, chunk);
}

static uint64_t ring_of(const struct fragments *fragments, const struct event *aux,
			struct source_target target)
{
	const struct table *held = &fragments->held_rings;
	const uint64_t keys[] = {cpu_key(aux->cpu), thread_key(aux->tid), cpu_key(target.cpu),
				 thread_key(target.tid)};
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (table_find(held, keys[i], 0))
			return keys[i];

	/* Either the file holds nothing of that ring, or the record does not name one. */
	int cpu = aux->cpu >= 0 ? aux->cpu : target.cpu;
	bool named = fragments->per_thread ? aux->tid != -1 : cpu >= 0;
	if (!named && held->count)
		return held->count == 1 ? table_next(held, NULL)->key : NO_RING;
	return fragments->per_thread || cpu < 0 ? thread_key(aux->tid) : cpu_key(cpu);
}

static struct fragment model_of_ring(uint64_t key)
{
	int cpu = key & THREAD_RING ? -1 : (int)key;
	return (struct fragment){.cpu = cpu, .stop_cpu = cpu, .tid = cpu < 0 ? (int32_t)key : -1};
}

void fragments_add_span(struct fragments *fragments, const struct event *aux,
			struct source_target target)
{
	struct ring_span span = {.ring_key = ring_of(fragments, aux, target)};
	if (span.ring_key == NO_RING)
		return;
	uint64_t offset = aux->aux.offset;
	bool overwrite = aux->aux.flags & PERF_AUX_FLAG_OVERWRITE;
	fragments->overwritten |= overwrite;
	span.start = overwrite ? offset - MIN(aux->aux.size, offset) : offset;
	span.end = overwrite ? offset : offset + MIN(aux->aux.size, UINT64_MAX - offset);

	struct fragment *model = &span.model;
	*model = model_of_ring(span.ring_key);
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
	if (model->tid != -1 && (model->cpu < 0 || !fragments->cpu_wide)) {
		struct table_entry *last =
		    table_insert(&fragments->last_stops, (uint32_t)model->tid, 0);
		model->thread_since = last->number;
		last->number = aux->moment;
	}
	if (span.start < span.end || model->truncated)
		vec_push(&fragments->spans, span);
}

static int compare_chunks(const void *left, const void *right)
{
	const struct ring_chunk *a = left;
	const struct ring_chunk *b = right;
	if (a->ring_key != b->ring_key)
		return COMPARE(a->ring_key, b->ring_key);
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->number, b->number);
}

static int compare_spans(const void *left, const void *right)
{
	const struct ring_span *a = left;
	const struct ring_span *b = right;
	if (a->ring_key != b->ring_key)
		return COMPARE(a->ring_key, b->ring_key);
	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(a->model.until, b->model.until);
}

/* The recorder copied the chunk at about the time of the last record of its round. */
static void estimate_moment(struct ring_chunk *chunk, const struct event_index *events)
{
	if (!events->timed) {
		chunk->until = chunk->number;
		return;
	}
	size_t round = event_index_round(events, chunk->number);
	chunk->time =
	    round < events->rounds.count ? events->rounds.items[round].moment : events->latest;
	chunk->until = chunk->time + 1;
}

/* Takes the ring with the lowest key off the front of the rest. */
static struct ring take_ring(struct ring *rest)
{
	struct ring ring = {.chunks = rest->chunks, .spans = rest->spans};
	uint64_t key = MIN(rest->chunk_count ? rest->chunks->ring_key : NO_RING,
			   rest->span_count ? rest->spans->ring_key : NO_RING);
	for (; rest->chunk_count && rest->chunks->ring_key == key; rest->chunk_count--) {
		rest->chunks++;
		ring.chunk_count++;
	}
	for (; rest->span_count && rest->spans->ring_key == key; rest->span_count--) {
		rest->spans++;
		ring.span_count++;
	}
	ring.model = model_of_ring(key);
	ring.model.estimated = true;
	return ring;
}

static bool is_raw(const struct ring *ring, const struct units *units)
{
	for (size_t i = 0; i < ring->span_count; i++)
		if (ring->spans[i].start < ring->spans[i].end)
			return ring->spans[i].model.raw;
	return ring->chunk_count && units_wrote_raw(units, ring->chunks->held.bytes);
}

static bool cut_rings(struct fragments *fragments, const struct units *units, struct error *err)
{
	struct ring_output *out = &fragments->out;
	struct ring rest = {
	    .chunks = vec_reserve(&fragments->chunks, 0),
	    .chunk_count = fragments->chunks.count,
	    .spans = fragments->spans.items,
	    .span_count = fragments->spans.count,
	};
	for (; rest.chunk_count || rest.span_count; fragments->ring_count++) {
		struct ring ring = take_ring(&rest);
		size_t first = out->fragments.count;
		ring.model.raw = is_raw(&ring, units);
		fragments->per_thread |= ring.model.cpu < 0;
		if (!ring_cut(&ring, out, err))
			return false;
		for (size_t i = first; i < out->fragments.count; i++)
			out->fragments.items[i].ring = fragments->ring_count;
	}
	return true;
}

/* Frees all but the result. */
static void free_scaffolding(struct fragments *fragments)
{
	vec_free(&fragments->chunks);
	vec_free(&fragments->spans);
	table_free(&fragments->held_rings);
	table_free(&fragments->last_stops);
	vec_free(&fragments->out.joins);
	spill_close(&fragments->out.spill);
}

bool fragments_finish(struct fragments *fragments, const struct event_index *events,
		      const struct units *units, struct error *err)
{
	struct ring_output *out = &fragments->out;
	vec_each (chunk, &fragments->chunks)
		estimate_moment(chunk, events);
	vec_sort(&fragments->chunks, compare_chunks);
	vec_sort(&fragments->spans, compare_spans);
	if (!cut_rings(fragments, units, err) || !spill_map(&out->spill, &fragments->joined, err))
		return false;
	vec_each (join, &out->joins)
		out->fragments.items[join->fragment].bytes.data =
		    fragments->joined.data + join->spill_offset;
	free_scaffolding(fragments);
	return true;
}

void fragments_free(struct fragments *fragments)
{
	free_scaffolding(fragments);
	vec_free(&fragments->out.fragments);
	file_unmap(fragments->joined);
}
