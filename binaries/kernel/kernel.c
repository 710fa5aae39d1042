#include "binaries/kernel/kernel.h"

#include "base/file.h"
#include "base/table.h"
#include "base/text.h"
#include "binaries/elf/objfile_symbols.h"
#include "binaries/recorded_symbols.h"
#include "binaries/search/found_files.h"
#include "perfio/simpleperf/simpleperf.h"

static const char text_start[] = "_stext";

/* Locks are taken in this order: a module's, exports_lock, the kernel image's, files_lock. */
struct kernel {
	const struct image_context *context;
	struct image *image; /* NULL if the recording does not map the kernel */

	pthread_mutex_t files_lock;
	bool kcore_sought, kallsyms_sought;
	struct objfile *kcore;
	struct kallsyms kallsyms;
	uint64_t kallsyms_slide; /* from its boot to the traced one */

	pthread_mutex_t exports_lock;
	bool exports_indexed;
	struct table exports; /* addresses, by the hash and the length of the name */
};

struct kernel *kernel_new(const struct image_context *context)
{
	struct kernel *kernel = memory_zeroed(1, sizeof *kernel);
	kernel->context = context;
	pthread_mutex_init(&kernel->files_lock, NULL);
	pthread_mutex_init(&kernel->exports_lock, NULL);
	return kernel;
}

void kernel_free(struct kernel *kernel)
{
	objfile_free(kernel->kcore);
	kallsyms_free(&kernel->kallsyms);
	table_free(&kernel->exports);
	pthread_mutex_destroy(&kernel->files_lock);
	pthread_mutex_destroy(&kernel->exports_lock);
	free(kernel);
}

void kernel_set_image(struct kernel *kernel, struct image *image)
{
	kernel->image = image;
}

static void seek_kcore(struct kernel *kernel)
{
	struct search search = {.options = &kernel->context->options, .goal = SEARCH_KCORE};
	struct search_failure failure;
	kernel->kcore = search_code(&search, &failure);
	if (failure.state == IMAGE_READY)
		return;
	if (failure.state != IMAGE_NOT_FOUND && !search.options->any_machine)
		notes_add(kernel->context->notes, "%s: copy the recording's kcore_dir again",
			  failure.cause.message);
	objfile_free(kernel->kcore);
	kernel->kcore = NULL;
}

/* The kernel takes it wherever it lies, since it may begin at _stext, past the anchor. */
static bool use_kcore(struct image *image, bool wherever)
{
	struct kernel *kernel = image->context->kernel;
	pthread_mutex_lock(&kernel->files_lock);
	if (!kernel->kcore_sought)
		seek_kcore(kernel);
	kernel->kcore_sought = true;
	if (kernel->kcore)
		objfile_segments(kernel->kcore, &image->code);
	pthread_mutex_unlock(&kernel->files_lock);

	extents_slide(&image->code, 0);
	if (!kernel->kcore || (!wherever && !extents_at(&image->code, image->start))) {
		extents_free(&image->code);
		return false;
	}
	image->code_path = kernel->kcore->path;
	return true;
}

bool kernel_use_kcore(struct image *image)
{
	return use_kcore(image, false);
}

static bool accept_kallsyms(const char *path, void *context)
{
	struct kernel *kernel = context;
	const char *given = kernel->context->options.kallsyms;
	if (kallsyms_read(&kernel->kallsyms, path))
		return true;
	if (given && !strcmp(path, given))
		notes_add(kernel->context->notes,
			  "%s lists no addresses of code: copy /proc/kallsyms as root", path);
	return false;
}

static bool is_running_here(const struct build_id *id)
{
	struct text notes = {0};
	struct error ignored;
	struct build_id running = {0};
	if (file_read("/sys/kernel/notes", &notes, &ignored))
		running = objfile_build_id_in((struct bytes){(uint8_t *)notes.data, notes.size});
	text_free(&notes);
	return build_id_equal(&running, id);
}

