/* Keeps an eye on a long run: shows how far it is, and ends it if nobody reads its output. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "session/session.h"

/* When a command writes to standard output. Lines that stream to a terminal show progress too. */
enum progress_output {
	OUTPUT_AT_END,
	OUTPUT_STREAMS,
};

/* session_decode, with progress on standard error. */
bool progress_decode(struct session *, enum progress_output, struct error *);

/* Wipes the line, so that messages can follow. */
void progress_end(void);

#endif
