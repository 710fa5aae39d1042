/* A trace buffer that came with no ini files, as an Arm snapshot with a core for each unit. */
#ifndef PERFIO_SNAPSHOT_BARE_H
#define PERFIO_SNAPSHOT_BARE_H

#include "perfio/snapshot/snapshot.h"

/* It has no unit and no trace yet. The name outlives it. */
struct recording *bare_new(const char *name, struct notes *, struct error *);

/* Maps the file of that name, for as long as the recording lives. */
bool bare_map(struct recording *, struct bytes *contents, struct error *);

/* Code for all cores. Its bytes and name outlive the recording. */
void bare_add_code(struct recording *, struct snapshot_dump);

/* Call these four while nothing decodes. A unit that is alone, with ID 0, gets all the trace. */
void bare_add_unit(struct recording *, struct trace_unit, bool doubtful);
void bare_set_unit(struct recording *, size_t index, struct trace_unit);
void bare_keep_units(struct recording *, size_t count); /* the first so many */

/* In place of the trace that it had. Raw trace is the first unit's. */
bool bare_set_bytes(struct recording *, struct bytes, enum framing, struct error *);

#endif
