/* report --annotate, as text or as JSON. */
#ifndef OUTPUT_REPORT_ANNOTATION_PRINT_H
#define OUTPUT_REPORT_ANNOTATION_PRINT_H

#include "analysis/counts/annotation.h"

/* The busiest function first. Fails if none ran. Nothing may be added afterwards. */
bool annotation_print(struct annotation *, bool json, size_t terminal_width, struct text *,
		      struct error *);

#endif
