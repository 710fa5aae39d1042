#include "decoder/versions/views.h"

#include "base/cause.h"
#include "decoder/versions/owners.h"
#include "decoder/versions/probe.h"
#include "decoder/versions/resolver.h"
#include "decoder/versions/timeline.h"

/* Without times, only a thread's own ring keeps its trace in order. */
static bool has_unordered_thread(const struct plan *plan)
{
	struct table last_chunks = {0}; /* by owner */
	bool found = false;
	vec_each (chunk, &plan->chunks) {
		struct table_entry *entry = table_insert(&last_chunks, (uint32_t)chunk->owner, 0);
		const struct trace_chunk *last = entry->pointer;
		bool foreign = chunk->owner != chunk->aux_span->tid;
		found |= last && (last->stream != chunk->stream ||
				  (foreign && last->aux_span == chunk->aux_span));
		entry->pointer = chunk;
	}
	table_free(&last_chunks);
	return found;
}

void views_open(struct plan *plan, struct notes *notes)
{
	const struct recording *recording = plan->recording;
	owners_find(plan);
	struct probe probe = probe_trace(plan);
	plan->tid_source =
	    probe.lacks_tids || probe.has_stuck_id ? TID_NOT_TRACED : recording->tid_source;
	plan->kernel_stamps = (plan->trace_time && recording->timed) || probe.stamps_fit;
	plan->resolves_jointly = !plan->timeless && !plan->kernel_stamps && recording->timed &&
				 !recording->per_thread && !plan->aux_spans_are_turns &&
				 plan->tid_source != TID_NOT_TRACED && plan->streams.count > 1;
	if (probe.has_stuck_id)
		notes_add(notes,
			  "the trace's context ID stays the same across switches, so threads "
			  "are taken from the switch records");
	if (recording->per_thread && !recording->timed && has_unordered_thread(plan))
		notes_add_cause(
		    notes, CAUSE_PER_THREAD,
		    "threads shared a sink, so the order of each one's trace is unknown");
}

static int tid_of(const struct engine *engine)
{
	return engine->plan->tid_source == TID_NOT_TRACED ? -1 : engine->tid;
}

static const struct schedule *chunk_schedule(const struct engine *engine)
{
	const struct plan *plan = engine->plan;
	struct trace_chunk *chunk = engine->chunk;
	pthread_mutex_t *lock = plan->resolves_jointly ? &plan->chunks.items->lock : &chunk->lock;
	pthread_mutex_lock(lock);
	if (!chunk->schedule && plan->resolves_jointly)
		resolver_run(plan, plan->streams.items, plan->streams.count, engine->locator);
	else if (!chunk->schedule)
		resolver_run(plan, &(struct chunk_list){chunk, 1}, 1, engine->locator);
	schedule_sort(chunk->schedule);
	pthread_mutex_unlock(lock);
	return chunk->schedule;
}

/*
 * Timestamps in kernel time bound each slice, so most slices have one version, and the rest are
 * searched side by side. The verifier cuts other slices, and must get the same views.
 */
static bool is_bounded_alone(const struct engine *engine)
{
	const struct slice *slice = engine->slice;
	return engine->plan->kernel_stamps && (slice->stamp_before || slice->stamp_after) &&
	       (slice->overlap || !slice->position) &&
	       engine->plan->options.engine != ENGINE_VERIFY;
}

/* The slice as a chunk of its own, which needs the span to live as long. */
static void cut_out_slice(const struct engine *engine, struct trace_chunk *part,
			  struct aux_span *span)
{
	const struct trace_chunk *chunk = engine->chunk;
	const struct time_conversion *clock = &engine->plan->recording->clock;
	const struct slice *slice = engine->slice;
	*span = *chunk->aux_span;
	span->raw = true;
	*part = (struct trace_chunk){.aux_span = span,
				     .unit = chunk->unit,
				     .source = slice->bytes,
				     .started = chunk->started,
				     .until = chunk->until,
				     .owner = chunk->owner,
				     .owner_guessed = chunk->owner_guessed};
	if (slice->stamp_after)
		part->until = MIN(part->until, time_convert(clock, slice->stamp_after + 1));
	if (slice->stamp_before)
		part->started = MAX(part->started, time_convert(clock, slice->stamp_before));
	part->until = MAX(part->until, chunk->started);
	part->since = part->started = MIN(part->started, part->until);
}

/* For trace that was not searched: every version that the bounds allow. */
static struct view view_of_bounds(struct timeline timeline, const struct trace_chunk *chunk)
{
	struct view view = {.first = timeline.now.version, .guessed = timeline.guessed};
	for (bool later = false; !chunk->past_limit && timeline_advance(&timeline); later = true)
		view.any_between = later;
	view.last = timeline.now.version;
	return view;
}

/* Whether the bounds leave a choice that the trace can make. */
static bool needs_search(const struct engine *engine, struct timeline timeline)
{
	/* In trace that names its threads, nothing runs before the first context. */
	bool runs = tid_of(engine) >= 0 || engine->plan->tid_source == TID_NOT_TRACED;
	return runs && timeline_advance(&timeline);
}

/* The schedule's positions count from `origin`. */
static struct view view_in(const struct schedule *schedule, uint64_t origin, struct engine *engine,
			   const struct timeline *timeline, uint64_t position)
{
	uint64_t until = UINT64_MAX;
	const struct scheduled *entry =
	    schedule_find(schedule, tid_of(engine), position - origin, &until);
	if (!entry)
		return view_of_bounds(*timeline, engine->chunk);
	engine->view_until = until == UINT64_MAX ? until : until + origin;
	struct view view = entry->view;
	view.guessed |= timeline->guessed;
	return view;
}

/* False if the slice alone leaves doubt, which the rest of its chunk may settle. */
static bool find_in_slice(struct engine *engine, uint64_t position, struct view *view)
{
	struct trace_chunk part;
	struct aux_span span;
	cut_out_slice(engine, &part, &span);
	struct timeline timeline = timeline_start(engine->plan, &part, tid_of(engine));
	if (!needs_search(engine, timeline)) {
		*view = view_of_bounds(timeline, &part);
		return true;
	}
	if (!engine->slice_schedule) {
		resolver_run(engine->plan, &(struct chunk_list){&part, 1}, 1, engine->locator);
		engine->slice_schedule = part.schedule;
		part.schedule->has_doubt |= part.past_limit || part.left_untried;
		schedule_sort(part.schedule);
	}
	*view =
	    view_in(engine->slice_schedule, engine->slice->position, engine, &timeline, position);
	return !engine->slice_schedule->has_doubt;
}

struct view views_find(struct engine *engine, uint64_t position)
{
	struct view view;
	engine->view_until = UINT64_MAX;
	if (is_bounded_alone(engine) && find_in_slice(engine, position, &view))
		return view;
	engine->view_until = UINT64_MAX;
	struct timeline timeline = timeline_start(engine->plan, engine->chunk, tid_of(engine));
	return needs_search(engine, timeline)
		   ? view_in(chunk_schedule(engine), 0, engine, &timeline, position)
		   : view_of_bounds(timeline, engine->chunk);
}

void views_leave_slice(struct engine *engine)
{
	schedule_free(engine->slice_schedule);
	engine->slice_schedule = NULL;
}

void views_free(struct plan *plan)
{
	vec_each (chunk, &plan->chunks)
		schedule_free(chunk->schedule);
}
