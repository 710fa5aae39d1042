#include "analysis/recent.h"

#include <string.h>

void *recent_grow(struct recent *recent, size_t ring_index)
{
	vec_extend(&recent->rings, ring_index + 1);
	struct recent_ring *ring = &recent->rings.items[ring_index];
	ring->items = vec_grown(ring->items, &ring->capacity, ring->count + 1, recent->item_size);
	return memset(ring->items + ring->count++ * recent->item_size, 0, recent->item_size);
}

void *recent_item(const struct recent *recent, size_t ring_index, size_t index)
{
	const struct recent_ring *ring = &recent->rings.items[ring_index];
	return ring->items + (ring->oldest + index) % ring->count * recent->item_size;
}

void recent_free(struct recent *recent)
{
	vec_each (ring, &recent->rings)
		free(ring->items);
	vec_free(&recent->rings);
}
