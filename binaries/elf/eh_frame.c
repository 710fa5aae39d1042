#include "binaries/elf/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/table.h"

struct eh_section eh_section_named(const struct objfile *file, const char *name)
{
	struct elf_section section = {0};
	if (!objfile_section_named(file, name, &section))
		return (struct eh_section){0};
	return (struct eh_section){objfile_section_bytes(file, &section), section.header.sh_addr,
				   file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4};
}

uint64_t eh_section_value(const struct eh_section *section, struct cursor *in, unsigned encoding)
{
	switch (encoding & 0xf) {
	case DW_EH_PE_absptr:
		return cursor_number(in, section->pointer_size);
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

uint64_t eh_section_pointer(const struct eh_section *section, struct cursor *in, unsigned encoding)
{
	uint64_t place = section->address + (uint64_t)(in->at - section->bytes.data);
	uint64_t value = eh_section_value(section, in, encoding);
	return value && (encoding & 0x70) == DW_EH_PE_pcrel ? place + value : value;
}

/* Keeps, by the CIE's offset, the encoding of its functions' addresses | that of their LSDA << 8.
 */
static void read_cie(const struct eh_section *frames, Dwarf_Off offset, const Dwarf_CIE *cie,
		     struct table *encodings)
{
	struct cursor in =
	    cursor_over((struct bytes){cie->augmentation_data, cie->augmentation_data_size}, 0);
	unsigned code = DW_EH_PE_absptr, lsda = DW_EH_PE_omit;
	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'P')
			eh_section_value(frames, &in, cursor_u8(&in));
		else if (*letter == 'L')
			lsda = cursor_u8(&in);
		else if (*letter == 'R')
			code = cursor_u8(&in);
	}
	if (cie->augmentation[0] == 'z' && cursor_ok(&in))
		table_insert(encodings, offset, 0)->number = code | lsda << 8;
}

static bool read_fde(const struct eh_section *frames, const Dwarf_FDE *fde,
		     const struct table *encodings, struct eh_function *function)
{
	const struct table_entry *entry = table_find(encodings, fde->CIE_pointer, 0);
	if (!entry)
		return false;
	unsigned code = entry->number & 0xff, lsda = (unsigned)(entry->number >> 8);
	struct cursor in =
	    cursor_over((struct bytes){fde->start, (size_t)(fde->end - fde->start)}, 0);
	function->start = eh_section_pointer(frames, &in, code);
	function->size = eh_section_value(frames, &in, code);
	cursor_leb128(&in); /* the size of what follows */
	function->lsda = lsda == DW_EH_PE_omit ? 0 : eh_section_pointer(frames, &in, lsda);
	return cursor_ok(&in);
}

void eh_frame_each(const struct objfile *file,
		   void (*visit)(void *context, const struct eh_function *), void *context)
{
	struct eh_section frames = eh_section_named(file, ".eh_frame");
	if (!frames.bytes.size)
		return;
	Elf_Data data = {.d_buf = (void *)frames.bytes.data, .d_size = frames.bytes.size};
	struct table encodings = {0};
	Dwarf_CFI_Entry entry;
	struct eh_function function;
	for (Dwarf_Off at = 0, next;
	     !dwarf_next_cfi(file->header.e_ident, &data, true, at, &next, &entry); at = next) {
		if (dwarf_cfi_cie_p(&entry))
			read_cie(&frames, at, &entry.cie, &encodings);
		else if (read_fde(&frames, &entry.fde, &encodings, &function))
			visit(context, &function);
	}
	table_free(&encodings);
}
