/* Reads an ELF file's symbols. The layout says at which offsets its addresses lie. */
#ifndef BINARIES_ELF_OBJFILE_SYMBOLS_H
#define BINARIES_ELF_OBJFILE_SYMBOLS_H

#include "binaries/elf/objfile.h"
#include "binaries/symbols.h"

/* Adds those in the table of that type: SHT_SYMTAB or SHT_DYNSYM. */
void objfile_symbols_add(const struct objfile *, uint32_t type, const struct extents *layout,
			 struct symbols *);

/* The address of the defined symbol with that name. */
bool objfile_symbols_address(const struct objfile *, const char *name, uint64_t *address);

#endif
