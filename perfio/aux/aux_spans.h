/* Sorts AUXTRACE and AUX records into their rings, and makes the recording's AUX spans. */
#ifndef PERFIO_AUX_AUX_SPANS_H
#define PERFIO_AUX_AUX_SPANS_H

#include "perfio/aux/ring.h"
#include "perfio/aux/units.h"
#include "perfio/read/event_index.h"

/* Zeroed is empty. */
struct aux_spans {
	VEC(struct held_buffer) buffers;
	VEC(struct aux_record) records;
	struct table held_rings; /* the keys of those that have an AUXTRACE buffer */
	struct table last_stops; /* from a tid to the moment of its latest AUX record */
	bool per_thread, cpu_wide, overwritten;

	struct ring_output out;
	struct bytes joined; /* the spill, mapped */
	uint32_t ring_count;
};

/* number is that of its record in the file. */
void aux_spans_add_buffer(struct aux_spans *, const struct auxtrace *, uint32_t number);

/* An AUX record. They come after all AUXTRACE buffers, in order of moment. */
void aux_spans_add_record(struct aux_spans *, const struct event *, struct evsel_target);

bool aux_spans_finish(struct aux_spans *, const struct event_index *, const struct units *,
		      struct error *);

void aux_spans_free(struct aux_spans *);

#endif
