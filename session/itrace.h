/* Which samples to make from the trace: perf's --itrace. */
#ifndef SESSION_ITRACE_H
#define SESSION_ITRACE_H

#include <stdint.h>

#include "base/error.h"

struct itrace {
	bool branches;     /* b, c or r */
	bool only_calls;   /* c; with only_returns, both kinds */
	bool only_returns; /* r */
	uint64_t period;   /* i: instructions between samples; 0 for no such samples */
	bool errors;       /* e */
	bool addresses;    /* e, in script's own lines: see analysis/samples/addresses.h */
	uint32_t branch_stack_size, callchain_size;             /* l and g; 0 for none */
	uint32_t added_branch_stack_size, added_callchain_size; /* L and G, on recorded samples */
	uint64_t skip;                                          /* s */

	bool timeless;       /* Z */
	bool trust_stamps;   /* T */
	bool period_is_time; /* the period had a unit of time, but counts instructions all the same
			      */
};

/* Whether it has L or G. */
static inline bool itrace_adds_stacks(const struct itrace *itrace)
{
	return itrace->added_branch_stack_size || itrace->added_callchain_size;
}

/* Adds the letters to what is set. As in perf, several --itrace options add up. */
bool itrace_parse(struct itrace *, const char *letters, struct error *);

/* Whether any letter has said what to make. T, Z and s only say how. */
bool itrace_chooses_samples(const struct itrace *);

/* Chooses branches if nothing is chosen, and refuses letters that would have no effect. */
bool itrace_settle(struct itrace *, struct error *);

#endif
