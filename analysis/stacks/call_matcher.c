/*
 * It takes only the steps of which transitions.c says the same whatever lies beneath, if that is no
 * unwinder: a call, a return to the call's own return address, and a tail call within a call. Any
 * other step ends a part, and so does each call that is still open then.
 */
#include "analysis/stacks/call_matcher.h"

#define INLINE static inline __attribute__((always_inline))
#define NO_ADDRESS 1 /* no code is at an odd one */

enum {
	AHEAD = 8 /* paths that are fetched ahead of need */
};

/* Counts are the batch's ranges, under the run's instructions: one addition moves both. */
INLINE uint32_t ranges_in(uint64_t counts)
{
	return (uint32_t)counts;
}

INLINE uint32_t instructions_in(uint64_t counts)
{
	return (uint32_t)(counts >> 32);
}

/* A tail call adds one too, since it ends a part unless the call beneath it returns. */
struct open_frame {
	uint64_t return_to;
	uint64_t counts;           /* before it entered */
	struct closed_call *calls; /* the next after its own, which the bottom one lacks */
	uint32_t function;
	uint32_t caller; /* how many frames down: 1 but for a tail call, and 0 at the bottom */
};

/* What is carried from leg to leg. The bottom frame was open before the part. */
struct state {
	struct open_frame *top;
	struct closed_call *calls;
	uint64_t counts;    /* before the next path or range */
	enum leg_exit exit; /* of the last leg */
	uint64_t end;       /* likewise */
};

/* Gives the new bottom frame. */
static __attribute__((noinline)) struct open_frame *end_parts(struct call_matcher *matcher,
							      struct open_frame *top,
							      struct closed_call *calls,
							      uint64_t counts, uint32_t function)
{
	struct matches *matches = matcher->matches;
	top[1] = (struct open_frame){NO_ADDRESS, counts, calls, function, 0};
	for (const struct open_frame *frame = matcher->frames.items; frame <= top; frame++)
		if (frame->counts != frame[1].counts)
			vec_push(
			    &matches->parts,
			    (struct balanced){
				ranges_in(frame->counts), ranges_in(frame[1].counts),
				instructions_in(frame->counts),
				instructions_in(frame[1].counts - frame->counts),
				(uint32_t)(frame->calls - matches->calls.items),
				.calls_end = (uint32_t)(frame[1].calls - matches->calls.items) -
					     (frame[1].caller > 0)});
	return memcpy(matcher->frames.items, top + 1, sizeof *top);
}

INLINE void push(struct state *state, uint64_t counts, uint32_t function, uint64_t return_to,
		 uint32_t caller, enum closed_call_kind kind)
{
	*state->calls++ = (struct closed_call){function & LEG_UNUSUAL_FUNCTION, kind & 3,
					       instructions_in(counts), 0};
	*++state->top = (struct open_frame){return_to, counts, state->calls, function, caller};
}

INLINE void close_top(struct state *state, uint64_t counts)
{
	state->top->calls[-1].end = instructions_in(counts);
}

/* These two give false if the step is not one of those. */
INLINE bool jump(struct state *state, uint64_t counts, uint32_t function, unsigned entry)
{
	const struct open_frame *top = state->top;
	if (function == top->function)
		return true;
	if (!top->caller)
		return false;
	close_top(state, counts);
	push(state, counts, function, top->return_to, top->caller + 1,
	     entry & ENTRY_WITHIN_FUNCTION ? CLOSED_TAIL_WITHIN : CLOSED_TAIL);
	return true;
}

INLINE bool step(struct state *state, uint64_t address, uint32_t function, unsigned entry)
{
	struct open_frame *top = state->top;
	if (state->exit == EXIT_DIRECT)
		return jump(state, state->counts, function, entry);
	if (state->exit == EXIT_CALL) {
		if (address != state->end)
			push(state, state->counts, function, state->end, 1, CLOSED_PLAIN);
		return address != state->end;
	}
	if (state->exit == EXIT_UNUSUAL)
		return false;
	if (address != top->return_to)
		return state->exit == EXIT_INDIRECT_JUMP &&
		       (top->caller || !(entry & ENTRY_AFTER_CALL)) &&
		       jump(state, state->counts, function, entry);
	top -= top->caller;
	if (top->function != function)
		return false;
	close_top(state, state->counts);
	state->top = top;
	return true;
}

