/* Everything behind a struct recording. Private to perfio. */
#ifndef PERFIO_STORE_H
#define PERFIO_STORE_H

#include "base/arena.h"
#include "perfio/aux/aux_spans.h"
#include "perfio/aux/units.h"
#include "perfio/read/build_ids.h"
#include "perfio/read/event_index.h"
#include "perfio/read/evlist.h"
#include "perfio/simpleperf/simpleperf.h"
#include "perfio/snapshot/snapshot.h"

struct store {
	struct recording recording; /* first, so that a pointer to it is one to the store */
	struct features features;
	struct evlist evlist;
	struct build_ids build_ids;
	struct event_index events;
	struct units units;
	struct aux_spans aux_spans;
	struct simpleperf simpleperf;
	struct snapshot *snapshot; /* or NULL */
	bool one_trace_id;         /* only the trace of `trace_id` was selected */
	uint8_t trace_id;
	VEC(struct bytes) mappings;
	struct arena arena;
};

static inline const struct store *store_of(const struct recording *recording)
{
	return (const struct store *)recording;
}

#endif
