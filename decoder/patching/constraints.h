/*
 * What the trace says about the causes of patches. Each cause is a Boolean variable, and each atom
 * sequence is a constraint in disjunctive normal form: one term for each path that explains it.
 */
#ifndef DECODER_PATCHING_CONSTRAINTS_H
#define DECODER_PATCHING_CONSTRAINTS_H

#include <stdbool.h>

#include "base/vec.h"

enum value {
	VALUE_FALSE,
	VALUE_TRUE,
	VALUE_UNKNOWN,
	VALUE_FLIPS, /* it was both, at different times */
};

/* A literal is a variable's number, doubled, plus its value. */
enum {
	TERM_END, /* in place of a literal */

	/* Two soft variables that are false. A term has one of them true if: */
	BREAKS_CONVENTION, /* its last branch goes where the calling convention does not allow */
	UNEXPLAINED,       /* it stands for no path at all */

	FIRST_VARIABLE,
};

static inline uint32_t literal_of(uint32_t variable, bool value)
{
	return variable * 2 + value;
}

struct constraint {
	bool one_path; /* all terms run the same addresses, with only barriers moved */
	uint32_t size;
	uint32_t literals[]; /* term after term */
};

typedef VEC(uint32_t) literal_list;

struct variable {
	uint8_t value;   /* enum value */
	uint8_t earlier; /* its value in a copy of memory from before the trace, or VALUE_UNKNOWN */
	bool may_flip;
	bool soft; /* its value is given, and a term that denies it is only less likely */
	bool met;  /* a path that the values allow depends on it */
};

/*
 * Lists the literals that are in every term which the variables' values allow, less those of
 * variables that have a value. False if they allow no term. With `likely`, only the terms that deny
 * the fewest soft variables count.
 */
bool constraint_implies(const struct constraint *, const struct variable *, bool likely,
			literal_list *);

/*
 * Whether the values of keys rule out every term that keeps the calling convention, or every term
 * at all, where other values of them would not.
 */
bool constraint_doubts_keys(const struct constraint *, const struct variable *);

/* Unit propagation, with as few flips as explain the constraints. Sets each value, and `met`. */
void constraints_solve(const struct constraint *const *, size_t count, struct variable *,
		       size_t variable_count);

#endif
