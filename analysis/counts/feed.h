/*
 * A session's runs, for those who count by block and apply the filter on code once, at the end.
 * Where that filter names addresses, a block loaded at two places is handed over as two blocks.
 */
#ifndef ANALYSIS_COUNTS_FEED_H
#define ANALYSIS_COUNTS_FEED_H

#include "base/arena.h"
#include "base/table.h"
#include "base/vec.h"
#include "session/session.h"

struct feed {
	const struct session *session;
	bool selects_code, places_blocks;

	struct table placed; /* by the decoder's block and its address */
	struct arena blocks;
	struct run run;
	VEC(struct range) ranges;
};

struct feed feed_open(const struct session *);
void feed_close(struct feed *);

/* As decoder_next, but only the ranges of this run are valid. */
const struct run *feed_next(struct feed *);

static inline bool feed_keeps_run(const struct feed *feed, const struct run *run)
{
	return filter_keeps_context(feed->session->filter, run->thread_state, run->cpu, run->time);
}

/* Whether the filter keeps the instruction at that offset in the block's image. */
bool feed_keeps_code(const struct feed *, const struct block *, uint64_t offset);

#endif
