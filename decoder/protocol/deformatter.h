/* Deformatting: undoes the CoreSight formatter, whose frames interleave several units' bytes. */
#ifndef DECODER_PROTOCOL_DEFORMATTER_H
#define DECODER_PROTOCOL_DEFORMATTER_H

#include "base/cursor.h"

enum {
	FRAME_SIZE = 16,
	FRAME_NO_ID = 0x80, /* before the first ID is given */
	FRAME_ID_COUNT = FRAME_NO_ID + 1,
};

/* Whether the ID is one that a trace unit can have, not padding or a signal. */
static inline bool frame_id_is_source(unsigned id)
{
	return id >= 0x01 && id <= 0x6f;
}

/*
 * Where in some frames the formatter switches to one ID, so that its reader can pass over the rest.
 * The frames are divided into zones of 1 << shift bytes. Zeroed says nothing.
 */
struct frame_zones {
	uint64_t switches[4]; /* a bit for each zone */
	uint8_t shift;
};

/* Picks one ID's bytes out of frames. */
struct deformatter {
	struct bytes left;
	uint8_t wanted;
	bool selected; /* the next byte is the wanted ID's */
	const uint8_t *start;
	struct frame_zones zones;
};

static inline struct deformatter deformatter_open(struct bytes frames, uint8_t id)
{
	return (struct deformatter){.left = frames, .wanted = id, .start = frames.data};
}

/* Gives at least `size` bytes, unless the frames end. Needs room for 2 * FRAME_SIZE more. */
size_t deformatter_read(struct deformatter *, uint8_t *start, size_t size);

/* The data bytes of each ID. */
struct frame_counts {
	size_t size;  /* to the next barrier, which marks lost trace, or the last whole frame */
	size_t start; /* after the barriers that came first */
	uint64_t bytes[FRAME_ID_COUNT];
	uint8_t ids[FRAME_ID_COUNT]; /* those with bytes, in order of first appearance */
	size_t id_count;

	uint8_t id;     /* in force at `size` */
	bool has_syncs; /* so that frames do not start where zones do */
	uint8_t zone_shift;
	struct frame_zones zones[FRAME_NO_ID]; /* counted from `start` */
};

void deformatter_count(struct bytes frames, struct frame_counts *);

/* The same in steps. This one counts nothing yet. */
void deformatter_count_begin(struct bytes frames, struct frame_counts *);

/* Counts on from `size`. The frames may be cut shorter than they were at the beginning. */
void deformatter_count_on(struct bytes frames, struct frame_counts *);

/* Adds counts that were begun on the same frames, and then moved to where the first end. */
void deformatter_count_join(struct frame_counts *, const struct frame_counts *next);

struct frame_zones deformatter_zones(const struct frame_counts *, uint8_t id);

/* One frame's data, byte by byte. Start with an id of FRAME_NO_ID. */
struct frame_parts {
	uint8_t id;  /* in force after the frame */
	size_t size; /* FRAME_SIZE, or less for a sync */
	size_t count;
	struct frame_byte {
		uint8_t value, id, place; /* the place is in the frame */
	} bytes[FRAME_SIZE - 1];
};

/* The slow way, for a listing. Reads FRAME_SIZE bytes, and goes on from the parts' ID. */
void deformatter_split(const uint8_t *at, struct frame_parts *);

#endif
