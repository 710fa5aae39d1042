/* Sorts AUXTRACE and AUX records into their rings, and makes the recording's fragments. */
#ifndef PERFIO_AUX_AUX_SPANS_H
#define PERFIO_AUX_AUX_SPANS_H

#include "perfio/read/event_index.h"
#include "perfio/aux/ring.h"
#include "perfio/aux/units.h"

/* Zeroed is empty. */
struct fragments {
	VEC(struct ring_chunk) chunks;
	VEC(struct ring_span) spans;
	struct table held_rings; /* the keys of those that have a chunk */
	struct table last_stops; /* from a tid to the moment of its latest AUX record */
	bool per_thread, cpu_wide, overwritten;

	struct ring_output out;
	struct bytes joined; /* the spill, mapped */
	uint32_t ring_count;
};

/* number is that of its record in the file. */
void fragments_add_chunk(struct fragments *, const struct trace_chunk *, uint32_t number);

/* An AUX record. They come after all chunks, in order of moment. */
void fragments_add_span(struct fragments *, const struct event *, struct source_target);

bool fragments_finish(struct fragments *, const struct event_index *, const struct units *,
		      struct error *);

void fragments_free(struct fragments *);

#endif
