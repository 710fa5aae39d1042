/* Decodes a command's recordings one after another, for a result that adds them up. */
#ifndef CLI_SOURCES_H
#define CLI_SOURCES_H

#include "analysis/source.h"
#include "cli/session.h"

struct sources {
	const struct session_options *options;
	const char *const *paths;
	size_t count;
	const char *output; /* where the result goes, or NULL */

	bool (*consume)(void *context, const struct source *, struct error *);
	void *context;
};

/*
 * Says each one's notes and loss, and gives the highest status. False if one could not be decoded
 * to its end: the reason has been said, the rest were not read, and there must be no result.
 */
bool sources_read(const struct sources *, enum status *);

/* Of a session that decodes. */
struct source sources_of_session(const struct session *);

/* Says the notes, and frees them. */
void sources_say_notes(struct notes *);

#endif
