/* Names the stubs in an ELF file's procedure linkage table. */
#ifndef BINARIES_ELF_PLT_H
#define BINARIES_ELF_PLT_H

#include "binaries/elf/elf_file.h"
#include "binaries/symbols.h"

void plt_add_symbols(const struct elf_file *, const struct extents *layout, struct symbols *);

#endif
