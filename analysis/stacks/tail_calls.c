#include "analysis/stacks/tail_calls.h"

struct nested_call {
	struct call call;
	uint32_t base; /* the depth of the call that its chain of tail calls began with */
};

struct nested_thread {
	VEC(struct nested_call) calls;

	/* A PLT stub that has not entered yet, and how its thread was when it did. */
	struct call stub; /* no function if there is none */
	struct call_thread at_stub;
	struct range stub_from;
};

struct tail_calls {
	struct call_sink sink;
	struct call_sink *next;
	struct notes *notes;
	bool keeps_names;
	VEC(struct nested_thread) threads;
};

static struct nested_thread *nested_of(struct tail_calls *tail_calls,
				       const struct call_thread *thread)
{
	vec_extend(&tail_calls->threads, (size_t)thread->index + 1);
	return &tail_calls->threads.items[thread->index];
}

static void push(struct tail_calls *tail_calls, struct nested_thread *nested,
		 struct call_thread *thread, const struct call *call)
{
	thread->depth = (uint32_t)nested->calls.count;
	uint32_t base = call->kind == CALL_TAIL ? vec_last(&nested->calls)->base : thread->depth;
	vec_push(&nested->calls, (struct nested_call){*call, base});
	tail_calls->next->enter(tail_calls->next, thread, call);
}

static void pop_to(struct tail_calls *tail_calls, struct nested_thread *nested,
		   struct call_thread *thread, size_t count, enum call_end end)
{
	while (nested->calls.count > count) {
		thread->depth = (uint32_t)--nested->calls.count;
		tail_calls->next->leave(tail_calls->next, thread,
					&nested->calls.items[thread->depth].call, end);
	}
}

/* Enters the stub, or the target in its place, as of when the stub was reached. */
static void release_stub(struct tail_calls *tail_calls, struct nested_thread *nested,
			 struct call_thread *thread, const struct call *target)
{
	struct call call = nested->stub;
	struct call_thread *then = &nested->at_stub;
	then->from = &nested->stub_from;
	if (target) {
		then->stub = (struct folded_stub){
		    call.function, call_totals_between(call.entered, target->entered)};
		call.function = target->function;
		call.offset = target->offset;
	}
	nested->stub.function = NULL;
	push(tail_calls, nested, then, &call);
	thread->user = then->user;
}

static bool takes_stub(const struct tail_calls *tail_calls, const struct call *call)
{
	return call->kind == CALL_TAIL && call->function->image &&
	       (!tail_calls->keeps_names || call->function->has_name);
}

/* A jump into the middle of a function of the chain comes back from a part that was split off. */
static bool rejoin(struct tail_calls *tail_calls, struct nested_thread *nested,
		   struct call_thread *thread, const struct call *call)
{
	const struct symbol *symbol = call->function->symbol;
	if (!symbol || symbol->offset == call->offset)
		return false;
	for (size_t count = nested->calls.count; count > vec_last(&nested->calls)->base; count--) {
		if (nested->calls.items[count - 1].call.function == call->function) {
			pop_to(tail_calls, nested, thread, count, CALL_JUMPED);
			return true;
		}
	}
	return false;
}

static void bound_chain(struct tail_calls *tail_calls, struct nested_thread *nested,
			struct call_thread *thread)
{
	if (nested->calls.count - vec_last(&nested->calls)->base <= TAIL_CALLS_DEEPEST)
		return;
	pop_to(tail_calls, nested, thread, nested->calls.count - 1, CALL_JUMPED);
	if (tail_calls->notes)
		notes_add(
		    tail_calls->notes,
		    "only the first %d tail calls in a row nest: later ones end where they jump",
		    TAIL_CALLS_DEEPEST);
	tail_calls->notes = NULL;
}

static void enter(struct call_sink *sink, struct call_thread *thread, const struct call *call)
{
	struct tail_calls *tail_calls = (struct tail_calls *)sink;
	struct nested_thread *nested = nested_of(tail_calls, thread);
	if (nested->stub.function) {
		bool folds = takes_stub(tail_calls, call);
		release_stub(tail_calls, nested, thread, folds ? call : NULL);
		if (folds)
			return;
	}
	if (call->kind == CALL_TAIL) {
		if (rejoin(tail_calls, nested, thread, call))
			return;
		bound_chain(tail_calls, nested, thread);
	}
	if (call->function->is_stub && call->kind <= CALL_TAIL) {
		nested->stub = *call;
		nested->at_stub = *thread;
		nested->stub_from = *thread->from;
	} else {
		push(tail_calls, nested, thread, call);
	}
}

void tail_calls_settle(struct call_sink *sink, struct call_thread *thread)
{
	struct tail_calls *tail_calls = (struct tail_calls *)sink;
	struct nested_thread *nested = nested_of(tail_calls, thread);
	if (nested->stub.function)
		release_stub(tail_calls, nested, thread, NULL);
}

static void leave(struct call_sink *sink, struct call_thread *thread, const struct call *call,
		  enum call_end end)
{
	(void)call;
	if (end == CALL_JUMPED)
		return;
	struct tail_calls *tail_calls = (struct tail_calls *)sink;
	struct nested_thread *nested = &tail_calls->threads.items[thread->index];
	tail_calls_settle(sink, thread);
	pop_to(tail_calls, nested, thread, vec_last(&nested->calls)->base, end);
}

struct call_sink *tail_calls_new(struct call_sink *next, struct notes *notes)
{
	struct tail_calls *tail_calls = memory_zeroed(1, sizeof *tail_calls);
	*tail_calls = (struct tail_calls){.sink = {enter, leave}, .next = next, .notes = notes};
	return &tail_calls->sink;
}

void tail_calls_keep_names(struct call_sink *sink)
{
	((struct tail_calls *)sink)->keeps_names = true;
}

void tail_calls_free(struct call_sink *sink)
{
	struct tail_calls *tail_calls = (struct tail_calls *)sink;
	if (!tail_calls)
		return;
	vec_each (nested, &tail_calls->threads)
		vec_free(&nested->calls);
	vec_free(&tail_calls->threads);
	free(tail_calls);
}
