/* A depth-first search for every path through the flow graph that explains an atom sequence. */
#ifndef DECODER_PATCHING_PATH_SEARCH_H
#define DECODER_PATCHING_PATH_SEARCH_H

#include "decoder/patching/atom_sequence.h"
#include "decoder/patching/flow_graph.h"

enum {
	KEPT_CALLS = 8
};

/* The innermost calls that a path has made and not returned from. */
struct open_calls {
	unsigned top, depth;
	uint64_t returns[KEPT_CALLS];
};

struct finished_path {
	size_t first_literal, end_literal;
	uint64_t branches;
	bool likely; /* it ends as the calling convention has it */
	struct open_calls calls;
};

enum address_fact {
	ADDRESS_REACHED,    /* a sequence ends there */
	ADDRESS_AFTER_CALL, /* a sequence that has one path makes a call that returns there */
};

struct path_search {
	struct flow_graph graph;
	struct table addresses; /* of all sequences so far; the subkey is an enum address_fact */

	/* The result, as a constraint. */
	literal_list terms;
	bool one_path;

	const struct atom_sequence *sequence;
	bool has_return_stack;
	literal_list assumed;
	VEC(uint8_t) values; /* by variable: 1 + the value that is assumed, or 0 */
	VEC(struct finished_path) finished;
	literal_list literals; /* theirs */
	int64_t steps_left;
};

/*
 * Leaves no terms where the sequence says nothing of any variable: it meets none, no path fits, or
 * there are too many to try.
 */
void path_search_run(struct path_search *, const struct trace_unit *, const struct space *,
		     const struct atom_sequence *);

void path_search_free(struct path_search *);

#endif
