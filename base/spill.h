/* Bytes that are not in any file as they are needed. They go to a temporary file, not the heap. */
#ifndef BASE_SPILL_H
#define BASE_SPILL_H

#include "base/file.h"

/* Zeroed is empty. The file is made at the first write. */
struct spill {
	uint64_t size;
	int fd;
	bool open;
};

bool spill_write(struct spill *, const void *, size_t size, struct error *);

/* All that was written, for file_unmap. It outlasts spill_close. */
bool spill_map(const struct spill *, struct bytes *contents, struct error *);

void spill_close(struct spill *);

#endif
