/*
 * Works out from the trace how the kernel had patched itself, ahead of the decode, and writes that
 * into the images' code. docs/kernel-patching.md gives the method.
 */
#ifndef DECODER_PATCHING_INFERENCE_H
#define DECODER_PATCHING_INFERENCE_H

#include "decoder/open_sites.h"
#include "decoder/patch_summary.h"
#include "decoder/plan.h"

struct inference {
	struct open_sites open_sites;
	struct patch_summary summary;
};

/* NULL if the trace reaches no code that has tables of patches. Run it once for a set of images. */
struct inference *inference_run(const struct plan *, struct pool *);
void inference_free(struct inference *);

#endif
