/* The options that commands share. Each group fills part of a struct session_options. */
#ifndef CLI_SESSION_OPTIONS_H
#define CLI_SESSION_OPTIONS_H

#include "analysis/filter.h"
#include "analysis/itrace.h"
#include "cli/option.h"
#include "decoder/decoder.h"
#include "perfio/selection.h"

/* What to do where the trace contradicts the code. */
enum mismatch_choice {
	MISMATCH_BY_INPUT, /* follow in an Arm snapshot, else stop */
	MISMATCH_STOP,
	MISMATCH_FOLLOW,
};

/* Zeroed is the default. */
struct session_options {
	const char *input; /* -i; see session_options_inputs */
	struct image_options images;
	struct selection selection;
	enum engine_choice engine;
	enum mismatch_choice mismatch;
	uint32_t threads;
	struct itrace itrace;
	bool strict;
	struct filter_options filter;
};

extern const struct option_group session_options_input;    /* -i, and where binaries are */
extern const struct option_group session_options_decoding; /* --engine, -j, --strict */
extern const struct option_group session_options_filters;

/* --itrace: all of it for a command that makes samples, else only T and Z. */
extern const struct option_group session_options_itrace, session_options_clock;

/* For a struct glossary. */
bool session_options_itrace_letter(size_t index, const char **term, const char **meaning);

/* The recordings to read: the operands, else that of -i, else perf.data. Fails if both are given.
 */
bool session_options_inputs(const struct session_options *, struct operands,
			    const char *const **paths, size_t *count, struct error *);

/* The same for a command that reads one. */
bool session_options_one_input(const struct session_options *, struct operands, const char **path,
			       struct error *);

#endif
