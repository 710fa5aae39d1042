#include "binaries/kernel/patch_table.h"

#include "binaries/elf/objfile_symbols.h"

enum {
	SLOT = 4
};

static bool is_module(const struct patch_table *table)
{
	return table->image->file->header.e_type == ET_REL;
}

bool patch_table_kernel_symbol(struct image *kernel, const char *name, uint64_t *address)
{
	if (!kernel || !kernel->file)
		return false;
	pthread_mutex_lock(&kernel->lock);
	bool found = objfile_symbols_address(kernel->file, name, address);
	pthread_mutex_unlock(&kernel->lock);
	return found;
}

static void take_relocations(struct patch_table *table, const struct elf_section *section)
{
	struct elf_relocation entry;
	for (size_t i = 0; objfile_relocation(section, i, &entry); i++) {
		uint64_t at = entry.place - table->address;
		if (at < table->bytes.size && at % SLOT == 0)
			table->relocations[at / SLOT] = entry;
	}
}

static void find_relocations(struct patch_table *table, size_t of_section)
{
	const struct objfile *file = table->image->file;
	table->relocations =
	    memory_zeroed(table->bytes.size / SLOT + 1, sizeof *table->relocations);
	for (struct elf_section section = {0}; objfile_next_section(file, &section);) {
		if (section.header.sh_type != SHT_RELA || section.header.sh_info != of_section)
			continue;
		table->symbols = objfile_symbol_table(file, section.header.sh_link);
		take_relocations(table, &section);
	}
}

void patch_table_relocate(struct patch_table *table)
{
	if (!is_module(table) && table->bytes.size)
		find_relocations(table, SHN_UNDEF);
}

static bool find_between_symbols(struct patch_table *table, struct patch_table_place place)
{
	struct image *image = table->image;
	uint64_t stop, offset;
	if (!objfile_symbols_address(image->file, place.start, &table->address) ||
	    !objfile_symbols_address(image->file, place.stop, &stop) || stop == table->address)
		return true;
	if (!extents_offset_of(&image->layout, 0, table->address, &offset))
		return false;
	struct bytes bytes = extents_bytes(&image->layout, offset);
	if (stop - table->address > bytes.size)
		return false;
	table->bytes = (struct bytes){bytes.data, stop - table->address};
	return true;
}

bool patch_table_open(struct patch_table *table, struct image *image, struct image *kernel,
		      struct patch_table_place place)
{
	*table = (struct patch_table){.image = image, .kernel = kernel};
	struct elf_section section;
	if (!objfile_section_named(image->file, place.section, &section))
		return is_module(table) || find_between_symbols(table, place);
	table->bytes = objfile_section_bytes(image->file, &section);
	if (is_module(table))
		find_relocations(table, section.index);
	else
		table->address = section.header.sh_addr;
	return table->bytes.size == section.header.sh_size;
}

void patch_table_close(struct patch_table *table)
{
	free(table->relocations);
	table_free(&table->imports);
}

static struct reference linked_reference(const struct patch_table *table, uint64_t address)
{
	struct reference reference = {.identity = address};
	reference.placed = extents_offset_of(&table->image->layout, 0, address, &reference.offset);
	return reference;
}

/* Modules know each other's symbols by name alone. */
static uint64_t identity_of(struct patch_table *table, size_t index, const GElf_Sym *symbol,
			    const char *name)
{
	if (GELF_ST_BIND(symbol->st_info) == STB_LOCAL) {
		uint64_t place[] = {table->image->index, symbol->st_shndx};
		return (table_hash(place, sizeof place) << 2) + symbol->st_value;
	}
	struct table_entry *import = table_insert(&table->imports, index, 0);
	if (!import->number && (symbol->st_shndx != SHN_UNDEF ||
				!patch_table_kernel_symbol(table->kernel, name, &import->number)))
		import->number = table_hash(name, strlen(name)) << 2;
	return import->number;
}

static struct reference module_reference(struct patch_table *table, size_t at)
{
	const struct elf_relocation *entry = &table->relocations[at / SLOT];
	struct reference reference = {0};
	GElf_Sym symbol;
	if (!entry->type ||
	    !(reference.name = objfile_symbol(&table->symbols, entry->symbol, &symbol)))
		return reference;
	uint64_t addend = (uint64_t)entry->addend;
	reference.identity = identity_of(table, entry->symbol, &symbol, reference.name) + addend;
	reference.placed = extents_offset_of(&table->image->layout, symbol.st_shndx,
					     symbol.st_value + addend, &reference.offset);
	return reference;
}

static uint64_t field_at(const struct patch_table *table, size_t at, size_t size)
{
	struct cursor in = cursor_over(table->bytes, 0);
	cursor_skip(&in, at);
	return size == sizeof(int32_t) ? (uint64_t)(int64_t)cursor_i32(&in) : cursor_u64(&in);
}

struct reference patch_table_relative(struct patch_table *table, size_t at, size_t size)
{
	return is_module(table)
		   ? module_reference(table, at)
		   : linked_reference(table, table->address + at + field_at(table, at, size));
}

struct reference patch_table_absolute(struct patch_table *table, size_t at)
{
	if (is_module(table))
		return module_reference(table, at);
	const struct elf_relocation *entry = &table->relocations[at / SLOT];
	return linked_reference(table, entry->type == R_AARCH64_RELATIVE
					   ? (uint64_t)entry->addend
					   : field_at(table, at, sizeof(uint64_t)));
}
