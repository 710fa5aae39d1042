/* Cuts a chunk into segments: parts of one thread's trace in which the code stays the same. */
#ifndef DECODER_VERSIONS_SEGMENTER_H
#define DECODER_VERSIONS_SEGMENTER_H

#include "decoder/plan.h"
#include "decoder/protocol/packet.h"

struct segment {
	int tid;            /* in the trace, or -1 */
	struct bytes bytes; /* with the address that follows, which tests the code before it */
	struct packet_parser parser; /* at the start of bytes */
	uint64_t position;           /* of its first packet that runs code */

	/* From timestamps in kernel time, which stand for a whole tick of their counter. */
	uint64_t since, since_tick_end, until;

	bool follows;      /* the chunk's segment before it is the same thread's */
	bool after_kernel; /* an exception or a gap came since that one */
	bool in_kernel;    /* it runs above EL0 */
	bool stamped;      /* `since` is from after the last exception or gap */
	uint64_t resume;   /* where it came to user space, or 0 */

	uint64_t return_address; /* of the exception that ends it, or 0 */
	enum exception exception;
};

enum segment_length {
	SEGMENTS_UNWANTED,
	SEGMENTS_LONG,  /* from one exception or gap to the next */
	SEGMENTS_SHORT, /* from one address to the next */
};

struct segment_sink {
	enum segment_length (*wants)(struct segment_sink *, int tid);
	void (*take)(struct segment_sink *, const struct segment *);
};

struct segmenter;

struct segmenter *segmenter_new(const struct plan *, const struct trace_chunk *,
				struct segment_sink *);
void segmenter_free(struct segmenter *);

/* Reads on to the first timestamp later than `stamp`, and gives it; 0 at the end of the chunk. */
uint64_t segmenter_run(struct segmenter *, uint64_t stamp);

#endif
