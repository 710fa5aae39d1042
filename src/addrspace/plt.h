/* Names the stubs in an ELF file's procedure linkage table. */
#ifndef ADDRSPACE_PLT_H
#define ADDRSPACE_PLT_H

#include "addrspace/elf_file.h"
#include "addrspace/symbols.h"

void plt_add_symbols(const struct elf_file *, const struct spans *layout, struct symbols *);

#endif
