#include "base/number.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool number_read(const char **at, int base, uint64_t *value)
{
	unsigned char first = (unsigned char)**at;
	if (!(base == 16 ? isxdigit(first) : isdigit(first)))
		return false;
	char *end;
	errno = 0;
	*value = strtoull(*at, &end, base);
	*at = end;
	return !errno;
}

bool number_parse(const char *string, int base, uint64_t *value)
{
	return number_read(&string, base, value) && !*string;
}

char number_read_escaped(const char **at)
{
	const char *text = *at;
	uint64_t code;
	bool escaped = !strncmp(text, "\\x", 2) && text[2] && text[3] &&
		       number_parse((char[]){text[2], text[3], '\0'}, 16, &code);
	*at += escaped ? strlen("\\xNN") : 1;
	return (char)(escaped ? (char)code : *text);
}
