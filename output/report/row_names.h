/* The columns and the JSON members that say what a row of a report is. */
#ifndef OUTPUT_REPORT_ROW_NAMES_H
#define OUTPUT_REPORT_ROW_NAMES_H

#include "analysis/counts/breakdown.h"
#include "output/report/columns.h"

struct row_names {
	const struct breakdown *breakdown;
	struct table
	    signatures; /* by name and binary: the one that they have, or NULL for several */
};

/* Looks at every row, so that overloads are told apart whichever of them are shown. */
struct row_names row_names_of(const struct breakdown *);
void row_names_free(struct row_names *);

void row_names_add_columns(const struct row_names *, struct columns *);
void row_names_add_cells(const struct row_names *, const struct breakdown_row *, struct columns *);

/* Its function's name or, for an overload, its signature. */
void row_names_add_function(const struct row_names *, const struct breakdown_row *, struct text *);

/* The report's "by" and "inline", and a row's own members. */
void row_names_add_json_keys(const struct breakdown *, struct text *);
void row_names_add_json(const struct breakdown *, const struct breakdown_row *, struct text *);

#endif
