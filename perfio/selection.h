/* Narrows a recording to some of its trace. */
#ifndef PERFIO_SELECTION_H
#define PERFIO_SELECTION_H

#include "perfio/recording.h"

/* Zeroed is all of it. */
struct selection {
	const char *buffer; /* of an Arm snapshot, or NULL */
	bool has_trace_id;
	uint8_t trace_id;
};

/* Call it before the recording is shared. Fails, listing what there is, if nothing matches. */
bool selection_apply(struct recording *, const struct selection *, struct error *);

/* Whether the bytes with that ID are passed over on purpose: not selected, or not of a core. */
bool selection_skips(const struct recording *, const struct aux_span *, uint8_t trace_id);

#endif
