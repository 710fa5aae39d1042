/*
 * Private to this folder. Most calls return within their run, and leave the stack as it was. The
 * decoder's workers match them, so that the thread that follows the stacks can pass over them.
 */
#ifndef ANALYSIS_STACKS_SHORTCUTS_H
#define ANALYSIS_STACKS_SHORTCUTS_H

#include "analysis/stacks/closed_calls.h"

/* Ranges that begin and end in one frame, which is the top one at both ends and never leaves. */
struct shortcut {
	const struct range *start, *end;            /* the first and the last are filled in */
	uint32_t instructions_before, instructions; /* the first counts from the calls' origin */
	uint32_t later_calls; /* the thread makes at least this many after it */
	struct closed_calls calls;
};

struct shortcuts;

/*
 * The decoder then fills in ranges lazily. Each run ends in a shortcut of its own, which is likely
 * to have `last_calls`. Calls name the functions that are given here.
 */
struct shortcuts *shortcuts_new(struct decoder *, struct functions *, uint32_t last_calls);
void shortcuts_free(struct shortcuts *);

/* The one that holds that range of the decoder's last run. Ask for ranges in their order. */
struct shortcut shortcuts_at(struct shortcuts *, const struct range *);

#endif
