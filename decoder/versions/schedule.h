/* The outcome of the version search for one chunk: each thread's view, by position. */
#ifndef DECODER_VERSIONS_SCHEDULE_H
#define DECODER_VERSIONS_SCHEDULE_H

#include "base/arena.h"
#include "base/vec.h"
#include "decoder/locator.h"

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
	bool has_doubt; /* some view in user space leaves the code or the thread open */
};

void schedule_sort(struct schedule *);

/*
 * The thread's entry at a position of a sorted schedule, or NULL. Its first entry also covers what
 * comes before it. Sets `until` if the thread has a later entry.
 */
const struct scheduled *schedule_find(const struct schedule *, int tid, uint64_t position,
				      uint64_t *until);

void schedule_free(struct schedule *);

#endif
