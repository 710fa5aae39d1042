#include "binaries/kernel/kernel_files.h"

#include <inttypes.h>

#include "base/text.h"
#include "binaries/kernel/running.h"
#include "binaries/search/found_files.h"
#include "perfio/simpleperf/simpleperf.h"

enum {
	PAGE_BYTES = 4096
};

void kernel_files_init(struct kernel_files *files, const struct image_context *context)
{
	*files = (struct kernel_files){.context = context, .kallsyms = &files->own_kallsyms};
	pthread_mutex_init(&files->lock, NULL);
}

void kernel_files_free(struct kernel_files *files)
{
	objfile_free(files->kcore);
	kcore_free(&files->other_kcore);
	kallsyms_free(&files->own_kallsyms);
	pthread_mutex_destroy(&files->lock);
}

static void seek_kcore(struct kernel_files *files)
{
	struct search search = {.options = &files->context->options, .goal = SEARCH_KCORE};
	struct search_failure failure;
	files->kcore = search_code(&search, &failure);
	if (failure.state == IMAGE_READY)
		return;
	if (failure.state != IMAGE_NOT_FOUND && !search.options->any_machine)
		notes_add(files->context->notes, "%s: copy the recording's kcore_dir again",
			  failure.cause.message);
	objfile_free(files->kcore);
	files->kcore = NULL;
	const struct image *image = files->image;
	if (image && !search.options->manifest)
		kcore_find(&files->other_kcore, search.options, &image->recorded_id, image->anchor,
			   image->start);
}

static void need_kcore(struct kernel_files *files)
{
	pthread_mutex_lock(&files->lock);
	if (!files->kcore_sought)
		seek_kcore(files);
	files->kcore_sought = true;
	pthread_mutex_unlock(&files->lock);
}

static bool accept_kallsyms(const char *path, void *context)
{
	struct kernel_files *files = context;
	const char *given = files->context->options.kallsyms;
	if (kallsyms_read(&files->own_kallsyms, path))
		return true;
	if (given && !strcmp(path, given))
		notes_add(files->context->notes,
			  "%s lists no addresses of code: copy /proc/kallsyms as root", path);
	return false;
}

static void seek_kallsyms(struct kernel_files *files)
{
	const struct image *image = files->image;
	struct search search = {.options = &files->context->options, .goal = SEARCH_KALLSYMS};
	if (image)
		search.build_id = image->recorded_id;
	const struct simpleperf *simpleperf = search.options->simpleperf;
	if (files->other_kcore.path && !search.options->kallsyms) {
		files->kallsyms = &files->other_kcore.kallsyms;
		found_files_add(&search, files->other_kcore.kallsyms_path);
		return;
	}
	bool recorded = simpleperf && !search.options->kallsyms &&
			kallsyms_parse(&files->own_kallsyms, simpleperf->kallsyms);
	if (!recorded && !search_paths(&search, accept_kallsyms, files) &&
	    running_has_build_id(&search.build_id) &&
	    kallsyms_read(&files->own_kallsyms, "/proc/kallsyms"))
		found_files_add(&search, "/proc/kallsyms");

	uint64_t listed;
	if (image && image->start &&
	    kallsyms_address(files->kallsyms, NULL, image->anchor, &listed))
		files->kallsyms_slide = image->start - listed;
}

const struct kallsyms *kernel_files_kallsyms(struct kernel_files *files)
{
	need_kcore(files);
	pthread_mutex_lock(&files->lock);
	if (!files->kallsyms_sought)
		seek_kallsyms(files);
	files->kallsyms_sought = true;
	pthread_mutex_unlock(&files->lock);
	return files->kallsyms;
}

/* Whether the module or the generated code was at its place when kallsyms was copied. */
static bool is_listed(const struct kallsyms *kallsyms, const struct image *image)
{
	const struct kallsyms_entry *first = kallsyms_first_from(kallsyms, image->start);
	if (!first)
		return false;
	return image->path ? first->module && !strcmp(first->module, image->name)
			   : first->address == image->start && !strcmp(first->name, image->name);
}

