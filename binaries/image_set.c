#include "binaries/image_set.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/table.h"
#include "binaries/kernel/kernel.h"
#include "binaries/kernel/module.h"
#include "binaries/kernel/module_name.h"
#include "binaries/process_images.h"
#include "binaries/search/symdir.h"
#include "perfio/archive.h"

struct image_set {
	struct image_context context;
	VEC(struct image *) images;
	struct table by_path;
	VEC(struct bytes) side_files;
	struct arena arena;
};

/* Its code and symbol are given when it is added. */
static const struct image_kind code_in_memory;

static bool check_folder(const char *option, const char *path, struct error *err)
{
	struct stat status;
	if (!path)
		return true;
	if (stat(path, &status))
		return fail(err, "%s: cannot open %s: %s", option, path, strerror(errno));
	if (!S_ISDIR(status.st_mode) && strstr(path, ARCHIVE_SUFFIX))
		return fail(err,
			    "%s: %s is not a directory. If perf archive wrote it, " ARCHIVE_REMEDY,
			    option, path);
	return S_ISDIR(status.st_mode) || fail(err, "%s: %s is not a directory", option, path);
}

static bool check_vmlinux(const char *path, struct error *err)
{
	struct error cause;
	bool absent;
	if (!path)
		return true;
	struct objfile *file = objfile_open(path, &absent, &cause);
	if (!file)
		return fail(err, "--vmlinux: %s", cause.message);
	objfile_free(file);
	return true;
}

static bool check_kallsyms(const char *path, struct error *err)
{
	struct error cause;
	if (!path)
		return true;
	int fd = file_open(path, &cause);
	if (fd < 0)
		return fail(err, "--kallsyms: %s", cause.message);
	close(fd);
	return true;
}

struct image_set *image_set_new(const struct image_options *options, struct notes *notes,
				struct error *err)
{
	elf_version(EV_CURRENT);
	if (!check_folder("--symfs", options->symfs, err) ||
	    !check_folder("--buildid-dir", options->buildid_dir, err) ||
	    !check_vmlinux(options->vmlinux, err) || !check_kallsyms(options->kallsyms, err))
		return NULL;
	struct image_set *set = memory_zeroed(1, sizeof *set);
	set->context = (struct image_context){*options, notes, kernel_new(&set->context)};
	set->context.options.symdir = symdir_new(&options->symdirs, err);
	if (set->context.options.symdir)
		return set;
	image_set_free(set);
	return NULL;
}

void image_set_free(struct image_set *set)
{
	if (!set)
		return;
	vec_each (image, &set->images)
		image_release(*image);
	vec_each (contents, &set->side_files)
		file_unmap(*contents);
	symdir_free(set->context.options.symdir);
	kernel_free(set->context.kernel);
	vec_free(&set->images);
	vec_free(&set->side_files);
	table_free(&set->by_path);
	arena_free(&set->arena);
	free(set);
}

const struct image_options *image_set_options(const struct image_set *set)
{
	return &set->context.options;
}

size_t image_set_count(const struct image_set *set)
{
	return set->images.count;
}

struct image *image_set_at(const struct image_set *set, size_t index)
{
	return set->images.items[index];
}

static struct image *add(struct image_set *set, const struct image_kind *kind, const char *name,
			 const struct build_id *id)
{
	struct image *image = arena_alloc(&set->arena, sizeof *image);
	image->kind = kind;
	image->context = &set->context;
	image->index = set->images.count;
	image->name = name;
	if (id)
		image->recorded_id = *id;
	pthread_mutex_init(&image->lock, NULL);
	vec_push(&set->images, image);
	return image;
}

/* The image with that path, build-id and start, added if it is new. */
static struct image *add_once(struct image_set *set, const struct image_kind *kind,
			      const char *path, const struct build_id *id, uint64_t start)
{
	struct build_id wanted = id ? *id : (struct build_id){0};
	size_t length = strlen(path);
	uint64_t hash = table_hash(path, length) ^ table_hash(wanted.bytes, BUILD_ID_MAX) ^ start;
	for (uint64_t twin = 0;; twin++) {
		struct table_entry *entry = table_insert(&set->by_path, hash, twin);
		struct image *image = entry->pointer;
		if (!image) {
			image = entry->pointer = add(set, kind, NULL, id);
			image->name = image->path = arena_string(&set->arena, path, length);
			image->start = start;
		}
		if (image->kind == kind && image->start == start && !strcmp(image->path, path) &&
		    build_id_equal(&image->recorded_id, &wanted))
			return image;
	}
}

