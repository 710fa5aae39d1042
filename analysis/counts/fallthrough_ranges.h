/*
 * Counts the fall-through ranges of straight code that ran, and the taken branches between them. A
 * fall-through range ends at a taken branch, an exception, a gap or a loss. Entering and leaving an
 * exception are not branches.
 */
#ifndef ANALYSIS_COUNTS_FALLTHROUGH_RANGES_H
#define ANALYSIS_COUNTS_FALLTHROUGH_RANGES_H

#include "session/session.h"

struct fallthrough {
	struct image *image;
	uint64_t first, last; /* the offsets of those instructions */
	enum isa isa;
	uint64_t count;
};

struct taken_branch {
	struct image *image, *target_image; /* the second is NULL if known only to be another */
	uint64_t from, to;                  /* offsets */
	enum waypoint_kind kind;
	uint64_t count;
};

/* The size of the instruction at that offset. */
unsigned fallthrough_ranges_step(struct image *, enum isa, uint64_t offset);

struct fallthrough_sink {
	void (*fallthrough)(void *context, const struct fallthrough *);
	void (*branch)(void *context, const struct taken_branch *);
	void *context;

	/* May be NULL. Hears of each cycle count as it comes, with the last instruction before it.
	 */
	void (*cycles)(void *context, struct location, uint32_t cycles);
};

/* Reads the session to its end, then calls the sink in no order, perhaps often for one item. */
void fallthrough_ranges_count(const struct session *, const struct fallthrough_sink *);

#endif
