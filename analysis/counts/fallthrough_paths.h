/*
 * Counts fall-through ranges a path at a time, on one worker. Those inside a path are counted with
 * the path. Only those that cross its two ends go to the table each time.
 */
#ifndef ANALYSIS_COUNTS_FALLTHROUGH_PATHS_H
#define ANALYSIS_COUNTS_FALLTHROUGH_PATHS_H

#include "analysis/counts/fallthrough_table.h"
#include "decoder/preview.h"

/* Zeroed is empty. */
struct fallthrough_paths {
	struct fallthrough_table table;
	VEC(struct counted_path) by_number; /* what the table has not been given yet */
	char apart[64];                     /* from the next worker's */
};

/*
 * Adds the fall-through ranges that begin and end within the run. Those at its two ends depend on
 * other runs: their ranges are filled in, for the merge to count.
 */
void fallthrough_paths_add(struct fallthrough_paths *, const struct previewed_run *);

/* Brings the table up to date, before the paths go. */
void fallthrough_paths_flush(struct fallthrough_paths *, const struct paths *);

/* Leaves the table. */
void fallthrough_paths_close(struct fallthrough_paths *);

#endif
