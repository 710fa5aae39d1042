/* The costs of the version search: how unlikely each event is where the trace would put it. */
#ifndef DECODER_VERSIONS_TRANSITIONS_H
#define DECODER_VERSIONS_TRANSITIONS_H

#include "decoder/versions/timeline.h"

enum {
	COST_NO_CODE = 1,     /* says little, but a version that fits is likelier */
	COST_WITHIN_TICK = 2, /* the segment would have had to fit into part of one tick */
	COST_WRONG_START = 8, /* a thread goes on neither where it stopped nor behind its fork */
	COST_UNSEEN = 16,     /* in trace that is not at hand, or at a call of unknown number */
	COST_OTHER_ENTRY = 32,
	COST_SIGNAL = 64, /* the same thread comes back from the kernel at another address */
	COST_WITHOUT_KERNEL = 256,
	COST_DISAGREEMENT = 1 << 12,
};

enum boundary_kind {
	BOUNDARY_NONE,   /* the thread ran on */
	BOUNDARY_KERNEL, /* an exception or a gap, or anywhere in the kernel's code */
	BOUNDARY_AWAY,   /* the same, in which it may have run where it is not seen */
};

/* What lies between two segments. */
struct boundary {
	enum boundary_kind kind;
	int cpu;                     /* of the segment before, or -1 */
	uint64_t system_call_return; /* 0 if no system call ended that segment */
	uint64_t stop, resume;       /* where user space was last left, and goes on here; or 0 */
};

/* A stop is the address to which an exception returns, and these flags. */
enum {
	STOP_MAY_REPEAT = 1, /* a system call may be restarted */
	STOP_MAY_SKIP = 2,   /* the kernel may emulate an instruction that traps */
	STOP_FLAGS = 3,
};

static inline bool resumes_at(uint64_t stop, uint64_t resume)
{
	uint64_t address = stop & ~(uint64_t)STOP_FLAGS;
	return resume == address || (stop & STOP_MAY_REPEAT && resume == address - 4) ||
	       (stop & STOP_MAY_SKIP && resume == address + 4);
}

/* The cost of taking a step there, from the one before it in their array. */
uint64_t transition_step_cost(struct locator *, const struct step *, const struct boundary *);

/* The cost of going on there in the same thread and program. */
static inline uint64_t transition_stay_cost(const struct boundary *boundary)
{
	bool jumps =
	    boundary->stop && boundary->resume && !resumes_at(boundary->stop, boundary->resume);
	return jumps ? COST_SIGNAL : 0;
}

/* The stop at an exception in that version. 0 if the thread may go on anywhere. */
uint64_t transition_stop(struct locator *, struct version, enum exception, uint64_t return_address);

#endif
