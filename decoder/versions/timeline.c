#include "decoder/versions/timeline.h"

#include "base/search.h"

static void consider(struct step *next, uint64_t moment, enum step_cause cause, int cpu)
{
	if (moment < next->version.moment)
		*next = (struct step){.version.moment = moment, .cause = cause, .cpu = cpu};
}

static void consider_space(struct step *next, const struct space *space, struct version now)
{
	const struct change *change = space_next_change(space, now.moment);
	if (!change)
		return;
	bool own = change->cause == CHANGE_MMAP && change->tid == now.thread_state->tid;
	consider(next, change->moment, own ? STEP_MMAP : STEP_ANYWHERE, change->cpu);
}

static bool is_own(enum step_cause cause)
{
	return cause >= STEP_EXEC;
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
		consider(&next, timeline->turns.items->since, STEP_SWITCH, -1);
	if (now.thread_state->next)
		consider(&next, now.thread_state->next->since,
			 causes[now.thread_state->next->cause], -1);
	consider_space(&next, now.thread_state->space, now);
	consider_space(&next, history_kernel(timeline->history), now);

	uint64_t moment = next.version.moment;
	if (moment >= MOMENT_UNPLACED ||
	    moment > (is_own(next.cause) ? timeline->until : timeline->wide_until))
		return false;
	int tid = pass_turns(&timeline->turns, moment, now.thread_state->tid);
	next.version.thread_state = history_thread_state(timeline->history, tid, moment);
	timeline->now = next;
	return true;
}

/* JIT code that has no place in time may have changed during any chunk. */
static bool advance_unplaced(struct timeline *timeline)
{
	struct version now = timeline->now.version;
	const struct change *change =
	    space_next_change(now.thread_state->space, MAX(now.moment, MOMENT_UNPLACED - 1));
	if (change)
		timeline->now =
		    (struct step){{now.thread_state, change->moment}, STEP_ANYWHERE, -1};
	return change;
}

bool timeline_advance(struct timeline *timeline)
{
	return (timeline->now.version.moment < MOMENT_UNPLACED && advance_in_time(timeline)) ||
	       advance_unplaced(timeline);
}

static bool is_of_one_thread(const struct plan *plan, const struct trace_chunk *chunk)
{
	return plan->recording->per_thread ||
	       (chunk->aux_span->tid >= 0 && plan->aux_spans_are_turns);
}

/* For trace that names no thread. */
static int find_thread(struct timeline *timeline, const struct plan *plan,
		       const struct trace_chunk *chunk)
{
	int tid = chunk->aux_span->tid;
	struct cpu_turns turns = turns_of(history_turns(plan->history), chunk->unit->cpu);
	if (is_of_one_thread(plan, chunk))
		return tid;
	timeline->guessed = !turns.complete && (turns.count > 1 || plan->recording->cpu_wide);
	timeline->turns = turns;
	return pass_turns(&timeline->turns, chunk->since, turns.count ? turns.items->tid : tid);
}

/* Of the changes before the chunk, only the thread's own are sure to have come before it. */
static void pass_own_steps(struct timeline *timeline, uint64_t since)
{
	struct timeline ahead = *timeline;
	while (timeline_advance(&ahead) && ahead.now.version.moment <= since)
		if (is_own(ahead.now.cause))
			*timeline = ahead;
}

struct timeline timeline_start(const struct plan *plan, const struct trace_chunk *chunk, int tid)
{
	const struct recording *recording = plan->recording;
	struct timeline timeline = {.history = plan->history, .until = chunk->until};
	if (tid < 0)
		tid = find_thread(&timeline, plan, chunk);
	else if (is_of_one_thread(plan, chunk))
		tid = history_identify(plan->history, tid, chunk->aux_span->tid);

	uint64_t since = chunk->since;
	if (tid == chunk->aux_span->tid && !timeline.turns.count && plan->aux_spans_are_turns &&
	    chunk->aux_span->thread_since < chunk->until)
		since = MAX(since, chunk->aux_span->thread_since);

	uint64_t wide_since = since;
	timeline.wide_until = chunk->until;
	if (!recording->timed && recording->ring_count > 1)
		recording_widen(recording, &wide_since, &timeline.wide_until);
	timeline.now.version =
	    (struct version){history_thread_state(plan->history, tid, wide_since), wide_since};
	if (wide_since < since)
		pass_own_steps(&timeline, since);
	return timeline;
}
