#include "decoder/versions/resolver.h"

#include "base/heap.h"
#include "base/search.h"
#include "decoder/native/native.h"
#include "decoder/versions/segmenter.h"
#include "decoder/versions/version_search.h"

struct thread {
	struct version_search search;
	const struct trace_chunk *reached; /* the version search has the steps up to its end */
	const struct trace_chunk *last;    /* which held its last segment, or NULL */
	uint64_t system_call_return;       /* of that segment */
	uint64_t stop;                     /* of its last segment in user space */
};

struct resolver {
	const struct plan *plan;
	struct locator *locator;
	bool joint;
	struct table threads;
	size_t versions; /* of all threads */
	struct batch scratch;
};

enum stay_end {
	FIRST_ARRIVAL,
	LAST_DEPARTURE,
};

/* One stream, as far as it has been read. */
struct lane {
	struct segment_sink sink;
	struct resolver *resolver;
	struct chunk_list left; /* the first is being read */
	struct segmenter *segmenter;
	struct table stays; /* on its CPU during that chunk, by tid and enum stay_end */
	uint64_t stamp;
};

static void find_stays(struct lane *lane)
{
	const struct trace_chunk *chunk = lane->left.items;
	struct cpu_turns turns =
	    turns_of(history_turns(lane->resolver->plan->history), chunk->unit->cpu);
	size_t begun = search_up_to(turns.items, turns.count, chunk->since);
	for (size_t i = begun - (begun > 0);
	     turns.complete && i < turns.count && turns.items[i].since <= chunk->until; i++) {
		uint32_t tid = (uint32_t)turns.items[i].tid;
		if (!table_find(&lane->stays, tid, FIRST_ARRIVAL))
			table_insert(&lane->stays, tid, FIRST_ARRIVAL)->number =
			    i ? turns.items[i].since : MOMENT_FIRST;
		table_insert(&lane->stays, tid, LAST_DEPARTURE)->number =
		    i + 1 < turns.count ? turns.items[i + 1].since : MOMENT_LAST;
	}
}

static uint64_t stay(const struct lane *lane, int tid, enum stay_end end, uint64_t otherwise)
{
	const struct table_entry *entry =
	    tid < 0 ? NULL : table_find(&lane->stays, (uint32_t)tid, end);
	return entry ? entry->number : otherwise;
}

static struct thread *thread_for(struct lane *lane, int tid)
{
	struct resolver *resolver = lane->resolver;
	const struct trace_chunk *chunk = lane->left.items;
	struct table_entry *entry = table_insert(&resolver->threads, (uint32_t)tid, 0);
	struct thread *thread = entry->pointer;
	if (!thread) {
		thread = entry->pointer = memory_zeroed(1, sizeof *thread);
		version_search_open(&thread->search, timeline_start(resolver->plan, chunk, tid),
				    tid, resolver->locator);
		thread->search.stamped = resolver->plan->kernel_stamps;
	}
	size_t known = thread->search.steps.count;
	if (thread->reached != chunk)
		version_search_reach(&thread->search, chunk->until);
	resolver->versions += thread->search.steps.count - known;
	thread->reached = chunk;
	return thread;
}

static enum segment_length wants(struct segment_sink *sink, int tid)
{
	struct lane *lane = (struct lane *)sink;
	if (lane->resolver->versions > PLAN_MOST_VERSIONS) {
		lane->left.items->past_limit = true;
		return SEGMENTS_UNWANTED;
	}
	if (tid < 0 && lane->resolver->joint) /* nothing ties it to trace on other CPUs */
		return SEGMENTS_UNWANTED;
	const struct version_search *search = &thread_for(lane, tid)->search;
	if (search->steps.count == 1)
		return SEGMENTS_UNWANTED;
	return search->changes_anywhere ? SEGMENTS_SHORT : SEGMENTS_LONG;
}

static uint64_t try_version(struct lane *lane, const struct segment *segment,
			    struct version version)
{
	struct resolver *resolver = lane->resolver;
	native_try(lane->left.items->unit, &segment->parser, segment->bytes, resolver->locator,
		   version, &resolver->scratch);
	uint64_t misfit = 0;
	vec_each (loss, &resolver->scratch.losses) {
		if (loss->cause == LOSS_CODE_DISAGREES || loss->cause == LOSS_NO_MAPPING)
			misfit += loss->count * COST_DISAGREEMENT;
		else if (loss->image)
			misfit += loss->count * COST_NO_CODE;
	}
	return misfit;
}

static struct boundary boundary_after(const struct resolver *resolver, const struct thread *thread,
				      enum boundary_kind kind, uint64_t resume)
{
	bool has_cpu = thread->last && !resolver->plan->recording->per_thread;
	return (struct boundary){kind, has_cpu ? thread->last->unit->cpu : -1,
				 thread->system_call_return, thread->stop, resume};
}

static enum boundary_kind kind_before(const struct lane *lane, const struct thread *thread,
				      const struct segment *segment)
{
	const struct plan *plan = lane->resolver->plan;
	if (!segment->follows || thread->last != lane->left.items)
		return BOUNDARY_AWAY;
	if (!segment->after_kernel)
		return BOUNDARY_NONE;
	bool sees_all =
	    plan->aux_spans_are_turns || (lane->resolver->joint && !plan->recording->snapshot_mode);
	return sees_all ? BOUNDARY_KERNEL : BOUNDARY_AWAY;
}

