/* Hashes of what a thread ran, so that partners are found without trying every pair. */
#ifndef OUTPUT_COMPARE_FINGERPRINT_H
#define OUTPUT_COMPARE_FINGERPRINT_H

#include "output/compare/match.h"

struct fingerprint {
	uint64_t shared; /* of what both executions give: threads that match mostly have the same */
	uint64_t own;    /* of all that a match can depend on */
};

struct fingerprinter {
	const struct execution *execution;
	bool exact, with_ids;
	struct fingerprint *steps;
};

struct fingerprinter fingerprinter_new(const struct matcher *, const struct execution *);
void fingerprinter_free(struct fingerprinter *);

struct fingerprint fingerprint_of(const struct fingerprinter *, const struct execution_thread *);

#endif
