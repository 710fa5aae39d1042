/* The files that searches accepted, which `pack` copies. Adding is thread-safe. */
#ifndef BINARIES_SEARCH_FOUND_FILES_H
#define BINARIES_SEARCH_FOUND_FILES_H

#include "base/cursor.h"
#include "binaries/search/query.h"

struct found_files;

struct find {
	const char *key;    /* see manifest_add_key */
	const char *path;   /* where it was found */
	const char *name;   /* the recorded path, else where it was found */
	struct bytes bytes; /* to pack in place of the file, unless empty */
	bool not_packed;
};

struct found_files *found_files_new(void);
void found_files_free(struct found_files *);

/* Does nothing unless the search's options have found_files. */
void found_files_add(const struct search *, const char *path);

/* The same for bytes that came from that path, and that last until they are packed. */
void found_files_add_bytes(const struct search *, const char *path, struct bytes);

/* Sorted by key and path. One may repeat. */
const struct find *found_files_list(struct found_files *, size_t *count);

#endif
