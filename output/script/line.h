/* perf script's lines, in the two parts that format.h describes. */
#ifndef OUTPUT_SCRIPT_LINE_H
#define OUTPUT_SCRIPT_LINE_H

#include "output/script/layout.h"

void line_head(struct formatter *, const struct layout *, const struct sample *, struct text *);
void line_body(struct formatter *, const struct layout *, const struct sample *, struct text *);

/* srccode. It adds nothing if the source is not found. */
void line_source(const struct format *, struct source_line, struct text *);

#endif
