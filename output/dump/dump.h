/* Lists the frames and packets of an AUX span, each with its file offset. It needs no code. */
#ifndef OUTPUT_DUMP_DUMP_H
#define OUTPUT_DUMP_DUMP_H

#include "base/output.h"
#include "base/text.h"
#include "perfio/recording.h"

struct dump {
	const struct recording *recording;
	bool frames, packets;
	uint64_t first, last; /* only what starts at these offsets, both included */

	/* Whether to show the bytes with that ID. The unit is NULL if none has it. */
	bool (*wants)(const struct dump *, const struct aux_span *, const struct trace_unit *,
		      uint8_t trace_id);

	struct output *output;
	struct text heading; /* printed before the next line, if there is one */
	struct text line;
	bool failed;
	struct error failure;
};

/* Starts a line with the offset. NULL if that is not wanted, or output has failed. */
struct text *dump_begin_line(struct dump *, uint64_t offset);
void dump_end_line(struct dump *);

/* The offset is what to call its first byte. */
void dump_aux_span(struct dump *, const struct aux_span *, uint64_t offset);

#endif
