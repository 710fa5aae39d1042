/* How long each function's calls took. */
#ifndef ANALYSIS_LATENCY_LATENCY_H
#define ANALYSIS_LATENCY_LATENCY_H

#include "analysis/latency/call_timer.h"
#include "analysis/latency/distribution.h"

enum {
	LATENCY_MEDIAN = 50,
	LATENCY_TAIL = 99,
};

struct function_latency {
	const struct function *function;
	struct distribution costs[COST_UNIT_COUNT]; /* of the whole calls; only in recorded units */
	VEC(struct timed_call) slowest;             /* slowest first, and the earlier of equals */
	uint64_t partial_calls, longest_partial;    /* the others, and their most instructions */
	uint64_t excess;                            /* of the slowest call over the median */
};

/* The caller sets the first two, and zeroes the rest. */
struct latency {
	enum call_unit unit;    /* which says what is slow */
	uint32_t slowest_count; /* how many calls of each function to keep */

	bool recorded[COST_UNIT_COUNT];
	VEC(struct function_latency *) functions; /* those with a whole call, most excess first */
	uint64_t whole_calls, partial_calls, longest_partial;
	struct callstacks *stacks;
};

/* Reads the decoder to its end, for the functions that the session's filter keeps. */
void latency_measure(struct latency *, const struct session *);
void latency_free(struct latency *);

#endif
