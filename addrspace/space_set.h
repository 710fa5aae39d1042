/*
 * Builds spaces: add them and their mappings in any order, then index them all at once.
 *
 * The starts and ends of all mappings in a family (a space and those forked from it) cut the
 * addresses into cells. A space's life is a series of eras, each with two rows of those cells:
 * the mapping there, and the next era that maps something else there. Rows share what they have
 * in common, so a fork copies nothing, and a lookup never visits the parent.
 */
#ifndef ADDRSPACE_SPACE_SET_H
#define ADDRSPACE_SPACE_SET_H

#include "addrspace/segment_tree.h"
#include "addrspace/space.h"
#include "base/arena.h"
#include "base/error.h"

/* It lasts from one change or fork to the next. Holes filled meanwhile are filled throughout. */
struct era {
	uint64_t since;
	uint32_t present; /* a row whose colours count from 1 in space_set.placed */
	uint32_t future;  /* a row whose colours count from 1 in space_set.eras */
};

enum layer_kind {
	LAYER_CODE,
	LAYER_ALL, /* built only if there are data mappings */
	LAYER_COUNT,
};

struct layer {
	const uint64_t *edges; /* cell N is [edges[N], edges[N + 1]) */
	uint32_t width;        /* in cells */
	uint32_t first_era, era_count;
};

struct space {
	struct space_life life;
	struct space_set *set;
	struct space *founder;  /* of its family; may be itself */
	struct space *relative; /* the next in its family, parents first */
	struct space *youngest; /* in a founder: the last in its family */
	VEC(struct mapping) mappings;
	VEC(uint64_t) forks; /* the moments, in order */
	VEC(struct change) changes;
	struct layer layers[LAYER_COUNT];
};

/* Zeroed, with mapping_limit set, is empty. It must not move once it has a space. */
struct space_set {
	size_t mapping_limit, mapping_count;
	bool has_data;
	VEC(struct space *) spaces;
	VEC(const struct mapping *) placed;
	VEC(struct era) eras;
	struct paint paint;
	struct arena arena;
};

/* The parent may be NULL. A parent's forks are added in order of time. */
struct space *space_set_add(struct space_set *, int pid, uint64_t since, struct space *parent);

/* An empty mapping is dropped. So is one past the limit, and space_set_index then fails. */
void space_set_map(struct space *, struct mapping);

static inline bool space_set_is_full(const struct space_set *set)
{
	return set->mapping_count > set->mapping_limit;
}

/* Makes the spaces ready for lookups. After more is added, it must be called again. */
bool space_set_index(struct space_set *, struct error *);

void space_set_free(struct space_set *);

/* The end of that many bytes, or of the addresses if that comes first. */
static inline uint64_t space_end_of(uint64_t start, uint64_t size)
{
	return start + MIN(size, UINT64_MAX - start);
}

/* The era of a layer that a moment lies in. */
const struct era *space_era(const struct space *, enum layer_kind, uint64_t moment);

static inline const struct mapping *space_set_mapping(const struct space_set *set, uint32_t colour)
{
	return colour ? set->placed.items[(colour & ~(uint32_t)PAINT_SEALED) - 1] : NULL;
}

#endif
