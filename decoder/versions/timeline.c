#include "decoder/versions/timeline.h"

#include "base/search.h"

static void consider(struct step *next, uint64_t moment, enum step_cause cause)
{
	if (moment < next->version.moment)
		*next = (struct step){.version.moment = moment, .cause = cause, .cpu = -1};
}

static struct step step_of(const struct change *change, const struct thread_state *state)
{
	bool own = change->cause == CHANGE_MMAP && change->tid == state->tid &&
		   change->moment < MOMENT_UNPLACED;
	return (struct step){.version = {state, change->moment},
			     .cause = own ? STEP_MMAP : STEP_ANYWHERE,
			     .cpu = change->cpu,
			     .brings = (uintptr_t)change->by->image,
			     .brings_at = change->by->start - change->by->file_offset};
}

static void consider_space(struct step *next, const struct space *space, struct version now)
{
	const struct change *change = space_next_change(space, now.moment);
	if (change && change->moment < next->version.moment)
		*next = step_of(change, now.thread_state);
}

static void take_step(struct timeline *timeline, struct step step, const struct cpu_turn *turn)
{
	step.turn = timeline->now.turn + (turn != NULL);
	step.origin = turn ? turn->origin : timeline->now.origin;
	step.brings = step.brings ? step.brings : (uintptr_t)step.version.thread_state;
	timeline->now = step;
}

/* Drops the turns that began by the moment, and gives the thread of the last. */
static int pass_turns(struct cpu_turns *turns, uint64_t moment, int tid)
{
	size_t passed = search_up_to(turns->items, turns->count, moment);
	if (!passed)
		return tid;
	turns->items += passed;
	turns->count -= passed;
	return turns->items[-1].tid;
}

static bool advance_in_time(struct timeline *timeline)
{
	static const enum step_cause causes[] = {[THREAD_STATE_FIRST] = STEP_SWITCH,
						 [THREAD_STATE_FORK] = STEP_SWITCH,
						 [THREAD_STATE_EXEC] = STEP_EXEC,
						 [THREAD_STATE_RENAME] = STEP_RENAME};
	struct version now = timeline->now.version;
	struct step next = {.version.moment = MOMENT_LAST};
	if (timeline->turns.count)
		consider(&next, timeline->turns.items->since, STEP_SWITCH);
	if (now.thread_state->next)
		consider(&next, now.thread_state->next->since,
			 causes[now.thread_state->next->cause]);
	consider_space(&next, now.thread_state->space, now);
	consider_space(&next, history_kernel(timeline->history), now);

	uint64_t moment = next.version.moment;
	if (moment >= MOMENT_UNPLACED ||
	    moment > (step_is_own(next.cause) ? timeline->until : timeline->wide_until))
		return false;
	int tid = pass_turns(&timeline->turns, moment, now.thread_state->tid);
	next.version.thread_state = history_thread_state(timeline->history, tid, moment);
	take_step(timeline, next, tid != now.thread_state->tid ? timeline->turns.items - 1 : NULL);
	return true;
}

/* JIT code that has no place in time may have changed during any chunk. */
static bool advance_unplaced(struct timeline *timeline)
{
	struct version now = timeline->now.version;
	const struct change *change =
	    space_next_change(now.thread_state->space, MAX(now.moment, MOMENT_UNPLACED - 1));
	if (change)
		take_step(timeline, step_of(change, now.thread_state), NULL);
	return change;
}

bool timeline_advance(struct timeline *timeline)
{
	return (timeline->now.version.moment < MOMENT_UNPLACED && advance_in_time(timeline)) ||
	       advance_unplaced(timeline);
}

/* For trace that names no thread. */
static int find_thread(struct timeline *timeline, const struct plan *plan,
		       const struct trace_chunk *chunk)
{
	timeline->guessed = chunk->owner_guessed;
	if (chunk->owner >= 0)
		return chunk->owner;
	struct cpu_turns *turns = &timeline->turns;
	*turns = turns_of(history_turns(plan->history), chunk->unit->cpu);
	if (!turns->count)
		return chunk->aux_span->tid;
	return pass_turns(turns, MAX(chunk->started, turns->items->since), -1);
}

/* Of the changes before the chunk, only the thread's own are sure to have come before it. */
static void pass_own_steps(struct timeline *timeline, uint64_t since)
{
	struct timeline ahead = *timeline;
	while (timeline_advance(&ahead) && ahead.now.version.moment <= since)
		if (step_is_own(ahead.now.cause))
			*timeline = ahead;
}

struct timeline timeline_start(const struct plan *plan, const struct trace_chunk *chunk, int tid)
{
	const struct recording *recording = plan->recording;
	struct timeline timeline = {.history = plan->history, .until = chunk->until};
	if (tid < 0)
		tid = find_thread(&timeline, plan, chunk);
	else if (chunk->owner >= 0 || (plan->aux_spans_are_turns && chunk->aux_span->tid >= 0))
		tid = history_identify(plan->history, tid,
				       chunk->owner >= 0 ? chunk->owner : chunk->aux_span->tid);

	uint64_t since = recording->timed ? chunk->started : chunk->since;
	if (tid == chunk->owner && tid == chunk->aux_span->tid && plan->aux_spans_are_turns &&
	    chunk->aux_span->thread_since < chunk->until)
		since = MAX(since, chunk->aux_span->thread_since);

	uint64_t wide_since = since;
	timeline.wide_until = chunk->until;
	if (!recording->timed && recording->ring_count > 1)
		recording_widen(recording, &wide_since, &timeline.wide_until);
	if (!recording->timed && recording->per_thread && tid != chunk->aux_span->tid) {
		/* The thread's own records are in another ring too. */
		since = wide_since = MIN(wide_since, chunk->started);
		recording_widen(recording, &(uint64_t){0}, &timeline.until);
		timeline.wide_until = timeline.until;
	}
	timeline.now.version =
	    (struct version){history_thread_state(plan->history, tid, wide_since), wide_since};
	if (wide_since < since)
		pass_own_steps(&timeline, since);
	return timeline;
}
