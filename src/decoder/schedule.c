#include "decoder/schedule.h"

#include "decoder/resolver.h"
#include "decoder/timeline.h"

static int compare_entries(const void *left, const void *right)
{
	const struct scheduled *a = left, *b = right;
	return a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(a->position, b->position);
}

static const struct schedule *schedule_of(const struct plan *plan, struct piece *piece,
					  struct locator *locator)
{
	pthread_mutex_lock(&piece->lock);
	if (!piece->schedule) {
		piece->schedule = memory_zeroed(1, sizeof *piece->schedule);
		piece->past_limit = !resolver_run(plan, piece, locator, piece->schedule);
		vec_sort(&piece->schedule->entries, compare_entries);
	}
	pthread_mutex_unlock(&piece->lock);
	return piece->schedule;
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

struct view schedule_view(const struct plan *plan, struct piece *piece, struct locator *locator,
			  int tid, uint64_t position, uint64_t *until)
{
	struct timeline timeline = timeline_start(plan, piece, tid);
	struct view view = {timeline.now.version, timeline.now.version, timeline.guessed};
	*until = UINT64_MAX;
	if (!timeline_advance(&timeline))
		return view;

	const struct scheduled *entry =
	    find(schedule_of(plan, piece, locator), tid, position, until);
	if (entry)
		return (struct view){entry->view.first, entry->view.last, view.guessed};
	while (!piece->past_limit && timeline_advance(&timeline))
		continue;
	view.last = timeline.now.version;
	return view;
}

void schedule_free(struct schedule *schedule)
{
	if (schedule)
		vec_free(&schedule->entries);
	free(schedule);
}
