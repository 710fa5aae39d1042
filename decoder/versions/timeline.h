/* The versions under which a chunk may have run, as far as its bounds say. */
#ifndef DECODER_VERSIONS_TIMELINE_H
#define DECODER_VERSIONS_TIMELINE_H

#include "decoder/locator.h"
#include "decoder/plan.h"

/* What led to a version, which says where in the trace it can begin. */
enum step_cause {
	STEP_ANYWHERE, /* another thread, or a write to memory */
	STEP_SWITCH,   /* the CPU, or the tid, passed to another thread */
	STEP_EXEC,
	STEP_RENAME,
	STEP_MMAP, /* by the thread itself */
};

/* Whether the thread takes the step itself, in a system call. */
static inline bool step_is_own(enum step_cause cause)
{
	return cause >= STEP_EXEC;
}

struct step {
	struct version version;
	enum step_cause cause;
	int cpu; /* STEP_MMAP: on which the call was made; else, or if unknown, -1 */

	uint32_t turn;           /* how often the CPU has passed to another thread */
	enum turn_origin origin; /* of that turn */

	uint64_t brings, brings_at; /* equal in steps that bring in the same thread or code */
	uint32_t next_like;         /* the version search's: the number of the next such, or 0 */
};

struct timeline {
	const struct history *history;
	struct cpu_turns turns; /* those still to come; none if the thread is fixed */
	uint64_t until;
	uint64_t wide_until; /* other rings' changes up to here may be earlier than the file says */
	bool guessed;        /* no record says for sure which thread ran */
	struct step now;
};

/* At the first version. The tid is the one in the trace, or -1. */
struct timeline timeline_start(const struct plan *, const struct trace_chunk *, int tid);

/* Moves to the next version; false if there is none within the bounds. */
bool timeline_advance(struct timeline *);

#endif
