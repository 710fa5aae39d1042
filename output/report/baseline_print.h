/* report --baseline, as a table or as JSON. */
#ifndef OUTPUT_REPORT_BASELINE_PRINT_H
#define OUTPUT_REPORT_BASELINE_PRINT_H

#include "analysis/counts/baseline.h"
#include "output/report/breakdown_print.h"

/* The view's limit is a share of the baseline's total, which a row's change must reach. */
void baseline_print(const struct changes *, const struct breakdown_view *, struct text *);

/* Adds "NAME grew from 100 to 130 instructions (+30.00%)", for a row or for the total. */
void baseline_describe(const struct changes *, const struct count_change *,
		       struct breakdown_measure, struct text *);

#endif
