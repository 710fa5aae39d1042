#include "binaries/elf/source_paths.h"

#include <dwarf.h>

#include "base/text.h"

const char *source_paths_full(struct source_paths *paths, Dwarf_Die *unit, const char *path)
{
	if (path[0] == '/')
		return path;
	struct table_entry *known =
	    table_insert(&paths->full, (uintptr_t)path, (uintptr_t)unit->addr);
	if (!known->pointer) {
		Dwarf_Attribute attribute;
		const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
		size_t length = folder ? strlen(folder) : 0;
		struct text text = {0};
		/* libdw has already put a relative folder in front of the files directly in it. */
		if (length && (strncmp(path, folder, length) != 0 || path[length] != '/'))
			text_printf(&text, "%s/", folder);
		text_string(&text, path);
		known->pointer = arena_string(&paths->arena, text.data, text.size);
		text_free(&text);
	}
	return known->pointer;
}

void source_paths_free(struct source_paths *paths)
{
	table_free(&paths->full);
	arena_free(&paths->arena);
}
