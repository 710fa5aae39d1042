#include "decoder/plan.h"

#include "base/table.h"
#include "decoder/parallel/frame_count.h"
#include "decoder/protocol/alignment.h"
#include "decoder/repeats.h"
#include "perfio/selection.h"

/* Finds the chunks of some AUX spans. It fills in only a plan's chunks and byte counts. */
struct span_scan {
	struct task task;
	size_t first, end;
	const enum repeat *repeats;
	struct pool *pool; /* if it is no task, but submits its own */
	struct plan found;
};

static void lose(struct plan *plan, enum loss_cause cause, uint64_t bytes)
{
	loss_add(&plan->losses[cause], &(struct loss){.bytes = bytes, .count = 1});
}

/* No record tells how much trace is gone. */
static void lose_unmeasured(struct plan *plan, enum loss_cause cause, uint64_t bytes)
{
	lose(plan, cause, bytes);
	plan->unmeasured++;
}

static void add_chunk(struct plan *plan, struct trace_chunk chunk, uint64_t size)
{
	chunk.unit = recording_unit(plan->recording, chunk.aux_span, chunk.trace_id);
	chunk.until = chunk.aux_span->until;
	chunk.loss_after = LOSS_CAUSE_COUNT;
	if (selection_skips(plan->recording, chunk.aux_span, chunk.trace_id))
		plan->padding += size;
	else if (chunk.unit)
		vec_push(&plan->chunks, chunk);
	else
		lose(plan, LOSS_UNKNOWN_TRACE_ID, size);
}

static void split_by_trace_id(struct plan *plan, const struct aux_span *aux_span, struct pool *pool)
{
	size_t lead = aux_span->seek_alignment ? alignment_find(plan->recording, aux_span) : 0;
	struct bytes left = aux_span->bytes;
	if (lead)
		left = (struct bytes){left.data + lead, left.size - lead};
	if (lead + aux_span->unframed)
		lose(plan, LOSS_BEFORE_SYNC, lead + aux_span->unframed);
	for (bool wrapped = aux_span->truncated; left.size >= FRAME_SIZE; wrapped = true) {
		struct frame_counts counts;
		frame_count(left, pool, &counts);
		pool = NULL; /* the parts after each barrier would be counted in vain */
		if (counts.start && !wrapped)
			lose_unmeasured(plan, LOSS_TRUNCATED, 0);
		wrapped = wrapped || counts.start;

		struct trace_chunk chunk = {.aux_span = aux_span, .after_wrap = wrapped};
		chunk.source = (struct bytes){left.data + counts.start, counts.size - counts.start};
		plan->padding += counts.size;
		for (size_t i = 0; i < counts.id_count; i++) {
			chunk.trace_id = counts.ids[i];
			uint64_t size = counts.bytes[chunk.trace_id];
			if (frame_id_is_source(chunk.trace_id)) {
				chunk.zones = deformatter_zones(&counts, chunk.trace_id);
				add_chunk(plan, chunk, size);
			} else if (chunk.trace_id == FRAME_NO_ID) {
				lose(plan, wrapped ? LOSS_TRUNCATED : LOSS_BEFORE_SYNC, size);
			} else {
				continue;
			}
			plan->padding -= size;
		}
		left = (struct bytes){left.data + counts.size, left.size - counts.size};
	}
	if (left.size)
		lose(plan, LOSS_TRUNCATED, left.size);
}

/* The span that follows it in its ring, or NULL. */
static const struct aux_span *next_in_ring(const struct recording *recording,
					   const struct aux_span *aux_span)
{
	const struct aux_span *next = aux_span + 1;
	bool exists = next < recording->aux_spans + recording->aux_span_count;
	return exists && next->ring == aux_span->ring ? next : NULL;
}

/*
 * An ETR or ETF overwrites its oldest trace, so its gap lies before the span. TRBE, whose trace is
 * raw, stops when it is full, so its gap lies after. An empty span may tell of that.
 */
static enum loss_cause loss_after(const struct recording *recording,
				  const struct aux_span *aux_span, enum repeat repeat)
{
	const struct aux_span *next = next_in_ring(recording, aux_span);
	if (aux_span->raw &&
	    (aux_span->truncated || (next && next->truncated && !next->bytes.size)))
		return LOSS_TRUNCATED;
	return repeat == REPEAT_ORIGINAL ? LOSS_REPEATED : LOSS_CAUSE_COUNT;
}

