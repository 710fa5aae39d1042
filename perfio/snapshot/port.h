/* Trace as a sink holds it, or as a port (TPIU) sends it and a probe stores it. */
#ifndef PERFIO_SNAPSHOT_PORT_H
#define PERFIO_SNAPSHOT_PORT_H

#include "base/error.h"
#include "perfio/trace.h"

enum framing {
	FRAMING_FRAMES, /* the formatter's, perhaps with a port's syncs and half syncs among them */
	FRAMING_RAW,    /* one source's bytes */
	FRAMING_DSTREAM, /* frames, and the words that a DSTREAM probe adds to each block */
	FRAMING_COUNT,
};

/* As an ini file names them. */
extern const char *const framing_formats[FRAMING_COUNT];

/*
 * Makes the AUX span of the buffer with that index. If bytes must be taken out, the rest goes to a
 * mapping, `copy`, for the caller to unmap; else that is empty.
 */
bool port_read_buffer(struct bytes, enum framing, uint32_t index, struct aux_span *,
		      struct bytes *copy, struct error *);

bool port_has_sync(struct bytes);

#endif
