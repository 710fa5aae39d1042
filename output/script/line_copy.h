/* Joins one head to many bodies. */
#ifndef OUTPUT_SCRIPT_LINE_COPY_H
#define OUTPUT_SCRIPT_LINE_COPY_H

#include "base/text.h"

/* This much past the head, each body and the output may be read or written. */
enum {
	LINE_COPY_OVERSHOOT = 128
};

struct body {
	uint32_t offset, size;
};

void line_copy(char *out, const struct text *head, const char *store, const struct body *,
	       size_t count);

#endif
