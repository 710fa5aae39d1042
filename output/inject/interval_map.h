/* Stretches of addresses, where each new one covers what was there. Zeroed is empty. */
#ifndef OUTPUT_INJECT_INTERVAL_MAP_H
#define OUTPUT_INJECT_INTERVAL_MAP_H

#include "binaries/image.h"

struct stretch {
	uint64_t start, end;       /* [start, end) */
	uint64_t bias;             /* an address less its offset in the image */
	const struct image *image; /* may be NULL */
};

struct overlay {
	void *tree;
	const struct stretch *recent; /* or NULL */
};

void overlay_put(struct overlay *, struct stretch);
void overlay_clear(struct overlay *);

const struct stretch *overlay_search(struct overlay *, uint64_t address);

/* What lies there, or NULL. Valid until the next change. */
static inline const struct stretch *overlay_find(struct overlay *overlay, uint64_t address)
{
	const struct stretch *recent = overlay->recent;
	if (recent && address >= recent->start && address < recent->end)
		return recent;
	return overlay_search(overlay, address);
}

#endif