static void seek_kallsyms(struct kernel *kernel)
{
	const struct image *image = kernel->image;
	struct search search = {.options = &kernel->context->options, .goal = SEARCH_KALLSYMS};
	if (image)
		search.build_id = image->recorded_id;
	const struct simpleperf *simpleperf = search.options->simpleperf;
	bool recorded = simpleperf && !search.options->kallsyms &&
			kallsyms_parse(&kernel->kallsyms, simpleperf->kallsyms);
	if (!recorded && !search_paths(&search, accept_kallsyms, kernel) && search.build_id.size &&
	    is_running_here(&search.build_id) && kallsyms_read(&kernel->kallsyms, "/proc/kallsyms"))
		found_files_add(&search, "/proc/kallsyms");

	uint64_t listed;
	if (image && image->start &&
	    kallsyms_address(&kernel->kallsyms, NULL, image->anchor, &listed))
		kernel->kallsyms_slide = image->start - listed;
}

static const struct kallsyms *kallsyms_of(struct kernel *kernel)
{
	pthread_mutex_lock(&kernel->files_lock);
	if (!kernel->kallsyms_sought)
		seek_kallsyms(kernel);
	kernel->kallsyms_sought = true;
	pthread_mutex_unlock(&kernel->files_lock);
	return &kernel->kallsyms;
}

const struct kallsyms *kernel_module_kallsyms(struct kernel *kernel)
{
	static const struct kallsyms none;
	const struct kallsyms *kallsyms = kallsyms_of(kernel);
	return kernel->kallsyms_slide ? &none : kallsyms;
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
		extents_slide(&image->layout, vmlinux_slide(image));
	}
	if (options->vmlinux && (!image->file || strcmp(image->file->path, options->vmlinux) != 0))
		notes_add_cause(image->context->notes, CAUSE_WRONG_VMLINUX,
				"--vmlinux is not used, since %s", failure.cause.message);

	/* The kernel patches its own text, so what was in memory is better than what was linked. */
	if (use_kcore(image, true))
		return;
	if (failure.state == IMAGE_READY)
		image_use_file(image);
	else
		image_fail(image, &failure, CAUSE_NO_KERNEL);
}

/* Only vmlinux has sizes, so kallsyms goes first only when the user names it. */
static void add_kernel_symbols(struct image *image)
{
	struct kernel *kernel = image->context->kernel;
	if (image->file &&
	    !(image->context->options.kallsyms && kallsyms_of(kernel)->entries.count))
		image_add_elf_symbols(image);
	if (!image->symbols.entries.count) {
		const struct kallsyms *kallsyms = kallsyms_of(kernel);
		kallsyms_add_symbols(kallsyms, NULL, kernel->kallsyms_slide, &image->symbols);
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
	static const struct search_failure failure = {IMAGE_ANONYMOUS, {"the kernel generated it"}};
	if (!kernel_use_kcore(image))
		image_fail(image, &failure, CAUSE_KERNEL_GENERATED_CODE);
}

const struct image_kind kernel_generated_code = {.open = open_generated_code, .in_kernel = true};

static void add_export(struct kernel *kernel, const char *name, uint64_t address)
{
	size_t length = strlen(name);
	table_insert(&kernel->exports, table_hash(name, length), length)->number = address;
}

static void index_exports(struct kernel *kernel)
{
	const struct kallsyms *kallsyms = kernel_module_kallsyms(kernel);
	vec_each (entry, &kallsyms->entries)
		if (entry->exported)
			add_export(kernel, entry->name, entry->address);
	if (!kernel->image)
		return;
	const struct symbols *symbols = image_symbols(kernel->image);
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

	size_t length = strlen(name);
	const struct table_entry *entry =
	    table_find(&kernel->exports, table_hash(name, length), length);
	if (entry)
		*address = entry->number;
	return entry;
}
