/* The files that searches came to accept: a pack holds them. Adding is thread-safe. */
#ifndef BINARIES_SEARCH_FOUND_FILES_H
#define BINARIES_SEARCH_FOUND_FILES_H

#include "binaries/search/search.h"

struct finds;

struct find {
	const char *key;  /* see manifest_add_key */
	const char *path; /* where it was found */
	const char *name; /* the recorded path, else where it was found */
};

struct finds *finds_new(void);
void finds_free(struct finds *);

/* Does nothing unless the search's options have finds. */
void finds_add(const struct search *, const char *path);

/* Sorted by key and path. One may repeat. */
const struct find *finds_list(struct finds *, size_t *count);

#endif
