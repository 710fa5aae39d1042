/* Names the stubs in an ELF file's procedure linkage table. */
#ifndef BINARIES_ELF_PLT_H
#define BINARIES_ELF_PLT_H

#include "binaries/elf/objfile.h"
#include "binaries/symbols.h"

void plt_add_symbols(const struct objfile *, const struct extents *layout, struct symbols *);

#endif
