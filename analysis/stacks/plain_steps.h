/* Private to this folder: the hot loop, for ranges that follow one another with nothing between. */
#ifndef ANALYSIS_STACKS_PLAIN_STEPS_H
#define ANALYSIS_STACKS_PLAIN_STEPS_H

#include "analysis/stacks/thread_stack.h"

/*
 * Steps through ranges of a run, of which the stack has just taken the one before `range`. Stops at
 * a block that is new or that spans two functions, and gives where.
 */
const struct range *plain_steps_take(struct thread_stack *, const struct range *range,
				     const struct range *end, uint32_t losses);

/* The function in which a step from the block leaves the stack alone, or NULL. */
static inline const struct function *plain_steps_running(const struct block *block,
							 const struct function *function)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): a mask, so that it does not branch */
	return (const void *)((uintptr_t)function & -(uintptr_t)(block->kind <= WAYPOINT_JUMP));
}

#endif
