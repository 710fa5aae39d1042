#include "binaries/elf/landing_pads.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/search.h"
#include "base/table.h"
#include "binaries/elf/objfile.h"

struct section {
	struct bytes bytes;
	uint64_t address;
};

struct reader {
	struct landing_pads *pads;
	struct section frames, tables;
	unsigned pointer_size;
	struct table encodings; /* by the offset of a CIE that has tables: code's | table's << 8 */
};

static uint64_t read_value(const struct reader *reader, struct cursor *in, unsigned encoding)
{
	switch (encoding & 0xf) {
	case DW_EH_PE_absptr:
		return cursor_number(in, reader->pointer_size);
	case DW_EH_PE_uleb128:
		return cursor_leb128(in);
	case DW_EH_PE_udata4:
		return cursor_u32(in);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int64_t)cursor_i32(in);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(in);
	default:
		cursor_skip(in, UINT64_MAX);
		return 0;
	}
}

static uint64_t read_pointer(const struct reader *reader, struct cursor *in, unsigned encoding,
			     const struct section *section)
{
	uint64_t place = section->address + (uint64_t)(in->at - section->bytes.data);
	uint64_t value = read_value(reader, in, encoding);
	return value && (encoding & 0x70) == DW_EH_PE_pcrel ? place + value : value;
}

static void read_table(struct reader *reader, uint64_t function, uint64_t address)
{
	struct cursor in = cursor_over(reader->tables.bytes, 0);
	cursor_skip(&in, address - reader->tables.address);
	unsigned encoding = cursor_u8(&in);
	uint64_t base = encoding == DW_EH_PE_omit
			    ? function
			    : read_pointer(reader, &in, encoding, &reader->tables);
	if (cursor_u8(&in) != DW_EH_PE_omit)
		cursor_leb128(&in); /* where the types are */
	encoding = cursor_u8(&in);
	struct cursor sites = cursor_over(cursor_bytes(&in, cursor_leb128(&in)), 0);

	/* No more sites than bytes, however many functions claim one table. */
	while (sites.left && reader->pads->sites.count < reader->tables.bytes.size) {
		uint64_t start = function + read_value(reader, &sites, encoding);
		uint64_t end = start + read_value(reader, &sites, encoding);
		uint64_t pad = read_value(reader, &sites, encoding);
		cursor_leb128(&sites); /* the action */
		if (cursor_ok(&sites))
			vec_push(&reader->pads->sites,
				 (struct call_site){start, end, pad ? base + pad : 0});
	}
}

static void read_cie(struct reader *reader, Dwarf_Off offset, const Dwarf_CIE *cie)
{
	struct cursor in =
	    cursor_over((struct bytes){cie->augmentation_data, cie->augmentation_data_size}, 0);
	unsigned code = DW_EH_PE_absptr, table = DW_EH_PE_omit;
	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'P')
			read_value(reader, &in, cursor_u8(&in));
		else if (*letter == 'L')
			table = cursor_u8(&in);
		else if (*letter == 'R')
			code = cursor_u8(&in);
	}
	if (cie->augmentation[0] == 'z' && table != DW_EH_PE_omit && cursor_ok(&in))
		table_insert(&reader->encodings, offset, 0)->number = code | table << 8;
}

static void read_fde(struct reader *reader, const Dwarf_FDE *fde)
{
	const struct table_entry *entry = table_find(&reader->encodings, fde->CIE_pointer, 0);
	if (!entry)
		return;
	unsigned code = entry->number & 0xff, table = (unsigned)(entry->number >> 8);
	struct cursor in =
	    cursor_over((struct bytes){fde->start, (size_t)(fde->end - fde->start)}, 0);
	uint64_t function = read_pointer(reader, &in, code, &reader->frames);
	read_value(reader, &in, code); /* the function's size */
	cursor_leb128(&in);            /* that of what follows */
	uint64_t address = read_pointer(reader, &in, table, &reader->frames);
	if (address && cursor_ok(&in))
		read_table(reader, function, address);
}

static void read_frames(struct reader *reader, const struct objfile *file)
{
	Elf_Data data = {.d_buf = (void *)reader->frames.bytes.data,
			 .d_size = reader->frames.bytes.size};
	Dwarf_CFI_Entry entry;
	for (Dwarf_Off at = 0, next;
	     !dwarf_next_cfi(file->header.e_ident, &data, true, at, &next, &entry); at = next) {
		if (dwarf_cfi_cie_p(&entry))
			read_cie(reader, at, &entry.cie);
		else
			read_fde(reader, &entry.fde);
	}
}

static struct section section_named(const struct objfile *file, const char *name)
{
	struct elf_section section = {0};
	if (!objfile_section_named(file, name, &section))
		return (struct section){0};
	return (struct section){objfile_section_bytes(file, &section), section.header.sh_addr};
}

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct call_site *)a)->start, ((const struct call_site *)b)->start);
}

void landing_pads_load(struct landing_pads *pads, struct image *image)
{
	struct error ignored;
	bool absent;
	const char *path = image_is_kernel(image) ? NULL : image_file(image);
	struct objfile *file = path ? objfile_open(path, &absent, &ignored) : NULL;
	if (!file)
		return;
	struct reader reader = {.pads = pads,
				.frames = section_named(file, ".eh_frame"),
				.tables = section_named(file, ".gcc_except_table"),
				.pointer_size =
				    file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4};
	if (reader.frames.bytes.size && reader.tables.bytes.size)
		read_frames(&reader, file);
	vec_sort(&pads->sites, by_start);
	table_free(&reader.encodings);
	objfile_free(file);
}

uint64_t landing_pads_find(const struct landing_pads *pads, uint64_t call)
{
	size_t count = search_up_to(pads->sites.items, pads->sites.count, call);
	return count && call < pads->sites.items[count - 1].end ? pads->sites.items[count - 1].pad
								: 0;
}

void landing_pads_free(struct landing_pads *pads)
{
	vec_free(&pads->sites);
}
