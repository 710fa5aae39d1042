/* Calls that entered and left within a shortcut. No cycles or time passed in them. */
#ifndef ANALYSIS_STACKS_CLOSED_CALLS_H
#define ANALYSIS_STACKS_CLOSED_CALLS_H

#include "analysis/stacks/callstack.h"

enum closed_call_kind {
	CLOSED_PLAIN,
	CLOSED_TAIL,        /* it takes the place of the call that ends at its start */
	CLOSED_TAIL_WITHIN, /* the same, but not at its function's start */
};

struct closed_call {
	uint32_t function : 30; /* by a worker's number */
	uint32_t kind : 2;
	uint32_t start, end; /* in instructions, from the origin */
};

/* They are above the thread's top frame, and in the order in which they entered. */
struct closed_calls {
	const struct closed_call *items;
	size_t count;
	uint64_t origin; /* among the thread's instructions */

	/* By the worker's number: its functions, and the stacks' copies of those that have run. */
	const struct function *const *originals;
	const struct function **copies;
	struct functions *functions;
};

static inline const struct function *closed_call_function(const struct closed_calls *calls,
							  const struct closed_call *call)
{
	const struct function **copy = &calls->copies[call->function];
	return *copy
		   ? *copy
		   : (*copy = functions_adopt(calls->functions, calls->originals[call->function]));
}

/* A listener that has them enter and leave the sink after all, but with no `from` and a rough
 * offset. */
closed_calls_listener closed_calls_replay;

#endif
