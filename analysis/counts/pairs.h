/* A table of counts as a list, and in order. */
#ifndef ANALYSIS_COUNTS_PAIRS_H
#define ANALYSIS_COUNTS_PAIRS_H

#include "base/table.h"
#include "base/vec.h"

struct pair {
	uint64_t from, to, count; /* an entry's key, subkey and number */
};

typedef VEC(struct pair) pair_list;

void pairs_add_table(pair_list *, const struct table *);

/* By `from`, then by `to`. Equal pairs become one. */
void pairs_sort(pair_list *);

/* As many as the table has. The caller frees them. */
struct pair *pairs_sorted(const struct table *);

#endif
