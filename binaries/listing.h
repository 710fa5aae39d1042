/* Reads symbol listings, such as kallsyms and perf-PID.map. The text is cut up in place. */
#ifndef BINARIES_LISTING_H
#define BINARIES_LISTING_H

#include "base/arena.h"
#include "base/cursor.h"

/* A terminated copy of a regular file, which may be in /proc or /sys; NULL if it cannot be read. */
char *listing_read(const char *path, struct arena *, size_t *size);

/* Cuts off the next line, with no outer blanks or byte order mark. NULL at the end. */
char *listing_next_line(char **rest);

/* Reads a hexadecimal field and the blanks after it. */
bool listing_hex(char **line, uint64_t *value);

#endif