static bool accept_copy(const char *path, void *image)
{
	struct error ignored;
	bool absent;
	return (((struct image *)image)->memory = objfile_open(path, &absent, &ignored));
}

/* The image's part of a kcore that is not the recording's, or NULL. A pack holds such parts. */
static const struct objfile *copy_for(const struct kernel_files *files, struct image *image)
{
	struct text name = {0};
	text_printf(&name, "%s@%" PRIx64, image->name, image->start);
	struct search search = {&files->context->options, SEARCH_MEMORY,
				.path = arena_string(&image->arena, name.data, name.size)};
	text_free(&name);
	const struct kcore *kcore = &files->other_kcore;
	if (search_paths(&search, accept_copy, image) || !kcore->path)
		return image->memory;

	uint64_t start = image->start, end = start + image->size;
	if (image == files->image ? kallsyms_text_bounds(&kcore->kallsyms, &start, &end)
				  : is_listed(&kcore->kallsyms, image))
		image->memory = kcore_copy(kcore, start, end - start);
	if (image->memory)
		found_files_add_bytes(&search, kcore->path, image->memory->contents);
	return image->memory;
}

static bool is_zero_page(const uint8_t *page)
{
	return !page[0] && !memcmp(page, page + 1, PAGE_BYTES - 1);
}

/*
 * A module's recorded size reaches past its code, over pages that were free when the copy was
 * made. They read as zeros. A module that loads later may run there, so they are left out.
 */
static void add_used_pages(struct image *image, struct bytes memory)
{
	size_t from = 0;
	for (size_t page = -image->start % PAGE_BYTES; page + PAGE_BYTES <= memory.size;
	     page += PAGE_BYTES) {
		if (!is_zero_page(memory.data + page))
			continue;
		extents_add(&image->code,
			    (struct extent){.offset = image->start + from,
					    .bytes = {memory.data + from, page - from}});
		from = page + PAGE_BYTES;
	}
	extents_add(&image->code,
		    (struct extent){.offset = image->start + from,
				    .bytes = {memory.data + from, memory.size - from}});
}

bool kernel_files_use_kcore(struct kernel_files *files, struct image *image)
{
	need_kcore(files);
	const struct objfile *kcore = files->kcore ? files->kcore : copy_for(files, image);
	/* perf copies kcore before it starts to record. */
	if (!kcore || (kcore == files->kcore && image->is_late &&
		       !is_listed(kernel_files_kallsyms(files), image)))
		return false;

	struct extents segments = {0};
	pthread_mutex_lock(&files->lock);
	objfile_segments(kcore, &segments);
	pthread_mutex_unlock(&files->lock);
	extents_slide(&segments, 0);
	if (image == files->image) {
		/* All of it, since it may begin at _stext, past the anchor. */
		image->code = segments;
	} else {
		struct bytes memory = extents_bytes(&segments, image->start);
		memory.size = MIN(memory.size, image->size);
		if (memory.size)
			add_used_pages(image, memory);
		extents_free(&segments);
	}
	if (image->code.list.count)
		image->code_path = kcore->path;
	return image->code.list.count;
}

const char *kernel_files_read(struct kernel_files *files, const char *start_symbol,
			      const char *end_symbol, struct text *out)
{
	need_kcore(files);
	if (!files->kcore && !files->other_kcore.path)
		return NULL;
	const struct kallsyms *kallsyms = kernel_files_kallsyms(files);
	uint64_t start, end;
	if (!kallsyms_address(kallsyms, NULL, start_symbol, &start) ||
	    !kallsyms_address(kallsyms, NULL, end_symbol, &end))
		return NULL;
	uint64_t size = end - start;
	start += files->kallsyms_slide;
	struct objfile *copy = files->kcore ? NULL : kcore_copy(&files->other_kcore, start, size);
	const struct objfile *kcore = copy ? copy : files->kcore;
	pthread_mutex_lock(&files->lock);
	bool read = kcore && objfile_read(kcore, start, size, out);
	pthread_mutex_unlock(&files->lock);
	objfile_free(copy);
	return !read ? NULL : files->kcore ? files->kcore->path : files->other_kcore.path;
}