struct image *image_set_add_file(struct image_set *set, const char *path, const struct build_id *id)
{
	return add_once(set, &process_images_file, path, id, 0);
}

struct image *image_set_add_vdso(struct image_set *set, const struct build_id *id, uint64_t start,
				 uint64_t size)
{
	bool is_compat = start <= UINT32_MAX;
	struct image *image = add_once(set, &process_images_file, "[vdso]", id, is_compat);
	image->is_compat = is_compat;
	image->size = MAX(image->size, size);
	return image;
}

struct image *image_set_add_given(struct image_set *set, const struct given_image *given)
{
	uint64_t copy = given->copy ? table_hash(given->copy, strlen(given->copy)) : 0;
	struct image *image = add_once(set, &process_images_given, given->path, NULL, copy);
	image->given_file = given->copy ? given->copy : given->path;
	return image;
}

struct image *image_set_add_kernel(struct image_set *set, const char *anchor,
				   uint64_t anchor_address, const struct build_id *id)
{
	struct image *image = add(set, &kernel_itself, "[kernel.kallsyms]", id);
	image->anchor = anchor && *anchor ? anchor : "_text";
	image->start = anchor_address;
	kernel_set_image(set->context.kernel, image);
	return image;
}

struct image *image_set_add_module(struct image_set *set, const char *path, uint64_t start,
				   uint64_t size, const struct build_id *id)
{
	struct image *image = add_once(set, &module_kind, path, id, start);
	image->size = MAX(image->size, size);
	image->name = module_name(image->path, &set->arena);
	kernel_add_module(set->context.kernel, image);
	return image;
}

static void add_only_symbol(struct image *image, const char *name, uint64_t offset, uint64_t size)
{
	/* There can be a great many of these images, so leave no room to grow. */
	image->symbols.entries.items = memory_zeroed(1, sizeof(struct symbol_entry));
	image->symbols.entries.capacity = 1;
	symbols_add(&image->symbols, (struct symbol_entry){.symbol = {offset, size}, .name = name});
}

struct image *image_set_add_generated(struct image_set *set, const char *name)
{
	return add(set, &kernel_generated_code, name, NULL);
}

struct image *image_set_add_ksymbol(struct image_set *set, const char *symbol, uint64_t start,
				    uint64_t size, struct bytes code, bool late)
{
	struct image *image = image_set_add_generated(set, symbol);
	image->start = start;
	image->size = size;
	image->is_late = late;
	extents_add(&image->code, (struct extent){.offset = start, .bytes = code});
	add_only_symbol(image, symbol, start, size);
	return image;
}

struct image *image_set_add_anonymous(struct image_set *set, int pid)
{
	char path[sizeof "/tmp/perf--2147483648.map"];
	snprintf(path, sizeof path, "/tmp/perf-%d.map", pid);
	return add_once(set, &process_images_anonymous, path, NULL, 0);
}

struct image *image_set_add_code(struct image_set *set, const char *name, const char *symbol,
				 uint64_t offset, struct bytes code)
{
	struct image *image = add(set, &code_in_memory, name, NULL);
	extents_add(&image->code, (struct extent){.offset = offset, .bytes = code});
	if (symbol)
		add_only_symbol(image, symbol, offset, code.size);
	return image;
}

struct image *image_set_add_patch(struct image_set *set, struct image *patched, uint64_t offset,
				  struct bytes code)
{
	struct image *image = image_set_add_code(set, patched->name, NULL, offset, code);
	image->patched = patched->patched ? patched->patched : patched;
	return image;
}

static bool accept_side_file(const char *path, void *contents)
{
	struct error ignored;
	return file_map(path, contents, &ignored);
}

bool image_set_read(struct image_set *set, const char *recorded_path, struct bytes *contents)
{
	struct search search = {
	    .options = &set->context.options,
	    .goal = SEARCH_SIDE_FILE,
	    .path = recorded_path,
	};
	if (!search_paths(&search, accept_side_file, contents))
		return false;
	vec_push(&set->side_files, *contents);
	return true;
}
