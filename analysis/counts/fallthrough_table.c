/*
 * A hash table whose key is three blocks. Blocks mostly lie close together in the heap, so their
 * distances from one base fit a word, and no block is read. That made export a fifth faster than a
 * key of three pointers. Blocks that are not "near" the base go to a slower table.
 */
#include "analysis/counts/fallthrough_table.h"

enum {
	FIRST_BITS = 12,
	BATCH = 128,    /* whose slots are fetched together */
	BLOCK_BITS = 6, /* the decoder aligns each block to a cache line */
	NUMBER_BITS = 21,
	BELOW_FIRST_BLOCK = 32 << 20, /* the heap grows upward, but has holes */
};

#define NUMBER_MASK ((UINT64_C(1) << NUMBER_BITS) - 1)
#define NEAR_MASK (NUMBER_MASK << BLOCK_BITS)
#define NO_NEXT (UINT64_C(1) << 63)

struct packed_fallthrough {
	uint64_t key;   /* the numbers of first, last and next, from the top */
	uint64_t count; /* 0 in an empty entry */
};

static inline uint64_t distance_of(uintptr_t base, const struct block *block)
{
	return (uintptr_t)block - base;
}

static const struct block *block_in(const struct fallthrough_table *table, uint64_t key,
				    unsigned place)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (void *)(table->base + ((key >> place * NUMBER_BITS & NUMBER_MASK) << BLOCK_BITS));
}

static inline struct packed_fallthrough *first_slot(struct packed_fallthrough *near, unsigned shift,
						    uint64_t key)
{
	return &near[key * 0x9e3779b97f4a7c15 >> shift];
}

static struct packed_fallthrough *slot_for(const struct fallthrough_table *table, uint64_t key)
{
	struct packed_fallthrough *entry = first_slot(table->near, table->shift, key);
	while (entry->count && entry->key != key)
		entry = entry + 1 < table->near + table->capacity ? entry + 1 : table->near;
	return entry;
}

static void resize(struct fallthrough_table *table, unsigned bits)
{
	struct packed_fallthrough *old = table->near;
	size_t old_capacity = table->capacity;
	table->capacity = (size_t)1 << bits;
	table->shift = 64 - bits;
	table->near = memory_zeroed(table->capacity, sizeof *table->near);
	for (size_t i = 0; old && i < old_capacity; i++)
		if (old[i].count)
			*slot_for(table, old[i].key) = old[i];
	free(old);
}

static void start_at(struct fallthrough_table *table, const struct block *block)
{
	table->base = ((uintptr_t)block >> BLOCK_BITS << BLOCK_BITS) - BELOW_FIRST_BLOCK;
	resize(table, FIRST_BITS);
}

void fallthrough_table_free(struct fallthrough_table *table)
{
	free(table->near);
	vec_free(&table->far);
	table_free(&table->far_numbers);
}

static __attribute__((noinline)) void add_near(struct fallthrough_table *table, uint64_t key,
					       uint64_t count)
{
	struct packed_fallthrough *entry = slot_for(table, key);
	if (!entry->count) {
		*entry = (struct packed_fallthrough){key, count};
		if (++table->count * 2 > table->capacity)
			resize(table, 64 - table->shift + 1);
		return;
	}
	entry->count += count;
	/* The busier of two entries that collide takes the slot that is probed first. */
	struct packed_fallthrough *own = first_slot(table->near, table->shift, key);
	if (entry->count > 2 * own->count) {
		struct packed_fallthrough displaced = *own;
		*own = *entry;
		*entry = displaced;
	}
}

static void add_far(struct fallthrough_table *table, struct fallthrough_entry fallthrough)
{
	uint32_t next = fallthrough.next ? fallthrough.next->id + 1 : 0;
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only next may be NULL */
	uint64_t ends = (uint64_t)fallthrough.last->id << 32 | next;
	struct table_entry *entry =
	    table_insert(&table->far_numbers, (uintptr_t)fallthrough.first, ends);
	if (!entry->number) {
		vec_push(&table->far, fallthrough);
		entry->number = table->far.count;
	} else {
		table->far.items[entry->number - 1].count += fallthrough.count;
	}
}

