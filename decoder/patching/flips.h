/*
 * Places the flips of keys. A sequence that fits one value alone has that value. One that fits both
 * has the value of the nearest that decide, before and after it on any CPU, if those two agree.
 */
#ifndef DECODER_PATCHING_FLIPS_H
#define DECODER_PATCHING_FLIPS_H

#include "decoder/key_changes.h"
#include "decoder/patching/constraints.h"

/* An atom sequence whose constraint has a variable that flips. */
struct occurrence {
	struct trace_place place;
	uint64_t earliest, latest; /* when it ran, by any clock that all CPUs share */
	const struct constraint *constraint;
};

bool flips_concern(const struct constraint *, const struct variable *);

/* Reorders the occurrences. The variables are as they were when it returns. */
void flips_place(struct occurrence *, size_t count, struct variable *, struct key_changes *);

#endif
