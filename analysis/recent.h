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

/* Where the ring's next item goes. It holds the item that this drops, or is zeroed. */
void *recent_add(struct recent *, size_t ring_index);

/* Oldest first. */
void *recent_item(const struct recent *, size_t ring_index, size_t index);

void recent_free(struct recent *);

#endif
