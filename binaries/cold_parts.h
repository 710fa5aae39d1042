/*
 * GCC, Clang and BOLT move a function's unlikely code to NAME.cold, which is jumped to and has no
 * frame of its own. This finds the function of such a part. Zeroed is empty. Not thread-safe.
 */
#ifndef BINARIES_COLD_PARTS_H
#define BINARIES_COLD_PARTS_H

#include "base/table.h"
#include "binaries/image.h"

struct cold_parts {
	struct table owners; /* by image and part; an image that was read has an entry for NULL */
};

/* The function that the symbol is the cold part of, or else the symbol. */
const struct symbol *cold_parts_owner(struct cold_parts *, struct image *, const struct symbol *);

void cold_parts_free(struct cold_parts *);

#endif
