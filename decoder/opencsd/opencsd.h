/* The OpenCSD engine's state. opencsd.c drives the library, and elements.c takes its output. */
#ifndef DECODER_OPENCSD_OPENCSD_H
#define DECODER_OPENCSD_OPENCSD_H

#include <opencsd/c_api/opencsd_c_api.h>

#include "decoder/engine.h"

/* Older than the version that is known to take all of ETE and Armv8.1-M. */
#define OPENCSD_IS_OLD (OCSD_VER_NUM < 0x010800)

/* The elements that a speculating unit has yet to commit or cancel. The count is an upper bound. */
struct uncommitted {
	uint64_t count;
	uint64_t atoms;   /* a bit for each that may be an atom, the newest in bit 0 */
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
	bool cancelled; /* ETMv3: an exception cancelled an instruction, and none has run since */
	bool off_path;  /* the library is on a path that the trace has contradicted */
	struct uncommitted pending;
};

/* Sees a packet, in the library's struct for the protocol, and may change it. Not for PTM. */
void opencsd_monitor_packet(struct opencsd *, void *packet);

/* Returns false if the library must pause for a change of view. */
bool opencsd_take_element(struct opencsd *, uint64_t position, const ocsd_generic_trace_elem *);

#endif
