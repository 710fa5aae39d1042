/* Who calls a function, or whom it calls: each with the calls, and what ran in them. */
#ifndef ANALYSIS_COUNTS_CALLERS_H
#define ANALYSIS_COUNTS_CALLERS_H

#include "analysis/counts/breakdown.h"
#include "session/name_set.h"

/* Zeroed, with the first two set, is empty. */
struct callers {
	struct name_set subjects;     /* several functions count as one */
	bool callees;                 /* list those instead */
	struct call_totals inclusive; /* of the subjects */
};

/* Adds rows by function, with `calls` and `inclusive`. Reads the session to its end. */
void callers_count(struct callers *, struct breakdown *, const struct session *);

#endif
