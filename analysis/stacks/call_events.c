#include "analysis/stacks/call_events.h"

#include "analysis/stacks/initial_callers.h"

/* What the filters say of a function's code. */
struct verdict {
	bool known, kept, is_graph_function;
};

#define OUTSIDE_GRAPH UINT32_MAX

struct open_call {
	const struct function *function;
	bool shown;
	enum call_kind kind;
	uint32_t depth; /* below the outermost graph function, if any are given */
	struct range from;
	struct call_cost start;
};

struct event_thread {
	uint32_t index;
	VEC(struct open_call) stack;
	size_t started; /* how many of them are timed; none while the filter drops the thread */
	size_t entered; /* how many of those have reached the minimum, and had their event */

	/* At its last event that the filter kept. */
	const struct thread_state *thread_state;
	struct call_cost now;
};

struct emitter {
	struct call_sink sink;
	struct call_events *events;
	struct callstacks *stacks;
	struct filter *graph;                    /* or NULL */
	struct initial_callers *initial_callers; /* NULL while it assumes that there are none */
	bool assumed_wrongly;
	VEC(struct event_thread) threads;
	VEC(struct verdict) verdicts; /* by function */
	bool stopped;
};

static struct verdict verdict_of(struct emitter *emitter, const struct function *function)
{
	vec_extend(&emitter->verdicts, (size_t)function->id + 1);
	struct verdict *verdict = &emitter->verdicts.items[function->id];
	if (!verdict->known) {
		*verdict = (struct verdict){
		    true, function_is_kept(function, emitter->events->session->filter),
		    !emitter->graph || function_is_kept(function, emitter->graph)};
	}
	return *verdict;
}

static void emit(struct emitter *emitter, const struct event_thread *thread,
		 const struct open_call *call, bool leaves, enum call_end end)
{
	if (!call->shown || emitter->stopped)
		return;
	/* An initializer would clear it first, which took a third of the time. */
	struct call_event event;
	event.enters = !leaves;
	event.leaves = leaves;
	event.kind = call->kind;
	event.end = end;
	event.depth = call->depth;
	event.function = call->function;
	event.thread = thread->index;
	event.thread_state = thread->thread_state;
	event.from = call->from;
	event.at = leaves ? thread->now : call->start;
	event.spent = leaves ? call_cost_between(&call->start, thread->now) : (struct call_cost){0};
	emitter->stopped = !emitter->events->event(emitter->events, &event);
}

/* A caller has run for at least as long as its callee, so calls reach a minimum outermost first. */
static void enter_due(struct emitter *emitter, struct event_thread *thread,
		      struct call_minimum minimum)
{
	/* Instructions and cycles stand still while a thread is dropped, but time does not. */
	for (; thread->started < thread->stack.count; thread->started++)
		for (size_t unit = COST_TIME; unit < COST_UNIT_COUNT; unit++)
			thread->stack.items[thread->started].start.of[unit] = thread->now.of[unit];
	for (; thread->entered < thread->started; thread->entered++) {
		const struct open_call *call = &thread->stack.items[thread->entered];
		if (thread->now.of[minimum.unit] - call->start.of[minimum.unit] < minimum.amount)
			return;
		emit(emitter, thread, call, false, CALL_RETURNED);
	}
}

static void cut_all(struct emitter *emitter, struct event_thread *thread)
{
	while (thread->started) {
		struct open_call *call = &thread->stack.items[--thread->started];
		if (thread->entered > thread->started)
			emit(emitter, thread, call, true, CALL_CUT);
		thread->entered = MIN(thread->entered, thread->started);
		call->kind = CALL_OPEN;
		call->start = thread->now;
	}
}

