#include "binaries/elf/objfile.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "base/file.h"
#include "binaries/elf/decompress.h"

/* As much of that part of the file as there is. */
static struct bytes part_of(const struct objfile *file, uint64_t offset, uint64_t size)
{
	struct cursor in = cursor_over(file->contents, 0);
	cursor_skip(&in, offset);
	return cursor_bytes(&in, MIN(size, in.left));
}

/* Steps to the next program header of that type. Start with *next at 0. */
static bool next_segment(const struct objfile *file, uint32_t type, int *next, GElf_Phdr *segment)
{
	while (gelf_getphdr(file->elf, (*next)++, segment))
		if (segment->p_type == type)
			return true;
	return false;
}

static struct bytes note_field(struct cursor *in, uint32_t size)
{
	struct bytes field = cursor_bytes(in, size);
	cursor_skip(in, MIN(-size & 3, in->left));
	return field;
}

static struct bytes note_in(struct bytes notes, const char *wanted, uint32_t wanted_type)
{
	for (struct cursor in = cursor_over(notes, 0); in.left;) {
		uint32_t owner_size = cursor_u32(&in);
		uint32_t value_size = cursor_u32(&in);
		uint32_t type = cursor_u32(&in);
		struct bytes owner = note_field(&in, owner_size);
		struct bytes value = note_field(&in, value_size);
		if (type == wanted_type && value.size && owner.size == strlen(wanted) + 1 &&
		    !memcmp(owner.data, wanted, owner.size))
			return value;
	}
	return (struct bytes){0};
}

struct bytes objfile_note(const struct objfile *file, const char *owner, uint32_t type)
{
	struct bytes value = {0};
	GElf_Phdr segment;
	for (int next = 0; !value.size && next_segment(file, PT_NOTE, &next, &segment);)
		value = note_in(part_of(file, segment.p_offset, segment.p_filesz), owner, type);
	for (struct elf_section section = {0}; !value.size && objfile_next_section(file, &section);)
		if (section.header.sh_type == SHT_NOTE)
			value = note_in(objfile_section_bytes(file, &section), owner, type);
	return value;
}

struct build_id objfile_build_id_of(struct bytes value)
{
	struct build_id id = {.size = (uint8_t)MIN(value.size, BUILD_ID_MAX)};
	if (id.size)
		memcpy(id.bytes, value.data, id.size);
	return id;
}

struct build_id objfile_build_id_in(struct bytes notes)
{
	return objfile_build_id_of(note_in(notes, ELF_NOTE_GNU, NT_GNU_BUILD_ID));
}

/* Takes over the handle, and the memory that it reads. */
static struct objfile *wrap(const char *path, Elf *elf, struct text owned, struct error *err)
{
	struct objfile *file = memory_zeroed(1, sizeof *file);
	*file = (struct objfile){memory_string(path), elf, .owned = owned};
	if (gelf_getehdr(elf, &file->header))
		file->contents.data = (const uint8_t *)elf_rawfile(elf, &file->contents.size);
	if (!file->contents.data)
		memory_check_errno();
	if (!file->contents.data || file->header.e_ident[EI_DATA] != ELFDATA2LSB) {
		error_set(err, "%s is not %s ELF file", path,
			  file->contents.data ? "a little-endian" : "an");
		objfile_free(file);
		return NULL;
	}
	file->build_id = objfile_build_id_of(objfile_note(file, ELF_NOTE_GNU, NT_GNU_BUILD_ID));
	return file;
}

static struct objfile *adopt(const char *path, struct text contents, struct error *err)
{
	errno = 0;
	return wrap(path, elf_memory(contents.data, contents.size), contents, err);
}

struct objfile *objfile_adopt(const char *path, struct text *contents)
{
	struct error ignored;
	struct objfile *file = adopt(path, *contents, &ignored);
	*contents = (struct text){0};
	return file;
}

static struct objfile *open_compressed(const char *path, struct bytes bytes, struct error *err)
{
	struct text contents = {0};
	if (decompress(bytes, &contents))
		return adopt(path, contents, err);
	text_free(&contents);
	error_set(err, "%s does not decompress to an ELF file", path);
	return NULL;
}

struct objfile *objfile_open(const char *path, bool *absent, struct error *err)
{
	int fd = file_open_to_map(path, err);
	*absent = fd < 0 && (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG);
	if (fd < 0)
		return NULL;

	errno = 0;
	struct objfile *file =
	    wrap(path, elf_begin(fd, ELF_C_READ_MMAP, NULL), (struct text){0}, err);
	struct bytes bytes;
	if (file) {
		elf_cntl(file->elf, ELF_C_FDDONE);
	} else if (file_map_descriptor(fd, path, &bytes, err)) {
		if (decompress_knows(bytes))
			file = open_compressed(path, bytes, err);
		file_unmap(bytes);
	}
	close(fd);
	return file;
}

struct objfile *objfile_mini_debug_info(const struct objfile *file)
{
	struct elf_section section;
	struct error ignored;
	return objfile_section_named(file, ".gnu_debugdata", &section)
		   ? open_compressed(file->path, objfile_section_bytes(file, &section), &ignored)
		   : NULL;
}

void objfile_free(struct objfile *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	text_free(&file->owned);
	free(file->path);
	free(file);
}

