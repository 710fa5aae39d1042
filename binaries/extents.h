/* Where the parts of a file lie in an image. Zeroed is empty. */
#ifndef BINARIES_EXTENTS_H
#define BINARIES_EXTENTS_H

#include "base/cursor.h"
#include "base/vec.h"

struct span {
	uint64_t offset;  /* in the image */
	uint64_t address; /* that the file gives to the same byte */
	size_t section;   /* in a relocatable file, whose addresses count from a section; else 0 */
	struct bytes bytes;
};

struct spans {
	VEC(struct span) list;
};

/* An empty span is left out. */
void spans_add(struct spans *, struct span);

/* Orders them by offset, as spans_at needs. */
void spans_sort(struct spans *);

/* Puts each at the offset that is its address plus the slide, in order. */
void spans_slide(struct spans *, uint64_t slide);

/* The span that holds the offset, or NULL. */
const struct span *spans_at(const struct spans *, uint64_t offset);

/* From the offset to the end of its span. Empty if there is none. */
struct bytes spans_bytes(const struct spans *, uint64_t offset);

/* The offset of one of the file's addresses. */
bool spans_offset_of(const struct spans *, size_t section, uint64_t address, uint64_t *offset);

void spans_free(struct spans *);

#endif
