/* Writes a pack: a recording, the files that were found for it, and their manifest. */
#ifndef OUTPUT_PACK_PACK_H
#define OUTPUT_PACK_PACK_H

#include "binaries/search/found_files.h"
#include "perfio/recording.h"

/* Holds the options' finds and given images, and counts the files that they are. */
bool pack_write(const char *folder, const struct recording *, const struct image_options *,
		size_t *file_count, struct error *);

#endif
