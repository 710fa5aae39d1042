/* Which thread ran, and under which code, at each place in a chunk. */
#ifndef DECODER_VERSIONS_SCHEDULE_H
#define DECODER_VERSIONS_SCHEDULE_H

#include "base/arena.h"
#include "decoder/locator.h"
#include "decoder/plan.h"

struct scheduled {
	int tid; /* in the trace, or -1 */
	uint64_t position;
	struct view view;
};

/* Only threads whose bounds allow several versions have entries. */
struct schedule {
	VEC(struct scheduled) entries; /* by tid, then position */
	struct arena arena;            /* for their views */
	bool sorted;
};

/*
 * The view at a position where the trace gives that tid, and the position up to which it holds.
 * Thread-safe. May use the locator for trials, and leaves it looking through any view.
 */
struct view schedule_view(const struct plan *, struct trace_chunk *, struct locator *, int tid,
			  uint64_t position, uint64_t *until);

void schedule_free(struct schedule *);

#endif
