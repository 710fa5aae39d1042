/* What `calls` shares with `script`: the options that choose a window, and the call trace. */
#ifndef CLI_CALLS_H
#define CLI_CALLS_H

#include "output/calls/call_trace.h"
#include "session/options.h"

/* Zeroed is the default. */
struct calls_options {
	struct call_trace_options trace;
	const char *before;
};

extern const struct option_group calls_options_window; /* --last and --before */

/* Which calls to show, for a struct call_choice, and how. */
extern const struct option_group calls_options_choice, calls_options_trace;

/* How many samples or lines of each thread to show; 0 for all. */
uint32_t calls_window_size(const struct calls_options *);

/* NULL without --before. The caller frees it. */
struct stop_at *calls_stop_at(const struct calls_options *, const struct session *);

/* Decodes a session that is open, and prints its call trace. */
bool calls_print(const struct calls_options *, struct session *, struct error *);

struct fault_watch;

/* For script --last: says which threads end in a fault. */
void calls_say_faults(struct fault_watch *, const struct session *);

#endif
