/* The text of an lcov tracefile. */
#ifndef REPORT_PROFILE_LCOV_H
#define REPORT_PROFILE_LCOV_H

#include "report/profile/coverage.h"
#include "report/profile/saved.h"

bool lcov_recognises(struct saved *);
bool lcov_read(struct coverage *, struct saved *, struct error *);

/* Files by path, leaving out those with no line. */
void lcov_write(const struct coverage *, struct text *);

#endif
