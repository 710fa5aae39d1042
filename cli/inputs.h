/* A command's recordings: which they are, and decoding several for one result. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include "cli/message.h"
#include "cli/option.h"
#include "session/options.h"

/* The recordings to read: the operands, else that of -i, else perf.data. Fails if both are given.
 */
bool inputs_named(const struct session_options *, struct operands, const char *const **paths,
		  size_t *count, struct error *);

/* The same for a command that reads one. */
bool inputs_one(const struct session_options *, struct operands, const char **path, struct error *);

struct inputs {
	const struct session_options *options;
	const char *const *paths;
	size_t count;
	const char *output; /* where the result goes, or NULL */

	bool (*consume)(void *context, const struct session *, struct error *);
	void *context;
	bool among_others; /* the command reads others too, so messages name the input */
};

/*
 * Says each one's notes and loss, and gives the highest status. False if one could not be decoded
 * to its end: the reason has been said, the rest were not read, and there must be no result.
 */
bool inputs_read(const struct inputs *, enum status *);

/* Says the notes, and frees them. */
void inputs_say_notes(struct notes *);

#endif
