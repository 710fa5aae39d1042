#include "base/arena.h"

#include <stdint.h>
#include <string.h>

enum {
	ALIGNMENT = 16,
	FIRST_CHUNK = 1024,
	LARGEST_CHUNK = 256 * 1024,
};

struct arena_chunk {
	struct arena_chunk *older;
	_Alignas(ALIGNMENT) char bytes[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		memory_exhausted();
	size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
	if (!arena->newest || size > arena->size - arena->used) {
		size_t usual = MIN(MAX(arena->size * 2, FIRST_CHUNK), LARGEST_CHUNK);
		arena->size = MAX(size, usual);
		struct arena_chunk *chunk = memory_zeroed(1, sizeof *chunk + arena->size);
		chunk->older = arena->newest;
		arena->newest = chunk;
		arena->used = 0;
	}
	arena->used += size;
	return arena->newest->bytes + arena->used - size;
}

void *arena_copy(struct arena *arena, const void *from, size_t size)
{
	void *copy = arena_alloc(arena, size);
	return size ? memcpy(copy, from, size) : copy;
}

char *arena_string(struct arena *arena, const char *from, size_t length)
{
	char *copy = arena_alloc(arena, length + 1);
	return length ? memcpy(copy, from, length) : copy;
}

void arena_free(struct arena *arena)
{
	while (arena->newest) {
		struct arena_chunk *older = arena->newest->older;
		free(arena->newest);
		arena->newest = older;
	}
	*arena = (struct arena){0};
}
