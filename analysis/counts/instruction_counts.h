/* How often each instruction of some binaries ran and branched, in one recording. */
#ifndef ANALYSIS_COUNTS_INSTRUCTION_COUNTS_H
#define ANALYSIS_COUNTS_INSTRUCTION_COUNTS_H

#include "analysis/counts/fallthrough_ranges.h"
#include "base/names.h"

/* The tables go by offset, with a subkey of 0. */
struct binary_counts {
	struct image *image; /* one of those that are this binary */
	struct table executed;
	struct table isa; /* only of AArch32 instructions */
	struct table taken;
	struct table looped; /* to a function's first instruction, by a jump within it */
	struct table cycles; /* each count goes to the last instruction before it */
	VEC(struct taken_branch)
	indirect; /* calls and jumps, but not returns; one may come often */
};

struct instruction_counts {
	VEC(struct binary_counts) binaries; /* in no order */
};

/* Reads the session to its end. `wanted`, unless NULL, is asked once of each image that ran. */
struct instruction_counts instruction_counts_read(const struct session *,
						  bool (*wanted)(void *context, struct image *),
						  void *context);
void instruction_counts_free(struct instruction_counts *);

uint64_t instruction_counts_at(const struct table *, uint64_t offset);

#endif
