/* brstackinsn: the instructions that ran from a sample's oldest branch up to the sample. */
#ifndef OUTPUT_SCRIPT_BRANCH_WALK_H
#define OUTPUT_SCRIPT_BRANCH_WALK_H

#include "analysis/samples/sample.h"
#include "base/vec.h"

struct walked_instruction {
	struct location at;
	struct bytes code;           /* empty stands for instructions that are not known */
	const struct branch *branch; /* that it took, or NULL */
};

typedef VEC(struct walked_instruction) walked_list;

/* Replaces the list's contents, oldest first. A branch stack does not say which AArch32 code is
 * Thumb, so only A64 is listed. */
void branch_walk(const struct sample *, walked_list *);

#endif
