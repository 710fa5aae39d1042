/* The text of an lcov tracefile. */
#ifndef OUTPUT_EXPORT_LCOV_H
#define OUTPUT_EXPORT_LCOV_H

#include "output/export/coverage.h"
#include "output/export/saved.h"

bool lcov_recognises(struct saved *);
bool lcov_read(struct coverage *, struct saved *, struct error *);

/* Files by path, leaving out those with no line. */
void lcov_write(const struct coverage *, struct text *);

#endif
