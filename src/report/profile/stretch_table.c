#include "report/profile/stretch_table.h"

#include "base/memory.h"

enum {
	FIRST_BITS = 12,
	CHUNK = 256,       /* ranges sifted at a time */
	READ_AHEAD = 1024, /* bytes of ranges, which another core wrote */
};

static struct stretch_table with_bits(unsigned bits)
{
	size_t capacity = (size_t)1 << bits;
	return (struct stretch_table){memory_zeroed(capacity, sizeof(struct stretch_entry)), 0,
				      capacity, 64 - bits};
}

struct stretch_table stretch_table_new(void)
{
	return with_bits(FIRST_BITS);
}

static inline size_t home(const struct stretch_table *table, const struct block *first,
			  const struct block *last, const struct block *next)
{
	return ((uintptr_t)first * 0x9e3779b97f4a7c15 + (uintptr_t)last * 0xc2b2ae3d27d4eb4f +
		(uintptr_t)next * 0xd6e8feb86659fd93) >>
	       table->shift;
}

static inline bool holds(const struct stretch_entry *entry, const struct block *first,
			 const struct block *last, const struct block *next)
{
	return entry->first == first && entry->last == last && entry->next == next;
}

static struct stretch_entry *slot_for(const struct stretch_table *table, const struct block *first,
				      const struct block *last, const struct block *next)
{
	for (size_t at = home(table, first, last, next);; at = (at + 1) & (table->capacity - 1)) {
		struct stretch_entry *entry = &table->entries[at];
		if (!entry->count || holds(entry, first, last, next))
			return entry;
	}
}

static void grow(struct stretch_table *table)
{
	struct stretch_table old = *table;
	*table = with_bits(64 - old.shift + 1);
	table->count = old.count;
	for (const struct stretch_entry *entry = old.entries; entry < old.entries + old.capacity;
	     entry++)
		if (entry->count)
			*slot_for(table, entry->first, entry->last, entry->next) = *entry;
	free(old.entries);
}

void stretch_table_add(struct stretch_table *table, const struct block *first,
		       const struct block *last, const struct block *next)
{
	struct stretch_entry *entry = slot_for(table, first, last, next);
	if (!entry->count) {
		*entry = (struct stretch_entry){first, last, next, 1};
		if (++table->count * 2 > table->capacity)
			grow(table);
		return;
	}
	entry->count++;
	/* An entry that is busier than the one in its home changes places with it. */
	struct stretch_entry *own = &table->entries[home(table, first, last, next)];
	if (entry->count > 2 * own->count) {
		struct stretch_entry displaced = *own;
		*own = *entry;
		*entry = displaced;
	}
}

/* Sifts out the taken ranges with no branch, since the processor cannot predict which they are. */
static size_t sift(const struct range *range, const struct range *stop, const struct range **taken)
{
	size_t found = 0;
	for (; range < stop; range++) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the last range */
		__builtin_prefetch((const void *)((uintptr_t)range + READ_AHEAD));
		taken[found] = range;
		found += range_taken(range);
	}
	return found;
}

/*
 * Blocks are told apart by address, and never read. Half of the time went into waiting for entries,
 * so all of a chunk's are asked for before the first is used.
 */
const struct block *stretch_table_add_ranges(struct stretch_table *table, const struct block *first,
					     const struct range *ranges, uint32_t count)
{
	const struct range *taken[CHUNK];
	size_t homes[CHUNK];
	for (uint32_t done = 0; done < count - 1; done += CHUNK) {
		size_t found = sift(ranges + done, ranges + MIN(done + CHUNK, count - 1), taken);
		const struct block *start = first;
		for (size_t i = 0; i < found; start = taken[i++][1].block) {
			homes[i] = home(table, start, taken[i][0].block, taken[i][1].block);
			__builtin_prefetch(&table->entries[homes[i]]);
		}
		/* Should the table grow meanwhile, the old homes are still within it, and miss. */
		for (size_t i = 0; i < found; first = taken[i++][1].block) {
			const struct block *last = taken[i][0].block, *next = taken[i][1].block;
			struct stretch_entry *entry = &table->entries[homes[i]];
			if (holds(entry, first, last, next))
				entry->count++;
			else
				stretch_table_add(table, first, last, next);
		}
	}
	return first;
}
