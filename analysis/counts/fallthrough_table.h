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

/*
 * The rest is for hot loops. A block that is near has a number, and a key holds those of `first`,
 * `last` and `next`, from the top.
 */
enum {
	FALLTHROUGH_BLOCK_BITS = 6, /* the decoder aligns each block to a cache line */
	FALLTHROUGH_LAST = 21,      /* where those two are in a key */
	FALLTHROUGH_FIRST = 2 * FALLTHROUGH_LAST,
};

#define FALLTHROUGH_MOST ((UINT64_C(1) << FALLTHROUGH_LAST) - 1)

/* Gives the table a base, unless it has one. */
void fallthrough_table_start(struct fallthrough_table *, const struct block *);

/* It is above FALLTHROUGH_MOST unless the block is near. */
static inline uint64_t fallthrough_number(uintptr_t base, const struct block *block)
{
	uint64_t distance = (uintptr_t)block - base;
	return distance >> FALLTHROUGH_BLOCK_BITS | distance << (64 - FALLTHROUGH_BLOCK_BITS);
}

static inline const struct block *fallthrough_block(uintptr_t base, uint64_t key, unsigned place)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (void *)(base + ((key >> place & FALLTHROUGH_MOST) << FALLTHROUGH_BLOCK_BITS));
}

/* Keys are listed with no branch, since the processor cannot predict which ranges are taken. */
struct fallthrough_list {
	uint64_t *end;  /* there must be room for one more */
	uint64_t open;  /* the key, less `next`, of the one that the last range was in */
	uint64_t taken; /* all ones if that range ended it, else 0 */
};

/* Comes to the block with that number. Gives the `first` of its key. */
static inline uint64_t fallthrough_list_enter(struct fallthrough_list *list, uint64_t number)
{
	*list->end = list->open | number;
	list->end -= (int64_t)list->taken;
	return (number << FALLTHROUGH_FIRST & list->taken) |
	       (list->open & FALLTHROUGH_MOST << FALLTHROUGH_FIRST & ~list->taken);
}

static inline void fallthrough_list_range(struct fallthrough_list *list, uint64_t number,
					  bool taken)
{
	list->open = fallthrough_list_enter(list, number) | number << FALLTHROUGH_LAST;
	list->taken = -(uint64_t)taken;
}

/* Adds 1 for each. */
void fallthrough_table_add_keys(struct fallthrough_table *, const uint64_t *keys, size_t count);

#endif
