/* Gives each distinct string a number, counting from 0. Zeroed is empty. */
#ifndef REPORT_PROFILE_NAMES_H
#define REPORT_PROFILE_NAMES_H

#include "base/arena.h"
#include "base/table.h"
#include "base/text.h"
#include "base/vec.h"

struct names {
	VEC(const char *) list; /* copies, by number */
	struct table by_hash;
	struct arena strings;
};

uint32_t names_number(struct names *, const char *);

/* A copy that lasts as long as the names; equal strings give the same one. NULL gives NULL. */
const char *names_keep(struct names *, const char *);

void names_free(struct names *);

/* The name as a line of a saved profile holds it, so that it is read back unchanged. */
const char *names_for_line(struct text *buffer, const char *name);

/* "a, b, c, d and 7 more", for a message. */
const char *names_in_brief(struct text *buffer, const struct names *);

/* Puts the list in alphabetical order. Only names_in_brief and names_free may follow. */
void names_sort(struct names *);

#endif
