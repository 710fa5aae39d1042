/*
 * The names that a user lists, as for --symbols. Zeroed is empty. Read-only once built.
 *
 * Commas part the names, but a C++ name may hold commas itself, so both readings count. In a glob,
 * `*` and `...` stand for any text and `?` for one character.
 */
#ifndef SESSION_NAME_SET_H
#define SESSION_NAME_SET_H

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"
#include "binaries/image.h"

typedef VEC(const char *) name_list;

struct name_set {
	name_list words; /* as the user most likely meant them, in order */
	name_list exact; /* every reading; sorted */
	name_list globs; /* for fnmatch */
	name_list files; /* from which names were read */
	struct arena strings;
};

/* Adds a list, in which file://PATH stands for the lines of that file. */
bool name_set_add_list(struct name_set *, const char *list, struct error *);

/* Adds one name or glob. */
void name_set_add(struct name_set *, const char *word);

void name_set_free(struct name_set *);

/* Whether it has exactly this name. */
bool name_set_holds(const struct name_set *, const char *name);

/* Whether a name or a glob fits the function, under any of its names. */
bool name_set_matches(const struct name_set *, const struct function_names *);

/* The same for an image's function. Code that has none goes by "[unknown]" and "[BINARY]". */
bool name_set_matches_function(const struct name_set *, struct image *, const struct symbol *);

/* The same for an inlined function, which is also NAME (inlined). */
bool name_set_matches_inlined(const struct name_set *, const struct function_names *);

/* Of the call and those that it lies in, the innermost that matches; or NULL. */
const struct inlined_call *name_set_find_inlined(const struct name_set *,
						 const struct inlined_call *);

#endif
