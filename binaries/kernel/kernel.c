#include "binaries/kernel/kernel.h"

#include "binaries/elf/objfile_symbols.h"
#include "binaries/kernel/name_table.h"
#include "binaries/recorded_symbols.h"

static const char text_start[] = "_stext";

/* Locks are taken in this order: a module's, exports_lock, the kernel image's, that of files. */
struct kernel {
	struct kernel_files files;
	struct table modules;   /* their images, by name */
	uint64_t vmlinux_slide; /* once the kernel's image is open */

	pthread_mutex_t exports_lock;
	bool exports_indexed;
	struct table exports; /* addresses, by name */
};

struct kernel *kernel_new(const struct image_context *context)
{
	struct kernel *kernel = memory_zeroed(1, sizeof *kernel);
	kernel_files_init(&kernel->files, context);
	pthread_mutex_init(&kernel->exports_lock, NULL);
	return kernel;
}

void kernel_free(struct kernel *kernel)
{
	kernel_files_free(&kernel->files);
	table_free(&kernel->modules);
	table_free(&kernel->exports);
	pthread_mutex_destroy(&kernel->exports_lock);
	free(kernel);
}

void kernel_set_image(struct kernel *kernel, struct image *image)
{
	kernel->files.image = image;
}

void kernel_add_module(struct kernel *kernel, const struct image *module)
{
	name_table_insert(&kernel->modules, module->name)->pointer = (void *)module;
}

const struct image *kernel_module_named(const struct kernel *kernel, const char *name)
{
	const struct table_entry *entry = name_table_find(&kernel->modules, name);
	return entry ? entry->pointer : NULL;
}

struct kernel_files *kernel_files(struct kernel *kernel)
{
	return &kernel->files;
}

struct build_id kernel_build_id(const struct kernel *kernel)
{
	return kernel->files.image ? kernel->files.image->recorded_id : (struct build_id){0};
}

bool kernel_use_kcore(struct image *image)
{
	return kernel_files_use_kcore(&image->context->kernel->files, image);
}

static const struct kallsyms *kallsyms_of(struct kernel *kernel)
{
	return kernel_files_kallsyms(&kernel->files);
}

const struct kallsyms *kernel_module_kallsyms(struct kernel *kernel)
{
	static const struct kallsyms none;
	const struct kallsyms *kallsyms = kallsyms_of(kernel);
	return kernel->files.kallsyms_slide ? &none : kallsyms;
}

/* Where the anchor ran. Many kernels list nothing before _stext, which then serves instead. */
static bool find_anchor(const struct image *image, const char **anchor, uint64_t *ran)
{
	*anchor = image->anchor;
	*ran = image->start;
	if (*ran)
		return true;
	const struct kallsyms *kallsyms = kallsyms_of(image->context->kernel);
	if (kallsyms_address(kallsyms, NULL, *anchor, ran))
		return true;
	*anchor = text_start;
	return kallsyms_address(kallsyms, NULL, *anchor, ran);
}

static bool find_linked(const struct objfile *vmlinux, const char *anchor, uint64_t *linked)
{
	struct elf_section text;
	if (objfile_symbols_address(vmlinux, anchor, linked))
		return true;
	if (strcmp(anchor, text_start) != 0 || !objfile_section_named(vmlinux, ".text", &text))
		return false;
	*linked = text.header.sh_addr;
	return true;
}

/* How far KASLR moved the kernel from the addresses in vmlinux. */
static uint64_t vmlinux_slide(struct image *image)
{
	const char *anchor;
	uint64_t ran, linked;
	if (!find_anchor(image, &anchor, &ran))
		notes_add_cause(
		    image->context->notes, CAUSE_KERNEL_ADDRESS_UNKNOWN,
		    "the recording does not say where the kernel was, so it is taken not to "
		    "have moved");
	else if (find_linked(image->file, anchor, &linked))
		return ran - linked;
	else
		notes_add_cause(image->context->notes, CAUSE_STRIPPED_VMLINUX,
				"%s has no symbol %s, so the kernel is taken not to have moved",
				image->file->path, anchor);
	return 0;
}

/* The image is open, or has its file. */
static bool find_symbol(const struct image *image, const char *name, uint64_t *address)
{
	struct kernel *kernel = image->context->kernel;
	struct elf_section table;
	bool in_file = image->file && objfile_section_of_type(image->file, SHT_SYMTAB, &table);
	if (in_file ? !objfile_symbols_address(image->file, name, address)
		    : !kallsyms_address(kallsyms_of(kernel), NULL, name, address))
		return false;
	*address += in_file ? kernel->vmlinux_slide : kernel->files.kallsyms_slide;
	return true;
}

