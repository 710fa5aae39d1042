/* A priority queue of small numbers, for merging: the lowest key, then index, is entries[0]. */
#ifndef BASE_HEAP_H
#define BASE_HEAP_H

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

struct heap_entry {
	uint64_t key;
	size_t index;
};

struct heap {
	struct heap_entry *entries;
	size_t count;
};

static inline struct heap heap_new(size_t capacity)
{
	return (struct heap){memory_zeroed(capacity, sizeof(struct heap_entry)), 0};
}

static inline void heap_free(struct heap *heap)
{
	free(heap->entries);
}

static inline bool heap_goes_before(struct heap_entry a, struct heap_entry b)
{
	return a.key != b.key ? a.key < b.key : a.index < b.index;
}

static inline void heap_add(struct heap *heap, struct heap_entry entry)
{
	size_t at = heap->count++;
	for (; at && heap_goes_before(entry, heap->entries[(at - 1) / 2]); at = (at - 1) / 2)
		heap->entries[at] = heap->entries[(at - 1) / 2];
	heap->entries[at] = entry;
}

static inline void heap_update_first(struct heap *heap, uint64_t key)
{
	struct heap_entry *entries = heap->entries, entry = {key, entries[0].index};
	size_t at = 0;
	for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
		child +=
		    child + 1 < heap->count && heap_goes_before(entries[child + 1], entries[child]);
		if (!heap_goes_before(entries[child], entry))
			break;
		entries[at] = entries[child];
	}
	entries[at] = entry;
}

static inline void heap_remove_first(struct heap *heap)
{
	heap->entries[0] = heap->entries[--heap->count];
	heap_update_first(heap, heap->entries[0].key);
}

/* UINT64_MAX if there is no second entry. */
static inline uint64_t heap_second_key(const struct heap *heap)
{
	uint64_t key = heap->count > 1 ? heap->entries[1].key : UINT64_MAX;
	return heap->count > 2 ? MIN(key, heap->entries[2].key) : key;
}

#endif
