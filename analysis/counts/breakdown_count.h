/* Fills a breakdown from a recording's trace. */
#ifndef ANALYSIS_COUNTS_BREAKDOWN_COUNT_H
#define ANALYSIS_COUNTS_BREAKDOWN_COUNT_H

#include "analysis/counts/breakdown.h"
#include "session/session.h"

/* Reads the session to its end. Several recordings add up. */
void breakdown_count(struct breakdown *, const struct session *);

#endif