static void add_raw_chunk(struct plan *plan, const struct aux_span *aux_span)
{
	const struct recording *recording = plan->recording;
	bool after_wrap = aux_span > recording->aux_spans && aux_span[-1].truncated &&
			  next_in_ring(recording, aux_span - 1);
	add_chunk(plan,
		  (struct trace_chunk){
		      .aux_span = aux_span, .source = aux_span->bytes, .after_wrap = after_wrap},
		  aux_span->bytes.size);
}

static void scan_aux_span(struct plan *plan, const struct aux_span *aux_span, enum repeat repeat,
			  struct pool *pool)
{
	plan->total += aux_span->bytes.size + aux_span->stripped + aux_span->unframed;
	plan->padding += aux_span->stripped;
	if (repeat == REPEAT_COPY) {
		lose_unmeasured(plan, LOSS_REPEATED, aux_span->bytes.size);
		return;
	}
	plan->unsaved += aux_span->missing;
	/* A snapshot flags no wrap, and the barrier that marks one is the first thing overwritten.
	 */
	if (aux_span->truncated || (aux_span->missing && plan->recording->snapshot_mode))
		lose_unmeasured(plan, LOSS_TRUNCATED, 0);
	else if (aux_span->missing)
		lose(plan, LOSS_TRUNCATED, 0);

	size_t first = plan->chunks.count;
	if (!aux_span->raw)
		split_by_trace_id(plan, aux_span, pool);
	else if (aux_span->bytes.size)
		add_raw_chunk(plan, aux_span);
	for (size_t i = first; i < plan->chunks.count; i++)
		plan->chunks.items[i].loss_after = loss_after(plan->recording, aux_span, repeat);
}

static void scan_aux_spans(struct task *task, unsigned worker)
{
	(void)worker;
	struct span_scan *scan = (struct span_scan *)task;
	for (size_t i = scan->first; i < scan->end; i++)
		scan_aux_span(&scan->found, &scan->found.recording->aux_spans[i], scan->repeats[i],
			      scan->pool);
}

typedef VEC(struct span_scan) scan_list;

/* Into shares of about one size. A larger span has a scan to itself, and is counted in parts. */
static scan_list divide_spans(const struct recording *recording, const enum repeat *repeats,
			      struct pool *pool)
{
	uint64_t share = 0, taken = 0;
	for (size_t i = 0; i < recording->aux_span_count; i++)
		share += recording->aux_spans[i].bytes.size;
	share /= (uint64_t)4 * pool_size(pool);
	scan_list scans = {0};
	for (size_t i = 0; i < recording->aux_span_count; i++) {
		uint64_t size = recording->aux_spans[i].bytes.size;
		if (!i || taken + size > share) {
			vec_push(&scans, (struct span_scan){{.run = scan_aux_spans},
							    .first = i,
							    .repeats = repeats,
							    .pool = size > share ? pool : NULL,
							    .found.recording = recording});
			taken = 0;
		}
		taken += size;
		vec_last(&scans)->end = i + 1;
	}
	return scans;
}

