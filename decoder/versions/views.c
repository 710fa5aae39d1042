#include "decoder/versions/views.h"

#include "decoder/versions/resolver.h"
#include "decoder/versions/timeline.h"

static const struct schedule *schedule_of(const struct plan *plan, struct trace_chunk *chunk,
					  struct locator *locator)
{
	pthread_mutex_t *lock = plan->resolves_jointly ? &plan->chunks.items->lock : &chunk->lock;
	pthread_mutex_lock(lock);
	if (!chunk->schedule && plan->resolves_jointly)
		resolver_run(plan, plan->streams.items, plan->streams.count, locator);
	else if (!chunk->schedule)
		resolver_run(plan, &(struct chunk_list){chunk, 1}, 1, locator);
	schedule_sort(chunk->schedule);
	pthread_mutex_unlock(lock);
	return chunk->schedule;
}

struct view views_find(const struct plan *plan, struct trace_chunk *chunk, struct locator *locator,
		       int tid, uint64_t position, uint64_t *until)
{
	struct timeline timeline = timeline_start(plan, chunk, tid);
	struct view view = {.first = timeline.now.version,
			    .last = timeline.now.version,
			    .guessed = timeline.guessed};
	*until = UINT64_MAX;
	if (!timeline_advance(&timeline))
		return view;

	const struct scheduled *entry =
	    schedule_find(schedule_of(plan, chunk, locator), tid, position, until);
	if (entry) {
		view = entry->view;
		view.guessed = timeline.guessed;
		return view;
	}
	while (!chunk->past_limit && timeline_advance(&timeline))
		view.any_between = true;
	view.last = timeline.now.version;
	return view;
}

void views_free(struct plan *plan)
{
	vec_each (chunk, &plan->chunks)
		schedule_free(chunk->schedule);
}
