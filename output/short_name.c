#include "output/short_name.h"

#include "base/memory.h"

#define ELLIPSIS "..."

/* How much of the name at that place is not to be taken for brackets. */
static size_t plain_length(const char *at)
{
	static const char *const words[] = {"operator<=>", "operator<<", "operator>>",
					    "operator->",  "operator<",  "operator>",
					    "()",          "<>",         "(inlined)"};
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (!strncmp(at, words[i], strlen(words[i])))
			return strlen(words[i]);
	return !strchr("<>()", *at);
}

/* Keeps that many levels of brackets whole. */
static void add_levels(struct text *out, const char *name, unsigned levels)
{
	unsigned depth = 0;
	for (const char *at = name; *at;) {
		size_t length = plain_length(at);
		bool opens = !length && (*at == '<' || *at == '(');
		depth -= !length && !opens && depth;
		if (depth <= levels)
			text_add(out, at, MAX(length, 1));
		if (opens && depth++ == levels)
			text_string(out, ELLIPSIS);
		at += MAX(length, 1);
	}
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* The end of a name says more than its start, so it gets two thirds. */
static void add_ends(struct text *out, const struct text *name, size_t width)
{
	size_t room = width - strlen(ELLIPSIS), head = room / 3, tail = name->size - (room - head);
	while (head && continues_character(name->data[head]))
		head--;
	while (tail < name->size &&
	       (continues_character(name->data[tail]) || name->data[tail] == '.'))
		tail++;
	while (head && name->data[head - 1] == '.')
		head--;
	text_add(out, name->data, head);
	text_string(out, ELLIPSIS);
	text_add(out, name->data + tail, name->size - tail);
}

void short_name_add(struct text *out, const char *name, size_t width)
{
	enum {
		MOST_LEVELS = 8
	};
	struct text shorter = {0};
	text_string(&shorter, name);
	for (unsigned levels = MOST_LEVELS; shorter.size > width && levels--;) {
		shorter.size = 0;
		add_levels(&shorter, name, levels);
	}
	if (shorter.size > width && width > strlen(ELLIPSIS))
		add_ends(out, &shorter, width);
	else
		text_add(out, shorter.data, shorter.size);
	text_free(&shorter);
}
