/* A hash table from a pair of numbers to a number or pointer. Zeroed is empty. Not thread-safe. */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table_entry {
	uint64_t key, subkey;
	union {
		uint64_t number;
		void *pointer;
	};
	bool used;
};

struct table {
	struct table_entry *entries; /* capacity of them, in no order */
	size_t count, capacity;
};

/* The entry, or NULL. Entries move when the table grows. */
struct table_entry *table_find(const struct table *, uint64_t key, uint64_t subkey);

/* The entry, added with a value of zero if it is new. */
struct table_entry *table_insert(struct table *, uint64_t key, uint64_t subkey);

/* The entry after that one (NULL for the first), or NULL at the end. */
struct table_entry *table_next(const struct table *, const struct table_entry *);

void table_free(struct table *);

/* A key for a string. Strings can collide: count the subkey up until the entry matches or is new.
 */
uint64_t table_hash(const void *, size_t size);

/* A key for several numbers, one at a time. */
static inline uint64_t table_mix(uint64_t key, uint64_t number)
{
	key = (key * UINT64_C(0xd6e8feb86659fd93) + number) * UINT64_C(0x9e3779b97f4a7c15);
	return key ^ key >> 29;
}

#endif
