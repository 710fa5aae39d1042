/* What a step from one range to the next does to a thread's stack. */
#ifndef ANALYSIS_STACKS_TRANSITIONS_H
#define ANALYSIS_STACKS_TRANSITIONS_H

#include "analysis/stacks/thread_stack.h"

/* Whether the block's branch is a return. longjmp leaves by BR X30. */
static inline bool transition_returns(const struct block *block)
{
	static const uint8_t br_x30[] = {0xc0, 0x03, 0x1f, 0xd6};
	return block->kind == WAYPOINT_RETURN ||
	       (block->kind == WAYPOINT_INDIRECT_JUMP && block->isa == ISA_A64 &&
		!memcmp(block->code + block->size - sizeof br_x30, br_x30, sizeof br_x30));
}

/* Whether longjmp or the C++ unwinder is running, so that a jump may leave many frames. */
bool transition_may_unwind(const struct thread_stack *);

/* The thread's next range starts here. `losses` is the recording's count of losses so far. */
void transition_arrive(struct thread_stack *, const struct arrival *, uint32_t losses);

/* The thread took an exception that returns to this site. */
void transition_interrupt(struct thread_stack *, struct fault_site);

/* The thread came to this site, of which nothing is shown to have run. */
void transition_reach(struct thread_stack *, struct fault_site);

/* Tracing of the thread stopped. `unreadable`: because its code could not be read. */
void transition_pause(struct thread_stack *, bool unreadable);

/* The thread will not be seen again. */
void transition_end(struct thread_stack *);

/* An arrival at a range straight from the one before it in memory. */
struct crossing {
	const struct range *range;
	const struct function *function;
	uint64_t instructions; /* the thread's, by then */
};

/* As transition_arrive for each. The stack has frames, and no exception or gap is pending. */
void transition_cross(struct thread_stack *, const struct crossing *, size_t count,
		      uint32_t losses);

#endif
