/* Cuts a chunk's packets into the atoms that lie between one address and the next. */
#ifndef DECODER_PATCHING_ATOM_SEQUENCE_H
#define DECODER_PATCHING_ATOM_SEQUENCE_H

#include "decoder/plan.h"

enum {
	ATOM_SEQUENCE_LONGEST = 1 << 16, /* a longer one is cut there */
};

enum sequence_end {
	SEQUENCE_CUT,          /* nothing is known of what came next */
	SEQUENCE_AT_ADDRESS,   /* the last atom led to `target` */
	SEQUENCE_AT_EXCEPTION, /* then straight code ran up to `target` */
};

struct atom_sequence {
	uint64_t start, target;
	enum sequence_end end;
	uint32_t count;
	const uint64_t *atoms; /* the oldest is bit 0 of the first; bits past the last are 0 */
	int tid;               /* in the trace, or -1 */
	uint8_t exception_level;
	uint64_t position; /* just after the packet that gave `start` */
};

static inline bool atom_sequence_at(const struct atom_sequence *sequence, uint32_t index)
{
	return sequence->atoms[index / 64] >> index % 64 & 1;
}

struct sequence_sink {
	void (*sequence)(struct sequence_sink *, const struct atom_sequence *);
	void (*timestamp)(struct sequence_sink *, uint64_t stamp); /* may be NULL */
	const _Atomic bool *stop;                                  /* looked at now and then */
	uint64_t lowest; /* sequences that start below this are passed over */
	bool skips_el1;  /* and so are those of guests */
};

/* The chunk must be of a unit that the native engine supports. */
void atom_sequences_read(const struct plan *, const struct trace_chunk *, struct sequence_sink *);

#endif
