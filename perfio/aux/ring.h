/* Cuts what the file holds of one AUX ring into AUX spans, where its AUX records say. */
#ifndef PERFIO_AUX_RING_H
#define PERFIO_AUX_RING_H

#include "base/spill.h"
#include "base/vec.h"
#include "perfio/aux/auxtrace.h"
#include "perfio/format.h"
#include "perfio/trace.h"

/* An AUXTRACE buffer, and the part of the ring that is taken from it. */
struct held_buffer {
	struct auxtrace held;
	uint64_t ring_key;
	uint64_t start, end;  /* [start, end), in the ring */
	uint32_t number;      /* of its record in the file */
	uint64_t until, time; /* estimates, for bytes that have no AUX record */
};

/* What an AUX record says. */
struct aux_record {
	struct aux_span model; /* all but where its bytes are */
	uint64_t ring_key;
	uint64_t start, end;
};

struct ring {
	struct aux_span model;       /* for bytes that have no AUX record */
	struct held_buffer *buffers; /* by offset */
	size_t buffer_count;
	const struct aux_record *records; /* by start */
	size_t record_count;
};

/* An AUX span whose bytes came from several AUXTRACE buffers, and are in the spill. */
struct ring_join {
	size_t aux_span;
	uint64_t spill_offset;
};

struct ring_output {
	VEC(struct aux_span) aux_spans;
	VEC(struct ring_join) joins;
	struct spill spill;
	uint64_t undescribed; /* bytes that have no AUX record */
	bool offsets_clash;   /* some ring has different bytes at one offset */
};

/* Adds the ring's AUX spans, oldest first. It changes the AUXTRACE buffers. */
bool ring_cut(const struct ring *, struct ring_output *, struct error *);

#endif
