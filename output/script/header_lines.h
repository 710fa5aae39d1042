/* How a file was recorded, as the comment lines of perf script --header. */
#ifndef OUTPUT_SCRIPT_HEADER_LINES_H
#define OUTPUT_SCRIPT_HEADER_LINES_H

#include "base/text.h"
#include "perfio/recording.h"

void header_lines_add(const struct recording *, struct text *);

#endif
