/* The text of `calls`: one indented line for each call, or two if it calls others. */
#ifndef OUTPUT_CALLS_CALL_TRACE_H
#define OUTPUT_CALLS_CALL_TRACE_H

#include "analysis/stacks/call_events.h"
#include "base/output.h"
#include "session/session.h"

struct call_trace_options {
	struct call_choice choice;
	bool json, sites;
	bool returns_apart;      /* a call that calls nothing has two lines too */
	uint32_t last;           /* lines of each thread; 0 for all */
	struct stop_at *stop_at; /* may be NULL; needs `last` */
};

/* The caller commits the output, which also tells whether writing failed. */
bool call_trace_print(const struct session *, const struct call_trace_options *, struct output *,
		      struct error *);

#endif
