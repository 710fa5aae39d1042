/* How often each of a worker's paths has run, since it last forgot them. */
#ifndef ANALYSIS_COUNTS_PATH_COUNTS_H
#define ANALYSIS_COUNTS_PATH_COUNTS_H

#include "base/vec.h"
#include "decoder/preview.h"

/* By the path's number. Zeroed is empty. Release with vec_free. */
typedef VEC(uint64_t) path_counts;

/* Counts the run's paths. `loose` is given the ranges between them, some at a time. */
static inline __attribute__((always_inline)) void
path_counts_add(path_counts *counts, const struct previewed_run *run,
		void (*loose)(void *context, const struct range *, uint32_t count), void *context)
{
	vec_extend(counts, run->path_count);
	uint64_t *items = counts->items;
	uint32_t at = run->start;
	for (const struct path_use *use = run->uses, *end = run->uses_end; use < end; use++) {
		if (at < use->start)
			loose(context, run->ranges + at, use->start - at);
		items[use->path.number]++;
		at = use->start + use->path.count;
	}
	if (at < run->end)
		loose(context, run->ranges + at, run->end - at);
}

static inline uint64_t path_counts_of(const path_counts *counts, const struct path *path)
{
	return path->ref.number < counts->count ? counts->items[path->ref.number] : 0;
}

#endif
