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

/* Adds the bytes between two offsets, less any broken character, or dot, at a cut. */
static void add_part(struct text *out, const char *name, size_t start, size_t end)
{
	while (start && start < end && ((name[start] & 0xc0) == 0x80 || name[start] == '.'))
		start++;
	while (name[end] && start < end && ((name[end] & 0xc0) == 0x80 || name[end - 1] == '.'))
		end--;
	text_add(out, name + start, end - start);
}

/* The end of a name says more than its start, so it gets two thirds. */
static void add_ends(struct text *out, const char *name, size_t width)
{
	size_t length = strlen(name), room = width - strlen(ELLIPSIS), head = room / 3;
	add_part(out, name, 0, head);
	text_string(out, ELLIPSIS);
	add_part(out, name, length - (room - head), length);
}

void short_name_add_showing(struct text *out, const char *name, size_t width, size_t offset)
{
	size_t length = strlen(name), third = (width - 2 * strlen(ELLIPSIS)) / 3;
	size_t start = offset - MIN(offset, third / 3);
	start = MIN(MAX(start, third), length - 2 * third);
	add_part(out, name, 0, third);
	text_string(out, ELLIPSIS);
	add_part(out, name, start, start + third);
	text_string(out, ELLIPSIS);
	add_part(out, name, length - third, length);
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
		add_ends(out, text_terminated(&shorter), width);
	else
		text_add(out, shorter.data, shorter.size);
	text_free(&shorter);
}
