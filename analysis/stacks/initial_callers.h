/* The callers that a whole trace reveals, found ahead of a second pass over it. */
#ifndef ANALYSIS_STACKS_INITIAL_CALLERS_H
#define ANALYSIS_STACKS_INITIAL_CALLERS_H

#include "analysis/stacks/callstack.h"
#include "analysis/source.h"

struct survey;

struct survey *survey_take(const struct source *, struct error *);
void survey_free(struct survey *);

/*
 * Call each time that the stack of the thread with this index begins, at a CALL_OPEN of depth 0.
 * Gives the callers that will be revealed beneath it, innermost first, with the second pass's ids.
 */
const struct function *const *survey_callers(struct survey *, uint32_t index, size_t *count);

#endif
