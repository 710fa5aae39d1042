/* A growable array. Zeroed is empty. The macros evaluate the vector more than once. */
#ifndef BASE_VEC_H
#define BASE_VEC_H

#include <stdint.h>
#include <string.h>

#include "base/memory.h"

#define VEC(type)                                                                                  \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

static inline void *vec_grown(void *items, size_t *capacity, size_t needed, size_t size)
{
	if (items && needed <= *capacity)
		return items;
	*capacity = MAX(needed, MAX(*capacity * 2, 4));
	return memory_resize(items, *capacity, size);
}

#define vec_item_size(vec) sizeof(__typeof__(*(vec)->items))

/* Makes room for that many more items. */
#define vec_reserve(vec, more)                                                                     \
	((vec)->items =                                                                            \
	     vec_grown((vec)->items, &(vec)->capacity, (vec)->count + (more), vec_item_size(vec)))

#define vec_push(vec, ...) (vec_reserve(vec, 1), (vec)->items[(vec)->count++] = (__VA_ARGS__))

static inline size_t vec_zeroed_up_to(void *items, size_t count, size_t wanted, size_t size)
{
	memset((char *)items + count * size, 0, (wanted - count) * size);
	return wanted;
}

/* Adds zeroed items until it has that many. */
#define vec_extend(vec, wanted)                                                                    \
	((vec)->count >= (wanted)                                                                  \
	     ? (void)0                                                                             \
	     : (void)((vec)->items =                                                               \
			  vec_grown((vec)->items, &(vec)->capacity, wanted, vec_item_size(vec)),   \
		      (vec)->count = vec_zeroed_up_to((vec)->items, (vec)->count, wanted,          \
						      vec_item_size(vec))))

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])
#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

#define vec_sort(vec, compare)                                                                     \
	((vec)->count ? qsort((vec)->items, (vec)->count, vec_item_size(vec), compare) : (void)0)

/* Loops with `item` pointing at each in turn. */
#define vec_each(item, vec)                                                                        \
	for (__typeof__(*(vec)->items) *(item) = (vec)->items;                                     \
	     (item) && (item) < (vec)->items + (vec)->count; (item)++)

/* The three-way comparison of two numbers, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline int vec_compare_u64(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

#endif
