/* Private to this folder: one thread's stack frames. Each change is reported to the sink. */
#ifndef ANALYSIS_STACKS_THREAD_STACK_H
#define ANALYSIS_STACKS_THREAD_STACK_H

#include "analysis/stacks/callstack.h"

/* How a thread's last range ended. Only its next range shows what that does to the stack. */
struct departure {
	struct range last;
	uint64_t resume;       /* where the exception returns to, if interrupted */
	struct location place; /* the same for call chains, or the branch that led there */
	struct fault fault;    /* the exception, if it is one and nothing has run there since */
	uint32_t losses;       /* the recording's count of losses at that point */
	bool interrupted;      /* an exception came right after `last` */
	bool handler_next;     /* no gap followed it, so its handler is traced */
	bool gap;              /* tracing stopped */
	bool unreadable;       /* it ran code that could not be read */
};

struct stack_frame {
	struct call call;
	enum call_kind origin;        /* call.kind, before any tail call */
	bool handler_returned;        /* CALL_SIGNAL: the sigreturn trampoline is running */
	const struct function *first; /* call.function, before any tail call */
	struct location return_to;    /* address 0 if unknown */
	uint64_t setjmp_return;       /* where its last setjmp returned, or 0 */
};

struct thread_stack {
	struct call_thread thread;
	struct call_sink *sink; /* or NULL */
	struct notes *notes;    /* or NULL */
	struct functions *functions;
	VEC(struct stack_frame) frames;
	VEC(struct departure) suspended; /* one for each CALL_SIGNAL and CALL_EXCEPTION frame */
	struct departure departure;
	struct call first_open; /* the stack's first CALL_OPEN */
	uint32_t revealed;      /* how many callers have been found since */
	bool is_traced_alone;   /* the trace is turned on and off with the thread */
	bool is_core;           /* of a snapshot, whose tasks are not told apart */
};

static inline bool call_kind_suspends(enum call_kind kind)
{
	return kind == CALL_SIGNAL || kind == CALL_EXCEPTION;
}

/* The start of a thread's next range. */
struct arrival {
	const struct function *function;
	struct location at;
};

static inline struct stack_frame *thread_stack_top(const struct thread_stack *stack)
{
	return vec_last(&stack->frames);
}

void thread_stack_push(struct thread_stack *, const struct arrival *, enum call_kind,
		       struct location return_to);

/* Pops until that many frames remain. */
void thread_stack_pop_to(struct thread_stack *, size_t count, enum call_end);

/* A tail call. */
void thread_stack_replace(struct thread_stack *, const struct arrival *);

/* Pops all frames. The arrival is in their caller, which was entered before the trace began. */
void thread_stack_reveal(struct thread_stack *, const struct arrival *, enum call_end);

/* Pops all frames. The arrival starts an unrelated stack. */
void thread_stack_restart(struct thread_stack *, const struct arrival *, enum call_end);

void thread_stack_free(struct thread_stack *);

static inline void thread_stack_notify_enter(struct thread_stack *stack)
{
	stack->thread.depth = (uint32_t)stack->frames.count - 1;
	if (stack->sink)
		stack->sink->enter(stack->sink, &stack->thread, &thread_stack_top(stack)->call);
}

static inline void thread_stack_notify_leave(struct thread_stack *stack, enum call_end end)
{
	stack->thread.depth = (uint32_t)stack->frames.count - 1;
	if (stack->sink)
		stack->sink->leave(stack->sink, &stack->thread, &thread_stack_top(stack)->call,
				   end);
}

static inline void thread_stack_pop(struct thread_stack *stack, enum call_end end)
{
	thread_stack_notify_leave(stack, end);
	stack->suspended.count -= call_kind_suspends(thread_stack_top(stack)->origin);
	stack->frames.count--;
}

/* Pushes a plain call by the range. The usual case is written in place, which is twice as fast. */
static inline __attribute__((always_inline)) void
thread_stack_call(struct thread_stack *stack, const struct arrival *to, const struct range *from)
{
	size_t count = stack->frames.count;
	if (count == stack->frames.capacity || count + stack->revealed >= CALLSTACK_DEEPEST) {
		thread_stack_push(stack, to, CALL_PLAIN, range_location(from, from->block->size));
		return;
	}
	struct stack_frame *frame = &stack->frames.items[stack->frames.count++];
	frame->call.function = frame->first = to->function;
	frame->call.kind = frame->origin = CALL_PLAIN;
	frame->call.entered = stack->thread.totals;
	frame->call.time = stack->thread.time;
	frame->call.offset = to->at.offset;
	frame->handler_returned = false;
	frame->return_to = range_location(from, from->block->size);
	frame->setjmp_return = 0;
	thread_stack_notify_enter(stack);
}

#endif
