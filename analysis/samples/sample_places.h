/*
 * Where in the trace the recording's own samples were taken, if the trace is not in kernel time.
 * Where an AUX span has as many interrupts of a thread at an address as samples, they pair up in
 * order. Otherwise a sample is put at the interrupt or, if there are too few, the run of its
 * address that is nearest in estimated time. Nothing is estimated where trace was lost.
 */
#ifndef ANALYSIS_SAMPLES_SAMPLE_PLACES_H
#define ANALYSIS_SAMPLES_SAMPLE_PLACES_H

#include "base/vec.h"
#include "decoder/decoder.h"

struct sample_place {
	uint64_t step; /* the decoder's ranges and exceptions, counted from 1 */
	size_t event;
};

struct sample_places {
	VEC(struct sample_place) list; /* by step */
};

/* Decodes the trace with a twin of the decoder. Notes how many places are uncertain. */
struct sample_places sample_places_find(const struct recording *, const struct decoder *,
					struct notes *);

#endif
