#include "analysis/counts/fallthrough_paths.h"

enum {
	CACHE_BITS = 14
};

struct counted_path {
	const struct block *first, *next;
	uint32_t place; /* 0 in an empty entry */
	uint64_t count;
};

static void add_to_table(struct fallthrough_table *table, struct path_store *store,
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
static inline const struct block *add_path(struct fallthrough_paths *paths,
					   const struct previewed_run *run,
					   const struct path_use *use, const struct block *first)
{
	const struct range *start = run->ranges + use->start, *after = start + use->path.count;
	uint64_t hash = ((uintptr_t)first + ((uintptr_t)after->block << 12) +
			 ((uint64_t)use->path.place << 32)) *
			0x9e3779b97f4a7c15;
	struct counted_path *counted = &paths->cache[hash >> (64 - CACHE_BITS)];
	if (counted->place != use->path.place || counted->first != first ||
	    counted->next != after->block) {
		if (counted->place)
			add_to_table(&paths->table, run->store, counted);
		*counted = (struct counted_path){first, after->block, use->path.place, 0};
	}
	counted->count++;
	while (after > start && !range_taken(after - 1))
		after--;
	return after > start ? after->block : first;
}

void fallthrough_paths_add(struct fallthrough_paths *paths, const struct previewed_run *run,
			   uint32_t start)
{
	if (!paths->cache)
		paths->cache = memory_zeroed((size_t)1 << CACHE_BITS, sizeof *paths->cache);
	const struct block *first = run->ranges[start].block;
	for (const struct path_use *use = run->uses; use < run->uses_end; use++) {
		if (use->start < start || use->start + use->path.count == run->end)
			continue;
		if (use->start > start)
			first = fallthrough_table_add_ranges(
			    &paths->table, first, run->ranges + start, use->start - start + 1);
		first = add_path(paths, run, use, first);
		start = use->start + use->path.count;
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
