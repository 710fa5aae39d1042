/* Long names, cut to fit a terminal. */
#ifndef OUTPUT_SHORT_NAME_H
#define OUTPUT_SHORT_NAME_H

#include "base/text.h"

enum {
	SHORT_NAME_NARROWEST = 24 /* a name cut to less says too little */
};

/*
 * Adds the name in at most that many bytes, with ... for what is left out: template arguments and
 * parameters, innermost first, and then the middle. --symbols reads the result as a glob.
 */
void short_name_add(struct text *, const char *name, size_t width);

/* The same for a name that does not fit, keeping some of what lies at that offset, where it differs
 * from a name like it. */
void short_name_add_showing(struct text *, const char *name, size_t width, size_t offset);

#endif
