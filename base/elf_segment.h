/* What a loadable segment of an ELF file holds. */
#ifndef BASE_ELF_SEGMENT_H
#define BASE_ELF_SEGMENT_H

#include <gelf.h>
#include <stddef.h>

/*
 * How many bytes of headers and padding come before the first section of the segment at this file
 * offset. A linker that aligns to pages puts them there, below the address of the linker script,
 * where another program may lie. It is 0 for a file that has no sections.
 */
uint64_t elf_segment_padding(Elf *, uint64_t offset, uint64_t size);

#endif
