/* What the trace showed of how the kernel had patched itself. */
#ifndef DECODER_PATCH_SUMMARY_H
#define DECODER_PATCH_SUMMARY_H

#include <stdbool.h>

#include "base/vec.h"

/* Of the causes that the traced code depends on. */
struct patch_counts {
	uint32_t on, off, flipped, undecided;
};

enum {
	PATCH_SUMMARY_CAPABILITIES,
	PATCH_SUMMARY_STATIC_KEYS,
	PATCH_SUMMARY_FTRACE_SITES,
	PATCH_SUMMARY_CAUSES,
};

struct patch_summary {
	struct patch_counts counts[PATCH_SUMMARY_CAUSES];
	bool any;        /* some count is not 0 */
	bool from_files; /* some code is not from memory: what does not branch may be the file's */
	VEC(const char *) flipped; /* the keys, and the functions whose tracing did; sorted */
};

#endif
