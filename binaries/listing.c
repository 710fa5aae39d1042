#include "binaries/listing.h"

#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum {
	READ_SIZE = 64 * 1024,
	LARGEST_LISTING = 1024 * 1024 * 1024,
};

/* Files in /proc can be neither mapped nor measured. */
char *listing_read(const char *path, struct arena *arena, size_t *size)
{
	struct error ignored;
	int fd = file_open(path, &ignored);
	if (fd < 0)
		return NULL;
	struct text text = {0};
	ssize_t got;
	while ((got = read(fd, text_reserve(&text, READ_SIZE), READ_SIZE)) > 0 &&
	       text.size < LARGEST_LISTING)
		text.size += (size_t)got;
	close(fd);
	*size = text.size;
	char *copy = got ? NULL : arena_string(arena, text.data, text.size);
	text_free(&text);
	return copy;
}

char *listing_next_line(char **rest)
{
	char *line = *rest + (strncmp(*rest, "\xef\xbb\xbf", 3) ? 0 : 3);
	line += strspn(line, " \t\r\n");
	char *end = line + strcspn(line, "\r\n");
	*rest = *end ? end + 1 : end;
	while (end > line && strchr(" \t", end[-1]))
		end--;
	*end = '\0';
	return *line ? line : NULL;
}

bool listing_hex(char **line, uint64_t *value)
{
	char *end;
	*value = strtoull(*line, &end, 16);
	size_t blanks = strspn(end, " \t");
	bool valid = end != *line && blanks;
	*line = end + blanks;
	return valid;
}
