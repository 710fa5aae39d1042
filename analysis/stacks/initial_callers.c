#include "analysis/stacks/initial_callers.h"

struct surveyed_thread {
	VEC(const struct function *) callers; /* each stack's come after a NULL */
	size_t next;
};

struct survey {
	struct call_sink sink;
	struct callstacks *stacks; /* owns the functions */
	VEC(struct surveyed_thread) threads;
};

static void enter(struct call_sink *sink, struct call_thread *thread, const struct call *call)
{
	struct survey *survey = (struct survey *)sink;
	if (thread->depth || (call->kind != CALL_OPEN && call->kind != CALL_REVEALED))
		return;
	while (survey->threads.count <= thread->index)
		vec_push(&survey->threads, (struct surveyed_thread){0});
	vec_push(&survey->threads.items[thread->index].callers,
		 call->kind == CALL_REVEALED ? call->function : NULL);
}

static void leave(struct call_sink *sink, struct call_thread *thread, const struct call *call,
		  enum call_end end)
{
	(void)sink, (void)thread, (void)call, (void)end;
}

struct survey *survey_take(const struct source *source, struct error *err)
{
	struct decoder *decoder = decoder_twin(source->decoder, source->notes, err);
	if (!decoder)
		return NULL;
	struct survey *survey = memory_zeroed(1, sizeof *survey);
	survey->sink = (struct call_sink){enter, leave};
	survey->stacks = callstacks_new(&survey->sink, NULL,
					(struct fault_finder){source->history, decoder}, NULL);
	for (const struct run *run; (run = decoder_next(decoder));)
		callstacks_take_run(survey->stacks, run);
	decoder_free(decoder);
	return survey;
}

void survey_free(struct survey *survey)
{
	vec_each (thread, &survey->threads)
		vec_free(&thread->callers);
	vec_free(&survey->threads);
	callstacks_free(survey->stacks);
	free(survey);
}

const struct function *const *survey_callers(struct survey *survey, uint32_t index, size_t *count)
{
	struct surveyed_thread *thread =
	    index < survey->threads.count ? &survey->threads.items[index] : NULL;
	*count = 0;
	if (!thread || thread->next == thread->callers.count)
		return NULL;
	size_t first = ++thread->next;
	while (thread->next < thread->callers.count && thread->callers.items[thread->next])
		thread->next++;
	*count = thread->next - first;
	return thread->callers.items + first;
}
