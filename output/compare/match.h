/* Whether one thread ran what another did. */
#ifndef OUTPUT_COMPARE_MATCH_H
#define OUTPUT_COMPARE_MATCH_H

#include "output/compare/execution.h"

struct compare_options {
	bool exact; /* ids, CPUs, times and addresses count too, where both executions have them */
	bool superset; /* the new execution may have more, and may know what the old one did not */
};

struct matcher {
	const struct execution *old, *new;
	struct compare_options options;
	uint32_t *last_match; /* by old step: 1 + the new step that it matched. Starts zeroed. */
};

/* How many visits of each thread came before the first that differs. */
struct divergence {
	uint64_t old, new;
};

bool match_threads(const struct matcher *, const struct execution_thread *old,
		   const struct execution_thread *new, struct divergence *);

#endif
