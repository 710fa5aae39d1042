/*
 * A call_sink that passes calls on as the source has them, not as the machine's stack does: a
 * function stays open beneath what it tail-calls, and a PLT stub is part of its target.
 */
#ifndef ANALYSIS_STACKS_TAIL_CALLS_H
#define ANALYSIS_STACKS_TAIL_CALLS_H

#include "analysis/stacks/callstack.h"

/* A loop can be made of tail calls, so past this many in a row each replaces the one before. */
#define TAIL_CALLS_DEEPEST 100

/* The notes may be NULL. */
struct call_sink *tail_calls_new(struct call_sink *next, struct notes *);
void tail_calls_free(struct call_sink *);

/* Keeps a stub whose target has no symbol, since it alone says what was called. */
void tail_calls_keep_names(struct call_sink *);

/* A stub enters only once its target is known. This lets it enter as itself. */
void tail_calls_settle(struct call_sink *, struct call_thread *);

#endif
