/* A table of counts, in order. */
#ifndef ANALYSIS_COUNTS_PAIRS_H
#define ANALYSIS_COUNTS_PAIRS_H

#include "base/table.h"

struct pair {
	uint64_t from, to, count; /* an entry's key, subkey and number */
};

/* As many as the table has. The caller frees them. */
struct pair *pairs_sorted(const struct table *);

#endif