static bool find_trampoline(const struct image *image, uint64_t *start, uint64_t *end)
{
	return find_symbol(image, "__entry_tramp_text_start", start) &&
	       find_symbol(image, "__entry_tramp_text_end", end) && *start < *end;
}

bool kernel_symbol_address(struct image *image, const char *name, uint64_t *address)
{
	return image_state(image) == IMAGE_READY && find_symbol(image, name, address);
}

bool kernel_trampoline_bounds(struct image *image, uint64_t *start, uint64_t *end)
{
	return image_state(image) == IMAGE_READY && find_trampoline(image, start, end);
}

/* It lies past _etext, where perf's copy of kcore may end. */
static void add_trampoline_of_file(struct image *image)
{
	uint64_t start, end;
	if (!find_trampoline(image, &start, &end) || extents_at(&image->code, start))
		return;
	struct bytes code = extents_bytes(&image->layout, start);
	code.size = MIN(code.size, end - start);
	extents_add(&image->code, (struct extent){.offset = start, .bytes = code});
	extents_sort(&image->code);
}

static void open_kernel(struct image *image)
{
	const struct image_options *options = &image->context->options;
	struct search search = {
	    .options = options,
	    .goal = SEARCH_VMLINUX,
	    .build_id = image->recorded_id,
	};
	struct search_failure failure;
	image->file = search_code(&search, &failure);
	if (image->file) {
		objfile_segments(image->file, &image->layout);
		image->context->kernel->vmlinux_slide = vmlinux_slide(image);
		extents_slide(&image->layout, image->context->kernel->vmlinux_slide);
	}
	if (options->vmlinux && (!image->file || strcmp(image->file->path, options->vmlinux) != 0))
		notes_add_cause(image->context->notes, CAUSE_WRONG_VMLINUX,
				"--vmlinux is not used, since %s", failure.cause.message);

	/* The kernel patches its own text, so what was in memory is better than what was linked. */
	bool has_kcore = kernel_use_kcore(image);
	if (failure.state == IMAGE_READY)
		(has_kcore ? add_trampoline_of_file : image_use_file)(image);
	else if (!has_kcore)
		image_fail(image, &failure, CAUSE_NO_KERNEL);
}

/* Only vmlinux has sizes, so kallsyms goes first only when the user names it. */
static void add_kernel_symbols(struct image *image)
{
	struct kernel *kernel = image->context->kernel;
	if (image->file && !(image->context->options.kallsyms && kallsyms_of(kernel)->text))
		image_add_elf_symbols(image);
	if (!image->symbols.entries.count) {
		const struct kallsyms *kallsyms = kallsyms_of(kernel);
		kallsyms_add_symbols(kallsyms, NULL, kernel->files.kallsyms_slide, &image->symbols);
	}
	if (!image->symbols.entries.count)
		recorded_symbols_add(image);
}

const struct image_kind kernel_itself = {
    .open = open_kernel,
    .add_symbols = add_kernel_symbols,
    .in_kernel = true,
};

static void open_generated_code(struct image *image)
{
	static const struct search_failure unsaved = {IMAGE_ANONYMOUS, {"the kernel generated it"}},
					   late = {
					       IMAGE_ANONYMOUS,
					       {"the kernel generated it during the recording"}};
	if (!image->code.list.count && !kernel_use_kcore(image))
		image_fail(image, image->is_late ? &late : &unsaved,
			   image->is_late ? CAUSE_LATE_KERNEL_CODE : CAUSE_KERNEL_GENERATED_CODE);
}

const struct image_kind kernel_generated_code = {.open = open_generated_code, .in_kernel = true};

static void add_export(struct kernel *kernel, const char *name, uint64_t address)
{
	name_table_insert(&kernel->exports, name)->number = address;
}

static void index_exports(struct kernel *kernel)
{
	const struct kallsyms *kallsyms = kernel_module_kallsyms(kernel);
	const kallsyms_entries *code = kallsyms_code(kallsyms);
	vec_each (entry, code)
		if (entry->exported)
			add_export(kernel, entry->name, entry->address);
	if (!kernel->files.image)
		return;
	const struct symbols *symbols = image_symbols(kernel->files.image);
	vec_each (entry, &symbols->entries)
		if (entry->exported)
			add_export(kernel, entry->name, entry->symbol.offset);
}

bool kernel_exported_address(struct kernel *kernel, const char *name, uint64_t *address)
{
	pthread_mutex_lock(&kernel->exports_lock);
	if (!kernel->exports_indexed)
		index_exports(kernel);
	kernel->exports_indexed = true;
	pthread_mutex_unlock(&kernel->exports_lock);

	const struct table_entry *entry = name_table_find(&kernel->exports, name);
	if (entry)
		*address = entry->number;
	return entry;
}
