/*
 * A row of cells, each with a colour, kept as a tree. Painting leaves the rows of before the last
 * paint_freeze as they were, and shares with them what it does not touch. A row is a number, and
 * PAINT_BLANK is a blank one of any width.
 */
#ifndef ADDRSPACE_SEGMENT_TREE_H
#define ADDRSPACE_SEGMENT_TREE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

enum {
	PAINT_BLANK = 0,
	PAINT_SEALED = 1 << 30, /* a flag that a colour may carry; see paint_list */
};

/* Cells [from, to). */
struct cells {
	uint32_t from, to;
};

struct stroke {
	struct cells cells;
	uint32_t colour;
};

struct strokes {
	struct stroke *items;
	size_t count, capacity;
};

struct paint_node {
	uint32_t halves[2];
};

/* Holds any number of rows. Zeroed is empty. */
struct paint {
	VEC(struct paint_node) nodes;
	size_t frozen;  /* nodes below this belong to rows that must stay */
	uint64_t steps; /* nodes visited by paint_fill and paint_list, for a limit on work */
};

/* The row with that stroke on it. */
uint32_t paint_fill(struct paint *, uint32_t row, uint32_t width, struct stroke);

/* Keeps every row made so far from changing. */
void paint_freeze(struct paint *);

uint32_t paint_at(const struct paint *, uint32_t row, uint32_t width, uint32_t cell);

/* Replaces the list with the colours of those cells, in order. Skipping sealed ones is free. */
void paint_list(struct paint *, uint32_t row, uint32_t width, struct cells, bool skip_sealed,
		struct strokes *list);

/* Adds a stroke, or lengthens the last if it has that colour and ends where this starts. */
void paint_append(struct strokes *, struct stroke);

void paint_free(struct paint *);

#endif
