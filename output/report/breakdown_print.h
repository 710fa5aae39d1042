/* report's rows, as a table or as JSON. */
#ifndef OUTPUT_REPORT_BREAKDOWN_PRINT_H
#define OUTPUT_REPORT_BREAKDOWN_PRINT_H

#include "analysis/counts/callers.h"

#define REPORT_JSON_VERSION 1

struct breakdown_view {
	struct breakdown_measure measure;
	bool json;
	uint32_t top;          /* how many rows, or 0 for all */
	double percent_limit;  /* rows with less of the total are left out */
	size_t terminal_width; /* 0 if the text is not for a terminal */
};

/* Whether a row with that count is shown, after so many others. */
bool breakdown_view_shows(const struct breakdown_view *, size_t index, uint64_t count,
			  uint64_t total);

/*
 * Orders the rows and drops those that did not run, after which nothing may be added. With callers,
 * the rows are theirs.
 */
void breakdown_print(struct breakdown *, const struct callers *, const struct breakdown_view *,
		     struct text *);

#endif
