#include "analysis/stacks/shortcuts.h"

#include "analysis/stacks/call_matcher.h"

enum {
	RANGES_FOR_EACH_CALL = 16, /* programs make a call every 5 to 10 */
};

struct worker {
	struct call_matcher matcher;
	char apart[64];
	VEC(const struct function *) functions; /* the merging thread's, by the worker's ids */
	char apart_too[64];
};

struct shortcuts {
	struct decoder *decoder;
	struct functions *functions;
	uint32_t tail_ranges;
	struct worker *workers;
	unsigned preview;
};

/* What a worker found in one batch. */
struct findings {
	struct matches matches;
	const struct range *ranges;
	const struct thread_state *thread_state; /* of the last run */
	size_t thread_start;                     /* its first part since another's */

	unsigned worker;
	const struct function *const *functions; /* the worker's, by id */
	uint32_t function_count;

	size_t next; /* the merging thread's place among the parts */
};

static void fill_ends(const struct previewed_run *run, const struct matches *matches, size_t first)
{
	const struct path_use *use = run->uses;
	for (size_t i = first; i < matches->parts.count; i++) {
		use = previewed_run_fill_range(run, use, matches->parts.items[i].start);
		use = previewed_run_fill_range(run, use, matches->parts.items[i].end - 1);
	}
}

static void look(void *context, unsigned worker, const struct previewed_run *run)
{
	struct shortcuts *shortcuts = context;
	if (!*run->kept)
		*run->kept = memory_zeroed(1, sizeof(struct findings));
	struct findings *found = *run->kept;
	struct matches *matches = &found->matches;
	if (!run->start)
		matches->parts.count = matches->calls.count = found->next = 0;
	size_t first = matches->parts.count;
	if (!first || found->thread_state != run->thread_state)
		found->thread_start = first;

	struct call_matcher *matcher = &shortcuts->workers[worker].matcher;
	uint32_t tail = run->end - MIN(shortcuts->tail_ranges, run->end - run->start);
	call_matcher_run(matcher, run, tail, matches);
	fill_ends(run, matches, first);
	for (size_t i = first; i < matches->parts.count; i++)
		matches->parts.items[i].thread_start = (uint32_t)found->thread_start;
	matches->parts.items[found->thread_start].thread_calls_end = (uint32_t)matches->calls.count;

	found->ranges = run->ranges;
	found->thread_state = run->thread_state;
	found->worker = worker;
	found->functions = matcher->legs.by_id;
	found->function_count = matcher->legs.function_count;
}

static void forget(void *context, unsigned worker, const struct paths *paths)
{
	(void)paths;
	legs_forget_paths(&((struct shortcuts *)context)->workers[worker].matcher.legs);
}

static void release(void *kept)
{
	struct findings *found = kept;
	vec_free(&found->matches.parts);
	vec_free(&found->matches.calls);
	free(found);
}

struct shortcuts *shortcuts_new(struct decoder *decoder, struct functions *functions,
				uint32_t last_calls)
{
	struct shortcuts *shortcuts = memory_zeroed(1, sizeof *shortcuts);
	*shortcuts = (struct shortcuts){
	    decoder, functions, last_calls * RANGES_FOR_EACH_CALL,
	    .workers = memory_zeroed(decoder_worker_count(decoder), sizeof(struct worker))};
	shortcuts->preview =
	    decoder_preview(decoder, (struct preview){look, forget, shortcuts, release});
	decoder_fill_lazily(decoder);
	return shortcuts;
}

void shortcuts_free(struct shortcuts *shortcuts)
{
	if (!shortcuts)
		return;
	decoder_end_preview(shortcuts->decoder, shortcuts->preview);
	for (unsigned i = 0; i < decoder_worker_count(shortcuts->decoder); i++) {
		call_matcher_free(&shortcuts->workers[i].matcher);
		vec_free(&shortcuts->workers[i].functions);
	}
	free(shortcuts->workers);
	free(shortcuts);
}

struct shortcut shortcuts_at(struct shortcuts *shortcuts, const struct range *range)
{
	struct findings *found = decoder_kept(shortcuts->decoder, shortcuts->preview);
	struct worker *worker = &shortcuts->workers[found->worker];
	vec_extend(&worker->functions, found->function_count);

	const struct balanced *parts = found->matches.parts.items;
	while (found->ranges + parts[found->next].end <= range)
		found->next++;
	const struct balanced *part = &parts[found->next];
	return (struct shortcut){found->ranges + part->start,
				 found->ranges + part->end,
				 part->instructions_before,
				 part->instructions,
				 parts[part->thread_start].thread_calls_end - part->calls_end,
				 {found->matches.calls.items + part->calls_start,
				  part->calls_end - part->calls_start, 0, found->functions,
				  worker->functions.items, shortcuts->functions}};
}
