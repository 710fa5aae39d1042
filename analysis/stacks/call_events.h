/*
 * Each thread's calls as a properly nested series of events, for output that is written as it
 * comes. The trace is decoded twice: the first time to find the callers that were on the stack
 * when it began, so that they can open first and every depth is final.
 */
#ifndef ANALYSIS_STACKS_CALL_EVENTS_H
#define ANALYSIS_STACKS_CALL_EVENTS_H

#include "analysis/stacks/call_cost.h"
#include "analysis/stacks/closed_calls.h"
#include "analysis/stop_at.h"
#include "session/session.h"

struct call_event {
	bool enters, leaves;
	enum call_kind kind; /* never CALL_REVEALED */
	enum call_end end;   /* if it leaves */
	uint32_t depth;
	const struct function *function;
	uint32_t thread; /* call_thread's index */
	const struct thread_state *thread_state;
	struct range from;      /* ends in the call or jump; no block if that was not traced */
	struct call_cost at;    /* the thread's clocks */
	struct call_cost spent; /* if it leaves: by the call and all that it called */
};

/* Which calls have events. Zeroed is all that the session's filter keeps. */
struct call_choice {
	uint32_t depth;              /* only that many levels */
	struct call_minimum minimum; /* only those that take as long */
	const char *graph_functions; /* only these, as for --symbols, and what they call */
};

static inline bool call_choice_is_made(const struct call_choice *choice)
{
	return choice->depth || choice->minimum.amount || choice->graph_functions;
}

struct call_events {
	const struct session *session;
	struct stop_at *stop_at; /* may be NULL */
	struct call_choice choice;
	bool stays_open; /* calls that are open at the end enter, however short, and do not leave */

	/* Returning false stops the events. */
	bool (*event)(struct call_events *, const struct call_event *);

	/* These may be NULL. Functions last until `finish`. */
	void (*on_switch)(void *events, const struct call_thread *, const struct call_switch *);
	void (*finish)(struct call_events *, const struct callstacks *);

	/* If set, the events so far can be taken back with it, which may save the first decode. */
	void (*restart)(struct call_events *);

	/* If set, calls before each thread's `last_calls` may come here and have no events. */
	void (*left_out)(struct call_events *, uint32_t thread, const struct closed_calls *);
	uint32_t last_calls;
};

bool call_events_run(struct call_events *, struct error *);

#endif