bool objfile_is_arm(const struct objfile *file)
{
	return file->header.e_machine == EM_AARCH64 || file->header.e_machine == EM_ARM;
}

bool objfile_has_code(const struct objfile *file)
{
	bool code_removed = false;
	for (struct elf_section section = {0}; objfile_next_section(file, &section);) {
		if (!(section.header.sh_flags & SHF_EXECINSTR))
			continue;
		if (objfile_section_bytes(file, &section).size)
			return true;
		code_removed |= section.header.sh_size != 0;
	}
	GElf_Phdr segment;
	for (int next = 0; !code_removed && next_segment(file, PT_LOAD, &next, &segment);)
		if (part_of(file, segment.p_offset, segment.p_filesz).size)
			return true;
	return false;
}

void objfile_segments(const struct objfile *file, struct extents *extents)
{
	GElf_Phdr segment;
	for (int next = 0; next_segment(file, PT_LOAD, &next, &segment);)
		extents_add(extents, (struct extent){
					 .offset = segment.p_offset,
					 .address = segment.p_vaddr,
					 .bytes = part_of(file, segment.p_offset, segment.p_filesz),
				     });
}

bool objfile_read(const struct objfile *file, uint64_t address, uint64_t size, struct text *out)
{
	struct extents segments = {0};
	objfile_segments(file, &segments);
	extents_slide(&segments, 0);
	struct bytes bytes = extents_bytes(&segments, address);
	extents_free(&segments);
	if (size <= bytes.size)
		text_add(out, bytes.data, size);
	return size <= bytes.size;
}

static bool read_section(Elf_Scn *handle, struct elf_section *section)
{
	section->handle = handle;
	section->index = elf_ndxscn(handle);
	return handle && gelf_getshdr(handle, &section->header);
}

bool objfile_next_section(const struct objfile *file, struct elf_section *section)
{
	return read_section(elf_nextscn(file->elf, section->handle), section);
}

bool objfile_section_at(const struct objfile *file, size_t index, struct elf_section *section)
{
	return read_section(elf_getscn(file->elf, index), section);
}

bool objfile_section_named(const struct objfile *file, const char *name,
			   struct elf_section *section)
{
	for (section->handle = NULL; objfile_next_section(file, section);)
		if (!strcmp(objfile_section_name(file, section), name))
			return true;
	return false;
}

bool objfile_section_of_type(const struct objfile *file, uint32_t type, struct elf_section *section)
{
	for (section->handle = NULL; objfile_next_section(file, section);)
		if (section->header.sh_type == type)
			return true;
	return false;
}

const char *objfile_section_name(const struct objfile *file, const struct elf_section *section)
{
	size_t names;
	if (elf_getshdrstrndx(file->elf, &names))
		return "";
	const char *name = elf_strptr(file->elf, names, section->header.sh_name);
	return name ? name : "";
}

struct bytes objfile_section_bytes(const struct objfile *file, const struct elf_section *section)
{
	const GElf_Shdr *header = &section->header;
	return part_of(file, header->sh_offset,
		       header->sh_type == SHT_NOBITS ? 0 : header->sh_size);
}

struct elf_symbol_table objfile_symbol_table(const struct objfile *file, size_t index)
{
	struct elf_symbol_table table = {0};
	struct elf_section entries;
	struct elf_section names;
	if (!objfile_section_at(file, index, &entries) ||
	    (entries.header.sh_type != SHT_SYMTAB && entries.header.sh_type != SHT_DYNSYM) ||
	    !objfile_section_at(file, entries.header.sh_link, &names))
		return table;

	table.names = objfile_section_bytes(file, &names);
	while (table.names.size && table.names.data[table.names.size - 1])
		table.names.size--;
	table.entries = elf_getdata(entries.handle, NULL);
	if (table.entries)
		table.count =
		    table.entries->d_size / gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT);
	return table;
}

const char *objfile_symbol(const struct elf_symbol_table *table, size_t index, GElf_Sym *symbol)
{
	if (index >= MIN(table->count, INT_MAX) || !gelf_getsym(table->entries, (int)index, symbol))
		return NULL;
	if (symbol->st_name >= table->names.size)
		symbol->st_name = 0;
	return symbol->st_name ? (const char *)table->names.data + symbol->st_name : "";
}

bool objfile_relocation(const struct elf_section *section, size_t index,
			struct elf_relocation *relocation)
{
	GElf_Rela entry;
	GElf_Rel plain;
	uint32_t type = section->header.sh_type;
	if ((type != SHT_REL && type != SHT_RELA) || index >= INT_MAX)
		return false;
	Elf_Data *data = elf_getdata(section->handle, NULL);
	if (type == SHT_REL && gelf_getrel(data, (int)index, &plain))
		entry = (GElf_Rela){.r_offset = plain.r_offset, .r_info = plain.r_info};
	else if (!gelf_getrela(data, (int)index, &entry))
		return false;
	*relocation = (struct elf_relocation){
	    .place = entry.r_offset,
	    .type = (uint32_t)GELF_R_TYPE(entry.r_info),
	    .symbol = (uint32_t)GELF_R_SYM(entry.r_info),
	    .addend = entry.r_addend,
	};
	return true;
}
