/* Reads what report --json printed, as a baseline. */
#ifndef OUTPUT_REPORT_BREAKDOWN_READ_H
#define OUTPUT_REPORT_BREAKDOWN_READ_H

#include "analysis/counts/breakdown.h"

/* Whether the path is that of a regular file which starts as a JSON object does. */
bool breakdown_is_stored(const char *path);

/*
 * Fills an empty breakdown that has its settings. Fails if the report was made with other settings
 * or, unless that is allowed, lacks some rows.
 */
bool breakdown_read(struct breakdown *, const char *path, bool may_lack_rows, struct error *);

#endif
