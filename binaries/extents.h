/* Where the parts of a file lie in an image. Zeroed is empty. */
#ifndef BINARIES_EXTENTS_H
#define BINARIES_EXTENTS_H

#include "base/cursor.h"
#include "base/vec.h"

struct extent {
	uint64_t offset;  /* in the image */
	uint64_t address; /* that the file gives to the same byte */
	size_t section;   /* in a relocatable file, whose addresses count from a section; else 0 */
	struct bytes bytes;
};

struct extents {
	VEC(struct extent) list;
};

/* An empty extent is left out. */
void extents_add(struct extents *, struct extent);

/* Orders them by offset, as extents_at needs. */
void extents_sort(struct extents *);

/* Puts each at the offset that is its address plus the slide, in order. */
void extents_slide(struct extents *, uint64_t slide);

/* Puts other bytes in place of as many, which one extent holds from the offset on. */
void extents_replace(struct extents *, uint64_t offset, struct bytes);

/* The extent that holds the offset, or NULL. */
const struct extent *extents_at(const struct extents *, uint64_t offset);

/* From the offset to the end of its extent. Empty if there is none. */
struct bytes extents_bytes(const struct extents *, uint64_t offset);

/* The offset of one of the file's addresses. */
bool extents_offset_of(const struct extents *, size_t section, uint64_t address, uint64_t *offset);

void extents_free(struct extents *);

#endif
