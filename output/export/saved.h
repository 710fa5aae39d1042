/* Reads a saved profile line by line, and names the line of a fault. */
#ifndef OUTPUT_EXPORT_SAVED_H
#define OUTPUT_EXPORT_SAVED_H

#include "base/lines.h"

struct saved {
	const char *name; /* for messages */
	struct lines lines;
};

/* Fails if the bytes are empty or not text. It needs closing either way. */
bool saved_open(struct saved *, const char *name, struct bytes, struct error *);
void saved_close(struct saved *);

/* The next line that is not blank, less the blanks at its end, or NULL. Valid until the next. */
char *saved_next_line(struct saved *);

/* Sets the error to "NAME:LINE: words", and is false. */
bool saved_fault(const struct saved *, struct error *, const char *format, ...) PRINTF_LIKE(3);

/* Moves past the prefix, if the text starts with it. */
bool saved_skip(const char **at, const char *prefix);

/* Adds a count from the last line, unless the sum would not fit. */
bool saved_add(const struct saved *, uint64_t *sum, uint64_t more, struct error *);

/* The name as a line of a saved profile holds it, so that it is read back unchanged. */
const char *saved_name(struct text *buffer, const char *name);

#endif
