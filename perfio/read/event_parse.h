/* Parses the kernel's records. */
#ifndef PERFIO_READ_EVENT_PARSE_H
#define PERFIO_READ_EVENT_PARSE_H

#include "perfio/event.h"

/* Fills in all but the moment and the table's build-id. False if the record is too short. */
bool event_parse(struct bytes record, const struct evsel *, struct event *);

/* The values in a sample's counters. */
struct counter_layout {
	uint64_t count;
	size_t first, stride; /* in bytes */
	size_t id_distance;   /* from a value to its id, if read_format has PERF_FORMAT_ID */
};

struct counter_layout event_parse_counters(struct cursor counters, uint64_t read_format);

#endif
