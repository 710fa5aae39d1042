/* What the trace showed of how the kernel had patched itself. */
#ifndef DECODER_PATCH_SUMMARY_H
#define DECODER_PATCH_SUMMARY_H

#include <stdbool.h>

#include "base/vec.h"

/* Of the causes that the traced code depends on. */
struct patch_counts {
	uint32_t on, off, flipped, undecided;
};

struct patch_summary {
	struct patch_counts capabilities, static_keys, ftrace_sites;
	bool from_files; /* some code is not from memory: what does not branch may be the file's */
	VEC(const char *) flipped; /* the keys, and the functions whose tracing did; sorted */
};

#endif