/* Sets the misfit of each step. One trial serves all steps that have the same code where it ran. */
static void try_steps(struct lane *lane, const struct segment *segment,
		      struct version_search *search, struct choice *choice)
{
	const struct step *steps = search->steps.items;
	const struct space *tried = NULL;
	uint64_t misfit = 0, late = 0;
	for (uint32_t step = choice->first; step <= choice->last; step++) {
		struct version version = steps[step].version;
		if (version.thread_state->space != tried ||
		    version.moment >= lane->resolver->locator->stable_until) {
			misfit = try_version(lane, segment, version);
			choice->same_code = !tried;
		}
		tried = version.thread_state->space;

		/* No switch or system call can come between a timestamp and the user code behind
		 * it. */
		if (step > choice->first && steps[step].cause != STEP_ANYWHERE &&
		    segment->stamped && !segment->in_kernel &&
		    version.moment >= segment->since_tick_end)
			late = COST_WITHOUT_KERNEL;
		bool ends_at_once = step < choice->last &&
				    steps[step + 1].version.moment <= segment->since_tick_end;
		version_search_cell(search, choice, step)->misfit =
		    misfit + late + (ends_at_once ? COST_WITHIN_TICK : 0);
	}
}

static struct version fittest(const struct version_search *search, const struct choice *choice)
{
	uint32_t best = choice->first;
	for (uint32_t step = best + 1; step <= choice->last; step++)
		if (version_search_cell(search, choice, step)->misfit <
		    version_search_cell(search, choice, best)->misfit)
			best = step;
	return search->steps.items[best].version;
}

static void take(struct segment_sink *sink, const struct segment *segment)
{
	struct lane *lane = (struct lane *)sink;
	struct resolver *resolver = lane->resolver;
	struct trace_chunk *chunk = lane->left.items;
	struct thread *thread = thread_for(lane, segment->tid);
	struct version_search *search = &thread->search;

	/* Alone, a chunk's bounds are those of the version search's steps. */
	uint64_t since = stay(lane, segment->tid, FIRST_ARRIVAL, MOMENT_FIRST);
	uint64_t until = stay(lane, segment->tid, LAST_DEPARTURE, MOMENT_LAST);
	since = MAX(since, resolver->joint ? chunk->since : segment->since);
	until = MIN(until, resolver->joint ? chunk->until : segment->until);
	enum boundary_kind kind = kind_before(lane, thread, segment);
	struct choice *choice = version_search_add(
	    search,
	    (struct choice){.schedule = chunk->schedule,
			    .position = segment->position,
			    .before = boundary_after(resolver, thread, kind, segment->resume),
			    .in_kernel = segment->in_kernel},
	    since, until);
	if (choice->cut_short)
		chunk->left_untried = true;
	thread->last = chunk;
	thread->system_call_return =
	    segment->exception == EXCEPTION_CALL ? segment->return_address : 0;
	if (choice->first < choice->last)
		try_steps(lane, segment, search, choice);
	if (search->switches && !segment->in_kernel)
		thread->stop = choice->stop =
		    transition_stop(resolver->locator, fittest(search, choice), segment->exception,
				    segment->return_address);
	version_search_settle(search);
}

/* Reads on to the first timestamp later than that. False at the end of the stream. */
static bool advance(struct lane *lane, uint64_t stamp)
{
	const struct plan *plan = lane->resolver->plan;
	for (; lane->left.count; lane->left.items++, lane->left.count--) {
		struct trace_chunk *chunk = lane->left.items;
		if (!lane->segmenter) {
			chunk->schedule = memory_zeroed(1, sizeof *chunk->schedule);
			if (!native_supports(chunk->unit))
				continue;
			lane->segmenter = segmenter_new(plan, chunk, &lane->sink);
			if (plan->recording->timed && !plan->kernel_stamps)
				find_stays(lane);
		}
		lane->stamp = segmenter_run(lane->segmenter, stamp);
		if (lane->stamp)
			return true;
		segmenter_free(lane->segmenter);
		lane->segmenter = NULL;
		table_free(&lane->stays);
	}
	return false;
}

static void merge(struct lane *lanes, size_t count)
{
	struct heap heap = heap_new(count);
	for (size_t i = 0; i < count; i++)
		heap_add(&heap, (struct heap_entry){0, i});
	while (heap.count) {
		struct lane *lane = &lanes[heap.entries[0].index];
		if (advance(lane, heap_second_key(&heap)))
			heap_update_first(&heap, lane->stamp);
		else
			heap_remove_first(&heap);
	}
	heap_free(&heap);
}

void resolver_run(const struct plan *plan, const struct chunk_list *streams, size_t count,
		  struct locator *locator)
{
	struct resolver resolver = {.plan = plan, .locator = locator, .joint = count > 1};
	struct lane *lanes = memory_zeroed(count, sizeof *lanes);
	for (size_t i = 0; i < count; i++)
		lanes[i] =
		    (struct lane){.sink = {wants, take}, .resolver = &resolver, .left = streams[i]};
	merge(lanes, count);
	free(lanes);

	for (struct table_entry *entry = NULL; (entry = table_next(&resolver.threads, entry));) {
		struct thread *thread = entry->pointer;
		version_search_close(&thread->search,
				     boundary_after(&resolver, thread, BOUNDARY_AWAY, 0));
		free(thread);
	}
	table_free(&resolver.threads);
	batch_free(&resolver.scratch);
}
