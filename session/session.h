/*
 * One recording, from a path and options to the decoder's runs. It prints nothing: warnings gather
 * in its notes. A caller reads:
 *
 *	struct session session;
 *	if (session_open(&session, options, path, &err) && session_need_trace(&session, &err) &&
 *	    session_decode(&session, NULL, NULL, &err))
 *		while ((run = decoder_next(session.decoder)))
 *			...
 *	session_free(&session);
 */
#ifndef SESSION_SESSION_H
#define SESSION_SESSION_H

#include "binaries/search/found_files.h"
#include "decoder/decoder.h"
#include "perfio/selection.h"
#include "session/bare.h"
#include "session/filter.h"
#include "session/itrace.h"

/* What to do where the trace contradicts the code. */
enum mismatch_choice {
	MISMATCH_BY_INPUT, /* follow in an Arm snapshot, else stop */
	MISMATCH_STOP,
	MISMATCH_FOLLOW,
};

/* Zeroed is the default. */
struct session_options {
	const char *input; /* -i */
	struct image_options images;
	struct selection selection;
	struct bare_options bare;
	enum engine_choice engine;
	enum mismatch_choice mismatch;
	uint32_t threads;
	struct itrace itrace;
	bool strict;
	bool nest_tail_calls; /* see analysis/stacks/tail_calls.h */
	struct filter_options filter;
};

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

	/* For the caller to set, after session_open. */
	bool one_of_several; /* messages must say which input they are about */
	bool hides_loss;     /* it shows the ledger itself, or has no use for the trace */
};

/* The session needs freeing even if this fails. The options outlive it. */
bool session_open(struct session *, const struct session_options *, const char *path,
		  struct error *);

/* The same for bare buffers in memory. The code outlives the session too. */
bool session_open_code(struct session *, const struct session_options *,
		       const struct snapshot_dump *code, size_t count, struct error *);

/* Fails if there is no CoreSight trace, saying what the file holds and which tool reads it. */
bool session_need_trace(const struct session *, struct error *);

/* Whether code that the trace contradicts is walked all the same. */
bool session_follows_mismatch(const struct session *);

/* Starts the decoder, anew if it has run. The callback, which may be NULL, is
 * decoder_options.progress. */
bool session_decode(struct session *, void (*progress)(void *, uint64_t done, uint64_t total),
		    void *context, struct error *);

/* The same after session_open_code: for this trace, with all that is known of the code. */
bool session_decode_buffer(struct session *, struct bytes trace, struct error *);

bool session_traces_kernel(const struct session *);

/*
 * For a caller that needs the symbols of all code as it runs. Those of the kernel and its modules
 * take so long that threads would wait in turn for each. This loads the first ones side by side,
 * and threads that are left over decode ahead, which finds more.
 */
void session_load_symbols(const struct session *);

/* For a caller that found nothing to show: adds a note if the filters can be why. */
void session_note_empty(const struct session *);

/* Ends the decoding early. There is then no account of the trace. */
void session_stop(struct session *);

void session_free(struct session *);

#endif