/* Opens the whole stack where the filter starts to keep the thread; closes it where it stops. */
static __attribute__((noinline)) struct event_thread *
update_any_thread(struct emitter *emitter, const struct call_thread *now)
{
	for (uint32_t index; (index = (uint32_t)emitter->threads.count) <= now->index;)
		vec_push(&emitter->threads, (struct event_thread){.index = index});
	struct event_thread *thread = &emitter->threads.items[now->index];
	if (now->kept || now->totals.instructions != thread->now.of[COST_INSTRUCTIONS]) {
		thread->thread_state = now->thread_state;
		thread->now = call_cost_now(now);
		enter_due(emitter, thread, emitter->events->choice.minimum);
	}
	if (!now->kept)
		cut_all(emitter, thread);
	return thread;
}

/* Mostly the thread is kept, and all its open calls have had their event. */
static inline bool is_up_to_date(const struct event_thread *thread, const struct call_thread *now)
{
	return now->kept && thread->entered == thread->stack.count;
}

static struct event_thread *update_thread(struct emitter *emitter, const struct call_thread *now)
{
	if (now->index >= emitter->threads.count ||
	    !is_up_to_date(&emitter->threads.items[now->index], now))
		return update_any_thread(emitter, now);
	struct event_thread *thread = &emitter->threads.items[now->index];
	thread->thread_state = now->thread_state;
	thread->now = call_cost_now(now);
	return thread;
}

static struct open_call push(struct emitter *emitter, struct event_thread *thread,
			     const struct function *function, enum call_kind kind,
			     struct range from)
{
	struct verdict verdict = verdict_of(emitter, function);
	uint32_t outer = thread->stack.count ? vec_last(&thread->stack)->depth : OUTSIDE_GRAPH;
	uint32_t depth = outer != OUTSIDE_GRAPH      ? outer + 1
			 : verdict.is_graph_function ? 0
						     : OUTSIDE_GRAPH;
	uint32_t levels = emitter->events->choice.depth;
	bool shown = verdict.kept && depth < (levels ? levels : OUTSIDE_GRAPH);
	struct open_call call = {function, shown, kind, depth, from, thread->now};
	vec_push(&thread->stack, call);
	return call;
}

static __attribute__((flatten)) void enter(struct call_sink *sink, struct call_thread *now,
					   const struct call *call)
{
	struct emitter *emitter = (struct emitter *)sink;
	struct event_thread *thread = update_thread(emitter, now);
	if (call->kind == CALL_REVEALED) {
		if (!emitter->initial_callers)
			emitter->stopped = emitter->assumed_wrongly = true;
		return;
	}
	if (call->kind == CALL_OPEN && !now->depth && emitter->initial_callers) {
		size_t count;
		const struct function *const *callers =
		    initial_callers_of(emitter->initial_callers, now->index, &count);
		while (count--)
			push(emitter, thread, callstacks_adopt(emitter->stacks, callers[count]),
			     CALL_OPEN, (struct range){0});
	}
	struct range from =
	    call_site(now, call, thread->stack.count ? vec_last(&thread->stack)->function : NULL);
	bool at_once = is_up_to_date(thread, now) && !emitter->events->choice.minimum.amount;
	struct open_call pushed =
	    push(emitter, thread, call->function, now->kept ? call->kind : CALL_OPEN, from);
	if (at_once) {
		thread->entered = thread->started = thread->stack.count;
		emit(emitter, thread, &pushed, false, CALL_RETURNED);
	} else if (now->kept) {
		enter_due(emitter, thread, emitter->events->choice.minimum);
	}
}

static __attribute__((flatten)) void leave(struct call_sink *sink, struct call_thread *now,
					   const struct call *call, enum call_end end)
{
	(void)call;
	struct emitter *emitter = (struct emitter *)sink;
	struct event_thread *thread = update_thread(emitter, now);
	if (!thread->stack.count)
		return;
	size_t beneath = thread->stack.count - 1;
	if (thread->entered > beneath)
		emit(emitter, thread, &thread->stack.items[beneath], true, end);
	thread->entered = MIN(thread->entered, beneath);
	thread->started = MIN(thread->started, beneath);
	thread->stack.count = beneath;
}

