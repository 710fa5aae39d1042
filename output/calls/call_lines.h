/* The lines of `calls`, as text or as JSON Lines. */
#ifndef OUTPUT_CALLS_CALL_LINES_H
#define OUTPUT_CALLS_CALL_LINES_H

#include "analysis/stacks/call_events.h"
#include "analysis/stacks/final_faults.h"
#include "output/calls/function_labels.h"

/* Zeroed, with the first four set, is ready. */
struct call_lines {
	bool timed, has_cycles, sites;
	struct function_labels labels; /* with the form's `escape` */

	struct text out;
	bool started;

	/* The start of the last line of text, which most lines share. */
	struct text head;
	const struct thread_state *head_thread_state;
	uint64_t head_time;
};

struct call_line_form {
	void (*escape)(struct text *, const char *name);

	/* An event that both enters and leaves is a whole call. */
	void (*call)(struct call_lines *, const struct call_event *);
	void (*left_out)(struct call_lines *, const struct thread_state *, uint64_t count);
	void (*fault)(struct call_lines *, const struct final_fault *);
};

extern const struct call_line_form call_lines_text, call_lines_json;

#endif
