/* JSON Lines, in the two parts that format.h describes. */
#ifndef OUTPUT_SCRIPT_JSON_LINE_H
#define OUTPUT_SCRIPT_JSON_LINE_H

#include "output/script/layout.h"

void json_line_head(struct formatter *, const struct layout *, const struct sample *,
		    struct text *);
void json_line_body(struct formatter *, const struct layout *, const struct sample *,
		    struct text *);

#endif
