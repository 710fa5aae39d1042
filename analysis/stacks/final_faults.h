/*
 * What crashed: each thread whose trace ends in a fault, or in the handler of one. Page faults are
 * faults too, but the thread then goes on from where it was.
 */
#ifndef ANALYSIS_STACKS_FINAL_FAULTS_H
#define ANALYSIS_STACKS_FINAL_FAULTS_H

#include "analysis/stacks/callstack.h"

struct fault_frame {
	const struct function *function;
	struct location
	    at; /* the faulting instruction, or where a call returns to; address 0 if unknown */
	bool is_return;
	uint32_t repeats; /* how many more times it follows itself, in a recursion */
};

struct final_fault {
	const struct thread_state *thread_state;
	enum exception exception;
	enum isa isa;
	bool in_signal_handler;
	bool exited;     /* else the recording may just have ended during a page fault */
	bool lost_after; /* the thread may have gone on in trace that is lost */
	VEC(struct fault_frame) frames; /* innermost first; at least one */
};

/* Zeroed is empty. */
struct final_faults {
	VEC(struct final_fault) list;
	struct callstacks *stacks; /* owns the functions, or is NULL */
};

/* From stacks that have taken every run, have not finished, and outlive the result. */
struct final_faults final_faults_of(const struct callstacks *, const struct session *);

/* Counts the faults that no run resumes, which is much cheaper than stacks. Zeroed is empty. */
struct fault_watch {
	struct table pending;   /* by thread and address: 1 until it resumes */
	struct table in_kernel; /* by thread: the address of its outermost such fault there, or 0 */
	size_t count;
	const struct thread_state *running; /* as the last run ended, or NULL */
	uint8_t exception_level;
};

void fault_watch_look(struct fault_watch *, struct decoder *, const struct run *);

static inline void fault_watch_take(struct fault_watch *watch, struct decoder *decoder,
				    const struct run *run)
{
	if (watch->count || run->end == RUN_EXCEPTION)
		fault_watch_look(watch, decoder, run);
}

/* Frees a watch that has taken every run. If it has a doubt, decodes the trace again with stacks.
 */
struct final_faults final_faults_find(struct fault_watch *, const struct session *);

void final_faults_free(struct final_faults *);

#endif
