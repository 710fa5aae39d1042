/*
 * Counts fall-through ranges a path at a time, on one worker. A path holds several, and they depend
 * only on where the one before it began and on which block comes next.
 */
#ifndef ANALYSIS_COUNTS_FALLTHROUGH_PATHS_H
#define ANALYSIS_COUNTS_FALLTHROUGH_PATHS_H

#include "analysis/counts/fallthrough_table.h"
#include "decoder/preview.h"

/* Zeroed is empty. */
struct fallthrough_paths {
	struct fallthrough_table table;
	struct counted_path *cache; /* what the table has not been given yet */
};

/* As fallthrough_table_add_ranges, for the run's ranges from `start`, where a branch led. */
void fallthrough_paths_add(struct fallthrough_paths *, const struct previewed_run *,
			   uint32_t start);

/* Brings the table up to date, before the paths go. */
void fallthrough_paths_flush(struct fallthrough_paths *, struct path_store *);

#endif
