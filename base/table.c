#include "base/table.h"

#include "base/memory.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

static size_t top_bits(const struct table *table, uint64_t hash)
{
	return hash >> (64 - __builtin_ctzll(table->capacity));
}

static struct table_entry *slot_for(const struct table *table, uint64_t key, uint64_t subkey)
{
	uint64_t hash = (key ^ subkey * 0xc2b2ae3d27d4eb4f) * GOLDEN_RATIO;
	for (size_t at = top_bits(table, hash);; at++) {
		struct table_entry *entry = &table->entries[at & (table->capacity - 1)];
		if (!entry->used || (entry->key == key && entry->subkey == subkey))
			return entry;
	}
}

static void grow(struct table *table)
{
	struct table old = *table;
	table->capacity = MAX(old.capacity * 2, 8);
	table->entries = memory_zeroed(table->capacity, sizeof *table->entries);
	for (size_t i = 0; i < old.capacity; i++)
		if (old.entries[i].used)
			*slot_for(table, old.entries[i].key, old.entries[i].subkey) =
			    old.entries[i];
	free(old.entries);
}

struct table_entry *table_find(const struct table *table, uint64_t key, uint64_t subkey)
{
	if (!table->count)
		return NULL;
	struct table_entry *entry = slot_for(table, key, subkey);
	return entry->used ? entry : NULL;
}

struct table_entry *table_insert(struct table *table, uint64_t key, uint64_t subkey)
{
	if (table->count * 3 >= table->capacity * 2)
		grow(table);
	struct table_entry *entry = slot_for(table, key, subkey);
	if (!entry->used) {
		*entry = (struct table_entry){.key = key, .subkey = subkey, .used = true};
		table->count++;
	}
	return entry;
}

/*
 * In strides, since keys that go into another table in the order of their hashes pile up there,
 * which takes quadratic time. An odd stride comes to every slot once.
 */
struct table_entry *table_next(const struct table *table, const struct table_entry *entry)
{
	if (!table->count)
		return NULL;
	if (!entry && table->entries->used)
		return table->entries;
	size_t stride = top_bits(table, GOLDEN_RATIO) | 1;
	size_t at = entry ? (size_t)(entry - table->entries) : 0;
	while ((at = (at + stride) & (table->capacity - 1)))
		if (table->entries[at].used)
			return &table->entries[at];
	return NULL;
}

void table_free(struct table *table)
{
	free(table->entries);
	*table = (struct table){0};
}

uint64_t table_hash(const void *data, size_t size)
{
	uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3;
	return hash;
}
