#include "binaries/kernel/module.h"

#include "binaries/kernel/kernel.h"
#include "binaries/recorded_symbols.h"

/* The loader fills these with veneers, whose number depends on how the kernel was configured. */
static bool is_sized_by_loader(const char *section)
{
	return !strcmp(section, ".plt") || !strcmp(section, ".text.ftrace_trampoline");
}

/* A global one if there is any: a local one may share its name, or be stripped on the device. */
static const char *function_in(const struct objfile *file, size_t index, uint64_t *offset)
{
	struct elf_section section;
	if (!objfile_section_of_type(file, SHT_SYMTAB, &section))
		return NULL;
	struct elf_symbol_table table = objfile_symbol_table(file, section.index);
	GElf_Sym symbol;
	const char *name, *chosen = NULL;
	for (size_t i = 0; (name = objfile_symbol(&table, i, &symbol)); i++) {
		bool global = GELF_ST_BIND(symbol.st_info) == STB_GLOBAL;
		if (symbol.st_shndx != index || GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
		    (chosen && !global))
			continue;
		chosen = name;
		*offset = symbol.st_value & ~1ULL;
		if (global)
			break;
	}
	return chosen;
}

/* Where a section was, going by one of its functions in kallsyms. */
static bool find_listed(struct image *image, size_t index, uint64_t *start)
{
	const struct kallsyms *kallsyms = kernel_module_kallsyms(image->context->kernel);
	uint64_t offset;
	const char *name = function_in(image->file, index, &offset);
	if (!name || !kallsyms_address(kallsyms, image->name, name, start))
		return false;
	*start -= offset;
	return true;
}

/* The executable sections lie in a row, in the file's order, but for those freed after loading. */
static void lay_out(struct image *image)
{
	uint64_t next = image->start;
	bool next_known = true;
	for (struct elf_section section = {0}; objfile_next_section(image->file, &section);) {
		const GElf_Shdr *header = &section.header;
		const char *name = objfile_section_name(image->file, &section);
		if (is_sized_by_loader(name)) {
			next_known = false;
			continue;
		}
		if (~header->sh_flags & (SHF_ALLOC | SHF_EXECINSTR) ||
		    !strncmp(name, ".init", strlen(".init")))
			continue;
		next += -next & (MAX(header->sh_addralign, 1) - 1);
		next_known |= !strcmp(name, ".text") && recorded_symbols_text_start(image, &next);
		next_known = next_known || find_listed(image, section.index, &next);
		if (next_known)
			extents_add(&image->layout, (struct extent){.offset = next,
								    .section = section.index,
								    .bytes = objfile_section_bytes(
									image->file, &section)});
		else if (header->sh_size)
			notes_add_cause(image->context->notes, CAUSE_MODULE_LAYOUT_UNKNOWN,
					"it is not known where %s of %s was loaded", name,
					image->name);
		next += header->sh_size;
	}
	extents_sort(&image->layout);
}

/* The relocations of branches. One without a field is not applied. */
static const struct branch_field {
	uint16_t machine;
	uint32_t type;
	unsigned shift, bits;
} branch_fields[] = {
    {EM_AARCH64, R_AARCH64_CALL26, 0, 26},
    {EM_AARCH64, R_AARCH64_JUMP26, 0, 26},
    {EM_AARCH64, R_AARCH64_CONDBR19, 5, 19},
    {EM_AARCH64, R_AARCH64_TSTBR14, 5, 14},
    {EM_ARM, R_ARM_PC24, 0, 0},
    {EM_ARM, R_ARM_CALL, 0, 0},
    {EM_ARM, R_ARM_JUMP24, 0, 0},
    {EM_ARM, R_ARM_THM_PC22, 0, 0},
    {EM_ARM, R_ARM_THM_JUMP24, 0, 0},
    {EM_ARM, R_ARM_THM_JUMP19, 0, 0},
};

/* The branches that are left out of a module's code. */
struct omissions {
	size_t unknown, out_of_reach;
};

/* A section that is being linked. */
struct linking {
	struct image *image;
	struct omissions *omissions;
	const struct extent *extent;
	uint8_t *code;      /* a copy of its bytes */
	VEC(uint64_t) gaps; /* where in it branches are left out */
};

static const struct branch_field *field_of(const struct objfile *file, uint32_t type)
{
	for (size_t i = 0; i < COUNT_OF(branch_fields); i++)
		if (branch_fields[i].machine == file->header.e_machine &&
		    branch_fields[i].type == type)
			return &branch_fields[i];
	return NULL;
}

