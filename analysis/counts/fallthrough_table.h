/* Counts fall-through ranges by first block, last block and successor: export's hot loop. */
#ifndef ANALYSIS_COUNTS_FALLTHROUGH_TABLE_H
#define ANALYSIS_COUNTS_FALLTHROUGH_TABLE_H

#include "base/table.h"
#include "base/vec.h"
#include "decoder/run.h"

struct fallthrough_entry {
	const struct block *first, *last;
	const struct block *next; /* NULL if no taken branch led to one */
	uint64_t count;
};

/* One that ran once, and ended in a taken branch. */
struct fallthrough_ends {
	const struct block *first, *last, *next;
};

/*
 * Lists them, range by range, with no branch: the processor cannot predict which are taken. `open`
 * is the one that the range before was in, and `taken` says whether that ended it. Gives the one
 * that this range is in. Needs room for one more.
 */
static inline struct fallthrough_ends *fallthrough_list(const struct range *range, bool *taken,
							struct fallthrough_ends *open)
{
	open->next = open[1].first = range->block;
	open += *taken;
	open->last = range->block;
	*taken = range_taken(range);
	return open;
}

/* Zeroed is empty. */
struct fallthrough_table {
	uintptr_t base; /* blocks in the 128 MiB from here are near */
	struct packed_fallthrough *near;
	size_t count, capacity;
	unsigned shift;

	VEC(struct fallthrough_entry) far; /* those with a block that is not */
	struct table far_numbers;
};

void fallthrough_table_free(struct fallthrough_table *);

void fallthrough_table_add(struct fallthrough_table *, struct fallthrough_entry);
void fallthrough_table_add_all(struct fallthrough_table *, const struct fallthrough_ends *,
			       size_t count);

/*
 * Adds the fall-through ranges that end before the last of the ranges, of which the first began at
 * `first`. Gives the block at which the last range's fall-through range began.
 */
const struct block *fallthrough_table_add_ranges(struct fallthrough_table *,
						 const struct block *first, const struct range *,
						 uint32_t count);

/* Moves the entries of the second to the first, and frees it. */
void fallthrough_table_merge(struct fallthrough_table *, struct fallthrough_table *);

/* Gives the entries in no order, then false. `*at` starts at 0. */
bool fallthrough_table_next(const struct fallthrough_table *, size_t *at,
			    struct fallthrough_entry *);

#endif
