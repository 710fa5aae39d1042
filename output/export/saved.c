#include "output/export/saved.h"

#include <stdarg.h>
#include <stdio.h>

bool saved_open(struct saved *saved, const char *name, struct bytes bytes, struct error *err)
{
	*saved = (struct saved){.name = name,
				.in = cursor_over(bytes_without_byte_order_mark(bytes), 0)};
	if (!saved->in.left)
		return fail(err, "%s is empty: export it again", name);
	if (bytes_are_utf16(bytes))
		return fail(err, "%s is in UTF-16: save it as UTF-8", name);
	if (bytes_start_with(bytes, "PERFILE2"))
		return fail(err, "%s is a recording, not a saved profile: give it to export", name);
	const uint8_t *zero = memchr(bytes.data, 0, bytes.size);
	if (!zero)
		return true;
	saved->number = 1;
	for (const uint8_t *at = bytes.data; at < zero; at++)
		saved->number += *at == '\n';
	return saved_fault(saved, err, "a zero byte: this is not a profile in text");
}

void saved_close(struct saved *saved)
{
	text_free(&saved->line);
}

static bool ends_line(uint8_t byte)
{
	return byte == '\n' || byte == '\r';
}

char *saved_next_line(struct saved *saved)
{
	struct cursor *in = &saved->in;
	while (in->left) {
		size_t size = 0;
		while (size < in->left && !ends_line(in->at[size]))
			size++;
		const uint8_t *line = cursor_bytes(in, size).data;
		if (cursor_u8(in) == '\r' && in->left && in->at[0] == '\n')
			cursor_skip(in, 1);
		saved->number++;
		while (size && (line[size - 1] == ' ' || line[size - 1] == '\t'))
			size--;
		if (size) {
			saved->line.size = 0;
			text_add(&saved->line, line, size);
			text_terminated(&saved->line);
			return saved->line.data;
		}
	}
	return NULL;
}

bool saved_fault(const struct saved *saved, struct error *err, const char *format, ...)
{
	struct error words;
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(words.message, sizeof words.message, format, arguments);
	va_end(arguments);
	return fail(err, "%s:%zu: %s", saved->name, saved->number, words.message);
}

bool saved_skip(const char **at, const char *prefix)
{
	size_t length = strlen(prefix);
	if (strncmp(*at, prefix, length) != 0)
		return false;
	*at += length;
	return true;
}

bool saved_add(const struct saved *saved, uint64_t *sum, uint64_t more, struct error *err)
{
	return !__builtin_add_overflow(*sum, more, sum) ||
	       saved_fault(saved, err, "the counts add up to more than 64 bits hold");
}

const char *saved_name(struct text *buffer, const char *name)
{
	buffer->size = 0;
	text_name(buffer, *name ? name : "[unknown]");
	if (buffer->data[buffer->size - 1] == ' ') {
		buffer->size--;
		text_string(buffer, "\\x20");
	}
	return text_terminated(buffer);
}
