/* The paths of DWARF's source files, with their unit's folder. Zeroed is empty. */
#ifndef BINARIES_ELF_SOURCE_PATHS_H
#define BINARIES_ELF_SOURCE_PATHS_H

#include <elfutils/libdw.h>

#include "base/arena.h"
#include "base/table.h"

struct source_paths {
	struct table full; /* by libdw's relative path and its unit */
	struct arena arena;
};

/* For a path that libdw gave. The result lasts as long as both. */
const char *source_paths_full(struct source_paths *, Dwarf_Die *unit, const char *path);

void source_paths_free(struct source_paths *);

#endif
