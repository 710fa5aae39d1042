/*
 * Finds the way on from a patch site that the trace leaves undecided. The paths from both of its
 * instructions are walked side by side, as in an NFA, until one is left or they have met.
 */
#ifndef DECODER_NATIVE_REJOIN_H
#define DECODER_NATIVE_REJOIN_H

#include "decoder/locator.h"

enum {
	REJOIN_MOST_PATHS = 8
};

struct rejoin {
	unsigned count; /* 0 if no paths are being walked */
	uint64_t addresses[REJOIN_MOST_PATHS];
};

/* Moves every path on by an atom. True, with no paths left, if what runs next is certain again. */
bool rejoin_take_atom(struct rejoin *, struct locator *, bool taken, uint64_t *next);

#endif
