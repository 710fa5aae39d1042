#include "binaries/kernel/module_name.h"

#include <stdio.h>
#include <string.h>

const char *module_name(const char *path, struct arena *arena)
{
	if (path[0] == '[')
		return path;
	const char *slash = strrchr(path, '/');
	const char *file = slash ? slash + 1 : path;
	const char *suffix = strstr(file, ".ko");
	size_t length = suffix ? (size_t)(suffix - file) : strlen(file);
	char *name = arena_alloc(arena, length + sizeof "[]");
	snprintf(name, length + sizeof "[]", "[%.*s]", (int)length, file);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}
