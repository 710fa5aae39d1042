/* Cuts what the file holds of one AUX ring into fragments, at the spans that AUX records give. */
#ifndef PERFIO_AUX_RING_H
#define PERFIO_AUX_RING_H

#include "base/vec.h"
#include "perfio/read/builder.h"
#include "base/spill.h"

/* A chunk, and the part of the ring that is taken from it. */
struct ring_chunk {
	struct trace_chunk held;
	uint64_t ring_key;
	uint64_t start, end;  /* [start, end), in the ring */
	uint32_t number;      /* of its record in the file */
	uint64_t until, time; /* estimates, for bytes that have no AUX record */
};

/* What an AUX record says. */
struct ring_span {
	struct fragment model; /* all but where its bytes are */
	uint64_t ring_key;
	uint64_t start, end;
};

struct ring {
	struct fragment model;     /* for bytes that have no AUX record */
	struct ring_chunk *chunks; /* by offset */
	size_t chunk_count;
	const struct ring_span *spans; /* by start */
	size_t span_count;
};

/* A fragment whose bytes came from several chunks, and are in the spill. */
struct ring_join {
	size_t fragment;
	uint64_t spill_offset;
};

struct ring_output {
	VEC(struct fragment) fragments;
	VEC(struct ring_join) joins;
	struct spill spill;
	uint64_t undescribed; /* bytes that have no AUX record */
	bool offsets_clash;   /* some ring has different bytes at one offset */
};

/* Adds the ring's fragments, oldest first. It changes the chunks. */
bool ring_cut(const struct ring *, struct ring_output *, struct error *);

#endif
