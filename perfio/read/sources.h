/* The events that were recorded, their ids and names, and which of them wrote a record. */
#ifndef PERFIO_READ_SOURCES_H
#define PERFIO_READ_SOURCES_H

#include "base/arena.h"
#include "base/error.h"
#include "base/table.h"
#include "base/vec.h"
#include "perfio/event.h"

/* What the kernel's event with some id was opened on. Each is -1 for "any" or if unknown. */
struct source_target {
	int cpu, tid;
};

/* Zeroed is empty. */
struct sources {
	VEC(struct event_source) all;
	size_t id_count;
	struct table by_id;   /* to an index into all */
	struct table targets; /* from an id to its cpu << 32 | tid */
};

bool sources_add(struct sources *, struct arena *, struct bytes attr, struct bytes ids,
		 struct error *);

/* The bodies of an ID_INDEX record, an EVENT_DESC feature and an EVENT_UPDATE record. */
void sources_read_id_index(struct sources *, struct cursor *);
void sources_read_descriptions(struct sources *, struct cursor *);
void sources_read_update(struct sources *, struct cursor *);

/* Names those that the file did not. */
void sources_name_rest(struct sources *, struct arena *);

/* NULL if no source has that id. */
const struct event_source *sources_with_id(const struct sources *, uint64_t id);

/* Who wrote a kernel record. NULL for a sample with an unknown id, or if there is no source. */
const struct event_source *sources_writer(const struct sources *, struct bytes record);

struct source_target sources_target(const struct sources *, uint64_t id);

void sources_free(struct sources *);

#endif
