/* AUXTRACE_INFO: what kind of trace a recording holds and, for CoreSight, from which units. */
#ifndef PERFIO_AUX_METADATA_H
#define PERFIO_AUX_METADATA_H

#include "base/notes.h"
#include "perfio/aux/units.h"

struct metadata {
	const char *other_trace; /* its name if it is not CoreSight; then nothing else is set */
	uint32_t pmu_type;
	bool snapshot_mode;
};

/* Reads the record's body, and adds its units. */
bool metadata_parse(struct cursor *, struct metadata *, struct units *, struct notes *,
		    struct error *);

/* What the units, or else the cs_etm event's config, were set up to trace. */
bool metadata_has_timestamps(const struct units *, uint64_t config);
enum tid_source metadata_tid_source(const struct units *, uint64_t config);

#endif