static bool find_symbol(struct image *image, const struct elf_symbol_table *table, size_t index,
			uint64_t *address)
{
	GElf_Sym symbol;
	const char *name = objfile_symbol(table, index, &symbol);
	if (!name)
		return false;
	if (symbol.st_shndx == SHN_UNDEF)
		return kernel_exported_address(image->context->kernel, name, address);
	return extents_offset_of(&image->layout, symbol.st_shndx, symbol.st_value, address);
}

/* False if the target is out of reach, so that the loader went through a veneer. */
static bool set_branch(uint8_t *code, const struct branch_field *field, uint64_t distance)
{
	uint64_t reach = 2ULL << field->bits;
	if (!field->bits || distance + reach >= 2 * reach)
		return false;
	uint32_t mask = ((1U << field->bits) - 1) << field->shift;
	uint32_t instruction;
	memcpy(&instruction, code, sizeof instruction);
	instruction = (instruction & ~mask) | ((uint32_t)(distance >> 2 << field->shift) & mask);
	memcpy(code, &instruction, sizeof instruction);
	return true;
}

static void relocate(struct linking *linking, const struct elf_section *relocations)
{
	const struct extent *extent = linking->extent;
	const struct objfile *file = linking->image->file;
	struct elf_symbol_table table = objfile_symbol_table(file, relocations->header.sh_link);
	struct elf_relocation entry;
	for (size_t i = 0; objfile_relocation(relocations, i, &entry); i++) {
		const struct branch_field *field = field_of(file, entry.type);
		if (!field || extent->bytes.size < 4 || entry.place > extent->bytes.size - 4)
			continue;
		uint64_t target;
		bool known = find_symbol(linking->image, &table, entry.symbol, &target);
		if (known &&
		    set_branch(linking->code + entry.place, field,
			       target + (uint64_t)entry.addend - (extent->offset + entry.place)))
			continue;
		vec_push(&linking->gaps, entry.place);
		++*(known && field->bits ? &linking->omissions->out_of_reach
					 : &linking->omissions->unknown);
	}
}

/*
 * Adds the section's code, and counts the branches left out of it. Unrelocated, each would branch
 * to itself and lead the decoder astray; missing, it makes the decoder stop and say so.
 */
static void link_section(struct image *image, const struct extent *extent,
			 struct omissions *omissions)
{
	struct linking linking = {
	    .image = image,
	    .omissions = omissions,
	    .extent = extent,
	    .code = arena_copy(&image->arena, extent->bytes.data, extent->bytes.size),
	};
	for (struct elf_section section = {0}; objfile_next_section(image->file, &section);)
		if (section.header.sh_info == extent->section)
			relocate(&linking, &section);

	vec_push(&linking.gaps, extent->bytes.size);
	vec_sort(&linking.gaps, vec_compare_u64);
	uint64_t from = 0;
	vec_each (gap, &linking.gaps) {
		if (from < *gap)
			extents_add(&image->code,
				    (struct extent){.offset = extent->offset + from,
						    .bytes = {linking.code + from, *gap - from}});
		from = *gap + 4;
	}
	vec_free(&linking.gaps);
}

static void link_module(struct image *image)
{
	struct omissions omissions = {0};
	vec_each (extent, &image->layout.list)
		link_section(image, extent, &omissions);
	extents_sort(&image->code);
	image->code_path = image->file->path;
	if (omissions.unknown)
		notes_add_cause(
		    image->context->notes, CAUSE_MODULE_LAYOUT_UNKNOWN,
		    "decoding stops at branches in %s whose targets are not known (%zu)",
		    image->name, omissions.unknown);
	if (omissions.out_of_reach)
		notes_add_cause(
		    image->context->notes, CAUSE_MODULE_VENEERS,
		    "branches in %s that go through the loader's veneers (%zu) are lost up "
		    "to their targets",
		    image->name, omissions.out_of_reach);
}

static void open_module(struct image *image)
{
	struct search_failure failure;
	image_find_file(image, &failure);
	if (image->file)
		lay_out(image);
	if (kernel_use_kcore(image))
		return;
	if (failure.state == IMAGE_READY)
		link_module(image);
	else
		image_fail(image, &failure, CAUSE_NO_MODULE);
}

static void add_module_symbols(struct image *image)
{
	if (image->file)
		image_add_elf_symbols(image);
	if (!image->symbols.entries.count)
		kallsyms_add_symbols(kernel_module_kallsyms(image->context->kernel), image->name, 0,
				     &image->symbols);
	if (!image->symbols.entries.count)
		recorded_symbols_add(image);
}

const struct image_kind module_kind = {
    .open = open_module,
    .add_symbols = add_module_symbols,
    .in_kernel = true,
};
