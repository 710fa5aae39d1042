/* Reads an ELF file's symbols. The layout says at which offsets its addresses lie. */
#ifndef BINARIES_ELF_ELF_SYMBOLS_H
#define BINARIES_ELF_ELF_SYMBOLS_H

#include "binaries/elf/elf_file.h"
#include "binaries/symbols.h"

/* Adds those in the table of that type: SHT_SYMTAB or SHT_DYNSYM. */
void elf_symbols_add(const struct elf_file *, uint32_t type, const struct extents *layout,
		     struct symbols *);

/* The address of the defined symbol with that name. */
bool elf_symbols_address(const struct elf_file *, const char *name, uint64_t *address);

#endif
