/*
 * One recording, from loading to the last word on it. A command that decodes reads:
 *
 *	struct session session;
 *	bool ok = session_open(&session, options, path, &err) && session_need_trace(&session, &err)
 *&& session_decode(&session, &err) && consume(&session, &err); return session_end(&session, ok ?
 *NULL : &err);
 *
 * With several inputs, call session_report and session_free for each in place of session_end.
 */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include "binaries/search/found_files.h"
#include "cli/message.h"
#include "cli/progress.h"
#include "cli/session_options.h"

struct session {
	const struct session_options *options;
	const char *name; /* of the input, for messages */
	struct notes *notes;

	/* From session_open. */
	struct manifest *manifest; /* NULL unless the input is a pack */
	struct recording *recording;
	struct found_files *found_files;
	struct image_set *images;
	struct history *history;
	struct filter *filter;

	/* From session_decode. */
	struct pool *pool;
	struct decoder *decoder;
	struct progress progress;

	/* For the command to set, after session_open. */
	bool streams_output; /* it writes to standard output while it decodes */
	bool one_of_several; /* messages must say which input they are about */
	bool hides_loss;     /* it shows the ledger itself, or has no use for the trace */
};

/* The session needs ending or freeing even if this fails. The options outlive it. */
bool session_open(struct session *, const struct session_options *, const char *path,
		  struct error *);

/* Fails if there is no CoreSight trace, saying what the file holds and which tool reads it. */
bool session_need_trace(const struct session *, struct error *);

/* Starts the pool and the decoder. The session must not move from then on. */
bool session_decode(struct session *, struct error *);

/* For a command that printed nothing: adds a note if the filters can be why. */
void session_note_empty(const struct session *);

/*
 * Says the notes, then the command's failure if it is not NULL, else the decoder's or what was
 * lost. Gives the exit status, of which the highest wins among several inputs.
 */
enum status session_report(struct session *, const struct error *failure);

void session_free(struct session *);

/* Reports, for a program that is about to exit and so need not free anything. */
enum status session_end(struct session *, const struct error *failure);

#endif
