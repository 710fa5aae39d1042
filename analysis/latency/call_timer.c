#include "analysis/latency/call_timer.h"

#include "analysis/stacks/closed_calls.h"
#include "analysis/stacks/tail_calls.h"

static void enter(struct call_sink *sink, struct call_thread *thread, const struct call *call)
{
	struct call_timer *timer = (struct call_timer *)sink;
	vec_extend(&timer->threads, (size_t)thread->index + 1);
	timed_stack *stack = &timer->threads.items[thread->index];
	vec_reserve(stack, 1);
	struct timed_call *timed = &stack->items[stack->count++];
	timed->function = call->function;
	timed->serial = timer->serial++;
	timed->from = call_site(thread, call, stack->count > 1 ? timed[-1].function : NULL);
	timed->start = call_cost_now(thread);
	timed->start.of[COST_INSTRUCTIONS] = call->entered.instructions;
	timed->dropped_runs = thread->dropped_runs;
	timed->whole = thread->kept && call->kind != CALL_OPEN && call->kind != CALL_REVEALED;
	if (timer->entered)
		timer->entered(timer, thread, timed);
}

static void leave(struct call_sink *sink, struct call_thread *thread, const struct call *call,
		  enum call_end end)
{
	(void)call;
	struct call_timer *timer = (struct call_timer *)sink;
	timed_stack *stack = &timer->threads.items[thread->index];
	struct timed_call *timed = &stack->items[--stack->count];
	timed->whole &=
	    end != CALL_LOST && end != CALL_CUT && timed->dropped_runs == thread->dropped_runs;
	timed->thread_state = thread->thread_state;
	timed->spent = call_cost_between(&timed->start, call_cost_now(thread));
	timer->left(timer, thread, timed);
}

struct callstacks *call_timer_run(struct call_timer *timer, const struct session *session,
				  struct decoder *decoder)
{
	timer->sink = (struct call_sink){enter, leave};
	struct call_sink *nested = tail_calls_new(&timer->sink, session->notes);
	tail_calls_keep_names(nested);
	struct callstacks *stacks = callstacks_open(nested, session, decoder);
	if (timer->needs_no_sites && !decoder_has_trace_time(decoder))
		callstacks_take_shortcuts(stacks, decoder, closed_calls_replay, 0);
	for (const struct run *run; !timer->stopped && (run = decoder_next(decoder));)
		callstacks_take_run(stacks, run);
	callstacks_end_shortcuts(stacks);
	callstacks_finish(stacks);
	tail_calls_free(nested);
	vec_each (stack, &timer->threads)
		vec_free(stack);
	vec_free(&timer->threads);
	return stacks;
}
