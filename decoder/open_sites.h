/* The instructions of a patched kernel that cannot be written down once for the whole trace. */
#ifndef DECODER_OPEN_SITES_H
#define DECODER_OPEN_SITES_H

#include "base/search.h"
#include "binaries/image.h"
#include "decoder/key_changes.h"

struct open_site {
	uint64_t offset;
	uint32_t key;             /* that flipped; 0 if the trace never decides the site */
	uint32_t instructions[2]; /* by its cause's value; 0 if it may hold yet others */
};

typedef VEC(struct open_site) open_site_list; /* by offset */

struct open_sites {
	VEC(open_site_list) by_image;
	struct key_changes key_changes;
};

/* NULL if the image has none. */
static inline const open_site_list *open_sites_of(const struct open_sites *sites,
						  const struct image *image)
{
	size_t index = image_index(image);
	return sites && index < sites->by_image.count && sites->by_image.items[index].count
		   ? &sites->by_image.items[index]
		   : NULL;
}

/* The first at or after the offset, or NULL. */
static inline const struct open_site *open_sites_next(const open_site_list *list, uint64_t offset)
{
	size_t before = offset ? search_up_to(list->items, list->count, offset - 1) : 0;
	return before < list->count ? &list->items[before] : NULL;
}

#endif
