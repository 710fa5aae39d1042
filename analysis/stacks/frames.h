/* The inside of callstack.h: one thread's frames, and the ways in which they change. */
#ifndef ANALYSIS_STACKS_FRAMES_H
#define ANALYSIS_STACKS_FRAMES_H

#include "analysis/stacks/callstack.h"

/* How a thread's last range ended, until its next one shows what that meant. */
struct departure {
	struct range last;
	uint64_t resume;       /* where the exception returns to, if interrupted */
	struct location place; /* that, or the branch to it, for call chains */
	uint32_t losses;       /* how many there had been in the recording */
	bool interrupted;      /* an exception came right after `last` */
	bool handler_next;     /* and no gap since: the kernel is traced */
	bool gap;              /* tracing stopped */
	bool unseen;           /* it ran code that could not be read */
};

struct frame {
	struct call call;
	enum call_kind origin;        /* call.kind, before any tail call */
	bool handler_returned;        /* CALL_SIGNAL: what runs now is the way to sigreturn */
	const struct function *first; /* call.function, before any tail call */
	struct location return_to;    /* address 0 if unknown */
	uint64_t landing;             /* where its last setjmp returned, or 0 */
};

struct frames {
	struct call_thread thread;
	struct call_sink *sink; /* or NULL */
	struct notes *notes;    /* or NULL */
	struct functions *functions;
	VEC(struct frame) stack;
	VEC(struct departure) suspended; /* one for each CALL_SIGNAL and CALL_EXCEPTION frame */
	struct departure departure;
	struct call beginning; /* the stack's first CALL_OPEN */
	uint32_t revealed;     /* how many callers have been found since */
};

/* Where a thread has come to. */
struct arrival {
	const struct function *function;
	struct location at;
};

static inline struct frame *frames_top(const struct frames *frames)
{
	return vec_last(&frames->stack);
}

void frames_push(struct frames *, const struct arrival *, enum call_kind,
		 struct location return_to);

/* Leaves that many frames. */
void frames_pop_to(struct frames *, size_t count, enum call_end);

/* A tail call. */
void frames_replace(struct frames *, const struct arrival *);

/* All frames leave, and the arrival is their caller, or the first of an unrelated stack. */
void frames_reveal(struct frames *, const struct arrival *, enum call_end);
void frames_restart(struct frames *, const struct arrival *, enum call_end);

void frames_free(struct frames *);

#endif
