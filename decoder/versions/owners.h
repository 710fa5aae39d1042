/*
 * Whose trace a chunk is, as far as the records say. An AUX record names only the thread that
 * stopped the sink. Its span holds others' trace too if related threads swapped their perf contexts
 * at a switch, which leaves the trace unit on, or if other CPUs wrote to the same sink.
 */
#ifndef DECODER_VERSIONS_OWNERS_H
#define DECODER_VERSIONS_OWNERS_H

#include "decoder/plan.h"

/* Sets each chunk's started, owner and owner_guessed. */
void owners_find(struct plan *);

#endif
