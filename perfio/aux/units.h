/* The trace units, and which of them a trace ID means in each sink. */
#ifndef PERFIO_AUX_UNITS_H
#define PERFIO_AUX_UNITS_H

#include "base/notes.h"
#include "base/table.h"
#include "base/vec.h"
#include "perfio/trace.h"

/* Where a unit's trace ID is from. */
enum id_origin {
	ID_FROM_METADATA,
	ID_PLACEHOLDER, /* the metadata's, marked as one that the kernel may replace */
	ID_ANNOUNCED,   /* by AUX_OUTPUT_HW_ID */
};

/* Zeroed is empty. */
struct units {
	VEC(struct trace_unit) all;
	VEC(enum id_origin) origins; /* of each */
	struct table by_cpu;         /* to an index into all */
	struct table by_id;          /* from a trace ID and a sink, likewise */
	bool announced;              /* some IDs are */
	bool per_sink;               /* the announcements name sinks */
	bool ids_reused;             /* by units of different sinks */
};

/* traceidr is the metadata's. */
void units_add(struct units *, struct trace_unit, uint32_t traceidr);

/* An AUX_OUTPUT_HW_ID record. cpu is -1 if it is not known. */
void units_announce(struct units *, int cpu, uint64_t hw_id, struct notes *);

/* Settles the IDs of the units that were never announced. */
void units_finish(struct units *);

/* See recording_unit. */
const struct trace_unit *units_find(const struct units *, const struct aux_span *,
				    uint8_t trace_id);

/* Notes it if the AUX span does not tell which unit wrote it, and the choice matters. */
void units_check(const struct units *, const struct aux_span *, struct notes *);

/* For trace that no AUX record describes: whether it is one unit's bytes, not frames. */
bool units_wrote_raw(const struct units *, struct bytes trace);

void units_free(struct units *);

#endif
