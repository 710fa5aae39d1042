/* A binary's executable segments, which turn its ELF addresses into file offsets and back. */
#ifndef BINARIES_SEGMENTS_H
#define BINARIES_SEGMENTS_H

#include "base/vec.h"
#include "binaries/image.h"

struct segment {
	uint64_t address, offset, size;
};

/* None overlap, by address or by offset. Zeroed is empty. */
struct segments {
	VEC(struct segment) list; /* by address */
};

/* What an offset counts from. */
enum offset_origin {
	ORIGIN_FILE,
	ORIGIN_FIRST_SEGMENT, /* the address of the first loadable one */
};

/* Those of the image's ELF file; none if it has no such file. */
struct segments segments_of(struct image *, enum offset_origin);

/* False if it is empty, passes 64 bits, contradicts another, or is one too many. */
bool segments_add(struct segments *, struct segment);

/* Whether some address is not its own offset. */
bool segments_shift(const struct segments *);

/* Each is false if no segment holds the value. */
bool segments_to_offset(const struct segments *, uint64_t *address);
bool segments_to_address(const struct segments *, uint64_t *offset);

#endif
