#include "analysis/stacks/call_events.h"

#include "analysis/stacks/initial_callers.h"

/* What the filter says of a function's code. */
enum verdict {
	VERDICT_UNKNOWN,
	VERDICT_KEPT,
	VERDICT_DROPPED,
};

struct open_call {
	const struct function *function;
	bool kept;
	enum call_kind kind;
	struct call_totals entered;
	uint64_t time;
};

struct event_thread {
	VEC(struct open_call) stack;
	size_t entered_count;   /* how many of them have entered; fewer where the filter drops the
				   thread */
	struct call_thread now; /* at its last event that the filter kept */
};

struct emitter {
	struct call_sink sink;
	struct call_events *events;
	struct initial_callers *initial_callers;
	VEC(struct event_thread) threads;
	VEC(uint8_t) verdicts; /* by function */
	bool stopped;
};

static bool is_kept(struct emitter *emitter, const struct function *function)
{
	while (emitter->verdicts.count <= function->id)
		vec_push(&emitter->verdicts, VERDICT_UNKNOWN);
	uint8_t *verdict = &emitter->verdicts.items[function->id];
	if (*verdict == VERDICT_UNKNOWN) {
		struct location start = function_location(function);
		*verdict = filter_keeps_code(emitter->events->session->filter, &start)
			       ? VERDICT_KEPT
			       : VERDICT_DROPPED;
	}
	return *verdict == VERDICT_KEPT;
}

static void emit(struct emitter *emitter, const struct event_thread *thread, size_t depth,
		 struct call_event *event)
{
	const struct open_call *call = &thread->stack.items[depth];
	struct call_events *events = emitter->events;
	if (!call->kept || (events->depth && depth >= events->depth) || emitter->stopped)
		return;
	event->kind = call->kind;
	event->depth = (uint32_t)depth;
	event->function = call->function;
	event->thread = thread->now.index;
	event->thread_state = thread->now.thread_state;
	event->time = thread->now.time;
	emitter->stopped = !events->event(events, event);
}

static void open_all(struct emitter *emitter, struct event_thread *thread)
{
	for (; thread->entered_count < thread->stack.count; thread->entered_count++) {
		struct open_call *call = &thread->stack.items[thread->entered_count];
		call->time = thread->now.time;
		emit(emitter, thread, thread->entered_count,
		     &(struct call_event){.enters = true, .clock = call->entered.instructions});
	}
}

static void close_down_to(struct emitter *emitter, struct event_thread *thread, size_t count,
			  enum call_end end)
{
	struct call_totals totals = thread->now.totals;
	while (thread->entered_count > count) {
		struct open_call *call = &thread->stack.items[--thread->entered_count];
		emit(
		    emitter, thread, thread->entered_count,
		    &(struct call_event){.leaves = true,
					 .end = end,
					 .clock = totals.instructions,
					 .duration = thread->now.time - call->time,
					 .spent = {totals.instructions - call->entered.instructions,
						   totals.cycles - call->entered.cycles}});
		call->kind = CALL_OPEN;
		call->entered = totals;
	}
}

/* Opens the whole stack where the filter starts to keep the thread; closes it where it stops. */
static struct event_thread *update_thread(struct emitter *emitter, const struct call_thread *now)
{
	while (emitter->threads.count <= now->index)
		vec_push(&emitter->threads, (struct event_thread){0});
	struct event_thread *thread = &emitter->threads.items[now->index];
	if (now->kept || now->totals.instructions != thread->now.totals.instructions) {
		thread->now = *now;
		thread->now.time = now->kept_time;
		open_all(emitter, thread);
	}
	if (!now->kept)
		close_down_to(emitter, thread, 0, CALL_CUT);
	return thread;
}

static void push(struct emitter *emitter, struct event_thread *thread,
		 const struct function *function, enum call_kind kind)
{
	vec_push(&thread->stack, (struct open_call){.function = function,
						    .kept = is_kept(emitter, function),
						    .kind = kind,
						    .entered = thread->now.totals});
}

static void enter(struct call_sink *sink, struct call_thread *now, const struct call *call)
{
	struct emitter *emitter = (struct emitter *)sink;
	struct event_thread *thread = update_thread(emitter, now);
	if (call->kind == CALL_REVEALED)
		return;
	if (call->kind == CALL_OPEN && !now->depth) {
		size_t count;
		const struct function *const *callers =
		    initial_callers_of(emitter->initial_callers, now->index, &count);
		while (count--)
			push(emitter, thread, callers[count], CALL_OPEN);
	}
	push(emitter, thread, call->function, now->kept ? call->kind : CALL_OPEN);
	if (now->kept)
		open_all(emitter, thread);
}

static void leave(struct call_sink *sink, struct call_thread *now, const struct call *call,
		  enum call_end end)
{
	(void)call;
	struct emitter *emitter = (struct emitter *)sink;
	struct event_thread *thread = update_thread(emitter, now);
	if (!thread->stack.count)
		return;
	close_down_to(emitter, thread, thread->stack.count - 1, end);
	thread->stack.count--;
}

bool call_events_run(struct call_events *events, struct error *err)
{
	const struct session *session = events->session;
	struct emitter emitter = {.sink = {enter, leave},
				  .events = events,
				  .initial_callers = initial_callers_find(session, err)};
	if (!emitter.initial_callers)
		return false;
	struct callstacks *stacks = callstacks_open(&emitter.sink, session, session->decoder);
	for (const struct run *run;
	     !emitter.stopped && (run = stop_at_next(events->stop_at, session->decoder));)
		callstacks_take_run(stacks, run);
	if (events->stays_open)
		callstacks_settle(stacks);
	else
		callstacks_finish(stacks);
	if (events->finish)
		events->finish(events);

	callstacks_free(stacks);
	initial_callers_free(emitter.initial_callers);
	vec_each (thread, &emitter.threads)
		vec_free(&thread->stack);
	vec_free(&emitter.threads);
	vec_free(&emitter.verdicts);
	return true;
}
