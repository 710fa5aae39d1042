#include "analysis/counts/fallthrough_paths.h"

enum {
	LISTED = 512, /* ranges that wait for the table, about */
	AHEAD = 8,    /* paths that are fetched ahead of need */
};

/* Blocks are distances from the first, as in the path. An inner branch is any but its last. */
struct counted_path {
	const struct block *first; /* NULL until it is first used */
	int32_t head, after_head;  /* the two ends of its first taken inner branch */
	int32_t tail;              /* the target of its last one */
	int32_t last;
	uint32_t uses : 30, has_inner : 1, ends_taken : 1;
	uint32_t entered; /* uses in which a fall-through range began with the path */
};

#define MOST_USES ((UINT32_C(1) << 30) - 1)

static inline const struct block *block_at(const struct counted_path *path, int32_t distance)
{
	return (const void *)((const char *)path->first + distance);
}

static __attribute__((noinline)) void describe(struct counted_path *counted,
					       const struct path *path)
{
	const struct path_range *last = &path->ranges[path->ref.count - 1];
	*counted = (struct counted_path){.first = path->first,
					 .last = last->block,
					 .ends_taken = (last->start_and_taken & 1) != 0};
	for (const struct path_range *range = path->ranges; range < last; range++) {
		if (!(range->start_and_taken & 1))
			continue;
		if (!counted->has_inner) {
			counted->head = range->block;
			counted->after_head = range[1].block;
		}
		counted->has_inner = true;
		counted->tail = range[1].block;
	}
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

/* As fallthrough_list, for a path. */
static inline struct fallthrough_ends *list_path(struct counted_path *path, bool *taken,
						 struct fallthrough_ends *out)
{
	out->next = out[1].first = path->first;
	out += *taken;
	out->last = block_at(path, path->head);
	out->next = block_at(path, path->after_head);
	out += path->has_inner & !*taken;
	out[!path->has_inner].first = block_at(path, path->tail);
	out->last = block_at(path, path->last);
	path->entered += *taken;
	*taken = path->ends_taken;
	return out;
}

/* Leaves only the open one. */
static struct fallthrough_ends *add_listed(struct fallthrough_paths *paths,
					   struct fallthrough_ends *listed,
					   const struct fallthrough_ends *open)
{
	fallthrough_table_add_all(&paths->table, listed, (size_t)(open - listed));
	*listed = *open;
	return listed;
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
	vec_extend(&paths->by_number, run->path_count);
	const struct path_use *use = run->uses;
	while (use < run->uses_end && use->start < start)
		use++;
	struct counted_path *by_number = paths->by_number.items;
	struct fallthrough_ends listed[LISTED + 4], *out = listed;
	bool taken = false;
	*out = (struct fallthrough_ends){.first = run->ranges[start].block};
	for (uint32_t at = start; at < run->end;) {
		if (out >= listed + LISTED)
			out = add_listed(paths, listed, out);
		if (use == run->uses_end || at < use->start) {
			out = fallthrough_list(&run->ranges[at++], &taken, out);
			continue;
		}
		if (use + AHEAD < run->uses_end)
			__builtin_prefetch(&by_number[use[AHEAD].path.number]);
		struct counted_path *path = &by_number[use->path.number];
		if (!path->first)
			describe(path, path_at(run->store, use->path.place));
		out = list_path(path, &taken, out);
		if (++path->uses == MOST_USES)
			add_to_table(&paths->table, path, path_at(run->store, use->path.place));
		at += use++->path.count;
	}
	add_listed(paths, listed, out);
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
