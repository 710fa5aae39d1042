/* Which thread ran, and under which code, at each place in a chunk. The way into this folder. */
#ifndef DECODER_VERSIONS_VIEWS_H
#define DECODER_VERSIONS_VIEWS_H

#include "decoder/locator.h"
#include "decoder/plan.h"

/*
 * The view at a position where the trace gives that tid, and the position up to which it holds.
 * Thread-safe. May use the locator for trials, and leaves it looking through any view.
 */
struct view views_find(const struct plan *, struct trace_chunk *, struct locator *, int tid,
		       uint64_t position, uint64_t *until);

/* Frees the chunks' schedules. */
void views_free(struct plan *);

#endif
