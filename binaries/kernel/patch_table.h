/* One of the tables in which vmlinux, a module or the vDSO lists code that Linux rewrites. */
#ifndef BINARIES_KERNEL_PATCH_TABLE_H
#define BINARIES_KERNEL_PATCH_TABLE_H

#include "base/table.h"
#include "binaries/image_internal.h"

/* Where a table lies. vmlinux merges most into other sections, and marks them with symbols. */
struct patch_table_place {
	const char *section;
	const char *start, *stop;
};

/* What a field of a table points to. */
struct reference {
	bool placed; /* it lies in the image, at the offset */
	uint64_t offset;
	uint64_t identity; /* the same in every table that points there; keeps the low two bits */
	const char *name;  /* of the symbol, in a module; else NULL */
};

struct patch_table {
	struct image *image;
	struct image *kernel; /* where a module's undefined symbols are; may be NULL */
	struct bytes bytes;
	uint64_t address;                   /* in a linked file */
	struct elf_relocation *relocations; /* one for every four bytes; of type 0 if none */
	struct elf_symbol_table symbols;
	struct table imports; /* addresses in the kernel, by symbol index */
};

/* Empty if the image has no such table. False if it lies outside the file. */
bool patch_table_open(struct patch_table *, struct image *, struct image *kernel,
		      struct patch_table_place);
void patch_table_close(struct patch_table *);

/* The field of that size holds the distance from itself. */
struct reference patch_table_relative(struct patch_table *, size_t at, size_t size);

/* The field holds an address. Call patch_table_relocate first. */
struct reference patch_table_absolute(struct patch_table *, size_t at);

/* Reads the addresses that a relocatable vmlinux keeps in .rela.dyn and not in place. */
void patch_table_relocate(struct patch_table *);

/* The address that vmlinux gives to one of its symbols. The caller holds no lock of `kernel`. */
bool patch_table_kernel_symbol(struct image *kernel, const char *name, uint64_t *address);

#endif
