/* What a sample says about an instruction or a branch, in perf's terms. */
#ifndef ANALYSIS_SAMPLES_BRANCH_H
#define ANALYSIS_SAMPLES_BRANCH_H

#include "analysis/samples/sample.h"

/* Of the range's last instruction. `next` is the range that ran after it, or NULL. */
uint32_t branch_flags(const struct range *, const struct range *next);

/* Of an exception that came after the range. */
uint32_t branch_exception_flags(const struct range *, enum exception);

/* Of a return from an exception to that range, which may be NULL. */
uint32_t branch_exception_return_flags(const struct range *next);

/* Sets what a sample says about the instruction that many bytes into the range. */
void branch_describe_instruction(struct sample *, const struct range *, uint32_t distance);

/* The same for a branch from the range to `next`, which may be NULL. */
void branch_describe(struct sample *, const struct range *, const struct range *next);

/* Most are never read, so their blocks are looked at only then. */
struct stacked_branch {
	struct range from, to;
};

/* The newest branches of a stream or a thread. */
struct branch_stack {
	struct stacked_branch *entries; /* size of them, made on first use */
	uint32_t size, count, newest;
};

void branch_stack_push(struct branch_stack *, const struct range *from, const struct range *to);

/* Pushes the branches between the ranges from first to last, reading only those that stay. */
void branch_stack_push_all(struct branch_stack *, const struct range *first,
			   const struct range *last);

/* Newest first. Gives how many. */
uint32_t branch_stack_copy(const struct branch_stack *, struct branch *out);

#endif
