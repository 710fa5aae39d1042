/* One input of check or diff: a recording, a golden, or script output. */
#ifndef CLI_COMPARAND_H
#define CLI_COMPARAND_H

#include "cli/message.h"
#include "output/compare/execution.h"
#include "session/session.h"

/* Set the first six, and leave the rest zeroed. */
struct comparand {
	const char *path;
	const struct session_options *recording; /* NULL if it is text */
	bool must_be_golden;
	bool exact;
	bool one_of_several; /* of recordings, so its messages name it */
	const char *output;  /* a file that is to be written from all its steps, or NULL */

	struct execution execution;
	struct bytes text; /* kept, since a pipe cannot be read again */
	bool was_read;
};

/* Whether it is a pipe or standard input. */
bool comparand_is_stream(const char *path);
bool comparand_is_recording(const char *path);

/*
 * Reports what there is to say of the input. `other` has been read, or is NULL: a recording gives
 * the samples that it has. If the execution drops its visits, a second call reads it again,
 * whole, and reports only a failure.
 */
enum status comparand_read(struct comparand *, const struct execution *other);
void comparand_free(struct comparand *);

#endif
