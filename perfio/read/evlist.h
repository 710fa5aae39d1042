/* The events that were recorded, their ids and names, and which of them wrote a record. */
#ifndef PERFIO_READ_EVLIST_H
#define PERFIO_READ_EVLIST_H

#include "base/arena.h"
#include "base/error.h"
#include "base/table.h"
#include "base/vec.h"
#include "perfio/event.h"

/* What the kernel's event with some id was opened on. Each is -1 for "any" or if unknown. */
struct evsel_target {
	int cpu, tid;
};

/* Zeroed is empty. */
struct evlist {
	VEC(struct evsel) all;
	size_t id_count;
	struct table by_id;   /* to an index into all */
	struct table targets; /* from an id to its cpu << 32 | tid */
};

bool evlist_add(struct evlist *, struct arena *, struct bytes attr, struct bytes ids,
		struct error *);

/* The bodies of an ID_INDEX record, an EVENT_DESC feature and an EVENT_UPDATE record. */
void evlist_read_id_index(struct evlist *, struct cursor *);
void evlist_read_descriptions(struct evlist *, struct cursor *);
void evlist_read_update(struct evlist *, struct cursor *);

/* Names those that the file did not. */
void evlist_name_rest(struct evlist *, struct arena *);

/* NULL if no evsel has that id. */
const struct evsel *evlist_with_id(const struct evlist *, uint64_t id);

/* Who wrote a kernel record. NULL for a sample with an unknown id, or if there is no evsel. */
const struct evsel *evlist_writer(const struct evlist *, struct bytes record);

struct evsel_target evlist_target(const struct evlist *, uint64_t id);

void evlist_free(struct evlist *);

#endif
