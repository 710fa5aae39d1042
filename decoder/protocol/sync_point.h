/*
 * A sync point is an A-sync and a Trace Info packet, with the address and the context that follow.
 * They restate all that a decoder needs, so trace can be split there and decoded in parallel.
 */
#ifndef DECODER_PROTOCOL_SYNC_POINT_H
#define DECODER_PROTOCOL_SYNC_POINT_H

#include "perfio/trace.h"

/* A sync point is judged on this many bytes from its start. */
enum {
	SYNC_POINT_LOOKAHEAD = 256
};

/* The earlier slice runs on to the end, and the later one sets itself up from the start. */
struct sync_point {
	size_t start;        /* of its A-sync */
	size_t end;          /* after its first address and context */
	uint64_t next_stamp; /* the first timestamp after the end, if one is near; else 0 */
};

/* The first sync point that starts at `from` or later and has all its lookahead. */
bool sync_point_find(const struct trace_unit *, enum tid_source, struct bytes, size_t from,
		     struct sync_point *);

#endif
