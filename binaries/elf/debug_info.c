#include "binaries/elf/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory_file.h"
#include "binaries/elf/scopes.h"

/* Addresses that one compilation unit describes. */
struct unit_range {
	uint64_t start, end;
	Dwarf_Die unit;
};

struct debug_info {
	Dwarf *dwarf, *alt;
	Dwfl *linker; /* for a relocatable file: owns dwarf and linked */
	Elf *linked;
	VEC(struct unit_range) ranges;
	struct source_paths paths;
	struct scopes scopes;
};

static int find_no_other_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			      const char *path, const char *link, GElf_Word crc, char **found)
{
	(void)module, (void)data, (void)name, (void)base, (void)path, (void)link, (void)crc;
	*found = NULL;
	return -1;
}

/* The DWARF of a kernel module means nothing until its sections are given addresses. */
static void link_relocatable(struct debug_info *info, const struct objfile *file)
{
	static const Dwfl_Callbacks callbacks = {
	    .find_debuginfo = find_no_other_file,
	    .section_address = dwfl_offline_section_address,
	};
	struct error ignored;
	struct elf_section units;
	if (!objfile_section_named(file, ".debug_info", &units) &&
	    !objfile_section_named(file, ".zdebug_info", &units))
		return;
	info->linker = dwfl_begin(&callbacks);
	if (!info->linker)
		return;
	int fd = file->owned.size ? memory_file_open(file->contents)
				  : file_open_to_map(file->path, &ignored);
	if (fd < 0)
		return;
	Dwfl_Module *module = dwfl_report_offline(info->linker, "", file->path, fd);
	if (!module) {
		close(fd);
		return;
	}
	Dwarf_Addr bias;
	dwfl_report_end(info->linker, NULL, NULL);
	info->linked = dwfl_module_getelf(module, &bias);
	info->dwarf = dwfl_module_getdwarf(module, &bias);
}

static int compare_ranges(const void *a, const void *b)
{
	return COMPARE(((const struct unit_range *)a)->start,
		       ((const struct unit_range *)b)->start);
}

/* From the units themselves, since clang writes no .debug_aranges. */
static void index_units(struct debug_info *info)
{
	struct unit_range range;
	Dwarf_Addr base;
	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &range.unit, NULL);) {
		if (!range.unit.addr)
			continue;
		for (ptrdiff_t next = 0;
		     (next = dwarf_ranges(&range.unit, next, &base, &range.start, &range.end)) > 0;)
			if (range.start < range.end)
				vec_push(&info->ranges, range);
	}
	vec_sort(&info->ranges, compare_ranges);
}

__attribute__((noreturn)) static void no_memory(void)
{
	memory_exhausted();
}

struct debug_info *debug_info_open(const struct objfile *file, const struct objfile *alt,
				   bool keep_mangled)
{
	struct debug_info *info = memory_zeroed(1, sizeof *info);
	info->scopes = (struct scopes){.paths = &info->paths, .keep_mangled = keep_mangled};
	errno = 0;
	if (file->header.e_type == ET_REL)
		link_relocatable(info, file);
	else
		info->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (info->dwarf) {
		dwarf_new_oom_handler(info->dwarf, no_memory);
		info->alt = alt ? dwarf_begin_elf(alt->elf, DWARF_C_READ, NULL) : NULL;
		if (info->alt)
			dwarf_setalt(info->dwarf, info->alt);
		index_units(info);
	}
	if (info->ranges.count)
		return info;
	memory_check_errno();
	debug_info_free(info);
	return NULL;
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	if (info->linker)
		dwfl_end(info->linker);
	else if (info->dwarf)
		dwarf_end(info->dwarf);
	dwarf_end(info->alt);
	vec_free(&info->ranges);
	scopes_free(&info->scopes);
	source_paths_free(&info->paths);
	free(info);
}

const char *debug_info_alt_path(const struct debug_info *info)
{
	const char *path;
	const void *build_id;
	return dwelf_dwarf_gnu_debugaltlink(info->dwarf, &path, &build_id) > 0 ? path : NULL;
}

