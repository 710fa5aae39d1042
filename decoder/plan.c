#include "decoder/plan.h"

#include "base/table.h"
#include "decoder/protocol/alignment.h"
#include "decoder/versions/schedule.h"
#include "perfio/selection.h"

/* The census of some fragments. Only the plan's pieces and byte counts are filled in. */
struct survey {
	struct task task;
	size_t first, end;
	struct plan found;
};

static void lose(struct plan *plan, enum loss_cause cause, uint64_t bytes)
{
	loss_add(&plan->losses[cause], &(struct loss){.bytes = bytes, .count = 1});
}

static void add_piece(struct plan *plan, struct piece piece, uint64_t size)
{
	piece.unit = recording_unit(plan->recording, piece.fragment, piece.trace_id);
	piece.until = piece.fragment->until;
	if (selection_skips(plan->recording, piece.fragment, piece.trace_id))
		plan->padding += size;
	else if (piece.unit)
		vec_push(&plan->pieces, piece);
	else
		lose(plan, LOSS_UNKNOWN_TRACE_ID, size);
}

static void survey_frames(struct plan *plan, const struct fragment *fragment)
{
	size_t lead = fragment->seek_alignment ? alignment_find(plan->recording, fragment) : 0;
	struct bytes left = fragment->bytes;
	if (lead)
		left = (struct bytes){left.data + lead, left.size - lead};
	if (lead + fragment->unframed)
		lose(plan, LOSS_BEFORE_SYNC, lead + fragment->unframed);
	for (bool wrapped = fragment->truncated; left.size >= FRAME_SIZE; wrapped = true) {
		struct frame_census census;
		frames_census(left, &census);
		if (census.start && !wrapped)
			lose(plan, LOSS_TRUNCATED, 0);
		wrapped = wrapped || census.start;

		struct piece piece = {.fragment = fragment, .after_wrap = wrapped};
		piece.source = (struct bytes){left.data + census.start, census.size - census.start};
		plan->padding += census.size;
		for (size_t i = 0; i < census.id_count; i++) {
			piece.trace_id = census.ids[i];
			uint64_t size = census.bytes[piece.trace_id];
			if (frame_id_is_source(piece.trace_id))
				add_piece(plan, piece, size);
			else if (piece.trace_id == FRAME_NO_ID)
				lose(plan, wrapped ? LOSS_TRUNCATED : LOSS_BEFORE_SYNC, size);
			else
				continue;
			plan->padding -= size;
		}
		left = (struct bytes){left.data + census.size, left.size - census.size};
	}
	if (left.size)
		lose(plan, LOSS_TRUNCATED, left.size);
}

static void survey_fragments(struct task *task, unsigned worker)
{
	(void)worker;
	struct survey *survey = (struct survey *)task;
	struct plan *plan = &survey->found;
	for (size_t i = survey->first; i < survey->end; i++) {
		const struct fragment *fragment = &plan->recording->fragments[i];
		plan->total += fragment->bytes.size + fragment->stripped + fragment->unframed;
		plan->padding += fragment->stripped;
		plan->unsaved += fragment->missing;
		if (fragment->truncated || fragment->missing)
			lose(plan, LOSS_TRUNCATED, 0);
		if (!fragment->raw)
			survey_frames(plan, fragment);
		else if (fragment->bytes.size)
			add_piece(plan,
				  (struct piece){.fragment = fragment,
						 .source = fragment->bytes,
						 .after_wrap = fragment->truncated},
				  fragment->bytes.size);
	}
}

