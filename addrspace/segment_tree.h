/*
 * A persistent segment tree: an array of values, with assignment to an interval of cells.
 *
 * A root stands for one version of the array. Assignment copies the path to the cells that change
 * and shares the rest, so every version made before the last segment_tree_commit stays as it was.
 * The root SEGMENT_EMPTY is an array of zeros of any width.
 */
#ifndef ADDRSPACE_SEGMENT_TREE_H
#define ADDRSPACE_SEGMENT_TREE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

enum {
	SEGMENT_EMPTY = 0,
	SEGMENT_MARK = 1 << 30, /* a flag that a value may carry; the rest of it is below this */
};

/* Cells [from, to). */
struct cells {
	uint32_t from, to;
};

/* Cells that all have one value. */
struct cell_value {
	struct cells cells;
	uint32_t value;
};

struct cell_values {
	struct cell_value *items;
	size_t count, capacity;
};

struct segment_node {
	uint32_t children[2];
};

/* The nodes of any number of versions. Zeroed is empty. */
struct segment_tree {
	VEC(struct segment_node) nodes;
	size_t committed; /* nodes below this are shared, and are copied to be changed */
	uint64_t steps;   /* nodes visited by assignments and lists, for a limit on work */
};

/* The root of the version in which those cells have that value. */
uint32_t segment_tree_assign(struct segment_tree *, uint32_t root, uint32_t width,
			     struct cell_value);

/* Keeps every version made so far from changing. */
void segment_tree_commit(struct segment_tree *);

uint32_t segment_tree_get(const struct segment_tree *, uint32_t root, uint32_t width,
			  uint32_t cell);

/* Replaces the list with the values of those cells, in order. Skipping marked ones is free. */
void segment_tree_list(struct segment_tree *, uint32_t root, uint32_t width, struct cells,
		       bool skip_marked, struct cell_values *list);

/* Adds an item, or lengthens the last if it has that value and ends where this starts. */
void cell_values_append(struct cell_values *, struct cell_value);

void segment_tree_free(struct segment_tree *);

#endif
