/* report's rows, as a table or as JSON. */
#ifndef OUTPUT_REPORT_BREAKDOWN_PRINT_H
#define OUTPUT_REPORT_BREAKDOWN_PRINT_H

#include "analysis/counts/breakdown.h"

struct breakdown_view {
	bool by_inclusive; /* the order; else by self */
	bool json;
	uint32_t top; /* how many rows, or 0 for all */
};

/* Orders the rows, after which nothing may be added. */
void breakdown_print(struct breakdown *, const struct breakdown_view *, struct text *);

#endif
