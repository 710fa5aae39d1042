#include "decoder/versions/schedule.h"

static int compare_entries(const void *left, const void *right)
{
	const struct scheduled *a = left, *b = right;
	return a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(a->position, b->position);
}

void schedule_sort(struct schedule *schedule)
{
	if (!schedule->sorted)
		vec_sort(&schedule->entries, compare_entries);
	schedule->sorted = true;
}

const struct scheduled *schedule_find(const struct schedule *schedule, int tid, uint64_t position,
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

void schedule_free(struct schedule *schedule)
{
	if (!schedule)
		return;
	vec_free(&schedule->entries);
	arena_free(&schedule->arena);
	free(schedule);
}
