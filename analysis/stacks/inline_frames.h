/*
 * Adds a frame for each inlined call. It stands between the machine's stacks and their sink, which
 * hears of such a frame whenever execution moves into or out of the call's code.
 */
#ifndef ANALYSIS_STACKS_INLINE_FRAMES_H
#define ANALYSIS_STACKS_INLINE_FRAMES_H

#include "analysis/stacks/callstack.h"

struct inline_frames;

struct inline_frames *inline_frames_new(struct call_sink *next, struct functions *);
void inline_frames_free(struct inline_frames *);

/* Takes the machine's frames, and passes them on. */
struct call_sink *inline_frames_sink(struct inline_frames *);

/* The thread is about to run that instruction, in its top frame. */
void inline_frames_move(struct inline_frames *, struct call_thread *, struct location);

/* The same for each instruction of a range that lies in one function, adding them to its totals. */
void inline_frames_run(struct inline_frames *, struct call_thread *, const struct function *,
		       const struct range *);

#endif
