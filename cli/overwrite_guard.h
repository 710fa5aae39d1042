/* Keeps a command's output from replacing a file that it reads. The output may be NULL or "-". */
#ifndef CLI_OVERWRITE_GUARD_H
#define CLI_OVERWRITE_GUARD_H

#include "session/options.h"

/* Before decoding: the files that the options name, and any ELF file. */
bool overwrite_guard_named(const struct session_options *, const char *output, struct error *);

/* After it, since most are found on first use: the files that the session came to read. */
bool overwrite_guard_found(const struct session *, const char *output, struct error *);

#endif
