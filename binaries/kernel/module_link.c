#include "binaries/kernel/module_link.h"

#include "arch-arm64/encoding.h"
#include "binaries/elf/objfile_symbols.h"
#include "binaries/kernel/kernel.h"
#include "binaries/kernel/module_file.h"
#include "binaries/kernel/module_name.h"
#include "binaries/kernel/name_table.h"

enum {
	CALL_REACH = 1 << 27,
	MOST_DEPENDENCIES = 64,
};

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

struct linking {
	struct image *image;
	const struct module_layout *layout;
	size_t unknown, out_of_reach; /* branches that are left out */

	/* What the modules that it depends on export, by name. */
	struct table imports;
	bool imports_sought, imports_in_reach;

	/* Veneers are handed out in a row, so after one that is in doubt, the rest are too. */
	uint8_t *plt;
	uint64_t plt_used, last_target;
	bool plt_in_doubt;

	/* The section that is being linked. */
	struct extent extent;
	uint8_t *code;      /* a copy of its bytes */
	VEC(uint64_t) gaps; /* where in it instructions are left out */
};

static const struct branch_field *field_of(const struct objfile *file, uint32_t type)
{
	for (size_t i = 0; i < COUNT_OF(branch_fields); i++)
		if (branch_fields[i].machine == file->header.e_machine &&
		    branch_fields[i].type == type)
			return &branch_fields[i];
	return NULL;
}

/* It reads the other module's file for itself, so that no two images wait for each other. */
static void import_from(struct linking *linking, const struct image *module)
{
	struct search search = image_search(module);
	struct search_failure failure;
	struct objfile *file = search_code(&search, &failure);
	if (!file)
		return;
	struct module_layout layout;
	struct symbols symbols = {0};
	module_layout_find(&layout, module, file, NULL);
	objfile_symbols_add(file, SHT_SYMTAB, &layout.sections, &symbols);
	vec_each (entry, &symbols.entries)
		if (entry->exported)
			name_table_insert(&linking->imports, entry->name)->number =
			    entry->symbol.offset;
	symbols_free(&symbols);
	extents_free(&layout.sections);
	objfile_free(file);
}

static void seek_imports(struct linking *linking)
{
	struct image *image = linking->image;
	struct kernel *kernel = image->context->kernel;
	const char *depends = module_file_info(image->file, "depends");
	char *rest = arena_string(&image->arena, depends, strlen(depends));
	uint64_t address;
	linking->imports_sought = true;
	/* If the kernel's own symbols are known, any other is that of a module. */
	linking->imports_in_reach =
	    kernel_exported_address(kernel, "module_emit_plt_entry", &address);
	for (size_t i = 0; rest && *rest && i < MOST_DEPENDENCIES; i++) {
		const char *name = module_name(strsep(&rest, ","), &image->arena);
		const struct image *module = kernel_module_named(kernel, name);
		if (module)
			import_from(linking, module);
		linking->imports_in_reach &=
		    module && MAX(module->start + module->size, image->start + image->size) -
				      MIN(module->start, image->start) <
				  CALL_REACH;
	}
}

