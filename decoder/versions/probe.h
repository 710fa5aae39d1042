/* Reads the ends of a few chunks, to learn what the recording's metadata leaves out or gets wrong.
 */
#ifndef DECODER_VERSIONS_PROBE_H
#define DECODER_VERSIONS_PROBE_H

#include "decoder/plan.h"

struct probe {
	/* Converted by TIME_CONV, the timestamps lie where the records say that the trace ran. */
	bool stamps_fit;

	/* No context names a thread: in a PID namespace the driver turns that off, unasked. */
	bool lacks_tids;

	/* All contexts have one ID, also across a switch: the kernel does not keep the tid there.
	 */
	bool has_stuck_id;
};

/* The chunks must have their `started`. */
struct probe probe_trace(const struct plan *);

#endif
