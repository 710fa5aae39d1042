/* Which thread ran each place of the trace, and under which version of its code. */
#ifndef DECODER_VERSIONS_VIEWS_H
#define DECODER_VERSIONS_VIEWS_H

#include "base/notes.h"
#include "decoder/engine.h"

/* Completes a plan with what the records and a first look at the trace say of threads and time. */
void views_open(struct plan *, struct notes *);

/* A view_finder. Where the bounds in time allow several versions, it runs the search. */
struct view views_find(struct engine *, uint64_t position);

/* Call when the engine is done with its slice. */
void views_leave_slice(struct engine *);

void views_free(struct plan *);

#endif
