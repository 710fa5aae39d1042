#include "output/inject/interval_map.h"

#include <search.h>

#include "base/memory.h"

/* Those in the tree never overlap, so a key is equal to any that it overlaps. */
static int compare(const void *left, const void *right)
{
	const struct mapped_interval *a = left, *b = right;
	return (a->start >= b->end) - (a->end <= b->start);
}

static struct mapped_interval *overlapping(const struct interval_map *interval_map,
					   const struct mapped_interval *key)
{
	struct mapped_interval **node =
	    key->start < key->end ? tfind(key, &interval_map->tree, compare) : NULL;
	return node ? *node : NULL;
}

static void insert(struct interval_map *interval_map, struct mapped_interval mapped_interval)
{
	if (mapped_interval.start >= mapped_interval.end)
		return;
	struct mapped_interval *copy = memory_zeroed(1, sizeof *copy);
	*copy = mapped_interval;
	if (!tsearch(copy, &interval_map->tree, compare))
		memory_exhausted();
}

void interval_map_put(struct interval_map *interval_map, struct mapped_interval mapped_interval)
{
	for (struct mapped_interval *old; (old = overlapping(interval_map, &mapped_interval));
	     free(old)) {
		tdelete(old, &interval_map->tree, compare);
		insert(interval_map, (struct mapped_interval){old->start, mapped_interval.start,
							      old->bias, old->image});
		insert(interval_map, (struct mapped_interval){mapped_interval.end, old->end,
							      old->bias, old->image});
	}
	insert(interval_map, mapped_interval);
	interval_map->recent = NULL;
}

void interval_map_clear(struct interval_map *interval_map)
{
	tdestroy(interval_map->tree, free);
	*interval_map = (struct interval_map){0};
}

const struct mapped_interval *interval_map_search(struct interval_map *interval_map,
						  uint64_t address)
{
	return interval_map->recent = overlapping(
		   interval_map, &(struct mapped_interval){.start = address, .end = address + 1});
}
