/* script -s: runs one of perf's Python scripts, in a python3 of its own. */
#ifndef CLI_PYTHON_SCRIPT_H
#define CLI_PYTHON_SCRIPT_H

#include <sys/types.h>

#include "session/session.h"

struct python_script {
	const char *path;
	pid_t child;
	int socket;
	bool takes_switches;
	bool ended; /* it exited before it was given any sample */
};

/*
 * Runs its top level and its trace_begin, which may choose samples if the options have not. The
 * arguments end with NULL. It needs python_script_finish unless this fails.
 */
bool python_script_start(struct python_script *, const char *path, char **arguments,
			 struct session_options *, struct error *);

/* Waits for it. Keeps the error if `ok` is false, and else fails if the script did. */
bool python_script_finish(struct python_script *, bool ok, struct error *);

#endif
