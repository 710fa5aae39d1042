#include "binaries/elf/objfile_symbols.h"

struct reader {
	const struct objfile *file;
	const struct extents *layout;

	/* The section of the last symbol, which the next one mostly shares. */
	struct elf_section section;
	uint64_t section_offset;
	bool section_placed;
};

static struct elf_symbol_table table_of_type(const struct objfile *file, uint32_t type)
{
	struct elf_section section;
	if (!objfile_section_of_type(file, type, &section))
		return (struct elf_symbol_table){0};
	return objfile_symbol_table(file, section.index);
}

static bool enter_section(struct reader *reader, size_t index)
{
	if (index == SHN_UNDEF || index >= SHN_LORESERVE)
		return false;
	if (index == reader->section.index)
		return reader->section_placed;

	GElf_Shdr *header = &reader->section.header;
	bool loaded = objfile_section_at(reader->file, index, &reader->section) &&
		      (header->sh_flags & SHF_ALLOC);
	bool relocatable = reader->file->header.e_type == ET_REL;
	if (relocatable)
		header->sh_addr = 0;
	reader->section_placed =
	    loaded && extents_offset_of(reader->layout, relocatable ? index : 0, header->sh_addr,
					&reader->section_offset);
	return reader->section_placed;
}

static bool is_function(const GElf_Sym *symbol)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info);
	return type == STT_FUNC || type == STT_GNU_IFUNC;
}

/* Mapping symbols ($x, $d, $a, $t) only say what kind of bytes follow. */
static bool is_label(const struct reader *reader, const GElf_Sym *symbol, const char *name)
{
	unsigned visibility = GELF_ST_VISIBILITY(symbol->st_other);
	return GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE &&
	       (reader->section.header.sh_flags & SHF_EXECINSTR) && visibility != STV_HIDDEN &&
	       visibility != STV_INTERNAL && name[0] != '$' && strncmp(name, ".L", 2) != 0;
}

static enum symbol_rank rank_of(const GElf_Sym *symbol)
{
	unsigned binding = GELF_ST_BIND(symbol->st_info);
	if (!symbol->st_size)
		return SYMBOL_LABEL;
	if (binding == STB_WEAK)
		return SYMBOL_WEAK;
	return binding == STB_GLOBAL ? SYMBOL_GLOBAL : SYMBOL_LOCAL;
}

static void add_symbol(struct reader *reader, const GElf_Sym *symbol, const char *name,
		       struct symbols *symbols)
{
	if (!symbol->st_name || !enter_section(reader, symbol->st_shndx))
		return;
	if (!is_function(symbol) && GELF_ST_TYPE(symbol->st_info) != STT_OBJECT &&
	    !is_label(reader, symbol, name))
		return;

	const GElf_Shdr *section = &reader->section.header;
	uint64_t thumb_bit = reader->file->header.e_machine == EM_ARM && is_function(symbol);
	uint64_t within = (symbol->st_value & ~thumb_bit) - section->sh_addr;
	if (within >= section->sh_size)
		return;
	uint64_t room = section->sh_size - within;
	symbols_add(symbols, (struct symbol_entry){
				 .symbol.offset = reader->section_offset + within,
				 .symbol.size = symbol->st_size ? symbol->st_size : room,
				 .name = name,
				 .rank = (uint8_t)rank_of(symbol),
				 .exported = GELF_ST_BIND(symbol->st_info) != STB_LOCAL,
			     });
}

void objfile_symbols_add(const struct objfile *file, uint32_t type, const struct extents *layout,
			 struct symbols *symbols)
{
	struct reader reader = {.file = file, .layout = layout};
	struct elf_symbol_table table = table_of_type(file, type);
	vec_reserve(&symbols->entries, table.count);
	GElf_Sym symbol;
	const char *name;
	for (size_t i = 0; (name = objfile_symbol(&table, i, &symbol)); i++)
		add_symbol(&reader, &symbol, name, symbols);
}

bool objfile_symbols_address(const struct objfile *file, const char *name, uint64_t *address)
{
	struct elf_symbol_table table = table_of_type(file, SHT_SYMTAB);
	GElf_Sym symbol;
	/* Globals come last. */
	for (size_t i = table.count; i--;) {
		const char *found = objfile_symbol(&table, i, &symbol);
		if (found && symbol.st_shndx != SHN_UNDEF && !strcmp(found, name)) {
			*address = symbol.st_value;
			return true;
		}
	}
	return false;
}
