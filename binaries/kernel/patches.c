#include "binaries/kernel/patches.h"

#include "arch-arm64/encoding.h"
#include "base/search.h"
#include "binaries/kernel/kernel.h"
#include "binaries/kernel/patch_readers.h"

enum {
	/* Debian's kernel has 80,000, and at most three for one instruction. */
	MOST_PATCHES = 1 << 21,
	MOST_AT_ONE_OFFSET = 16,
};

static const struct table_kind {
	const char *name;
	struct patch_table_place place;
	size_t entry_size;
	void (*prepare)(struct patch_reader *);
	const char *(*read)(struct patch_reader *, size_t at);
	bool only_at_boot; /* so a copy of memory has it applied */
} table_kinds[] = {
    {"alternatives",
     {".altinstructions", "__alt_instructions", "__alt_instructions_end"},
     12,
     .read = patch_read_alternative,
     .only_at_boot = true},
    {"jump labels",
     {"__jump_table", "__start___jump_table", "__stop___jump_table"},
     16,
     .read = patch_read_jump_label},
    {"ftrace sites",
     {"__patchable_function_entries", "__start_mcount_loc", "__stop_mcount_loc"},
     8,
     patch_prepare_ftrace,
     patch_read_ftrace_site,
     false},
};

bool patches_is_vmlinux(const struct image *image)
{
	return image->kind == &kernel_itself;
}

bool patches_is_linked_vdso(struct image *image)
{
	return !strcmp(image->name, "[vdso]") && image_state(image) == IMAGE_READY &&
	       image->from_vmlinux;
}

static bool has_file(struct image *image)
{
	return image_state(image) == IMAGE_READY && image_with_file(image)->file &&
	       image->file->header.e_machine == EM_AARCH64;
}

bool patches_listed(struct image *image)
{
	if (!has_file(image))
		return false;
	bool listed = false;
	pthread_mutex_lock(&image->lock);
	for (size_t i = 0; !listed && i < COUNT_OF(table_kinds); i++) {
		struct patch_table table;
		listed = !patch_table_open(&table, image, NULL, table_kinds[i].place) ||
			 table.bytes.size;
		patch_table_close(&table);
	}
	pthread_mutex_unlock(&image->lock);
	return listed;
}

static int compare_patches(const void *left, const void *right)
{
	const struct patch *a = left, *b = right;
	return a->offset != b->offset ? COMPARE(a->offset, b->offset) : COMPARE(a->order, b->order);
}

static bool piles_up(struct patch *patches, size_t count)
{
	if (count)
		qsort(patches, count, sizeof *patches, compare_patches);
	for (size_t i = MOST_AT_ONE_OFFSET; i < count; i++)
		if (patches[i].offset == patches[i - MOST_AT_ONE_OFFSET].offset)
			return true;
	return false;
}

static bool read_entries(struct patch_reader *reader, const struct table_kind *kind,
			 struct error *err)
{
	struct patches *patches = reader->patches;
	size_t size = reader->table.bytes.size, first = patches->list.count;
	if (size % kind->entry_size)
		return fail(err, "its size, %zu, is no multiple of %zu", size, kind->entry_size);
	if (kind->prepare)
		kind->prepare(reader);
	for (size_t at = 0; at < size; at += kind->entry_size) {
		const char *fault = kind->read(reader, at);
		if (fault)
			return fail(err, "entry %zu %s", at / kind->entry_size, fault);
		if (patches->list.count > MOST_PATCHES)
			return fail(err, "it patches more than %d instructions", MOST_PATCHES);
	}
	return !piles_up(vec_reserve(&patches->list, 0) + first, patches->list.count - first) ||
	       fail(err, "it patches one instruction more than %d times", MOST_AT_ONE_OFFSET);
}

static void read_table(struct patch_reader *reader, const struct table_kind *kind,
		       struct image *kernel)
{
	struct patches *patches = reader->patches;
	struct image *image = patches->image;
	size_t before = patches->list.count;
	struct error err;
	bool whole = patch_table_open(&reader->table, image, kernel, kind->place) ||
		     fail(&err, "it lies outside the file");
	if (!whole || !read_entries(reader, kind, &err)) {
		notes_add(image->context->notes,
			  "the table of %s in %s is damaged or of an unknown layout (%s), so the "
			  "code that it lists is taken as it stands: supply an intact file, or "
			  "record with --kcore",
			  kind->name, image->file->path, err.message);
		patches->list.count = before;
		patches->ftrace_sites.count = 0;
	}
	patch_table_close(&reader->table);
}

static void copy_range(struct image *image, uint64_t start, uint64_t size)
{
	for (uint64_t at = 0; at < size;) {
		struct bytes code = extents_bytes(&image->code, start + at);
		code.size = MIN(code.size, size - at);
		if (code.size)
			extents_replace(
			    &image->code, start + at,
			    (struct bytes){arena_copy(&image->arena, code.data, code.size),
					   code.size});
		at += code.size ? code.size : 4;
	}
}

/* Only sections of code are copied, so a table cannot make us write to anything else. */
static void copy_code(struct image *image, struct extents *copied)
{
	bool module = image->file->header.e_type == ET_REL;
	uint64_t room = image->file->contents.size;
	for (struct elf_section section = {0}; objfile_next_section(image->file, &section);) {
		struct extent extent = {.bytes = objfile_section_bytes(image->file, &section)};
		if (!(section.header.sh_flags & SHF_EXECINSTR) || extent.bytes.size > room ||
		    !extents_offset_of(&image->layout, module ? section.index : 0,
				       module ? 0 : section.header.sh_addr, &extent.offset) ||
		    extent.offset % 4)
			continue;
		extent.bytes.size &= ~(size_t)3;
		room -= extent.bytes.size;
		copy_range(image, extent.offset, extent.bytes.size);
		extents_add(copied, extent);
	}
	extents_sort(copied);
}

