/* Everything behind a struct recording, and the steps that make it. Private to perfio. */
#ifndef PERFIO_STORE_H
#define PERFIO_STORE_H

#include "base/arena.h"
#include "perfio/aux/aux_spans.h"
#include "perfio/aux/units.h"
#include "perfio/read/build_ids.h"
#include "perfio/read/event_index.h"
#include "perfio/read/sources.h"
#include "perfio/selection.h"
#include "perfio/simpleperf/simpleperf.h"
#include "perfio/snapshot/snapshot.h"

struct store {
	struct recording recording; /* first, so that a pointer to it is one to the store */
	struct features features;
	struct sources sources;
	struct build_ids build_ids;
	struct event_index events;
	struct units units;
	struct aux_spans aux_spans;
	struct simpleperf simpleperf;
	struct snapshot *snapshot; /* or NULL */
	struct selection selection;
	VEC(struct bytes) mappings;
	struct arena arena;
};

static inline const struct store *store_of(const struct recording *recording)
{
	return (const struct store *)recording;
}

#endif
