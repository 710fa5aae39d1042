/* A pass over the trace that measures each call, with all that it calls or tail-calls. */
#ifndef ANALYSIS_LATENCY_CALL_TIMER_H
#define ANALYSIS_LATENCY_CALL_TIMER_H

#include "analysis/stacks/call_cost.h"

struct timed_call {
	const struct function *function;
	uint64_t serial;   /* counts the pass's calls as they enter, and is the same in each pass */
	struct range from; /* as in call_event */
	struct call_cost start;
	uint32_t dropped_runs; /* the thread's, at the start */
	bool whole;            /* the trace and the filter keep it from its start to its end */

	/* Once it has left. */
	const struct thread_state *thread_state;
	struct call_cost spent;
};

typedef VEC(struct timed_call) timed_stack;

/* Zeroed, with its callbacks set, is ready. They are given the thread's index and depth too. */
struct call_timer {
	struct call_sink sink;
	void (*entered)(struct call_timer *, const struct call_thread *,
			const struct timed_call *); /* or NULL */
	void (*left)(struct call_timer *, const struct call_thread *, const struct timed_call *);
	bool needs_no_sites; /* so `from` may be wrong, which is faster */
	bool stopped;        /* a callback may set it */

	VEC(timed_stack) threads;
	uint64_t serial;
};

/* With the session's decoder or a twin. The result owns the functions. */
struct callstacks *call_timer_run(struct call_timer *, const struct session *, struct decoder *);

#endif
