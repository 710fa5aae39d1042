/* Writes a pack: a recording, the files that were found for it, and their manifest. */
#ifndef REPORT_PACK_PACK_H
#define REPORT_PACK_PACK_H

#include "addrspace/finds.h"
#include "perfio/recording.h"

/* Counts the files that it holds beside the recording and the manifest. */
bool pack_write(const char *folder, const struct recording *, struct finds *, size_t *file_count,
		struct error *);

#endif
