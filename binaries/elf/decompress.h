/* ELF files that are stored compressed: kernel modules, and MiniDebugInfo. */
#ifndef BINARIES_ELF_DECOMPRESS_H
#define BINARIES_ELF_DECOMPRESS_H

#include "base/cursor.h"
#include "base/text.h"

/* Whether the bytes start as a gzip, xz or zstd file does. */
bool decompress_knows(struct bytes);

/* Appends the file within. False if it is damaged. */
bool decompress(struct bytes, struct text *);

#endif