static void leave_out(struct call_sink *sink, struct call_thread *now,
		      const struct closed_calls *calls)
{
	struct call_events *events = ((struct emitter *)sink)->events;
	events->left_out(events, now->index, calls);
}

/* Whether calls may be left out, and it takes no more than their number to say what was. */
static bool may_leave_out(const struct call_events *events, const struct decoder *decoder)
{
	return events->left_out && !events->stop_at && !call_choice_is_made(&events->choice) &&
	       !filter_selects_code(events->session->filter) && !decoder_has_trace_time(decoder);
}

static void follow_trace(struct emitter *emitter, struct decoder *decoder)
{
	struct call_events *events = emitter->events;
	const struct session *session = events->session;
	struct callstacks *stacks = emitter->stacks =
	    callstacks_open(&emitter->sink, session, decoder);
	if (may_leave_out(events, decoder))
		callstacks_take_shortcuts(stacks, decoder, leave_out, events->last_calls);
	callstacks_listen_to_switches(stacks, events->on_switch, events);
	for (const struct run *run;
	     !emitter->stopped && (run = stop_at_next(events->stop_at, decoder));)
		callstacks_take_run(stacks, run);
	if (events->stays_open)
		callstacks_settle(stacks);
	else
		callstacks_finish(stacks);
	vec_each (thread, &emitter->threads)
		if (thread->started)
			enter_due(emitter, thread, (struct call_minimum){0});
	if (events->finish && !emitter->assumed_wrongly)
		events->finish(events, stacks);
	callstacks_free(stacks);
	vec_each (thread, &emitter->threads)
		vec_free(&thread->stack);
	vec_free(&emitter->threads);
	vec_free(&emitter->verdicts);
}

static bool prepare(struct emitter *emitter, struct error *err)
{
	const struct session *session = emitter->events->session;
	const struct call_choice *choice = &emitter->events->choice;
	struct filter_options graph = {.symbols = choice->graph_functions};
	return call_unit_need(choice->minimum.unit, session->decoder, "--min-duration", err) &&
	       (!graph.symbols || (emitter->graph = filter_new(&graph, session->recording, err)));
}

/* A program that is traced from its exec mostly returns to no caller that the trace has not shown.
 */
static bool may_have_no_initial_callers(const struct call_events *events)
{
	const struct recording *recording = events->session->recording;
	const struct evsel *evsel = recording->trace_evsel;
	return events->restart && !events->stop_at && evsel && evsel->exclude_kernel &&
	       !recording->snapshot_mode && !recording->cpu_wide;
}

static bool follow_twice(struct emitter *emitter, struct decoder *decoder, struct error *err)
{
	emitter->initial_callers = initial_callers_find(emitter->events->session, err);
	if (!emitter->initial_callers)
		return false;
	follow_trace(emitter, decoder);
	initial_callers_free(emitter->initial_callers);
	return true;
}

static bool follow_once_if_possible(struct emitter *emitter, struct error *err)
{
	const struct session *session = emitter->events->session;
	follow_trace(emitter, session->decoder);
	if (!emitter->assumed_wrongly)
		return true;
	emitter->stopped = emitter->assumed_wrongly = false;
	emitter->events->restart(emitter->events);
	struct decoder *twin = decoder_twin(session->decoder, session->notes, err);
	bool ready = twin && follow_twice(emitter, twin, err);
	decoder_free(twin);
	return ready;
}

bool call_events_run(struct call_events *events, struct error *err)
{
	struct emitter emitter = {.sink = {enter, leave}, .events = events};
	bool ready =
	    prepare(&emitter, err) && (may_have_no_initial_callers(events)
					   ? follow_once_if_possible(&emitter, err)
					   : follow_twice(&emitter, events->session->decoder, err));
	filter_free(emitter.graph);
	return ready;
}
