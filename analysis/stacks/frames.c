#include "analysis/stacks/frames.h"

static struct call call_now(const struct frames *frames, const struct arrival *to,
			    enum call_kind kind)
{
	return (struct call){to->function, kind, frames->thread.totals, frames->thread.time,
			     to->at.offset};
}

static void announce(struct frames *frames)
{
	frames->thread.depth = (uint32_t)frames->stack.count - 1;
	if (frames->sink)
		frames->sink->enter(frames->sink, &frames->thread, &frames_top(frames)->call);
}

static void dismiss(struct frames *frames, enum call_end end)
{
	frames->thread.depth = (uint32_t)frames->stack.count - 1;
	if (frames->sink)
		frames->sink->leave(frames->sink, &frames->thread, &frames_top(frames)->call, end);
}

static bool is_suspension(enum call_kind kind)
{
	return kind == CALL_SIGNAL || kind == CALL_EXCEPTION;
}

static bool is_full(const struct frames *frames)
{
	bool full = frames->stack.count + frames->revealed >= CALLSTACK_DEEPEST;
	if (full && frames->notes)
		notes_add(frames->notes,
			  "thread %d went more than %d calls deep, which is the limit: its stack "
			  "starts again there",
			  frames->thread.thread_state->tid, CALLSTACK_DEEPEST);
	return full;
}

void frames_push(struct frames *frames, const struct arrival *to, enum call_kind kind,
		 struct location return_to)
{
	if (kind != CALL_OPEN && is_full(frames)) {
		frames_pop_to(frames, 0, CALL_LOST);
		kind = CALL_OPEN;
	}
	struct call call = call_now(frames, to, kind);
	if (kind == CALL_OPEN && !frames->stack.count) {
		frames->beginning = call;
		frames->revealed = 0;
		return_to = (struct location){0};
	}
	if (is_suspension(kind))
		vec_push(&frames->suspended, frames->departure);
	vec_push(&frames->stack,
		 (struct frame){
		     .call = call, .origin = kind, .first = to->function, .return_to = return_to});
	announce(frames);
}

void frames_pop_to(struct frames *frames, size_t count, enum call_end end)
{
	for (; frames->stack.count > count; frames->stack.count--) {
		dismiss(frames, end);
		frames->suspended.count -= is_suspension(frames_top(frames)->origin);
	}
}

void frames_replace(struct frames *frames, const struct arrival *to)
{
	dismiss(frames, CALL_JUMPED);
	frames_top(frames)->call = call_now(frames, to, CALL_TAIL);
	announce(frames);
}

void frames_reveal(struct frames *frames, const struct arrival *to, enum call_end end)
{
	if (is_full(frames)) {
		frames_restart(frames, to, CALL_LOST);
		return;
	}
	frames_pop_to(frames, 0, end);
	frames->revealed++;
	struct call call = {to->function, CALL_REVEALED, frames->beginning.entered,
			    frames->beginning.time, to->at.offset};
	vec_push(&frames->stack,
		 (struct frame){.call = call, .origin = CALL_REVEALED, .first = to->function});
	announce(frames);
}

void frames_restart(struct frames *frames, const struct arrival *to, enum call_end end)
{
	frames_pop_to(frames, 0, end);
	frames_push(frames, to, CALL_OPEN, (struct location){0});
}

void frames_free(struct frames *frames)
{
	vec_free(&frames->stack);
	vec_free(&frames->suspended);
}
