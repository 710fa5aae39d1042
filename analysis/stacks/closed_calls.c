#include "analysis/stacks/closed_calls.h"

struct replayed {
	struct call call;
	uint32_t end;
};

/* Whole, since a wide load of two narrow stores would stall. */
static inline struct call_totals move_to(struct call_thread *thread, uint64_t instructions,
					 uint64_t cycles)
{
	return thread->totals = (struct call_totals){instructions, cycles};
}

void closed_calls_replay(struct call_sink *sink, struct call_thread *thread,
			 const struct closed_calls *calls)
{
	const struct call_totals before = thread->totals;
	uint32_t beneath = thread->depth;
	VEC(struct replayed) open = {0};
	vec_reserve(&open, 16);
	for (const struct closed_call *next = calls->items, *end = next + calls->count;; next++) {
		uint32_t start = next < end ? next->start : UINT32_MAX;
		for (; open.count && vec_last(&open)->end <= start; open.count--) {
			const struct replayed *top = vec_last(&open);
			move_to(thread, calls->origin + top->end, before.cycles);
			thread->depth = beneath + (uint32_t)open.count;
			sink->leave(sink, thread, &top->call,
				    top->end == start ? CALL_JUMPED : CALL_RETURNED);
		}
		if (next == end)
			break;
		const struct function *function = closed_call_function(calls, next);
		vec_reserve(&open, 1);
		struct replayed *top = &open.items[open.count++];
		top->end = next->end;
		top->call.function = function;
		top->call.kind = next->kind == CLOSED_PLAIN ? CALL_PLAIN : CALL_TAIL;
		top->call.entered = move_to(thread, calls->origin + start, before.cycles);
		top->call.time = thread->time;
		top->call.offset = (function->symbol ? function->symbol->offset : 0) +
				   (next->kind == CLOSED_TAIL_WITHIN);
		thread->depth = beneath + (uint32_t)open.count;
		sink->enter(sink, thread, &top->call);
	}
	thread->totals = before;
	vec_free(&open);
}
