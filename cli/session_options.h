/* The options that commands share. Each group fills part of a struct session_options. */
#ifndef CLI_SESSION_OPTIONS_H
#define CLI_SESSION_OPTIONS_H

#include "cli/option.h"
#include "session/session.h"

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