static void find_pieces(struct plan *plan, struct pool *pool)
{
	size_t fragments = plan->recording->fragment_count;
	size_t count = MIN(fragments, (size_t)4 * pool_size(pool));
	struct survey *surveys = memory_zeroed(count, sizeof *surveys);
	for (size_t i = 0; i < count; i++) {
		surveys[i].task.run = survey_fragments;
		surveys[i].first = fragments * i / count;
		surveys[i].end = fragments * (i + 1) / count;
		surveys[i].found.recording = plan->recording;
		pool_submit(pool, &surveys[i].task);
	}
	for (size_t i = 0; i < count; i++) {
		struct plan *found = &surveys[i].found;
		pool_wait(pool, &surveys[i].task);
		vec_each (piece, &found->pieces)
			vec_push(&plan->pieces, *piece);
		vec_free(&found->pieces);
		plan->total += found->total;
		plan->padding += found->padding;
		plan->unsaved += found->unsaved;
		for (size_t cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
			loss_add(&plan->losses[cause], &found->losses[cause]);
	}
	free(surveys);
}

/* While they are sorted, `since` holds each piece's place in the recording. */
static int compare_pieces(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;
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

/* A piece ran after the sink last gave up trace of the same stream. */
static void bound_pieces(const struct plan *plan, struct piece_list stream,
			 const struct table *starts)
{
	const struct piece *first = stream.items;
	int owner = plan->recording->per_thread ? first->fragment->tid : first->unit->cpu;
	const struct table_entry *start = table_find(starts, (uint32_t)owner, 0);
	uint64_t since = start && start->number <= first->until ? start->number : MOMENT_FIRST;
	for (size_t i = 0; i < stream.count; i++) {
		if (i && stream.items[i - 1].until < stream.items[i].until &&
		    !stream.items[i - 1].fragment->estimated)
			since = stream.items[i - 1].until;
		stream.items[i].since = since;
	}
}

static void make_streams(struct plan *plan)
{
	const struct recording *recording = plan->recording;
	vec_each (piece, &plan->pieces) {
		piece->since = (uint64_t)(piece - plan->pieces.items);
		piece->stream = recording->per_thread ? piece->fragment->ring
						      : (uint32_t)(piece->unit - recording->units);
	}
	vec_sort(&plan->pieces, compare_pieces);
	vec_each (piece, &plan->pieces) {
		if (piece == plan->pieces.items || piece->stream != piece[-1].stream)
			vec_push(&plan->streams, (struct piece_list){.items = piece});
		vec_last(&plan->streams)->count++;
	}
	struct table starts = find_starts(recording);
	vec_each (stream, &plan->streams) {
		bound_pieces(plan, *stream, &starts);
		for (size_t i = 0; i < stream->count; i++)
			stream->items[i].stream = (uint32_t)(stream - plan->streams.items);
	}
	table_free(&starts);
}

void plan_make(struct plan *plan, struct pool *pool)
{
	const struct recording *recording = plan->recording;
	find_pieces(plan, pool);
	make_streams(plan);

	plan->fragments_are_turns = !recording->cpu_wide && !recording->snapshot;
	bool kernel_clock = recording->clock.known;
	vec_each (piece, &plan->pieces) {
		pthread_mutex_init(&piece->lock, NULL);
		kernel_clock = kernel_clock && piece->unit->stamps_kernel_clock;
		if (!recording->per_thread && piece->unit->cpu != piece->fragment->cpu)
			plan->fragments_are_turns = false; /* the sink is shared */
	}
	plan->timeless = !recording->timestamps || plan->options.timeless;
	plan->trace_time = !plan->timeless && (kernel_clock || plan->options.trust_stamps);
	plan->resolves_jointly = !plan->timeless && !plan->trace_time && recording->timed &&
				 !recording->per_thread && !plan->fragments_are_turns &&
				 recording->tid_source != TID_NOT_TRACED && plan->streams.count > 1;
}

void plan_free(struct plan *plan)
{
	vec_each (piece, &plan->pieces) {
		schedule_free(piece->schedule);
		pthread_mutex_destroy(&piece->lock);
	}
	vec_free(&plan->pieces);
	vec_free(&plan->streams);
}

struct piece_reader piece_open(const struct piece *piece)
{
	return (struct piece_reader){frames_open(piece->source, piece->trace_id),
				     piece->fragment->raw};
}

size_t piece_read(struct piece_reader *reader, uint8_t *out, size_t size)
{
	if (!reader->raw)
		return frames_read(&reader->frames, out, size);
	struct bytes *left = &reader->frames.left;
	size = MIN(size, left->size);
	memcpy(out, left->data, size);
	*left = (struct bytes){left->data + size, left->size - size};
	return size;
}
