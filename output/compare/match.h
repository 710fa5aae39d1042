/* Whether one thread ran what another did. */
#ifndef OUTPUT_COMPARE_MATCH_H
#define OUTPUT_COMPARE_MATCH_H

#include "output/compare/compare.h"

struct matcher {
	const struct execution *old, *new;
	struct compare_options options;
	uint32_t *twins; /* by old step: 1 + the new step that it last matched. Starts zeroed. */
};

/* How many visits of each thread came before the first that differs. */
struct divergence {
	uint64_t old, new;
};

bool match_threads(const struct matcher *, const struct execution_thread *old,
		   const struct execution_thread *new, struct divergence *);

#endif
