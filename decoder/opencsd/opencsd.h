/* The OpenCSD engine's state. opencsd.c feeds the library, and elements.c takes its output. */
#ifndef DECODER_OPENCSD_OPENCSD_H
#define DECODER_OPENCSD_OPENCSD_H

#include "decoder/engine.h"
#include "decoder/opencsd/client.h"

struct opencsd {
	struct engine engine;
	const struct trace_unit *unit;
	struct opencsd_client *client; /* NULL before the first A-sync, and after a crash */
	bool unsupported, paused;

	uint64_t first, end; /* elements from packets outside these positions are another slice's */
	bool view_is_stale;

	/* The library walks whatever code it is given, so its ranges are tested here. */
	const struct block *last; /* of the last range, if the walk has gone on unbroken */
	uint64_t last_address;    /* of that range's last instruction */
	struct image *last_image; /* outlasts a discontinuity */
	uint64_t expected;        /* where it leads, or 0 if the trace will say */
	uint64_t return_address;  /* of the exception that it is walking up to, or 0 */
	uint64_t given_address;   /* before that exception, if no range has started there */
	bool off_path;            /* the library is on a path that the trace has contradicted */
	struct absence skipped;   /* code since the last gap or missed return, if has_skipped */
	bool has_skipped;
};

void opencsd_take_element(struct opencsd *, uint64_t position, const struct element *);

/* Tracing stops. If the trace gave no last address, the code may say where the last range led. */
void opencsd_note_next_address(struct opencsd *);

/* The trace counts on an entry of the return stack, and there is none. */
void opencsd_miss_return(struct opencsd *, uint64_t position);

#endif
