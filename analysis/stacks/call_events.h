/*
 * Each thread's calls as a properly nested series of events, for output that is written as it
 * comes. The trace is decoded twice: the first time to find the callers that were on the stack
 * when it began, so that they can open first and every depth is final.
 */
#ifndef ANALYSIS_STACKS_CALL_EVENTS_H
#define ANALYSIS_STACKS_CALL_EVENTS_H

#include "analysis/stacks/callstack.h"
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
	uint64_t time, clock; /* nanoseconds, and the thread's instructions so far */

	/* If it leaves: of the call and all that it called. */
	uint64_t duration;
	struct call_totals spent;
};

struct call_events {
	const struct session *session;
	struct stop_at *stop_at; /* may be NULL */
	uint32_t depth;          /* only that many levels; 0 for all */
	bool stays_open;         /* calls that are open at the end do not leave */

	/* Returning false stops the events. Functions last until `finish`, which may be NULL. */
	bool (*event)(struct call_events *, const struct call_event *);
	void (*finish)(struct call_events *);
};

/* Calls that the session's filter drops, by context or by code, have no events. */
bool call_events_run(struct call_events *, struct error *);

#endif
