/* The kernel's records in order of moment. They stay in the file, and are parsed on demand. */
#ifndef PERFIO_READ_EVENT_INDEX_H
#define PERFIO_READ_EVENT_INDEX_H

#include "base/notes.h"
#include "perfio/read/evlist.h"

struct event_entry {
	uint64_t moment;
	const uint8_t *record;
	uint32_t number; /* in the file, from 1 */
	uint16_t evsel;
	uint8_t kind;
};

/* A FINISHED_ROUND record. */
struct round_end {
	uint64_t number, moment;
};

/* Zeroed is empty. */
struct event_index {
	VEC(struct event_entry) entries;
	VEC(struct round_end) rounds; /* in file order */
	struct table periods; /* of samples that read counters: from a number and an evsel */
	uint64_t latest;      /* of all moments */
	size_t sample_count, aux_sample_count;
	bool timed;
};

/* A kernel record or a FINISHED_ROUND. */
void event_index_add(struct event_index *, const uint8_t *record, uint32_t number);

/* Gives each its evsel and moment, and sorts them. What does not parse is dropped with a note. */
void event_index_finish(struct event_index *, const struct evlist *, const char *path,
			struct notes *);

void event_index_get(const struct event_index *, const struct evlist *, size_t at, struct event *);

/* How many rounds ended before the record with that number. */
size_t event_index_round(const struct event_index *, uint64_t number);

void event_index_free(struct event_index *);

#endif
