/*
 * Each thread's stack of calls, as the trace shows it. It is the machine's stack: a tail call or a
 * PLT stub's jump replaces the frame, unless tail calls nest (tail_calls.h). The top frame is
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

static inline struct call_totals call_totals_between(struct call_totals start,
						     struct call_totals end)
{
	return (struct call_totals){end.instructions - start.instructions,
				    end.cycles - start.cycles};
}

enum call_kind {
	CALL_PLAIN,
	CALL_TAIL,      /* a jump; it takes the place of the frame that just left, or nests */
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
	CALL_JUMPED,  /* to a CALL_TAIL, or back to the frame beneath */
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

/* Nanoseconds in which none of a thread's code was traced. Only if decoder_has_trace_time. */
struct call_waits {
	uint64_t off_cpu;
	uint64_t untraced; /* the rest: in the kernel, or in code that is filtered out or missing */
};

struct folded_stub {
	const struct function *function; /* or NULL */
	struct call_totals spent;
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
	uint32_t dropped_runs;     /* how many it has not kept */
	struct call_waits waits;   /* so far */

	/* For `enter` only. */
	const struct range *from; /* ends in the call or jump, if traced code made one */
	struct folded_stub stub;  /* the PLT stub that counts as the start of this call */

	void *user; /* the sink's; starts as NULL */
};

/* Every frame that enters leaves, innermost first. */
struct call_sink {
	void (*enter)(struct call_sink *, struct call_thread *, const struct call *);
	void (*leave)(struct call_sink *, struct call_thread *, const struct call *, enum call_end);
};

struct closed_calls;

typedef void closed_calls_listener(struct call_sink *, struct call_thread *,
				   const struct closed_calls *);

struct callstacks;

/* Each pointer may be NULL. Only the filter's context counts: who ran, where and when. */
struct callstacks *callstacks_new(struct call_sink *, const struct filter *, struct fault_finder,
				  struct notes *);

/* The same with the session's filter, notes and options, for its decoder or a twin of that. */
struct callstacks *callstacks_open(struct call_sink *, const struct session *,
				   const struct decoder *);

/* Makes tail calls nest whatever the options say. Call it before the first run. */
void callstacks_nest_tail_calls(struct callstacks *);

/* Adds frames for inlined calls: see inline_frames.h. Call it before the one above. */
void callstacks_follow_inlining(struct callstacks *);

/*
 * Has the decoder's workers match calls, unless the stacks must follow every step. Those calls go
 * to the listener, which may be NULL, in place of the sink; each thread's `last_calls` never do.
 * Then only callstacks_take_run may be given runs, and their ranges are not filled in, nor are they
 * split by time. Call it last, before the first run.
 */
void callstacks_take_shortcuts(struct callstacks *, struct decoder *, closed_calls_listener *,
			       uint32_t last_calls);

/* After the last run, while the decoder lives. Freeing the stacks does it too. */
void callstacks_end_shortcuts(struct callstacks *);

/* The stacks' own copy of another's function. */
const struct function *callstacks_adopt(struct callstacks *, const struct function *);

/* A time for which a thread was switched out. Without trace time, only the CPUs are known. */
struct call_switch {
	uint64_t since, until;
	int from_cpu, to_cpu;
};

/* The listener hears of each when its thread runs again. */
void callstacks_listen_to_switches(struct callstacks *,
				   void (*)(void *context, const struct call_thread *,
					    const struct call_switch *),
				   void *context);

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

/* How many frames lie beneath the thread's top one, of those that are known so far. */
uint32_t callstacks_depth(const struct callstacks *, const struct thread_state *, int cpu);

/* NULL if the thread has not run since its last exec. */
const struct call_thread *callstacks_find(const struct callstacks *, const struct thread_state *,
					  int cpu);

/* Where the thread's open calls return to, innermost first. Gives how many. */
uint32_t callstacks_chain(struct callstacks *, const struct thread_state *, int cpu,
			  struct location *out, uint32_t most);

/* For thread_stack.h's users: the stack of the thread with that index, or NULL past the last. */
const struct thread_stack *callstacks_thread(const struct callstacks *, size_t index);

/* Whether no other thread has run on that thread's stream since it did. */
bool callstacks_ran_last(const struct callstacks *, size_t index);

/* How often trace has been lost so far, on any stream. */
uint32_t callstacks_losses(const struct callstacks *);

#endif
