#include "analysis/stacks/initial_callers.h"

struct thread_callers {
	VEC(const struct function *) callers; /* a NULL starts each stack's */
	size_t next;
};

struct initial_callers {
	struct call_sink sink;
	struct callstacks *stacks; /* owns the functions */
	VEC(struct thread_callers) threads;
};

static void enter(struct call_sink *sink, struct call_thread *thread, const struct call *call)
{
	struct initial_callers *initial_callers = (struct initial_callers *)sink;
	if (thread->depth || (call->kind != CALL_OPEN && call->kind != CALL_REVEALED))
		return;
	vec_extend(&initial_callers->threads, (size_t)thread->index + 1);
	vec_push(&initial_callers->threads.items[thread->index].callers,
		 call->kind == CALL_REVEALED ? call->function : NULL);
}

static void leave(struct call_sink *sink, struct call_thread *thread, const struct call *call,
		  enum call_end end)
{
	(void)sink, (void)thread, (void)call, (void)end;
}

struct initial_callers *initial_callers_find(const struct session *session, struct error *err)
{
	struct decoder *decoder = decoder_twin(session->decoder, session->notes, err);
	if (!decoder)
		return NULL;
	session_load_symbols(session);
	struct initial_callers *initial_callers = memory_zeroed(1, sizeof *initial_callers);
	initial_callers->sink = (struct call_sink){enter, leave};
	initial_callers->stacks = callstacks_new(
	    &initial_callers->sink, NULL, (struct fault_finder){session->history, decoder}, NULL);
	if (filter_follows_inlining(session->filter))
		callstacks_follow_inlining(initial_callers->stacks);
	decoder_split_runs(decoder, SPLIT_FOR_ORDER);
	if (!filter_selects_addresses(session->filter))
		callstacks_take_shortcuts(initial_callers->stacks, decoder, NULL, 0);
	for (const struct run *run; (run = decoder_next(decoder));)
		callstacks_take_run(initial_callers->stacks, run);
	callstacks_end_shortcuts(initial_callers->stacks);
	decoder_free(decoder);
	return initial_callers;
}

void initial_callers_free(struct initial_callers *initial_callers)
{
	vec_each (thread, &initial_callers->threads)
		vec_free(&thread->callers);
	vec_free(&initial_callers->threads);
	callstacks_free(initial_callers->stacks);
	free(initial_callers);
}

const struct function *const *initial_callers_of(struct initial_callers *initial_callers,
						 uint32_t index, size_t *count)
{
	struct thread_callers *thread =
	    index < initial_callers->threads.count ? &initial_callers->threads.items[index] : NULL;
	*count = 0;
	if (!thread || thread->next == thread->callers.count)
		return NULL;
	size_t first = ++thread->next;
	while (thread->next < thread->callers.count && thread->callers.items[thread->next])
		thread->next++;
	*count = thread->next - first;
	return thread->callers.items + first;
}
