/* How a session ends on the command line: its notes, its failure or loss, and the exit status. */
#ifndef CLI_OUTCOME_H
#define CLI_OUTCOME_H

#include "cli/message.h"
#include "session/session.h"

/*
 * Says the notes, then the command's failure if it is not NULL, else the decoder's or what was
 * lost. Gives the exit status, of which the highest wins among several inputs.
 */
enum status outcome_report(const struct session *, const struct error *failure);

/* The same for a program that is about to exit, and so need not call session_free. */
enum status outcome_finish(struct session *, const struct error *failure);

#endif
