/* Private to this folder: matches the calls and returns within one run, on one worker. */
#ifndef ANALYSIS_STACKS_CALL_MATCHER_H
#define ANALYSIS_STACKS_CALL_MATCHER_H

#include "analysis/stacks/closed_calls.h"
#include "analysis/stacks/legs.h"
#include "decoder/preview.h"

/* Ranges in which every call that enters also leaves, and no other does. */
struct balanced {
	uint32_t start, end;                        /* among the batch's ranges */
	uint32_t instructions_before, instructions; /* the first counts within the run */
	uint32_t calls_start, calls_end;

	/* The caller sets these, for each series of parts that one thread ran in a row. */
	uint32_t thread_start;     /* the series' first part */
	uint32_t thread_calls_end; /* in that part only: the calls_end of the series' last */
};

struct matches {
	VEC(struct balanced) parts;
	VEC(struct closed_call) calls;
};

/* Zeroed is new. */
struct call_matcher {
	struct legs legs;
	VEC(struct open_frame) frames;
	struct matches *matches; /* of the run at hand */
};

/* Adds parts that cover the run. One starts at the cut, or at the end of a path that spans it. */
void call_matcher_run(struct call_matcher *, const struct previewed_run *, uint32_t cut,
		      struct matches *);
void call_matcher_free(struct call_matcher *);

#endif
