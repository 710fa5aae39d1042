/* One recording, as those who count its runs see it. */
#ifndef ANALYSIS_SOURCE_H
#define ANALYSIS_SOURCE_H

#include "analysis/fault.h"
#include "analysis/filter.h"
#include "base/names.h"
#include "decoder/decoder.h"

struct source {
	const char *name; /* for messages */
	const struct recording *recording;
	const struct history *history;
	struct image_set *images;
	const struct filter *filter;
	struct decoder *decoder;
	struct notes *notes; /* warnings about this recording */
};

static inline struct fault_finder source_faults(const struct source *source)
{
	return (struct fault_finder){source->history, source->decoder};
}

/* What --binary asks for: a recorded path, a base name, a build-id, or a file with that id. */
struct binary_choice {
	const char *words;            /* NULL matches all */
	struct build_id_text file_id; /* of the file at that path; may be empty */
};

struct binary_choice source_binary_choice(const char *words);

/* The build-id is in hexadecimal, and may be empty. */
bool source_binary_matches(const struct binary_choice *, const char *path, const char *build_id);

/* Adds what is the same for a binary in every recording: its build-id or, without one, its path. */
void source_binary_identity(struct text *, const char *path, const char *build_id);

/* The same for an image. One that no file holds is the same only within its recording. */
void source_image_identity(struct text *, struct image *);

/* Warns, if there are any, of binaries that lack the line information that the reader needs. */
void source_note_no_lines(const struct source *, struct names *binaries, const char *reader);

/* What to check if no instruction of this recording was counted. */
const char *source_remedy(const struct source *);

/*
 * Says why there is no profile, given the binaries that the choice did not match, and a source's
 * remedy or NULL. Is false.
 */
bool source_explain_nothing(const struct binary_choice *, struct names *passed_over,
			    const char *remedy, struct error *);

#endif