/* If it is not known, *in_reach says whether it surely needs no veneer. */
static bool find_symbol(struct linking *linking, const struct elf_symbol_table *table, size_t index,
			uint64_t *address, bool *in_reach)
{
	struct image *image = linking->image;
	GElf_Sym symbol;
	const char *name = objfile_symbol(table, index, &symbol);
	*in_reach = name;
	if (!name)
		return false;
	if (symbol.st_shndx != SHN_UNDEF)
		return extents_offset_of(&image->layout, symbol.st_shndx, symbol.st_value, address);
	if (kernel_exported_address(image->context->kernel, name, address))
		return true;
	if (!linking->imports_sought)
		seek_imports(linking);
	const struct table_entry *import = name_table_find(&linking->imports, name);
	if (import)
		*address = import->number;
	*in_reach = linking->imports_in_reach && GELF_ST_BIND(symbol.st_info) != STB_WEAK;
	return import;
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

/* Its address, or 0. Branches to one target come one after the other, and share it. */
static uint64_t veneer_to(struct linking *linking, uint64_t target)
{
	const struct veneer_section *plt = &linking->layout->plt;
	if (!linking->plt_in_doubt && (!linking->plt_used || target != linking->last_target)) {
		uint64_t at = linking->plt_used;
		bool skips = module_layout_forbids_adrp(linking->layout, plt->address + at);
		at += skips ? ENCODING_VENEER_SIZE : 0;
		linking->plt_used = at + ENCODING_VENEER_SIZE;
		linking->last_target = target;
		linking->plt_in_doubt =
		    (skips && !linking->layout->avoids_adrp) || linking->plt_used > plt->size ||
		    !encoding_veneer(plt->address + at, target, linking->plt + at);
	}
	return linking->plt_in_doubt ? 0 : plt->address + linking->plt_used - ENCODING_VENEER_SIZE;
}

static void relocate(struct linking *linking, const struct elf_symbol_table *table,
		     const struct elf_relocation *entry, bool may_use_veneer)
{
	const struct extent *extent = &linking->extent;
	if (extent->bytes.size < 4 || entry->place > extent->bytes.size - 4)
		return;
	uint64_t from = extent->offset + entry->place;
	/* It became an ADR or a branch to a veneer, by where its data was, which is not known. */
	if (module_file_is_adrp(entry) && module_layout_forbids_adrp(linking->layout, from)) {
		vec_push(&linking->gaps, entry->place);
		linking->plt_in_doubt = true;
	}
	const struct branch_field *field = field_of(linking->image->file, entry->type);
	if (!field)
		return;
	uint8_t *code = linking->code + entry->place;
	uint64_t target = 0, veneer;
	bool in_reach, known = find_symbol(linking, table, entry->symbol, &target, &in_reach);
	target += (uint64_t)entry->addend;
	linking->plt_in_doubt |= may_use_veneer && !known && !in_reach;
	if (known && (set_branch(code, field, target - from) ||
		      (may_use_veneer && (veneer = veneer_to(linking, target)) &&
		       set_branch(code, field, veneer - from))))
		return;
	vec_push(&linking->gaps, entry->place);
	++*(known && field->bits ? &linking->out_of_reach : &linking->unknown);
}

/*
 * Adds the section's code but for its gaps. Unrelocated, a branch would go to itself and lead the
 * decoder astray; missing, it makes the decoder stop and say so.
 */
static void link_section(struct linking *linking, struct extent extent)
{
	struct image *image = linking->image;
	linking->extent = extent;
	linking->code = arena_copy(&image->arena, extent.bytes.data, extent.bytes.size);
	struct module_relocations found;
	module_file_relocations(image->file, extent.section, &found);
	vec_each (call, &found.calls)
		relocate(linking, &found.symbols, call, true);
	vec_each (other, &found.others)
		relocate(linking, &found.symbols, other, false);
	module_relocations_free(&found);

	vec_push(&linking->gaps, extent.bytes.size);
	vec_sort(&linking->gaps, vec_compare_u64);
	uint64_t from = 0;
	vec_each (gap, &linking->gaps) {
		if (from < *gap)
			extents_add(&image->code,
				    (struct extent){.offset = extent.offset + from,
						    .bytes = {linking->code + from, *gap - from}});
		from = *gap + 4;
	}
	vec_free(&linking->gaps);
}

static void add_veneers(struct image *image, const struct veneer_section *section,
			struct bytes code)
{
	struct extent extent = {
	    .offset = section->address, .section = section->index, .bytes = code};
	extents_add(&image->code, extent);
	extents_add(&image->layout, extent);
}

/* A function that ftrace traces calls this veneer, if the kernel is out of its reach. */
static void link_ftrace(struct image *image, const struct veneer_section *ftrace)
{
	uint8_t *code = arena_alloc(&image->arena, ENCODING_VENEER_SIZE);
	uint64_t target;
	if (ftrace->size &&
	    kernel_exported_address(image->context->kernel, "ftrace_caller", &target) &&
	    encoding_veneer(ftrace->address, target, code))
		add_veneers(image, ftrace, (struct bytes){code, ENCODING_VENEER_SIZE});
}

static void note_omissions(const struct linking *linking)
{
	const struct image *image = linking->image;
	if (linking->unknown)
		notes_add_cause(
		    image->context->notes, CAUSE_MODULE_LAYOUT_UNKNOWN,
		    "decoding stops at branches in %s whose targets are not known (%zu)",
		    image->name, linking->unknown);
	if (linking->out_of_reach)
		notes_add_cause(
		    image->context->notes, CAUSE_MODULE_VENEERS,
		    "branches in %s that go through the loader's veneers (%zu) are lost up "
		    "to their targets",
		    image->name, linking->out_of_reach);
}

void module_link(struct image *image, const struct module_layout *layout)
{
	struct linking linking = {image, layout,
				  .plt = arena_alloc(&image->arena, layout->plt.size + 1)};
	vec_each (extent, &image->layout.list)
		link_section(&linking, *extent);
	add_veneers(image, &layout->plt,
		    (struct bytes){linking.plt, MIN(linking.plt_used, layout->plt.size)});
	link_ftrace(image, &layout->ftrace);
	extents_sort(&image->code);
	extents_sort(&image->layout);
	image->code_path = image->file->path;
	note_omissions(&linking);
	table_free(&linking.imports);
}
