/* What the loader reads in a .ko file. */
#ifndef BINARIES_KERNEL_MODULE_FILE_H
#define BINARIES_KERNEL_MODULE_FILE_H

#include "binaries/elf/objfile.h"

/* The value of a key in .modinfo, such as "depends"; "" if it has none. */
const char *module_file_info(const struct objfile *, const char *key);

struct module_relocations {
	struct elf_symbol_table symbols;
	VEC(struct elf_relocation) calls; /* B and BL that leave the section, as they get veneers */
	VEC(struct elf_relocation) others;
};

/* Those of the section with that index. */
void module_file_relocations(const struct objfile *, size_t section, struct module_relocations *);
void module_relocations_free(struct module_relocations *);

bool module_file_is_adrp(const struct elf_relocation *);

#endif
