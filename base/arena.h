/* Memory that is released all at once. Zeroed is empty. Not thread-safe. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/memory.h"

struct arena {
	struct arena_chunk *newest;
	size_t used, size; /* of the newest chunk */
};

/* Zeroed, and aligned to 16 bytes. */
void *arena_alloc(struct arena *, size_t size) NEVER_NULL;
void *arena_copy(struct arena *, const void *, size_t size) NEVER_NULL;

/* A terminated copy of that many characters. */
char *arena_string(struct arena *, const char *, size_t length) NEVER_NULL;

void arena_free(struct arena *);

#endif
