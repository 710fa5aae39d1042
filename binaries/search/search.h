/* Finds the files that a recording names. Every place that is tried is listed in search.c. */
#ifndef BINARIES_SEARCH_SEARCH_H
#define BINARIES_SEARCH_SEARCH_H

#include "binaries/elf/objfile.h"
#include "binaries/image_types.h"
#include "binaries/search/query.h"

/* Why no file serves as code. */
struct search_failure {
	enum image_state state;
	struct error cause; /* about the nearest miss; empty if there was none */
};

/* Offers each path at which the goal may be, best first, until one is accepted. */
bool search_paths(const struct search *, bool (*accept)(const char *path, void *), void *context);

/*
 * The file with the code; the state is then IMAGE_READY. Else NULL, or a file for another machine
 * that is fit to give symbols.
 */
struct objfile *search_code(const struct search *, struct search_failure *);

/* A file from the same build as the binary that has that section, or NULL. */
struct objfile *search_debug_file(const struct image_options *, const char *recorded_path,
				  const struct objfile *binary, const char *section);

/* The alternate file that dwz gave to a file with DWARF, or NULL. */
struct objfile *search_alt_file(const struct image_options *, const struct objfile *);

/* Whether the path is that of a file which had been deleted when it was recorded. */
bool search_is_deleted(const char *recorded_path);

#endif
