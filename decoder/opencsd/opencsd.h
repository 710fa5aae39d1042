/* The OpenCSD engine's state, shared by the code that drives the library and that takes its output.
 */
#ifndef DECODER_OPENCSD_OPENCSD_H
#define DECODER_OPENCSD_OPENCSD_H

#include <opencsd/c_api/opencsd_c_api.h>

#include "decoder/engine.h"

/* Older than the version that is known to take all of ETE and Armv8.1-M. */
#define OPENCSD_IS_OLD (OCSD_VER_NUM < 0x010800)

/* The elements that a speculating unit has yet to commit or cancel. It may count too many. */
struct pending {
	uint64_t count;
	uint64_t atoms;   /* which may be one, the newest in bit 0 */
	bool address_due; /* for the newest, which is an exception or a Q element */
};

struct opencsd {
	struct engine engine;
	dcd_tree_handle_t tree;
	const struct trace_unit *unit;

	uint64_t origin;     /* the position of the library's index 0; its indexes have 32 bits */
	uint64_t first, end; /* elements from packets outside these positions are another slice's */
	bool view_is_stale;
	uint64_t code_read; /* in bytes, since the last element */

	/* The library walks whatever code it is given, so its ranges are tested here. */
	uint64_t expected;       /* where the last range leads, or 0 if the trace will say */
	uint64_t return_address; /* of the exception that it is walking up to, or 0 */
	uint64_t given_address;  /* of a packet that the library has not walked on from, or 0 */
	bool return_address_due;
	bool cancelled; /* ETMv3: an exception has, and only branches have come since */
	bool astray;    /* on a path that the trace has contradicted */
	struct pending pending;
};

/* Takes the library's own struct for the unit's protocol, and may change it. Not for PTM. */
void opencsd_watch_packet(struct opencsd *, void *packet);

/* Returns false if the library must pause for a change of view. */
bool opencsd_take_element(struct opencsd *, uint64_t position, const ocsd_generic_trace_elem *);

#endif
