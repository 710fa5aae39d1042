#include "decoder/versions/owners.h"

#include "base/search.h"

/* The CPU's ITRACE_START records from one moment to the other. */
static struct cpu_starts starts_within(const struct plan *plan, int cpu, uint64_t since,
				       uint64_t until)
{
	struct cpu_starts all = turns_starts(history_turns(plan->history), cpu);
	size_t first = since ? search_up_to(all.items, all.count, since - 1) : 0;
	size_t end = search_up_to(all.items, all.count, until);
	return first < end ? (struct cpu_starts){all.items + first, end - first}
			   : (struct cpu_starts){0};
}

/* Whether the switch records show no other thread while the chunk ran. */
static bool runs_alone(struct cpu_turns turns, const struct trace_chunk *chunk, int tid)
{
	size_t first = search_up_to(turns.items, turns.count, chunk->started);
	size_t end = search_up_to(turns.items, turns.count, chunk->until);
	return !turns.complete || first >= end || (!first && end == 1 && turns.items->tid == tid);
}

static void find_on_cpu(const struct plan *plan, struct trace_chunk *chunk)
{
	struct cpu_turns turns = turns_of(history_turns(plan->history), chunk->unit->cpu);
	struct cpu_starts starts =
	    starts_within(plan, chunk->unit->cpu, chunk->since, chunk->until);
	int tid = chunk->aux_span->tid, starter = tid;

	/* A CPU's own sink is drained at each stop, and a shared one only when no CPU writes to it.
	 */
	if (starts.count && !plan->recording->cpu_wide && !plan->recording->snapshot_mode &&
	    !chunk->aux_span->estimated) {
		const struct cpu_start *start =
		    &starts.items[plan->aux_spans_are_turns ? starts.count - 1 : 0];
		chunk->started = start->moment;
		starter = start->tid;
	}
	if (tid >= 0 && plan->aux_spans_are_turns && runs_alone(turns, chunk, tid)) {
		chunk->owner = tid;
		chunk->owner_guessed = starter != tid && !turns.complete;
	} else {
		chunk->owner_guessed =
		    !turns.complete && (turns.count > 1 || plan->recording->cpu_wide);
	}
}

/*
 * With --per-thread, the thread that starts a shared sink gets all that it takes in. Trace from
 * another CPU is of a thread that started there meanwhile, and wrote no AUX record of its own.
 */
static void find_in_thread_ring(const struct plan *plan, struct trace_chunk *chunk)
{
	const struct aux_span *span = chunk->aux_span;
	chunk->owner = span->tid;
	if (span->stop_cpu < 0 || span->stop_cpu == chunk->unit->cpu || span->estimated)
		return;
	uint64_t since = chunk->since, until = chunk->until;
	struct cpu_starts own = starts_within(plan, span->stop_cpu, since, until);
	if (own.count && own.items[own.count - 1].tid == span->tid)
		since = own.items[own.count - 1].moment;
	recording_widen(plan->recording, &since, &until);

	struct cpu_starts starts = starts_within(plan, chunk->unit->cpu, since, until);
	bool several = false;
	for (size_t i = 0; i < starts.count && !several; i++) {
		const struct cpu_start *start = &starts.items[i];
		if (start->has_aux || start->tid == span->tid)
			continue;
		if (chunk->owner == span->tid) {
			chunk->owner = start->tid;
			chunk->started = plan->recording->timed ? start->moment : since;
		}
		several = start->tid != chunk->owner;
	}
	if (several && plan->recording->timed)
		chunk->owner = -1;
	else
		chunk->owner_guessed = several;
}

void owners_find(struct plan *plan)
{
	vec_each (chunk, &plan->chunks) {
		chunk->started = chunk->since;
		chunk->owner = -1;
		if (plan->recording->per_thread)
			find_in_thread_ring(plan, chunk);
		else
			find_on_cpu(plan, chunk);
	}
}
