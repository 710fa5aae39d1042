#include "base/lines.h"

#include <errno.h>
#include <iconv.h>

#include "base/file.h"
#include "base/memory.h"

static struct bytes without_mark(struct bytes text)
{
	static const char mark[] = "\xef\xbb\xbf";
	return bytes_start_with(text, mark)
		   ? (struct bytes){text.data + strlen(mark), text.size - strlen(mark)}
		   : text;
}

bool lines_are_utf16(struct bytes bytes)
{
	return bytes_start_with(bytes, "\xff\xfe") || bytes_start_with(bytes, "\xfe\xff");
}

static struct bytes view_of(const struct text *text)
{
	return (struct bytes){(const uint8_t *)text->data, text->size};
}

static bool decode_utf16(const char *name, struct bytes bytes, struct text *text, struct error *err)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	if ((intptr_t)converter == -1)
		return fail(err, "cannot decode %s: %s: save it as UTF-8", name, strerror(errno));
	size_t room = 2 * bytes.size;
	char *in = (char *)bytes.data, *out = text_reserve(text, room);
	bool whole = iconv(converter, &in, &bytes.size, &out, &room) != (size_t)-1;
	iconv_close(converter);
	text->size = (size_t)(out - text->data);
	return whole || fail(err, "%s is not valid UTF-16 at byte %td: save it as UTF-8", name,
			     in - (const char *)bytes.data);
}

bool lines_open(struct lines *lines, const char *name, struct bytes bytes, struct error *err)
{
	*lines = (struct lines){.left = bytes};
	if (!lines_are_utf16(bytes)) {
		lines->left = without_mark(bytes);
		return true;
	}
	bool ok = decode_utf16(name, bytes, &lines->owned, err);
	lines->left = view_of(&lines->owned);
	if (!ok)
		lines_close(lines);
	return ok;
}

bool lines_open_file(struct lines *lines, const char *path, struct error *err)
{
	struct text file = {0};
	*lines = (struct lines){0};
	bool ok = file_read(path, &file, err) && lines_open(lines, path, view_of(&file), err);
	if (ok && !lines->owned.data)
		lines->owned = file;
	else
		text_free(&file);
	return ok;
}

void lines_close(struct lines *lines)
{
	text_free(&lines->line);
	text_free(&lines->owned);
	*lines = (struct lines){0};
}

/* With its LF, CR or both. It looks in steps, since one of the two may never come. */
static size_t line_size(struct bytes text)
{
	enum {
		STEP = 256
	};
	for (size_t at = 0; at < text.size; at += STEP) {
		const uint8_t *start = text.data + at;
		size_t size = MIN(STEP, text.size - at);
		const uint8_t *lf = memchr(start, '\n', size);
		const uint8_t *cr = memchr(start, '\r', lf ? (size_t)(lf - start) : size);
		if (cr || lf) {
			size_t end = (size_t)((cr ? cr : lf) - text.data) + 1;
			return end + (cr && end < text.size && text.data[end] == '\n');
		}
	}
	return text.size;
}

static struct bytes take_line(struct lines *lines)
{
	struct bytes line = {lines->left.data, line_size(lines->left)};
	lines->left = (struct bytes){line.data + line.size, lines->left.size - line.size};
	lines->number++;
	return line;
}

static bool is_blank(uint8_t byte)
{
	return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n' || !byte;
}

struct bytes lines_next_bytes(struct lines *lines)
{
	while (lines->left.size) {
		/* Any line may start with a byte order mark, since files are joined with cat. */
		struct bytes line = without_mark(take_line(lines));
		while (line.size && is_blank(line.data[line.size - 1]))
			line.size--;
		if (line.size && line.data[0])
			return line;
	}
	return (struct bytes){0};
}

char *lines_next(struct lines *lines)
{
	struct bytes line = lines_next_bytes(lines);
	if (!line.size)
		return NULL;
	lines->line.size = 0;
	text_add(&lines->line, line.data, line.size);
	text_terminated(&lines->line);
	return lines->line.data;
}

char *lines_next_trimmed(struct lines *lines)
{
	char *line = lines_next(lines);
	return line ? line + strspn(line, " \t") : NULL;
}

/* In kallsyms, which has megabytes, this takes about half the time of memmem alone. */
static const uint8_t *find_word(struct bytes text, const char *word)
{
	enum {
		STEP = 128
	};
	size_t last = strlen(word) - 1, at = 0;
	uint8_t head = (uint8_t)word[0], middle = (uint8_t)word[last / 2],
		tail = (uint8_t)word[last];
	for (; text.size - at >= STEP + last; at += STEP) {
		const uint8_t *from = text.data + at, *found;
		uint8_t may_be_here = 0;
		for (size_t i = 0; i < STEP; i++) /* the compiler makes vector code of it */
			may_be_here |= (from[i] == head) & (from[i + last / 2] == middle) &
				       (from[i + last] == tail);
		if (may_be_here && (found = memmem(from, STEP + last, word, last + 1)))
			return found;
	}
	return at < text.size ? memmem(text.data + at, text.size - at, word, last + 1) : NULL;
}

bool lines_skip_to(struct lines *lines, const char *word)
{
	struct bytes left = lines->left;
	const uint8_t *at = *word ? find_word(left, word) : NULL;
	if (!at)
		return false;
	while (at > left.data && at[-1] != '\n' && at[-1] != '\r')
		at--;
	lines->left = (struct bytes){at, left.size - (size_t)(at - left.data)};
	return true;
}

size_t lines_find_zero(const struct lines *lines)
{
	struct lines ahead = *lines;
	const uint8_t *zero = ahead.left.size ? memchr(ahead.left.data, 0, ahead.left.size) : NULL;
	if (!zero)
		return 0;
	while (ahead.left.data <= zero)
		take_line(&ahead);
	return ahead.number;
}

bool lines_hex_field(char **line, uint64_t *value)
{
	char *end;
	*value = strtoull(*line, &end, 16);
	size_t blanks = strspn(end, " \t");
	bool valid = end != *line && blanks;
	*line = end + blanks;
	return valid;
}
