/*
 * Each thread's stack of calls, as the trace shows it. It is the machine's stack: a tail call, a
 * PLT stub's jump or a jump into a function's cold part replaces the frame. The top frame is
 * always the function that runs, so the totals between two events are that function's own.
 */
#ifndef ANALYSIS_STACKS_CALLSTACK_H
#define ANALYSIS_STACKS_CALLSTACK_H

#include "analysis/fault.h"
#include "analysis/functions.h"
#include "session/filter.h"

/* A stack that grows deeper starts again, and a note says so. */
#define CALLSTACK_DEEPEST 250000

struct call_totals {
	uint64_t instructions, cycles;
};

enum call_kind {
	CALL_PLAIN,
	CALL_TAIL,      /* a jump; the frame takes the place of the one that just left */
	CALL_SIGNAL,    /* a handler that the kernel started */
	CALL_EXCEPTION, /* an entry into traced kernel code */
	CALL_OPEN,      /* it was running, or on the stack, when the trace began or resumed */

	/*
	 * The same, but found only now that the whole stack has returned into it. It has been
	 * beneath every frame since the last CALL_OPEN at depth 0, and its totals start there.
	 */
	CALL_REVEALED,
};

enum call_end {
	CALL_RETURNED,
	CALL_JUMPED,  /* a CALL_TAIL follows */
	CALL_UNWOUND, /* by longjmp, an exception or a change of stack */
	CALL_LOST,    /* trace was lost while it ran */
	CALL_CUT,     /* by exec, or by the end of the thread's trace */
};

struct call {
	const struct function *function;
	enum call_kind kind;
	struct call_totals entered; /* the thread's, at that point */
	uint64_t time;              /* likewise */
	uint64_t offset;            /* of the first instruction seen, in the function's image */
};

struct call_thread {
	const struct thread_state *thread_state; /* the latest */
	int cpu;
	uint32_t index; /* counts from 0 in order of appearance */
	uint32_t depth; /* how many frames lie beneath the one that enters or leaves */
	uint64_t time;
	struct call_totals totals; /* so far, of the runs that the filter keeps */
	uint64_t kept_time;        /* of the last run that it kept */
	bool kept;                 /* whether the filter keeps the current run */
	void *user;                /* the sink's; starts as NULL */
};

/* Every frame that enters leaves, innermost first. */
struct call_sink {
	void (*enter)(struct call_sink *, struct call_thread *, const struct call *);
	void (*leave)(struct call_sink *, struct call_thread *, const struct call *, enum call_end);
};

struct callstacks;

/* Each pointer may be NULL. Only the filter's context counts: who ran, where and when. */
struct callstacks *callstacks_new(struct call_sink *, const struct filter *, struct fault_finder,
				  struct notes *);

/* Frees the functions too. */
void callstacks_free(struct callstacks *);

/* Call for every run, in order, also those that the filter drops. */
void callstacks_take_run(struct callstacks *, const struct run *);

/* Or call the first for each range of a run, and then the second. */
void callstacks_enter_range(struct callstacks *, const struct run *, const struct range *);
void callstacks_end_run(struct callstacks *, const struct run *);

/* After the last run: a thread that ended in code that cannot be read gets a frame for it. */
void callstacks_settle(struct callstacks *);

/* After the last run: all open frames leave. */
void callstacks_finish(struct callstacks *);

/* Where the thread's open calls return to, innermost first. Gives how many. */
uint32_t callstacks_chain(struct callstacks *, const struct thread_state *, int cpu,
			  struct location *out, uint32_t most);

#endif
