/*
 * Reads every text input, line by line. Text is UTF-8, or UTF-16 if its byte order mark says so.
 * Other bytes pass unchanged, since a name in a binary has no encoding. A line ends in LF, CR or
 * both.
 */
#ifndef BASE_LINES_H
#define BASE_LINES_H

#include "base/cursor.h"
#include "base/text.h"

struct lines {
	struct bytes left; /* the text that has not been read */
	size_t number;     /* of the last line read, from 1 */
	struct text line;  /* that line */
	struct text owned; /* the whole text, if it is not the caller's */
};

/* The bytes outlive the reader, and the name is for messages. On failure there are no lines. */
bool lines_open(struct lines *, const char *name, struct bytes, struct error *);

/* The same for a regular file, which may be in /proc. */
bool lines_open_file(struct lines *, const char *path, struct error *);

void lines_close(struct lines *);

/* The next line that is not blank, less the blanks at its end, or NULL. Valid until the next. */
char *lines_next(struct lines *);

/* The same where it lies in the text, with no terminator. Empty at the end. */
struct bytes lines_next_bytes(struct lines *);

/* As lines_next, less the blanks at its start too. */
char *lines_next_trimmed(struct lines *);

/* Passes over the lines before the next that holds the word, uncounted. False if there is none. */
bool lines_skip_to(struct lines *, const char *word);

/* The number of the first unread line that holds a zero byte, or 0. */
size_t lines_find_zero(const struct lines *);

/* Reads a hexadecimal field of a line, and the blanks that must follow it. */
bool lines_hex_field(char **line, uint64_t *value);

/* Whether the bytes start with the byte order mark of UTF-16. */
bool lines_are_utf16(struct bytes);

#endif
