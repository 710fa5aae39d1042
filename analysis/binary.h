/* Binaries across recordings: which one --binary means, and which are the same. */
#ifndef ANALYSIS_BINARY_H
#define ANALYSIS_BINARY_H

#include "base/names.h"
#include "session/session.h"

/* What --binary asks for: a recorded path, a base name, a build-id, or a file with that id. */
struct binary_choice {
	const char *words;            /* NULL matches all */
	struct build_id_text file_id; /* of the file at that path; may be empty */
};

struct binary_choice binary_choice_parse(const char *words);

/* The build-id is in hexadecimal, and may be empty. */
bool binary_choice_matches(const struct binary_choice *, const char *path, const char *build_id);

/* Adds what is the same for a binary in every recording: its build-id or, without one, its path. */
void binary_identity(struct text *, const char *path, const char *build_id);

/* The same for an image. One that no file holds is the same only within its recording. */
void binary_image_identity(struct text *, struct image *);

/* Warns, if there are any, of binaries that lack the line information that the reader needs. */
void binary_note_no_lines(const struct session *, struct names *binaries, const char *reader);

/*
 * Says why there is no profile, given the binaries that the choice did not match, and
 * a remedy or NULL. Is false.
 */
bool binary_choice_explain_nothing(const struct binary_choice *, struct names *passed_over,
				   const char *remedy, struct error *);

#endif
