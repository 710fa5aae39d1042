/* An ELF file, mapped through libelf. It holds no descriptor. One thread at a time may use it. */
#ifndef BINARIES_ELF_OBJFILE_H
#define BINARIES_ELF_OBJFILE_H

#include <gelf.h>

#include "base/build_id.h"
#include "base/error.h"
#include "base/text.h"
#include "binaries/extents.h"

struct objfile {
	char *path;
	Elf *elf;
	struct bytes contents;
	struct text owned; /* the contents, unless they are mapped */
	GElf_Ehdr header;
	struct build_id build_id;
};

struct elf_section {
	Elf_Scn *handle; /* NULL before the first */
	size_t index;
	GElf_Shdr header;
};

struct elf_symbol_table {
	Elf_Data *entries; /* NULL if there are none */
	size_t count;
	struct bytes names; /* ends in a terminator */
};

struct elf_relocation {
	uint64_t place;
	uint32_t type, symbol;
	int64_t addend; /* 0 in a table without addends */
};

/* It may be compressed. NULL if it cannot be used; *absent then tells whether nothing is at that
 * path. */
struct objfile *objfile_open(const char *path, bool *absent, struct error *);

/* Takes over a file's contents, which came from that path. NULL if they are not ELF. */
struct objfile *objfile_adopt(const char *path, struct text *contents);

/* The file in .gnu_debugdata, with the symbols that were stripped from this one; or NULL. */
struct objfile *objfile_mini_debug_info(const struct objfile *);

void objfile_free(struct objfile *);

bool objfile_is_arm(const struct objfile *);

/* False for a separate debug file, which keeps only the headers of the code. */
bool objfile_has_code(const struct objfile *);

/* Adds the loadable segments, each at its file offset. */
void objfile_segments(const struct objfile *, struct extents *);

/* Appends the bytes that a loadable segment has at that address. */
bool objfile_read(const struct objfile *, uint64_t address, uint64_t size, struct text *);

/* The value of its first note with that owner and type. Empty if there is none. */
struct bytes objfile_note(const struct objfile *, const char *owner, uint32_t type);

/* Steps to the next section. Start with a zeroed one. */
bool objfile_next_section(const struct objfile *, struct elf_section *);
bool objfile_section_at(const struct objfile *, size_t index, struct elf_section *);
bool objfile_section_named(const struct objfile *, const char *name, struct elf_section *);
bool objfile_section_of_type(const struct objfile *, uint32_t type, struct elf_section *);

/* "" if it has none. */
const char *objfile_section_name(const struct objfile *, const struct elf_section *);

/* Empty if the file does not hold them. */
struct bytes objfile_section_bytes(const struct objfile *, const struct elf_section *);

/* The symbols in the section with that index; none if it is no symbol table. */
struct elf_symbol_table objfile_symbol_table(const struct objfile *, size_t index);

/* The entry's name, or NULL if there is no such entry. */
const char *objfile_symbol(const struct elf_symbol_table *, size_t index, GElf_Sym *);

/* False past the section's last relocation. */
bool objfile_relocation(const struct elf_section *, size_t index, struct elf_relocation *);

/* From its bytes, of which any past the limit are dropped. */
struct build_id objfile_build_id_of(struct bytes);

/* The GNU build-id among ELF notes; of size 0 if there is none. */
struct build_id objfile_build_id_in(struct bytes notes);

#endif
