/* How often each value came, in bounded memory. Zeroed is empty. */
#ifndef ANALYSIS_LATENCY_DISTRIBUTION_H
#define ANALYSIS_LATENCY_DISTRIBUTION_H

#include "base/table.h"
#include "base/vec.h"

enum {
	DISTRIBUTION_EXACT_VALUES = 4096, /* with more distinct ones, all are rounded down */
	DISTRIBUTION_ROUNDED_BITS = 9,    /* to that many significant bits: by less than 0.4% */
};

struct distribution_bin {
	uint64_t least, greatest, count;
};

typedef VEC(struct distribution_bin) distribution_bins;

struct distribution {
	uint64_t last, repeats; /* the latest value, and how often in a row; not yet in the rest */
	struct table counts;    /* by value */
	bool rounded;
	uint64_t count, sum, min, max; /* always exact */
	distribution_bins values;      /* ascending, once finished */
};

void distribution_add_new(struct distribution *, uint64_t value);

/* Most calls take what the one before took. */
static inline void distribution_add(struct distribution *distribution, uint64_t value)
{
	if (value == distribution->last)
		distribution->repeats++;
	else
		distribution_add_new(distribution, value);
}

/* Call it once, after the last value and before the rest. */
void distribution_finish(struct distribution *);

/* By nearest rank: the least value that this share of the values do not exceed. Needs one. */
uint64_t distribution_percentile(const struct distribution *, unsigned percent);

/* Whether the value is one that the percentile stands for. */
bool distribution_is_percentile(const struct distribution *, unsigned percent, uint64_t value);

/* The finest bins of which at most that many hold a value, or else one for each power of two. */
distribution_bins distribution_histogram(const struct distribution *, size_t most);

void distribution_free(struct distribution *);

#endif
