/* The functions that an ELF file's unwind table, .eh_frame, describes. */
#ifndef BINARIES_ELF_EH_FRAME_H
#define BINARIES_ELF_EH_FRAME_H

#include "binaries/elf/objfile.h"

/* One of the sections that hold pointers in DW_EH_PE encodings. Empty if the file lacks it. */
struct eh_section {
	struct bytes bytes;
	uint64_t address;
	unsigned pointer_size;
};

struct eh_section eh_section_named(const struct objfile *, const char *name);

/* Each reads through a cursor that lies in the section. Only a pointer may be relative. */
uint64_t eh_section_value(const struct eh_section *, struct cursor *, unsigned encoding);
uint64_t eh_section_pointer(const struct eh_section *, struct cursor *, unsigned encoding);

/* A frame description entry. Addresses are as the file gives them. */
struct eh_function {
	uint64_t start, size;
	uint64_t lsda; /* its table in .gcc_except_table, or 0 */
};

/* Passes over what is malformed. */
void eh_frame_each(const struct objfile *, void (*visit)(void *context, const struct eh_function *),
		   void *context);

#endif
