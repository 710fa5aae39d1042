/*
 * DWARF's functions, and the calls that were inlined into them. A unit is read when an address in
 * it is first asked for, and a name when its code is.
 */
#ifndef BINARIES_ELF_SCOPES_H
#define BINARIES_ELF_SCOPES_H

#include "binaries/elf/source_paths.h"
#include "binaries/image_types.h"

/* Zeroed, with the first two set, is empty. */
struct scopes {
	struct source_paths *paths;
	bool keep_mangled;
	struct table units;     /* struct unit_scopes, by the unit's DIE */
	struct table functions; /* struct inlined_function, by the DIE that it was inlined from */
	struct arena arena;
};

/* The innermost one at the address, or NULL. The offset is that of the address, in the image. */
const struct inlined_call *scopes_inlined_call(struct scopes *, Dwarf_Die *unit, uint64_t address,
					       uint64_t offset);

/* Where the function at the address is declared. No path if that is unknown. */
struct source_line scopes_declaration(struct scopes *, Dwarf_Die *unit, uint64_t address);

void scopes_free(struct scopes *);

#endif