/* Makes the place's address one of the DWARF's. NULL if no unit describes it. */
static Dwarf_Die *unit_at(struct debug_info *info, struct debug_place *place)
{
	GElf_Shdr header;
	if (place->section && gelf_getshdr(elf_getscn(info->linked, place->section), &header))
		place->address += header.sh_addr;
	struct unit_range *range = info->ranges.items;
	for (size_t left = info->ranges.count; left > 1; left -= left / 2)
		if (range[left / 2].start <= place->address)
			range += left / 2;
	return range->start <= place->address && place->address < range->end ? &range->unit : NULL;
}

const struct inlined_call *debug_info_inlined_call(struct debug_info *info,
						   struct debug_place place)
{
	Dwarf_Die *unit = unit_at(info, &place);
	return unit ? scopes_inlined_call(&info->scopes, unit, place.address, place.offset) : NULL;
}

struct source_line debug_info_declaration(struct debug_info *info, struct debug_place place)
{
	Dwarf_Die *unit = unit_at(info, &place);
	return unit ? scopes_declaration(&info->scopes, unit, place.address)
		    : (struct source_line){0};
}

bool debug_info_line(struct debug_info *info, struct debug_place place, struct source_line *line)
{
	Dwarf_Die *unit = unit_at(info, &place);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, place.address) : NULL;
	const char *path = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
	int number;
	if (!path || dwarf_lineno(row, &number))
		return false;
	*line = (struct source_line){source_paths_full(&info->paths, unit, path), (unsigned)number};
	return true;
}

/* The linker leaves the lines of code that it discarded at an address where there is no code. */
static bool find_code(struct debug_info *info, uint64_t address, const struct extents *layout,
		      uint64_t *offset)
{
	Elf *elf = info->linked ? info->linked : dwarf_getelf(info->dwarf);
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) ||
		    address - header.sh_addr >= header.sh_size)
			continue;
		return info->linked ? extents_offset_of(layout, elf_ndxscn(section),
							address - header.sh_addr, offset)
				    : extents_offset_of(layout, 0, address, offset);
	}
	return false;
}

static uint64_t row_address(Dwarf_Lines *rows, size_t index)
{
	Dwarf_Addr address = 0;
	dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
	return address;
}

static size_t first_row_from(Dwarf_Lines *rows, size_t count, uint64_t address)
{
	size_t first = 0;
	for (size_t step = count; step; step /= 2)
		while (first + step <= count && row_address(rows, first + step - 1) < address)
			first += step;
	return first;
}

bool debug_info_part(struct debug_info *info, size_t part, const struct extents *layout,
		     line_extent_list *extents)
{
	if (part >= info->ranges.count)
		return false;
	struct unit_range *range = &info->ranges.items[part];
	Dwarf_Lines *rows;
	size_t count;
	uint64_t offset;
	/* An inline function's one copy is described by every unit that had it. */
	bool repeats = part + 1 < info->ranges.count && range[1].start == range->start;
	if (repeats || !find_code(info, range->start, layout, &offset) ||
	    dwarf_getsrclines(&range->unit, &rows, &count))
		return true;
	for (size_t i = first_row_from(rows, count, range->start); i + 1 < count; i++) {
		uint64_t start = row_address(rows, i),
			 end = MIN(row_address(rows, i + 1), range->end);
		if (start >= range->end)
			break;
		Dwarf_Line *row = dwarf_onesrcline(rows, i);
		const char *path = dwarf_linesrc(row, NULL, NULL);
		bool ends_sequence;
		int number;
		if (path && !dwarf_lineendsequence(row, &ends_sequence) && !ends_sequence &&
		    !dwarf_lineno(row, &number) && number > 0)
			vec_push(extents, (struct line_extent){
					      offset + (start - range->start),
					      end - start,
					      {source_paths_full(&info->paths, &range->unit, path),
					       (unsigned)number},
					  });
	}
	return true;
}
