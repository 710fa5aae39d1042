/* How often each stretch of blocks ran and was followed by each block. The hot loop of export. */
#ifndef ANALYSIS_COUNTS_FALLTHROUGH_TABLE_H
#define ANALYSIS_COUNTS_FALLTHROUGH_TABLE_H

#include "base/table.h"
#include "base/vec.h"
#include "decoder/run.h"

struct stretch_entry {
	const struct block *first, *last;
	const struct block *next; /* NULL if no taken branch led to one */
	uint64_t count;
};

/* Zeroed is empty. */
struct stretch_table {
	uintptr_t base; /* blocks in the 128 MiB from here are near */
	struct packed_stretch *near;
	size_t count, capacity;
	unsigned shift;

	VEC(struct stretch_entry) far; /* those with a block that is not */
	struct table far_numbers;
};

void stretch_table_free(struct stretch_table *);

void stretch_table_add(struct stretch_table *, const struct block *first, const struct block *last,
		       const struct block *next);

/*
 * Adds the stretches that end before the last of the ranges, of which the first began at `first`.
 * Gives the block at which the last range's stretch began.
 */
const struct block *stretch_table_add_ranges(struct stretch_table *, const struct block *first,
					     const struct range *, uint32_t count);

/* Gives the entries in no order, then false. `*at` starts at 0. */
bool stretch_table_next(const struct stretch_table *, size_t *at, struct stretch_entry *);

#endif
