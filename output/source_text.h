/* Places in the source, and its text, as every output shows them. */
#ifndef OUTPUT_SOURCE_TEXT_H
#define OUTPUT_SOURCE_TEXT_H

#include "base/text.h"
#include "binaries/image_types.h"

/* The members "file" and "line", which are null if there is no path. */
void source_text_add_json_line(struct source_line, struct text *);

/* A line of source. Its tabs stay, and other control characters are made visible. */
void source_text_add(const char *line, struct text *);

#endif
