/* The options that the commands and the library share. Each group fills part of a struct
 * session_options. */
#ifndef SESSION_OPTIONS_H
#define SESSION_OPTIONS_H

#include "base/option.h"
#include "session/session.h"

extern const struct option_group session_options_input;    /* -i, and where binaries are */
extern const struct option_group session_options_decoding; /* --engine, -j, --strict */
extern const struct option_group session_options_filters;
extern const struct option_group session_options_tail_calls, session_options_inline;

/* --itrace: all of it for a command that makes samples, else only T and Z. */
extern const struct option_group session_options_itrace, session_options_clock;

/* For a struct glossary. */
bool session_options_itrace_letter(size_t index, const char **term, const char **meaning);

#endif
