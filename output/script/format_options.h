/* The user's options for script's lines. */
#ifndef OUTPUT_SCRIPT_FORMAT_OPTIONS_H
#define OUTPUT_SCRIPT_FORMAT_OPTIONS_H

#include "output/script/fields.h"
#include "session/session.h"

struct format_options {
	struct field_choice fields;
	bool json;
	bool nanoseconds;
	bool hide_callchains;
	bool full_source_paths;
	uint32_t max_stack; /* how much of a call chain to show; 0 for all */
};

/* What there will be to format. */
struct format_subject {
	const struct session *session; /* outlives the format */
	struct itrace itrace;
	bool trace_has_time; /* samples made from the trace have a time */
};

#endif
