#include "output/export/saved.h"

#include <stdarg.h>
#include <stdio.h>

bool saved_open(struct saved *saved, const char *name, struct bytes bytes, struct error *err)
{
	saved->name = name;
	if (!lines_open(&saved->lines, name, bytes, err))
		return false;
	if (!saved->lines.left.size)
		return fail(err, "%s is empty: export it again", name);
	if (bytes_start_with(bytes, "PERFILE2"))
		return fail(err, "%s is a recording, not a saved profile: give it to export", name);
	saved->lines.number = lines_find_zero(&saved->lines);
	return !saved->lines.number ||
	       saved_fault(saved, err, "a zero byte: this is not a profile in text");
}

void saved_close(struct saved *saved)
{
	lines_close(&saved->lines);
}

char *saved_next_line(struct saved *saved)
{
	return lines_next(&saved->lines);
}

bool saved_fault(const struct saved *saved, struct error *err, const char *format, ...)
{
	struct error words;
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(words.message, sizeof words.message, format, arguments);
	va_end(arguments);
	return fail(err, "%s:%zu: %s", saved->name, saved->lines.number, words.message);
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
