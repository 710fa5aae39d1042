/* Where every byte of the trace went. */
#ifndef DECODER_LOSS_H
#define DECODER_LOSS_H

#include "binaries/image.h"

/* session/remedy.c has the words. Add new ones at the end: --itrace=e shows the numbers. */
enum loss_cause {
	LOSS_BEFORE_SYNC,
	LOSS_OVERFLOW,
	LOSS_TRUNCATED,
	LOSS_NO_MAPPING,
	LOSS_BINARY_NOT_FOUND,
	LOSS_BUILD_ID_MISMATCH,
	LOSS_CODE_DISAGREES,
	LOSS_AMBIGUOUS,
	LOSS_MALFORMED,
	LOSS_UNKNOWN_TRACE_ID,
	LOSS_UNSUPPORTED,
	LOSS_PATH_NOT_TRACED,
	LOSS_UNKNOWN_THREAD,
	LOSS_REPEATED,
	LOSS_OPENCSD_FAILED,
	LOSS_UNDECIDED_PATCH,
	LOSS_GUEST,
	LOSS_CAUSE_COUNT,
};

struct loss {
	enum loss_cause cause;
	struct image *image; /* at fault, or NULL */
	uint64_t bytes;      /* of the trace in the file; 0 if the trace never reached it */
	uint64_t count;      /* how often it happened */
	uint64_t address;    /* the lowest at which it did, or 0 */
};

/* Adds the bytes and the count, and keeps the lower address. */
void loss_add(struct loss *, const struct loss *more);

/* Once decoding has ended, decoded, padding and the bytes of all losses sum to total. */
struct ledger {
	uint64_t total;
	uint64_t decoded;
	uint64_t padding;      /* frame overhead, filler, and trace that selection_skips */
	uint64_t unsaved;      /* not in total: bytes that sinks wrote but the file does not hold */
	uint64_t unmeasured;   /* how often trace was lost before any record gave its size */
	uint64_t instructions; /* that were decoded */
	uint64_t unattributed; /* instructions decoded whose thread or name is not certain */
	const struct loss *losses; /* most bytes first */
	size_t loss_count;
};

#endif
