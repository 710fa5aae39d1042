#include "analysis/stacks/thread_stack.h"

static struct call call_now(const struct thread_stack *stack, const struct arrival *to,
			    enum call_kind kind)
{
	return (struct call){to->function, kind, stack->thread.totals, stack->thread.time,
			     to->at.offset};
}

static bool is_full(const struct thread_stack *stack)
{
	bool full = stack->frames.count + stack->revealed >= CALLSTACK_DEEPEST;
	if (full && stack->notes)
		notes_add(stack->notes,
			  "thread %d went more than %d calls deep, which is the limit: its stack "
			  "starts again there",
			  stack->thread.thread_state->tid, CALLSTACK_DEEPEST);
	return full;
}

void thread_stack_push(struct thread_stack *stack, const struct arrival *to, enum call_kind kind,
		       struct location return_to)
{
	if (kind != CALL_OPEN && is_full(stack)) {
		thread_stack_pop_to(stack, 0, CALL_LOST);
		kind = CALL_OPEN;
	}
	struct call call = call_now(stack, to, kind);
	if (kind == CALL_OPEN && !stack->frames.count) {
		stack->first_open = call;
		stack->revealed = 0;
		return_to = (struct location){0};
	}
	if (call_kind_suspends(kind))
		vec_push(&stack->suspended, stack->departure);
	vec_push(&stack->frames,
		 (struct stack_frame){
		     .call = call, .origin = kind, .first = to->function, .return_to = return_to});
	thread_stack_notify_enter(stack);
}

void thread_stack_pop_to(struct thread_stack *stack, size_t count, enum call_end end)
{
	while (stack->frames.count > count)
		thread_stack_pop(stack, end);
}

void thread_stack_replace(struct thread_stack *stack, const struct arrival *to)
{
	thread_stack_notify_leave(stack, CALL_JUMPED);
	thread_stack_top(stack)->call = call_now(stack, to, CALL_TAIL);
	thread_stack_notify_enter(stack);
}

void thread_stack_reveal(struct thread_stack *stack, const struct arrival *to, enum call_end end)
{
	if (is_full(stack)) {
		thread_stack_restart(stack, to, CALL_LOST);
		return;
	}
	thread_stack_pop_to(stack, 0, end);
	stack->revealed++;
	struct call call = {to->function, CALL_REVEALED, stack->first_open.entered,
			    stack->first_open.time, to->at.offset};
	vec_push(&stack->frames, (struct stack_frame){
				     .call = call, .origin = CALL_REVEALED, .first = to->function});
	thread_stack_notify_enter(stack);
}

void thread_stack_restart(struct thread_stack *stack, const struct arrival *to, enum call_end end)
{
	thread_stack_pop_to(stack, 0, end);
	thread_stack_push(stack, to, CALL_OPEN, (struct location){0});
}

void thread_stack_free(struct thread_stack *stack)
{
	vec_free(&stack->frames);
	vec_free(&stack->suspended);
}