INLINE void take_range(struct call_matcher *matcher, struct state *state, const struct range *range)
{
	struct block_leg leg = legs_of_block(&matcher->legs, range);
	bool usual = leg.function != LEG_UNUSUAL_FUNCTION;
	if (!usual || !step(state, range_start(range), leg.function, leg.entry))
		state->top =
		    end_parts(matcher, state->top, state->calls, state->counts, leg.function);
	state->counts += 1 | (uint64_t)range->block->instructions << 32;
	state->exit = usual ? leg_exit_of(leg, range) : EXIT_UNUSUAL;
	state->end = range_end(range);
}

INLINE void take_path(struct call_matcher *matcher, struct state *state, const struct path_use *use,
		      const struct path_legs *legs)
{
	if (!step(state, use->address, legs->function, legs->entry))
		state->top =
		    end_parts(matcher, state->top, state->calls, state->counts, legs->function);
	const struct later_leg *leg =
	    legs->count > 2 ? matcher->legs.more.items + legs->more : &legs->second;
	for (unsigned left = legs->count; --left; leg++) {
		uint64_t counts = state->counts + leg->counts;
		if (leg->return_to != LEG_NOT_CALLED)
			push(state, counts, leg->function, use->address + (uint64_t)leg->return_to,
			     1, CLOSED_PLAIN);
		else if (!jump(state, counts, leg->function, leg->entry))
			state->top =
			    end_parts(matcher, state->top, state->calls, counts, leg->function);
	}
	state->counts += use->path.count | (uint64_t)use->path.instructions << 32;
	state->exit = legs->exit;
	state->end = use->address + (uint64_t)legs->end;
}

/* Takes the ranges up to `end`, and to the end of a path that spans it. Gives the next path. */
static const struct path_use *take_legs(struct call_matcher *matcher, struct state *kept,
					const struct previewed_run *run, const struct path_use *use,
					uint32_t end)
{
	struct state state = *kept;
	state.exit = EXIT_UNUSUAL;
	const struct path_legs *by_path = matcher->legs.by_path.items;
	while (ranges_in(state.counts) < end) {
		if (use == run->uses_end || ranges_in(state.counts) < use->start) {
			take_range(matcher, &state, &run->ranges[ranges_in(state.counts)]);
			continue;
		}
		if (use + AHEAD < run->uses_end)
			__builtin_prefetch(&by_path[use[AHEAD].path.number]);
		const struct path_legs *legs = &by_path[use->path.number];
		if (__builtin_expect(legs->count, 1))
			take_path(matcher, &state, use++, legs);
		else if (!legs->known)
			legs_add_path(&matcher->legs, path_at(run->store, use->path.place),
				      use->address);
		else
			previewed_run_fill(run, use++);
	}
	state.top = end_parts(matcher, state.top, state.calls, state.counts, 0);
	*kept = state;
	return use;
}

void call_matcher_run(struct call_matcher *matcher, const struct previewed_run *run, uint32_t cut,
		      struct matches *matches)
{
	size_t ranges = run->end - run->start;
	matcher->matches = matches;
	vec_extend(&matcher->legs.by_path, run->path_count);
	struct state state = {vec_reserve(&matcher->frames, ranges + 2),
			      vec_reserve(&matches->calls, ranges) + matches->calls.count,
			      .counts = run->start};
	*state.top = (struct open_frame){NO_ADDRESS, state.counts, .calls = state.calls};
	const struct path_use *use = take_legs(matcher, &state, run, run->uses, cut);
	take_legs(matcher, &state, run, use, run->end);
	matches->calls.count = (size_t)(state.calls - matches->calls.items);
}

void call_matcher_free(struct call_matcher *matcher)
{
	legs_free(&matcher->legs);
	vec_free(&matcher->frames);
}
