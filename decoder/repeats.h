/*
 * Finds the AUX spans that hold an earlier one's bytes again. Linux stops a shared ETR to drain it,
 * and releases it a moment later. A CPU that starts in between finds it in use and leaves it
 * stopped: its trace is lost, and the next drain copies the old bytes.
 */
#ifndef DECODER_REPEATS_H
#define DECODER_REPEATS_H

#include "perfio/recording.h"

enum repeat {
	REPEAT_NONE,
	REPEAT_ORIGINAL, /* trace was lost after it */
	REPEAT_COPY,
};

/* One for each AUX span. The caller frees it. */
enum repeat *repeats_find(const struct recording *);

#endif
