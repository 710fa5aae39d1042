/*
 * Where in the trace the recording's own samples were taken, if the trace is not in kernel time.
 * A sample is put at its thread's next interrupt at its address. Without one, it is put at the run
 * of that address that is nearest in estimated time.
 */
#ifndef REPORT_SAMPLE_PLACES_H
#define REPORT_SAMPLE_PLACES_H

#include "base/vec.h"
#include "decoder/decoder.h"

struct sample_place {
	uint64_t step; /* the decoder's ranges and exceptions, counted from 1 */
	size_t event;
};

struct sample_places {
	VEC(struct sample_place) list; /* by step */
};

/* Decodes the trace with a twin of the decoder. Notes how many samples have no interrupt.
 */
struct sample_places sample_places_find(const struct recording *, const struct decoder *,
					struct notes *);

#endif
