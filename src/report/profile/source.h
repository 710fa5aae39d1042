/* One recording, as those who count its runs see it. */
#ifndef REPORT_PROFILE_SOURCE_H
#define REPORT_PROFILE_SOURCE_H

#include "decoder/decoder.h"
#include "report/filter.h"

struct source {
	const char *name; /* for messages */
	const struct recording *recording;
	const struct history *history;
	struct image_set *images;
	const struct filter *filter;
	struct decoder *decoder;
	struct notes *notes; /* warnings about this recording */
};

/* What --binary asks for: a recorded path, a base name, a build-id, or a file with that id. */
struct binary_choice {
	const char *words;            /* NULL matches all */
	struct build_id_text file_id; /* of the file at that path; may be empty */
};

struct binary_choice source_binary_choice(const char *words);

/* The build-id is in hexadecimal, and may be empty. */
bool source_binary_matches(const struct binary_choice *, const char *path, const char *build_id);

#endif
