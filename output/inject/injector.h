/* Writes the samples that are made from trace as a perf.data, among the recording's own records. */
#ifndef OUTPUT_INJECT_INJECTOR_H
#define OUTPUT_INJECT_INJECTOR_H

#include "analysis/samples/sampler.h"
#include "base/output.h"

struct injection {
	struct output *output; /* the caller commits it */
	bool strip;            /* leave out the recording's own events, but not its side-band */
	const char *jit_root;  /* under which JIT code is written as files; NULL for none */
};

/* The sampling's event_kinds is not used. */
bool injector_run(const struct sampling *, const struct injection *, struct error *);

#endif
