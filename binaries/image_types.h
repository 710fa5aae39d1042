/* What the readers of files say about an image. Offsets are as in image.h. */
#ifndef BINARIES_IMAGE_TYPES_H
#define BINARIES_IMAGE_TYPES_H

#include <stdbool.h>
#include <stdint.h>

enum image_state {
	IMAGE_READY,
	IMAGE_NOT_FOUND,
	IMAGE_WRONG_BUILD_ID, /* only files with another build-id were found */
	IMAGE_UNUSABLE,       /* not a regular file, not ELF, or for another machine */
	IMAGE_ANONYMOUS,      /* memory that no file holds */
};

struct symbol {
	uint64_t offset, size;
};

struct source_line {
	const char *path; /* with its directory, where the image gives one */
	unsigned number;
};

/* Consecutive instructions of one line. Empty if the next line starts at the same offset. */
struct line_extent {
	uint64_t offset, size;
	struct source_line line;
};

#endif
