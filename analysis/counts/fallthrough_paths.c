#include "analysis/counts/fallthrough_paths.h"

enum {
	LISTED = 256, /* keys that wait for the table, about */
	AHEAD = 8,    /* paths that are fetched ahead of need */
};

/* An inner branch is any but the path's last. Zeroed until it is first used. */
struct counted_path {
	/*
	 * Both are laid out as keys. `ends` holds the target of the last taken inner branch, the
	 * last block and the first. `head` holds 0 and the two ends of the first taken inner
	 * branch.
	 */
	uint64_t ends, head;
	uint32_t uses;
	uint32_t entered;             /* uses in which a fall-through range began with the path */
	int8_t has_inner, ends_taken; /* -1 or 0 */
	bool is_near;
};

/* False if a block is far. */
static __attribute__((noinline)) bool describe(struct counted_path *counted, uintptr_t base,
					       const struct path *path)
{
	uint64_t start = fallthrough_number(base, path->first), all = start;
	uint64_t last = start, tail = 0, head = 0;
	bool has_inner = false;
	for (unsigned i = 1; i < path->ref.count; i++) {
		uint64_t next = fallthrough_number(base, path_block(path, i));
		if (path->ranges[i - 1].start_and_taken & 1) {
			head = has_inner ? head : last << FALLTHROUGH_LAST | next;
			has_inner = true;
			tail = next;
		}
		all |= last = next;
	}
	*counted = (struct counted_path){
	    .ends = tail << FALLTHROUGH_FIRST | last << FALLTHROUGH_LAST | start,
	    .head = head,
	    .has_inner = (int8_t)-has_inner,
	    .ends_taken = (int8_t) - (path->ranges[path->ref.count - 1].start_and_taken & 1),
	    .is_near = all <= FALLTHROUGH_MOST};
	return counted->is_near;
}

static __attribute__((noinline)) void
add_to_table(struct fallthrough_table *table, struct counted_path *counted, const struct path *path)
{
	const struct block *first = path->first;
	uint64_t count = counted->entered;
	for (unsigned i = 0; i + 1 < path->ref.count; i++) {
		if (!(path->ranges[i].start_and_taken & 1))
			continue;
		const struct block *next = path_block(path, i + 1);
		if (count)
			fallthrough_table_add(table, (struct fallthrough_entry){
							 first, path_block(path, i), next, count});
		first = next;
		count = counted->uses;
	}
	counted->uses = 0;
	counted->entered = 0;
}

static inline void list_path(struct fallthrough_list *list, struct counted_path *path)
{
	uint64_t has_inner = (uint64_t)path->has_inner, start = path->ends & FALLTHROUGH_MOST;
	uint64_t first = fallthrough_list_enter(list, start);
	*list->end = first | path->head;
	list->end -= (int64_t)(has_inner & ~list->taken);
	list->open = (first & ~has_inner) | (path->ends - start);
	path->entered -= (uint32_t)list->taken;
	list->taken = (uint64_t)path->ends_taken;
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

/* Goes on from `at` for as long as the blocks are near. Gives where it stopped. */
static uint32_t list_near(struct fallthrough_paths *paths, const struct previewed_run *run,
			  uint32_t at, struct fallthrough_list *state)
{
	const struct path_use *use = path_uses_from(run->uses, run->uses_end, at);
	const struct path_use *const uses_end = run->uses_end;
	struct counted_path *by_number = paths->by_number.items;
	const uintptr_t base = paths->table.base;
	const uint32_t end = run->end;
	uint64_t keys[LISTED + 3];
	struct fallthrough_list list = {keys, state->open, state->taken};
	while (at < end) {
		if (list.end >= keys + LISTED) {
			fallthrough_table_add_keys(&paths->table, keys, (size_t)(list.end - keys));
			list.end = keys;
		}
		if (use == uses_end || at < use->start) {
			uint64_t number = fallthrough_number(base, run->ranges[at].block);
			if (number > FALLTHROUGH_MOST)
				break;
			fallthrough_list_range(&list, number, range_taken(&run->ranges[at++]));
			continue;
		}
		if (use + AHEAD < uses_end)
			__builtin_prefetch(&by_number[use[AHEAD].path.number]);
		struct counted_path *path = &by_number[use->path.number];
		if (!path->is_near && !describe(path, base, path_at(run->store, use->path.place)))
			break;
		list_path(&list, path);
		if (++path->uses == UINT32_MAX)
			add_to_table(&paths->table, path, path_at(run->store, use->path.place));
		at += use++->path.count;
	}
	fallthrough_table_add_keys(&paths->table, keys, (size_t)(list.end - keys));
	*state = (struct fallthrough_list){NULL, list.open, list.taken};
	return at;
}

/* From `at` on, range by range. The fall-through range of the one before began at `first`. */
static void add_rest(struct fallthrough_paths *paths, const struct previewed_run *run, uint32_t at,
		     const struct block *first)
{
	for (const struct path_use *use = run->uses; use < run->uses_end; use++)
		if (use->start + use->path.count >= at)
			previewed_run_fill(run, use);
	fallthrough_table_add_ranges(&paths->table, first, run->ranges + at - 1, run->end - at + 1);
}

void fallthrough_paths_add(struct fallthrough_paths *paths, const struct previewed_run *run)
{
	uint32_t start = fill_head(run);
	if (start == run->end)
		return;
	fill_tail(run);
	vec_extend(&paths->by_number, run->path_count);
	const struct block *first = run->ranges[start].block;
	fallthrough_table_start(&paths->table, first);
	uint64_t number = fallthrough_number(paths->table.base, first);
	struct fallthrough_list list = {.open = number << FALLTHROUGH_FIRST};
	uint32_t at = number <= FALLTHROUGH_MOST ? list_near(paths, run, start, &list) : start;
	if (at == start)
		add_rest(paths, run, start + 1, first);
	else if (at < run->end)
		add_rest(paths, run, at,
			 fallthrough_block(paths->table.base, list.open, FALLTHROUGH_FIRST));
}

void fallthrough_paths_flush(struct fallthrough_paths *paths, const struct paths *cache)
{
	for (const struct path *path = NULL;
	     (path = paths_next(cache, path)) && path->ref.number < paths->by_number.count;)
		if (paths->by_number.items[path->ref.number].uses)
			add_to_table(&paths->table, &paths->by_number.items[path->ref.number],
				     path);
	paths->by_number.count = 0;
}

void fallthrough_paths_close(struct fallthrough_paths *paths)
{
	vec_free(&paths->by_number);
}
