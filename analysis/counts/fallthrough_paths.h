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
	char apart[64];             /* from the next worker's */
};

/*
 * Adds the fall-through ranges that begin and end within the run. Those at its two ends depend on
 * other runs: their ranges are filled in, for the merge to count.
 */
void fallthrough_paths_add(struct fallthrough_paths *, const struct previewed_run *);

/* Brings the table up to date, before the paths go. */
void fallthrough_paths_flush(struct fallthrough_paths *, struct path_store *);

#endif
