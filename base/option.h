/* Options as rows of tables, from which the parser, the help and the library's are all made. */
#ifndef BASE_OPTION_H
#define BASE_OPTION_H

#include <stddef.h>

#include "base/error.h"
#include "base/memory.h"

struct option_row {
	const char *name;  /* without the dashes */
	char letter;       /* or 0 */
	const char *value; /* "FILE", or "[KIND]" if it may be left out; NULL if it takes none */
	const char *help;  /* one sentence, with no full stop */

	/* The value is NULL if there is none. The parser puts the option in front of an error. */
	bool (*set)(void *target, const char *value, struct error *);
	size_t offset; /* of target, in the struct that the group fills */
};

struct option_group {
	const char *title; /* groups in a row that have the same one share it */
	const struct option_row *rows;
	size_t count;
};

#define OPTION_GROUP(title, rows)                                                                  \
	{                                                                                          \
		title, rows, COUNT_OF(rows)                                                        \
	}

/* Calls the setter, and puts the option in front of its error. */
bool option_apply(const struct option_row *, void *target, const char *value, struct error *);

/* Setters, by the type of the target. */
bool option_set_true(void *boolean, const char *value, struct error *);
bool option_set_false(void *boolean, const char *value, struct error *);
bool option_set_string(void *string, const char *value, struct error *);
bool option_set_count(void *uint32, const char *value, struct error *); /* 1 or more */

/* The index of the value among the names, or -1 with an error that lists them. */
int option_choose(const char *value, const char *const *names, size_t count, struct error *);

static inline bool option_value_is_optional(const struct option_row *row)
{
	return row->value && row->value[0] == '[';
}

#endif
