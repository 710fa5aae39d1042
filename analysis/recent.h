/* --last: the newest items of each thread. Zeroed, but for the sizes, is empty. */
#ifndef ANALYSIS_RECENT_H
#define ANALYSIS_RECENT_H

#include "base/vec.h"

struct recent_ring {
	char *items; /* grows as they come, up to the limit */
	size_t count, capacity, oldest;
};

struct recent {
	size_t limit, item_size;
	VEC(struct recent_ring) rings;
};

/* recent_add, for a ring that is not full. */
void *recent_grow(struct recent *, size_t ring_index);

/* Where the ring's next item goes. It holds the item that this drops, or is zeroed. */
static inline void *recent_add(struct recent *recent, size_t ring_index)
{
	if (ring_index >= recent->rings.count ||
	    recent->rings.items[ring_index].count < recent->limit)
		return recent_grow(recent, ring_index);
	struct recent_ring *ring = &recent->rings.items[ring_index];
	void *item = ring->items + ring->oldest * recent->item_size;
	ring->oldest = ring->oldest + 1 < ring->count ? ring->oldest + 1 : 0;
	return item;
}

/* Oldest first. */
void *recent_item(const struct recent *, size_t ring_index, size_t index);

void recent_free(struct recent *);

#endif
