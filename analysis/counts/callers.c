/* A row is open, for inclusive.h, while the call that links it to a subject is. */
#include "analysis/counts/callers.h"

#include "analysis/counts/inclusive.h"

struct known_function {
	uint32_t row;
	bool known, is_subject;
};

struct caller_thread {
	struct inclusive rows, subjects; /* the second has one row, 0 */
	VEC(struct known_function) stack;
	struct known_function outermost; /* that last left; a revealed caller had called it */
	bool outermost_inlined;
};

struct counter {
	struct call_sink sink; /* first, so that it leads here */
	struct callers *callers;
	struct breakdown *breakdown;
	const struct filter *filter;
	VEC(struct known_function) functions;
	VEC(struct caller_thread) threads;
};

static struct known_function look_up(struct counter *counter, const struct function *function)
{
	vec_extend(&counter->functions, (size_t)function->id + 1);
	struct known_function *known = &counter->functions.items[function->id];
	if (!known->known)
		*known = (struct known_function){
		    function_is_kept(function, counter->filter)
			? breakdown_frame_row(counter->breakdown, function)
			: INCLUSIVE_NO_ROW,
		    true, function_is_named(function, &counter->callers->subjects)};
	return *known;
}

/* Code moves in and out of an inlined call many times, so those calls are not counted. */
static uint32_t link_row(struct counter *counter, const struct call_thread *thread,
			 struct known_function caller, struct known_function callee, bool inlined)
{
	bool callees = counter->callers->callees;
	if (!caller.known || !callee.known || !(callees ? caller : callee).is_subject)
		return INCLUSIVE_NO_ROW;
	uint32_t row = (callees ? callee : caller).row;
	if (row != INCLUSIVE_NO_ROW)
		counter->breakdown->rows.items[row].calls += thread->kept && !inlined;
	return row;
}

static void enter(struct call_sink *sink, struct call_thread *thread, const struct call *call)
{
	struct counter *counter = (struct counter *)sink;
	vec_extend(&counter->threads, (size_t)thread->index + 1);
	struct caller_thread *own = &counter->threads.items[thread->index];
	struct known_function function = look_up(counter, call->function);
	if (call->kind == CALL_REVEALED) {
		inclusive_enter(
		    &own->rows,
		    link_row(counter, thread, function, own->outermost, own->outermost_inlined),
		    thread, call);
		inclusive_leave(&own->rows, thread);
	}
	struct known_function caller =
	    own->stack.count ? *vec_last(&own->stack) : (struct known_function){0};
	inclusive_enter(&own->rows,
			link_row(counter, thread, caller, function, call->function->inlined),
			thread, call);
	inclusive_enter(&own->subjects, function.is_subject ? 0 : INCLUSIVE_NO_ROW, thread, call);
	vec_push(&own->stack, function);
}

static void leave(struct call_sink *sink, struct call_thread *thread, const struct call *call,
		  enum call_end end)
{
	(void)end;
	struct caller_thread *own = &((struct counter *)sink)->threads.items[thread->index];
	inclusive_leave(&own->rows, thread);
	inclusive_leave(&own->subjects, thread);
	own->outermost = own->stack.items[--own->stack.count];
	own->outermost_inlined = call->function->inlined;
}

void callers_count(struct callers *callers, struct breakdown *breakdown,
		   const struct session *session)
{
	struct counter counter = {{enter, leave}, callers, breakdown, session->filter, {0}, {0}};
	struct callstacks *stacks = callstacks_open(&counter.sink, session, session->decoder);
	callstacks_nest_tail_calls(stacks);
	for (const struct run *run; (run = decoder_next(session->decoder));) {
		if (filter_keeps_context(session->filter, run->thread_state, run->cpu, run->time))
			inclusive_sum(&breakdown->total,
				      (struct call_totals){run->instructions, run->cycles});
		callstacks_take_run(stacks, run);
	}
	callstacks_finish(stacks);
	callstacks_free(stacks);
	breakdown->has_cycles |= decoder_has_cycles(session->decoder);
	vec_each (thread, &counter.threads) {
		vec_each (row, &thread->rows.rows)
			inclusive_sum(&breakdown->rows.items[row->row].inclusive, row->total);
		vec_each (row, &thread->subjects.rows)
			inclusive_sum(&callers->inclusive, row->total);
		inclusive_free(&thread->rows);
		inclusive_free(&thread->subjects);
		vec_free(&thread->stack);
	}
	vec_free(&counter.threads);
	vec_free(&counter.functions);
}
