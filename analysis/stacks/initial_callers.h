/*
 * The callers that were on each stack when its trace began. Only later returns reveal them, so a
 * first pass over the whole trace finds them for a second.
 */
#ifndef ANALYSIS_STACKS_INITIAL_CALLERS_H
#define ANALYSIS_STACKS_INITIAL_CALLERS_H

#include "analysis/stacks/callstack.h"
#include "session/session.h"

struct initial_callers;

struct initial_callers *initial_callers_find(const struct session *, struct error *);
void initial_callers_free(struct initial_callers *);

/*
 * Call each time that the stack of the thread with this index begins, at a CALL_OPEN of depth 0.
 * Gives the callers that will be revealed beneath it, innermost first, with the second pass's ids.
 */
const struct function *const *initial_callers_of(struct initial_callers *, uint32_t index,
						 size_t *count);

#endif
