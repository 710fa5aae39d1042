/* The command's options, read without getopt, whose state is the process's. */
#ifndef API_ARGUMENTS_H
#define API_ARGUMENTS_H

#include "base/arena.h"
#include "session/options.h"

/* The list ends with NULL. The options point at copies in the arena. */
bool arguments_parse(const char *const *arguments, struct session_options *, struct arena *,
		     struct error *);

#endif
