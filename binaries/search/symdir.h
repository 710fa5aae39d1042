/* The ELF files anywhere under the --symdir folders, by build-id. Read-only once made. */
#ifndef BINARIES_SEARCH_SYMDIR_H
#define BINARIES_SEARCH_SYMDIR_H

#include "base/build_id.h"
#include "base/error.h"
#include "binaries/image_options.h"

/* NULL if a folder cannot be read. */
struct symdir *symdir_new(const struct symdir_folders *, struct error *);
void symdir_free(struct symdir *);

/*
 * Offers each file that has the build-id until one is accepted. If the recording gives none, it
 * offers the file whose path ends in the recorded one or else has its base name, provided that all
 * such files are of one build.
 */
bool symdir_offer(const struct symdir *, const struct build_id *, const char *recorded_path,
		  bool (*accept)(const char *path, void *), void *context);

#endif
