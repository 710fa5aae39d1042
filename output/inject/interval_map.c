#include "output/inject/interval_map.h"

#include <search.h>

#include "base/memory.h"

/* Those in the tree never overlap, so a key is equal to any that it overlaps. */
static int compare(const void *left, const void *right)
{
	const struct stretch *a = left, *b = right;
	return (a->start >= b->end) - (a->end <= b->start);
}

static struct stretch *overlapping(const struct overlay *overlay, const struct stretch *key)
{
	struct stretch **node = key->start < key->end ? tfind(key, &overlay->tree, compare) : NULL;
	return node ? *node : NULL;
}

static void insert(struct overlay *overlay, struct stretch stretch)
{
	if (stretch.start >= stretch.end)
		return;
	struct stretch *copy = memory_zeroed(1, sizeof *copy);
	*copy = stretch;
	if (!tsearch(copy, &overlay->tree, compare))
		memory_exhausted();
}

void overlay_put(struct overlay *overlay, struct stretch stretch)
{
	for (struct stretch *old; (old = overlapping(overlay, &stretch)); free(old)) {
		tdelete(old, &overlay->tree, compare);
		insert(overlay, (struct stretch){old->start, stretch.start, old->bias, old->image});
		insert(overlay, (struct stretch){stretch.end, old->end, old->bias, old->image});
	}
	insert(overlay, stretch);
	overlay->recent = NULL;
}

void overlay_clear(struct overlay *overlay)
{
	tdestroy(overlay->tree, free);
	*overlay = (struct overlay){0};
}

const struct stretch *overlay_search(struct overlay *overlay, uint64_t address)
{
	return overlay->recent =
		   overlapping(overlay, &(struct stretch){.start = address, .end = address + 1});
}