/* Of distances that are near. */
static inline uint64_t key_of(uint64_t first, uint64_t last, uint64_t next)
{
	return first << (2 * NUMBER_BITS - BLOCK_BITS) | last << (NUMBER_BITS - BLOCK_BITS) |
	       next >> BLOCK_BITS;
}

void fallthrough_table_add(struct fallthrough_table *table, struct fallthrough_entry added)
{
	const struct block *first = added.first, *last = added.last, *next = added.next;
	if (!table->near)
		start_at(table, first);
	uint64_t to_first = distance_of(table->base, first);
	uint64_t to_last = distance_of(table->base, last);
	uint64_t to_next = next ? distance_of(table->base, next) : 0;
	if ((to_first | to_last | to_next) & ~NEAR_MASK)
		add_far(table, added);
	else
		add_near(table, key_of(to_first, to_last, to_next) | (next ? 0 : NO_NEXT),
			 added.count);
}

static void add_batch(struct fallthrough_table *table, const struct fallthrough_ends *ends,
		      size_t count)
{
	uint64_t keys[BATCH], all = 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t first = distance_of(table->base, ends[i].first);
		uint64_t last = distance_of(table->base, ends[i].last);
		uint64_t next = distance_of(table->base, ends[i].next);
		all |= first | last | next;
		keys[i] = key_of(first, last, next);
		__builtin_prefetch(first_slot(table->near, table->shift, keys[i]));
	}
	if (all & ~NEAR_MASK) {
		for (size_t i = 0; i < count; i++)
			fallthrough_table_add(table, (struct fallthrough_entry){ends[i].first,
										ends[i].last,
										ends[i].next, 1});
		return;
	}
	for (size_t i = 0; i < count; i++) {
		struct packed_fallthrough *entry = first_slot(table->near, table->shift, keys[i]);
		if (__builtin_expect(entry->key == keys[i], 1))
			entry->count++;
		else
			add_near(table, keys[i], 1);
	}
}

void fallthrough_table_add_all(struct fallthrough_table *table, const struct fallthrough_ends *ends,
			       size_t count)
{
	if (count && !table->near)
		start_at(table, ends->first);
	for (size_t done = 0; done < count; done += BATCH)
		add_batch(table, ends + done, MIN(count - done, BATCH));
}

const struct block *fallthrough_table_add_ranges(struct fallthrough_table *table,
						 const struct block *first,
						 const struct range *ranges, uint32_t count)
{
	struct fallthrough_ends listed[BATCH + 1];
	listed->first = first;
	bool taken = false;
	for (size_t done = 0; done < count; done += BATCH) {
		struct fallthrough_ends *open = listed;
		for (size_t i = done; i < MIN(count, done + BATCH); i++)
			open = fallthrough_list(&ranges[i], &taken, open);
		fallthrough_table_add_all(table, listed, (size_t)(open - listed));
		*listed = *open;
	}
	return listed->first;
}

bool fallthrough_table_next(const struct fallthrough_table *table, size_t *at,
			    struct fallthrough_entry *out)
{
	while (*at < table->capacity) {
		struct packed_fallthrough entry = table->near[(*at)++];
		if (!entry.count)
			continue;
		*out = (struct fallthrough_entry){
		    block_in(table, entry.key, 2), block_in(table, entry.key, 1),
		    entry.key & NO_NEXT ? NULL : block_in(table, entry.key, 0), entry.count};
		return true;
	}
	if (*at - table->capacity == table->far.count)
		return false;
	*out = table->far.items[(*at)++ - table->capacity];
	return true;
}

/* Keys come in the order of their hashes, and would pile up in a smaller table. */
void fallthrough_table_merge(struct fallthrough_table *sum, struct fallthrough_table *other)
{
	struct fallthrough_table smaller = *other;
	if (sum->capacity < other->capacity) {
		smaller = *sum;
		*sum = *other;
	}
	struct fallthrough_entry entry;
	for (size_t at = 0; fallthrough_table_next(&smaller, &at, &entry);)
		fallthrough_table_add(sum, entry);
	fallthrough_table_free(&smaller);
}
