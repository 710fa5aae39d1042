/*
 * The formats that export writes and merge reads. Each is a struct export_format, and one row in
 * export.c. A profile is started, takes any number of inputs, and is finished.
 */
#ifndef OUTPUT_EXPORT_EXPORT_H
#define OUTPUT_EXPORT_EXPORT_H

#include "analysis/binary.h"
#include "analysis/stacks/call_events.h"
#include "base/output.h"
#include "base/text.h"
#include "output/export/saved.h"

/* What the user asked for, and where the result goes. It outlives the profile. */
struct export_job {
	const char *binary;       /* --binary, or NULL: see binary_choice_matches */
	struct notes *notes;      /* warnings about the profile as a whole */
	struct call_choice calls; /* of a timeline */
	size_t input_count;
	bool by_cycles, by_thread; /* only if the format draws stacks */
	const char *remedy;        /* if nothing was counted; NULL if no recording was read */

	struct text out; /* what is not yet written: see export_flush */
	struct output *output;
};

struct export_format {
	const char *name;
	const char *summary; /* for help */
	bool draws_stacks;   /* else --weight and --by-thread are refused */
	bool takes_binary;   /* else --binary is refused */
	bool has_stacks;     /* likewise --nest-tail-calls */
	bool is_timeline;    /* likewise --depth and the other choices of calls */
	bool is_binary;      /* it is not written to a terminal */

	void *(*start)(struct export_job *);

	/* Reads the decoder to its end. The session is freed afterwards: copy what is needed. */
	bool (*add_trace)(void *profile, const struct session *, struct error *);

	/* Both are NULL if merge cannot read it. The first row that recognises a text reads it. */
	bool (*recognises)(struct saved *);
	bool (*add_saved)(void *profile, struct saved *, struct error *);

	/* Adds the result to the job's text. Fails, saying why, if there is nothing to write. */
	bool (*finish)(void *profile, struct error *);
	void (*free)(void *profile);
};

/* Ends with NULL. */
extern const struct export_format *const export_formats[];

/* Fails with a list of the names. */
const struct export_format *export_find(const char *name, struct error *);

/* The format of a saved profile, or NULL. */
const struct export_format *export_recognise(struct bytes);

/* Adds a saved profile, whose name is for messages. Any bytes are safe. */
bool export_add_saved(const struct export_format *, void *profile, const char *name, struct bytes,
		      struct error *);

/* Writes the job's text and empties it. A format whose output grows with the trace calls it. */
bool export_flush(struct export_job *, struct error *);

#endif
