/*
 * What a space is made of: space_set.c fills it in, and space.c answers from it.
 *
 * The starts and ends of all mappings in a family (a space and those forked from it) cut the
 * addresses into cells. A space's index is a series of versions, each with two arrays of those
 * cells: the mapping there, and the next version that maps something else there. The arrays are
 * roots in one persistent segment tree, so a fork copies nothing, and a lookup never visits the
 * parent.
 */
#ifndef ADDRSPACE_SPACE_PARTS_H
#define ADDRSPACE_SPACE_PARTS_H

#include "addrspace/segment_tree.h"
#include "addrspace/space.h"
#include "base/arena.h"

/* It lasts from one change or fork to the next. Holes filled meanwhile are filled throughout. */
struct index_version {
	uint64_t since;
	uint32_t mapped; /* a root whose values count from 1 in space_set.placed */
	uint32_t next;   /* a root whose values count from 1 in space_set.versions */
};

enum layer_kind {
	LAYER_CODE,
	LAYER_ALL, /* built only if there are data mappings */
	LAYER_COUNT,
};

struct layer {
	const uint64_t *edges; /* cell N is [edges[N], edges[N + 1]) */
	uint32_t width;        /* in cells */
	uint32_t first_version, version_count;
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
	VEC(struct index_version) versions;
	struct segment_tree tree;
	struct arena arena;
};

/* The version of a layer that a moment lies in. */
const struct index_version *space_index_version(const struct space *, enum layer_kind,
						uint64_t moment);

static inline const struct mapping *space_set_mapping(const struct space_set *set, uint32_t value)
{
	return value ? set->placed.items[(value & ~(uint32_t)SEGMENT_MARK) - 1] : NULL;
}

#endif
