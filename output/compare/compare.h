/* Compares two executions thread by thread. Threads are paired by what they ran. */
#ifndef OUTPUT_COMPARE_COMPARE_H
#define OUTPUT_COMPARE_COMPARE_H

#include "output/compare/match.h"

/* Whether they agree. If not, the report gets the first divergence. */
bool compare_executions(const struct execution *old, const struct execution *new,
			struct compare_options, struct text *report);

/* Whether each thread has a partner with its digest. If not, they may match all the same. */
bool compare_digests(struct execution *old, struct execution *new);

#endif
