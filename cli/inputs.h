/* Decodes a command's recordings one after another, for a result that adds them up. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include "cli/message.h"
#include "session/session.h"

struct inputs {
	const struct session_options *options;
	const char *const *paths;
	size_t count;
	const char *output; /* where the result goes, or NULL */

	bool (*consume)(void *context, const struct session *, struct error *);
	void *context;
};

/*
 * Says each one's notes and loss, and gives the highest status. False if one could not be decoded
 * to its end: the reason has been said, the rest were not read, and there must be no result.
 */
bool inputs_read(const struct inputs *, enum status *);

/* Says the notes, and frees them. */
void inputs_say_notes(struct notes *);

#endif
