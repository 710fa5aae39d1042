#include "analysis/counts/fallthrough_paths.h"

enum {
	CACHE_BITS = 15
};

struct counted_path {
	const struct block *first, *next;
	uint32_t place; /* 0 in an empty entry */
	uint32_t count;
};

static __attribute__((noinline)) void add_to_table(struct fallthrough_table *table,
						   struct path_store *store,
						   const struct counted_path *counted)
{
	const struct path *path = path_at(store, counted->place);
	struct range ranges[PATH_MOST_RANGES + 1];
	path_expand(path, 0, ranges);
	ranges[path->count].block = counted->next;
	const struct block *first = counted->first;
	for (const struct range *range = ranges; range < ranges + path->count; range++)
		if (range_taken(range)) {
			fallthrough_table_add(table, (struct fallthrough_entry){first, range->block,
										range[1].block,
										counted->count});
			first = range[1].block;
		}
}

/* The block at which the fall-through range after the path begins, or began. */
static inline const struct block *open_after(const struct path *path, const struct block *first,
					     const struct block *next)
{
	if (path->step == PATH_TARGET_DUE)
		return next;
	unsigned after = path->count;
	while (after && !(path->ranges[after - 1].start_and_taken & 1))
		after--;
	return !after ? first : after == path->count ? next : path_block(path, after);
}

static inline void add_path(struct fallthrough_paths *paths, struct path_store *store,
			    uint32_t place, const struct block *first, const struct block *next)
{
	uint64_t hash = ((uintptr_t)first + ((uintptr_t)next << 12) + ((uint64_t)place << 32)) *
			0x9e3779b97f4a7c15;
	struct counted_path *counted = &paths->cache[hash >> (64 - CACHE_BITS)];
	if (counted->place != place || counted->first != first || counted->next != next ||
	    counted->count == UINT32_MAX) {
		if (counted->place)
			add_to_table(&paths->table, store, counted);
		*counted = (struct counted_path){first, next, place, 0};
	}
	counted->count++;
}

/* Fills in the ranges up to the target of the first taken branch. Gives that, or the run's end. */
static uint32_t fill_head(const struct previewed_run *run)
{
	const struct path_use *use = run->uses;
	uint32_t at = run->start;
	for (; at < run->end; at++) {
		if (use < run->uses_end && use->start == at)
			previewed_run_fill(run, use++);
		if (at > run->start && range_taken(&run->ranges[at - 1]))
			break;
	}
	return at;
}

/* Likewise from the last taken branch that has its target in the run. */
static void fill_tail(const struct previewed_run *run)
{
	const struct path_use *use = run->uses_end;
	for (uint32_t after = run->end;; after--) {
		if (use > run->uses && use[-1].start + use[-1].path.count == after)
			previewed_run_fill(run, --use);
		if (after < run->end && range_taken(&run->ranges[after - 1]))
			return;
	}
}

void fallthrough_paths_add(struct fallthrough_paths *paths, const struct previewed_run *run)
{
	uint32_t start = fill_head(run);
	if (start == run->end)
		return;
	fill_tail(run);
	if (!paths->cache)
		paths->cache = memory_zeroed((size_t)1 << CACHE_BITS, sizeof *paths->cache);
	const struct block *first = run->ranges[start].block;
	for (const struct path_use *use = run->uses; use < run->uses_end; use++) {
		uint32_t after = use->start + use->path.count;
		if (use->start < start)
			continue;
		if (after == run->end)
			break;
		if (use->start > start) {
			run->ranges[use->start].block = path_at(run->store, use->path.place)->first;
			first = fallthrough_table_add_ranges(
			    &paths->table, first, run->ranges + start, use->start - start + 1);
		}
		bool path_follows = use + 1 < run->uses_end && use[1].start == after;
		const struct block *next = path_follows
					       ? path_at(run->store, use[1].path.place)->first
					       : run->ranges[after].block;
		add_path(paths, run->store, use->path.place, first, next);
		first = open_after(path_at(run->store, use->path.place), first, next);
		start = after;
	}
	fallthrough_table_add_ranges(&paths->table, first, run->ranges + start, run->end - start);
}

void fallthrough_paths_flush(struct fallthrough_paths *paths, struct path_store *store)
{
	for (size_t i = 0; paths->cache && i < (size_t)1 << CACHE_BITS; i++)
		if (paths->cache[i].place)
			add_to_table(&paths->table, store, &paths->cache[i]);
	free(paths->cache);
	paths->cache = NULL;
}
