#include "analysis/stacks/call_events.h"

#include "analysis/stacks/initial_callers.h"

struct label {
	const char *name; /* NULL until it is needed */
	bool kept;
};

struct open_call {
	struct label label;
	enum call_kind kind;
	struct call_totals entered;
	uint64_t time;
};

struct walked_thread {
	VEC(struct open_call) stack;
	size_t shown; /* how many of them have entered; fewer where the filter drops the thread */
	struct call_thread now; /* at its last event that the filter kept */
};

struct walker {
	struct call_sink sink;
	struct call_walk *walk;
	struct initial_callers *initial_callers;
	VEC(struct walked_thread) threads;
	VEC(struct label) labels; /* by function */
	struct arena names;
	bool stopped;
};

static struct label label_of(struct walker *walker, const struct function *function)
{
	while (walker->labels.count <= function->id)
		vec_push(&walker->labels, (struct label){0});
	struct label *label = &walker->labels.items[function->id];
	if (!label->name) {
		struct text plain = {0}, escaped = {0};
		function_name(function, &plain);
		walker->walk->escape(&escaped, text_terminated(&plain));
		struct location start = function_location(function);
		*label = (struct label){
		    arena_string(&walker->names, text_terminated(&escaped), escaped.size),
		    filter_keeps_code(walker->walk->session->filter, &start)};
		text_free(&plain);
		text_free(&escaped);
	}
	return *label;
}

static void emit(struct walker *walker, const struct walked_thread *thread, size_t depth,
		 struct call_event *event)
{
	const struct open_call *call = &thread->stack.items[depth];
	struct call_walk *walk = walker->walk;
	if (!call->label.kept || (walk->depth && depth >= walk->depth) || walker->stopped)
		return;
	event->kind = call->kind;
	event->depth = (uint32_t)depth;
	event->name = call->label.name;
	event->thread = thread->now.index;
	event->thread_state = thread->now.thread_state;
	event->time = thread->now.time;
	walker->stopped = !walk->event(walk, event);
}

static void show_all(struct walker *walker, struct walked_thread *thread)
{
	for (; thread->shown < thread->stack.count; thread->shown++) {
		struct open_call *call = &thread->stack.items[thread->shown];
		call->time = thread->now.time;
		emit(walker, thread, thread->shown,
		     &(struct call_event){.enters = true, .clock = call->entered.instructions});
	}
}

static void close_down_to(struct walker *walker, struct walked_thread *thread, size_t count,
			  enum call_end end)
{
	struct call_totals totals = thread->now.totals;
	while (thread->shown > count) {
		struct open_call *call = &thread->stack.items[--thread->shown];
		emit(
		    walker, thread, thread->shown,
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

/* Opens the whole stack where the filter starts to keep the thread, and closes it where it stops.
 */
static struct walked_thread *catch_up(struct walker *walker, const struct call_thread *now)
{
	while (walker->threads.count <= now->index)
		vec_push(&walker->threads, (struct walked_thread){0});
	struct walked_thread *thread = &walker->threads.items[now->index];
	if (now->kept || now->totals.instructions != thread->now.totals.instructions) {
		thread->now = *now;
		thread->now.time = now->kept_time;
		show_all(walker, thread);
	}
	if (!now->kept)
		close_down_to(walker, thread, 0, CALL_CUT);
	return thread;
}

static void push(struct walker *walker, struct walked_thread *thread,
		 const struct function *function, enum call_kind kind)
{
	vec_push(&thread->stack, (struct open_call){.label = label_of(walker, function),
						    .kind = kind,
						    .entered = thread->now.totals});
}

static void enter(struct call_sink *sink, struct call_thread *now, const struct call *call)
{
	struct walker *walker = (struct walker *)sink;
	struct walked_thread *thread = catch_up(walker, now);
	if (call->kind == CALL_REVEALED)
		return;
	if (call->kind == CALL_OPEN && !now->depth) {
		size_t count;
		const struct function *const *callers =
		    initial_callers_of(walker->initial_callers, now->index, &count);
		while (count--)
			push(walker, thread, callers[count], CALL_OPEN);
	}
	push(walker, thread, call->function, now->kept ? call->kind : CALL_OPEN);
	if (now->kept)
		show_all(walker, thread);
}

static void leave(struct call_sink *sink, struct call_thread *now, const struct call *call,
		  enum call_end end)
{
	(void)call;
	struct walker *walker = (struct walker *)sink;
	struct walked_thread *thread = catch_up(walker, now);
	if (!thread->stack.count)
		return;
	close_down_to(walker, thread, thread->stack.count - 1, end);
	thread->stack.count--;
}

bool call_walk_run(struct call_walk *walk, struct error *err)
{
	const struct session *session = walk->session;
	struct walker walker = {.sink = {enter, leave},
				.walk = walk,
				.initial_callers = initial_callers_find(session, err)};
	if (!walker.initial_callers)
		return false;
	struct callstacks *stacks =
	    callstacks_new(&walker.sink, session->filter, fault_finder_of(session), session->notes);
	for (const struct run *run;
	     !walker.stopped && (run = stop_at_next(walk->stop_at, session->decoder));)
		callstacks_take_run(stacks, run);
	if (walk->stays_open)
		callstacks_settle(stacks);
	else
		callstacks_finish(stacks);
	if (walk->finish)
		walk->finish(walk);

	callstacks_free(stacks);
	initial_callers_free(walker.initial_callers);
	vec_each (thread, &walker.threads)
		vec_free(&thread->stack);
	vec_free(&walker.threads);
	vec_free(&walker.labels);
	arena_free(&walker.names);
	return true;
}
