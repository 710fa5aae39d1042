/* Gives each distinct string a number, counting from 0. Zeroed is empty. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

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

/* The same for at most that many characters, which need no terminator. */
uint32_t names_number_part(struct names *, const char *, size_t length);

/* A copy that lasts as long as the names; equal strings give the same one. NULL gives NULL. */
const char *names_keep(struct names *, const char *);

void names_free(struct names *);

/* "a, b, c, d and 7 more", for a message. */
const char *names_in_brief(struct text *buffer, const struct names *);

/* Puts the list in alphabetical order, which changes the numbers. */
void names_sort(struct names *);

#endif
