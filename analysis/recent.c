#include "analysis/recent.h"

#include <string.h>

void *recent_add(struct recent *recent, size_t ring_index)
{
	while (recent->rings.count <= ring_index)
		vec_push(&recent->rings, (struct recent_ring){0});
	struct recent_ring *ring = &recent->rings.items[ring_index];
	if (ring->count < recent->limit) {
		ring->items =
		    vec_grown(ring->items, &ring->capacity, ring->count + 1, recent->item_size);
		return memset(ring->items + ring->count++ * recent->item_size, 0,
			      recent->item_size);
	}
	void *item = ring->items + ring->oldest * recent->item_size;
	ring->oldest = ring->oldest + 1 < ring->count ? ring->oldest + 1 : 0;
	return item;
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
