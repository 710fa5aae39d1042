/*
 * Two builds' breakdowns, by function or by binary, side by side. Addresses and build-ids differ,
 * so rows are paired by name. The compiler's clones and parts of a function count as the function.
 */
#ifndef ANALYSIS_COUNTS_BASELINE_H
#define ANALYSIS_COUNTS_BASELINE_H

#include "analysis/counts/breakdown.h"

struct count_change {
	struct breakdown_row names; /* its counts are not used */
	uint64_t old, new;
};

struct changes {
	VEC(struct count_change) list; /* the largest first */
	struct count_change total;     /* of the rows' self counts */
	struct breakdown merged;       /* owns the names */
};

/* Only of the rows whose names the filter keeps. */
struct changes baseline_compare(const struct breakdown *old, const struct breakdown *new,
				const struct filter *, struct breakdown_measure);
void changes_free(struct changes *);

/* Up or down. */
uint64_t change_size(const struct count_change *);

/* What was not in the baseline has grown by more than any percentage. */
bool change_exceeds(const struct count_change *, double percent);

#endif
