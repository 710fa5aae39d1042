/* For work on ranges that needs no order, done while they are in the decoding core's cache. */
#ifndef DECODER_PREVIEW_H
#define DECODER_PREVIEW_H

#include "decoder/paths.h"

/* A run before the merge. Most of its ranges lie in paths, which can be counted as a whole. */
struct previewed_run {
	const struct trace_unit *unit;
	struct range *ranges; /* the batch's. With decoder_fill_lazily, paths are holes. */
	uint32_t start, end;  /* of the run, among them */
	const struct path_use *uses, *uses_end;
	struct path_store *store;
	size_t path_count; /* their numbers are below it */
};

static inline void previewed_run_fill(const struct previewed_run *run, const struct path_use *use)
{
	path_expand(path_at(run->store, use->path.place), use->address, run->ranges + use->start);
}

/* A worker is below decoder_worker_count, and has one call at a time. */
struct preview {
	void (*look)(void *context, unsigned worker, const struct previewed_run *);

	/* The worker's paths are about to go. This comes after the last run too. */
	void (*forget)(void *context, unsigned worker, const struct paths *);
	void *context;
};

#endif
