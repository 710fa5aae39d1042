/* Writes a pack: a recording, the files that were found for it, and their manifest. */
#ifndef REPORT_PACK_PACK_H
#define REPORT_PACK_PACK_H

#include "addrspace/finds.h"
#include "perfio/recording.h"

/* Holds the options' finds and given images, and counts the files that they are. */
bool pack_write(const char *folder, const struct recording *, const struct image_options *,
		size_t *file_count, struct error *);

#endif