static bool is_writable(const struct patches *patches, const struct extents *copied,
			uint64_t offset)
{
	return extents_bytes(copied, offset).size >= 4 && patches_instruction(patches, offset);
}

static void keep_writable(struct patches *patches, const struct extents *copied)
{
	size_t kept = 0;
	vec_each (patch, &patches->list)
		if (is_writable(patches, copied, patch->offset))
			patches->list.items[kept++] = *patch;
	patches->list.count = kept;
	kept = 0;
	vec_each (site, &patches->ftrace_sites)
		if (is_writable(patches, copied, site->offset))
			patches->ftrace_sites.items[kept++] = *site;
	patches->ftrace_sites.count = kept;
}

/* As the kernel leaves a site that it does not trace. */
static void reset_ftrace_sites(struct patches *patches, const struct extents *copied)
{
	vec_each (site, &patches->ftrace_sites) {
		bool two_nops = patches_instruction(patches, site->offset) == A64_NOP &&
				patches_instruction(patches, site->offset - 4) == A64_NOP;
		if (two_nops && !patches->from_memory &&
		    is_writable(patches, copied, site->offset - 4))
			patches_write(patches, site->offset - 4, A64_MOV_X9_X30);
		patches_write(patches, site->offset, A64_NOP);
	}
}

static uint64_t kernel_offset(struct image *kernel, const char *name)
{
	uint64_t address, offset;
	return patch_table_kernel_symbol(kernel, name, &address) &&
		       extents_offset_of(&kernel->layout, 0, address, &offset)
		   ? offset
		   : 0;
}

bool patches_read(struct patches *patches, struct image *image, struct image *kernel)
{
	if (!patches_listed(image))
		return false;
	*patches = (struct patches){
	    .image = image, .from_memory = strcmp(image->code_path, image->file->path) != 0};
	struct patch_reader reader = {.patches = patches,
				      .ftrace_caller = kernel_offset(kernel, "ftrace_caller")};
	patch_table_kernel_symbol(kernel, "alt_cb_patch_nops", &reader.nops_callback);
	if (image == kernel && reader.ftrace_caller && !patches->from_memory)
		patches->tracer_call = kernel_offset(kernel, "ftrace_call");

	struct extents copied = {0};
	pthread_mutex_lock(&image->lock);
	for (size_t i = 0; i < COUNT_OF(table_kinds); i++)
		if (!(table_kinds[i].only_at_boot && patches->from_memory))
			read_table(&reader, &table_kinds[i], image == kernel ? NULL : kernel);
	copy_code(image, &copied);
	pthread_mutex_unlock(&image->lock);

	keep_writable(patches, &copied);
	vec_sort(&patches->list, compare_patches);
	vec_sort(&patches->ftrace_sites, vec_compare_u64);
	reset_ftrace_sites(patches, &copied);
	extents_free(&copied);
	return true;
}

void patches_free(struct patches *patches)
{
	vec_free(&patches->list);
	vec_free(&patches->ftrace_sites);
}

struct ftrace_site *patches_ftrace_site(const struct patches *patches, uint64_t offset)
{
	struct ftrace_site *sites = patches->ftrace_sites.items;
	size_t before = search_up_to(sites, patches->ftrace_sites.count, offset);
	return before && sites[before - 1].offset == offset ? &sites[before - 1] : NULL;
}

bool patches_add_ftrace(struct patches *patches)
{
	size_t before = patches->list.count;
	vec_each (site, &patches->ftrace_sites) {
		if (!site->added || !site->call)
			continue;
		uint64_t place[] = {image_index(patches->image), site->offset};
		for (unsigned traced = 0; traced < 2; traced++)
			vec_push(&patches->list,
				 (struct patch){.offset = site->offset,
						.kind = PATCH_FTRACE,
						.cause = table_hash(place, sizeof place),
						.value = traced,
						.order = MOST_PATCHES * 2 + traced,
						.instruction = traced ? site->call : A64_NOP});
		site->call = 0;
	}
	if (patches->list.count == before)
		return false;
	vec_sort(&patches->list, compare_patches);
	return true;
}

uint32_t patches_instruction(const struct patches *patches, uint64_t offset)
{
	return patch_instruction_at(patches->image, offset);
}

void patches_write(struct patches *patches, uint64_t offset, uint32_t instruction)
{
	memcpy((uint8_t *)extents_bytes(&patches->image->code, offset).data, &instruction,
	       sizeof instruction);
}

const char *patches_key_name(struct image *kernel, uint64_t cause)
{
	if (!kernel || !kernel->file)
		return NULL;
	const char *name = NULL;
	struct elf_section section;
	pthread_mutex_lock(&kernel->lock);
	if (objfile_section_of_type(kernel->file, SHT_SYMTAB, &section)) {
		struct elf_symbol_table table = objfile_symbol_table(kernel->file, section.index);
		GElf_Sym symbol;
		for (size_t i = 0; (name = objfile_symbol(&table, i, &symbol)); i++)
			if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT &&
			    cause - symbol.st_value < symbol.st_size)
				break;
	}
	pthread_mutex_unlock(&kernel->lock);
	return name;
}
