/* A growable buffer of output. Zeroed is empty. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdint.h>
#include <string.h>

#include "base/error.h"

struct text {
	char *data; /* not terminated: see text_terminated */
	size_t size, capacity;
};

void text_grow(struct text *, size_t more);

/* Where to write up to that many more bytes. The caller then adds to size. */
static inline char *text_reserve(struct text *text, size_t more)
{
	if (more >= text->capacity - text->size)
		text_grow(text, more);
	return text->data + text->size;
}

static inline void text_add(struct text *text, const void *bytes, size_t size)
{
	if (size)
		memcpy(text_reserve(text, size), bytes, size);
	text->size += size;
}

static inline void text_string(struct text *text, const char *string)
{
	text_add(text, string, strlen(string));
}

static inline void text_char(struct text *text, char c)
{
	text_add(text, &c, 1);
}

void text_repeat(struct text *, char, size_t count);

/* Numbers, padded on the left with spaces to the width. Much faster than text_printf. */
void text_hex(struct text *, uint64_t, size_t width);
void text_decimal(struct text *, uint64_t, size_t width);

void text_printf(struct text *, const char *format, ...) PRINTF_LIKE(2);

/* A name from a recording or a binary, with control characters made visible as \xNN. */
void text_name(struct text *, const char *);

/* A quoted JSON string. Bytes that are not UTF-8 become U+FFFD. */
void text_json(struct text *, const char *);

/* The contents as a string, valid until the next change. */
const char *text_terminated(struct text *);

void text_free(struct text *);

#endif
