/* Binary search in an array of structs, or of numbers, that is sorted by a 64-bit key. */
#ifndef BASE_SEARCH_H
#define BASE_SEARCH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* How many items have a key of at most `limit`. The key is each item's first member. */
static inline size_t search_count_up_to(const void *items, size_t count, size_t item_size,
					uint64_t limit)
{
	/* The loop has no branch on the keys, since none could be predicted. */
	size_t low = 0;
	for (; count; count /= 2) {
		uint64_t key;
		memcpy(&key, (const char *)items + (low + count / 2) * item_size, sizeof key);
		low += (count - count / 2) & -(size_t)(key <= limit);
	}
	return low;
}

#define search_up_to(items, count, limit) search_count_up_to(items, count, sizeof *(items), limit)

#endif
