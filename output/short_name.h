/* Long names, cut to fit a terminal. */
#ifndef OUTPUT_SHORT_NAME_H
#define OUTPUT_SHORT_NAME_H

#include "base/text.h"

/*
 * Adds the name in at most that many bytes, with ... for what is left out: template arguments and
 * parameters, innermost first, and then the middle. --symbols reads the result as a glob.
 */
void short_name_add(struct text *, const char *name, size_t width);

#endif