static void find_chunks(struct plan *plan, struct pool *pool)
{
	enum repeat *repeats = repeats_find(plan->recording);
	scan_list scans = divide_spans(plan->recording, repeats, pool);
	vec_each (scan, &scans)
		if (!scan->pool)
			pool_submit(pool, &scan->task);
	vec_each (scan, &scans) {
		struct plan *found = &scan->found;
		if (scan->pool)
			scan_aux_spans(&scan->task, 0);
		else
			pool_wait(pool, &scan->task);
		vec_each (chunk, &found->chunks)
			vec_push(&plan->chunks, *chunk);
		vec_free(&found->chunks);
		plan->total += found->total;
		plan->padding += found->padding;
		plan->unsaved += found->unsaved;
		plan->unmeasured += found->unmeasured;
		for (size_t cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
			loss_add(&plan->losses[cause], &found->losses[cause]);
	}
	free(repeats);
	vec_free(&scans);
}

/* While they are sorted, `since` holds each chunk's place in the recording. */
static int compare_chunks(const void *left, const void *right)
{
	const struct trace_chunk *a = left, *b = right;
	if (a->stream != b->stream)
		return COMPARE(a->stream, b->stream);
	return a->until != b->until ? COMPARE(a->until, b->until) : COMPARE(a->since, b->since);
}

/* When tracing first began, by thread or by CPU as the rings are. */
static struct table find_starts(const struct recording *recording)
{
	struct table starts = {0};
	for (size_t i = recording->event_count; i-- > 0;) {
		if (recording_event_kind(recording, i) != EVENT_ITRACE_START)
			continue;
		struct event event;
		recording_event(recording, i, &event);
		int owner = recording->per_thread ? event.tid : event.cpu;
		table_insert(&starts, (uint32_t)owner, 0)->number = event.moment;
	}
	return starts;
}

/* A chunk ran after the sink last gave up trace of the same stream. */
static void bound_chunks(const struct plan *plan, struct chunk_list stream,
			 const struct table *starts)
{
	const struct trace_chunk *first = stream.items;
	int owner = plan->recording->per_thread ? first->aux_span->tid : first->unit->cpu;
	const struct table_entry *start = table_find(starts, (uint32_t)owner, 0);
	uint64_t since = start && start->number <= first->until ? start->number : MOMENT_FIRST;
	for (size_t i = 0; i < stream.count; i++) {
		if (i && stream.items[i - 1].until < stream.items[i].until &&
		    !stream.items[i - 1].aux_span->estimated)
			since = stream.items[i - 1].until;
		stream.items[i].since = since;
	}
}

static void make_streams(struct plan *plan)
{
	const struct recording *recording = plan->recording;
	vec_each (chunk, &plan->chunks) {
		chunk->since = (uint64_t)(chunk - plan->chunks.items);
		chunk->stream = recording->per_thread ? chunk->aux_span->ring
						      : (uint32_t)(chunk->unit - recording->units);
	}
	vec_sort(&plan->chunks, compare_chunks);
	vec_each (chunk, &plan->chunks) {
		if (chunk == plan->chunks.items || chunk->stream != chunk[-1].stream)
			vec_push(&plan->streams, (struct chunk_list){.items = chunk});
		vec_last(&plan->streams)->count++;
	}
	struct table starts = find_starts(recording);
	vec_each (stream, &plan->streams) {
		bound_chunks(plan, *stream, &starts);
		for (size_t i = 0; i < stream->count; i++)
			stream->items[i].stream = (uint32_t)(stream - plan->streams.items);
	}
	table_free(&starts);
}

void plan_make(struct plan *plan, struct pool *pool)
{
	const struct recording *recording = plan->recording;
	find_chunks(plan, pool);
	make_streams(plan);

	plan->aux_spans_are_turns = !recording->cpu_wide && !recording->snapshot_mode;
	bool kernel_clock = recording->clock.known;
	vec_each (chunk, &plan->chunks) {
		pthread_mutex_init(&chunk->lock, NULL);
		kernel_clock = kernel_clock && chunk->unit->stamps_kernel_clock;
		if (!recording->per_thread && chunk->unit->cpu != chunk->aux_span->cpu)
			plan->aux_spans_are_turns = false; /* the sink is shared */
	}
	plan->timeless = !recording->timestamps || plan->options.timeless;
	plan->trace_time = !plan->timeless && (kernel_clock || plan->options.trust_stamps);
}

void plan_free(struct plan *plan)
{
	vec_each (chunk, &plan->chunks)
		pthread_mutex_destroy(&chunk->lock);
	vec_free(&plan->chunks);
	vec_free(&plan->streams);
}

struct chunk_reader chunk_open(const struct trace_chunk *chunk)
{
	struct chunk_reader reader = {deformatter_open(chunk->source, chunk->trace_id),
				      chunk->aux_span->raw};
	reader.deformatter.zones = chunk->zones;
	return reader;
}

size_t chunk_read(struct chunk_reader *reader, uint8_t *out, size_t size)
{
	if (!reader->raw)
		return deformatter_read(&reader->deformatter, out, size);
	struct bytes *left = &reader->deformatter.left;
	size = MIN(size, left->size);
	memcpy(out, left->data, size);
	*left = (struct bytes){left->data + size, left->size - size};
	return size;
}
