/* How often each stretch of blocks ran and was followed by each block. The hot loop of export. */
#ifndef REPORT_PROFILE_STRETCH_TABLE_H
#define REPORT_PROFILE_STRETCH_TABLE_H

#include "decoder/run.h"

struct stretch_entry {
	const struct block *first, *last;
	const struct block *next; /* NULL if no taken branch led to one */
	uint64_t count;           /* 0 in an empty entry */
};

struct stretch_table {
	struct stretch_entry *entries; /* capacity of them, in no order; free() them */
	size_t count, capacity;
	unsigned shift;
};

struct stretch_table stretch_table_new(void);

void stretch_table_add(struct stretch_table *, const struct block *first, const struct block *last,
		       const struct block *next);

/*
 * Adds the stretches that end before the last of the ranges, of which the first began at `first`.
 * Gives the block at which the last range's stretch began.
 */
const struct block *stretch_table_add_ranges(struct stretch_table *, const struct block *first,
					     const struct range *, uint32_t count);

#endif
