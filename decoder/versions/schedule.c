#include "decoder/versions/schedule.h"

#include "decoder/versions/resolver.h"
#include "decoder/versions/timeline.h"

static int compare_entries(const void *left, const void *right)
{
	const struct scheduled *a = left, *b = right;
	return a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(a->position, b->position);
}

static const struct schedule *schedule_of(const struct plan *plan, struct trace_chunk *chunk,
					  struct locator *locator)
{
	pthread_mutex_t *lock = plan->resolves_jointly ? &plan->chunks.items->lock : &chunk->lock;
	pthread_mutex_lock(lock);
	if (!chunk->schedule && plan->resolves_jointly)
		resolver_run(plan, plan->streams.items, plan->streams.count, locator);
	else if (!chunk->schedule)
		resolver_run(plan, &(struct chunk_list){chunk, 1}, 1, locator);
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): resolver_run sets it */
	if (!chunk->schedule->sorted)
		vec_sort(&chunk->schedule->entries, compare_entries);
	chunk->schedule->sorted = true;
	pthread_mutex_unlock(lock);
	return chunk->schedule;
}

/* A thread's first entry also covers what comes before it. */
static const struct scheduled *find(const struct schedule *schedule, int tid, uint64_t position,
				    uint64_t *until)
{
	const struct scheduled *entries = schedule->entries.items,
			       key = {.tid = tid, .position = position};
	size_t low = 0, high = schedule->entries.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (compare_entries(&entries[middle], &key) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	size_t at = low && entries[low - 1].tid == tid ? low - 1 : low;
	if (at == schedule->entries.count || entries[at].tid != tid)
		return NULL;
	if (at + 1 < schedule->entries.count && entries[at + 1].tid == tid)
		*until = entries[at + 1].position;
	return &entries[at];
}

struct view schedule_view(const struct plan *plan, struct trace_chunk *chunk,
			  struct locator *locator, int tid, uint64_t position, uint64_t *until)
{
	struct timeline timeline = timeline_start(plan, chunk, tid);
	struct view view = {.first = timeline.now.version,
			    .last = timeline.now.version,
			    .guessed = timeline.guessed};
	*until = UINT64_MAX;
	if (!timeline_advance(&timeline))
		return view;

	const struct scheduled *entry =
	    find(schedule_of(plan, chunk, locator), tid, position, until);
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

void schedule_free(struct schedule *schedule)
{
	if (!schedule)
		return;
	vec_free(&schedule->entries);
	arena_free(&schedule->arena);
	free(schedule);
}
