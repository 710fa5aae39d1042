/* The user's options for script's lines. */
#ifndef OUTPUT_SCRIPT_FORMAT_OPTIONS_H
#define OUTPUT_SCRIPT_FORMAT_OPTIONS_H

#include "output/script/fields.h"
#include "session/session.h"

enum time_origin {
	TIME_ABSOLUTE,
	TIME_SINCE_FIRST,    /* --reltime */
	TIME_SINCE_PREVIOUS, /* --deltatime */
};

struct format_options {
	struct field_choice fields;
	bool json;
	bool nanoseconds;
	bool hide_callchains;
	bool full_source_paths;
	enum time_origin time_origin;
	const char *source_folder; /* or NULL */
	uint32_t max_stack;        /* how much of a call chain to show; 0 for all */
};

/* What there will be to format. */
struct format_subject {
	const struct session *session; /* outlives the format */
	struct itrace itrace;
	bool trace_has_time; /* samples made from the trace have a time */
};

#endif
