/* Intervals of addresses, where each new one covers what was there. Zeroed is empty. */
#ifndef OUTPUT_INJECT_INTERVAL_MAP_H
#define OUTPUT_INJECT_INTERVAL_MAP_H

#include "binaries/image.h"

struct mapped_interval {
	uint64_t start, end;       /* [start, end) */
	uint64_t bias;             /* an address less its offset in the image */
	const struct image *image; /* may be NULL */
};

struct interval_map {
	void *tree;
	const struct mapped_interval *recent; /* or NULL */
};

void interval_map_put(struct interval_map *, struct mapped_interval);
void interval_map_clear(struct interval_map *);

const struct mapped_interval *interval_map_search(struct interval_map *, uint64_t address);

/* What lies there, or NULL. Valid until the next change. */
static inline const struct mapped_interval *interval_map_find(struct interval_map *interval_map,
							      uint64_t address)
{
	const struct mapped_interval *recent = interval_map->recent;
	if (recent && address >= recent->start && address < recent->end)
		return recent;
	return interval_map_search(interval_map, address);
}

#endif
