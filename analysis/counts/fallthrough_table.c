/*
 * A hash table whose key is three blocks. Blocks mostly lie close together in the heap, so their
 * distances from one base fit a word, and no block is read. That made export a fifth faster than a
 * key of three pointers. Blocks that are not "near" the base go to a slower table.
 */
#include "analysis/counts/fallthrough_table.h"

enum {
	FIRST_BITS = 12,
	BATCH = 128,                  /* whose slots are fetched together */
	BELOW_FIRST_BLOCK = 32 << 20, /* the heap grows upward, but has holes */
};

#define NO_NEXT (UINT64_C(1) << 63)

struct packed_fallthrough {
	uint64_t key;
	uint64_t count; /* 0 in an empty entry */
};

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

void fallthrough_table_start(struct fallthrough_table *table, const struct block *block)
{
	if (table->near)
		return;
	/* Rounded, so that workers mostly have one base, and their tables merge in order. */
	table->base = ((uintptr_t)block / BELOW_FIRST_BLOCK - 1) * BELOW_FIRST_BLOCK;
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

void fallthrough_table_add(struct fallthrough_table *table, struct fallthrough_entry added)
{
	fallthrough_table_start(table, added.first);
	uint64_t first = fallthrough_number(table->base, added.first);
	uint64_t last = fallthrough_number(table->base, added.last);
	uint64_t next = added.next ? fallthrough_number(table->base, added.next) : 0;
	if ((first | last | next) > FALLTHROUGH_MOST)
		add_far(table, added);
	else
		add_near(table,
			 first << FALLTHROUGH_FIRST | last << FALLTHROUGH_LAST |
			     (added.next ? next : NO_NEXT),
			 added.count);
}

void fallthrough_table_add_keys(struct fallthrough_table *table, const uint64_t *keys, size_t count)
{
	struct packed_fallthrough *near = table->near;
	unsigned shift = table->shift;
	for (size_t i = 0; i < count; i++)
		__builtin_prefetch(first_slot(near, shift, keys[i]));
	for (size_t i = 0; i < count; i++) {
		struct packed_fallthrough *entry = first_slot(near, shift, keys[i]);
		if (__builtin_expect(entry->key == keys[i], 1)) {
			entry->count++;
		} else {
			add_near(table, keys[i], 1);
			near = table->near;
			shift = table->shift;
		}
	}
}

/* As fallthrough_table_add_ranges, for a batch. Gives NULL, and adds nothing, if a block is far. */
static const struct block *add_near_ranges(struct fallthrough_table *table,
					   const struct block *first, const struct range *ranges,
					   size_t count)
{
	uint64_t keys[BATCH + 1], all = fallthrough_number(table->base, first);
	struct fallthrough_list list = {keys, all << FALLTHROUGH_FIRST, 0};
	for (size_t i = 0; i < count; i++) {
		uint64_t number = fallthrough_number(table->base, ranges[i].block);
		fallthrough_list_range(&list, number, range_taken(&ranges[i]));
		all |= number;
	}
	if (all > FALLTHROUGH_MOST)
		return NULL;
	fallthrough_table_add_keys(table, keys, (size_t)(list.end - keys));
	return fallthrough_block(table->base, list.open, FALLTHROUGH_FIRST);
}

static const struct block *add_any_ranges(struct fallthrough_table *table,
					  const struct block *first, const struct range *ranges,
					  size_t count)
{
	for (const struct range *range = ranges; range + 1 < ranges + count; range++) {
		if (!range_taken(range))
			continue;
		fallthrough_table_add(
		    table, (struct fallthrough_entry){first, range->block, range[1].block, 1});
		first = range[1].block;
	}
	return first;
}

const struct block *fallthrough_table_add_ranges(struct fallthrough_table *table,
						 const struct block *first,
						 const struct range *ranges, uint32_t count)
{
	fallthrough_table_start(table, first);
	/* Each batch starts with the last range of the one before. */
	for (size_t done = 0; done + 1 < count; done += BATCH - 1) {
		size_t part = MIN(count - done, BATCH);
		const struct block *next = add_near_ranges(table, first, ranges + done, part);
		first = next ? next : add_any_ranges(table, first, ranges + done, part);
	}
	return first;
}

bool fallthrough_table_next(const struct fallthrough_table *table, size_t *at,
			    struct fallthrough_entry *out)
{
	while (*at < table->capacity) {
		struct packed_fallthrough entry = table->near[(*at)++];
		if (!entry.count)
			continue;
		*out = (struct fallthrough_entry){
		    fallthrough_block(table->base, entry.key, FALLTHROUGH_FIRST),
		    fallthrough_block(table->base, entry.key, FALLTHROUGH_LAST),
		    entry.key & NO_NEXT ? NULL : fallthrough_block(table->base, entry.key, 0),
		    entry.count};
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
