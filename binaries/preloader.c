#include "binaries/preloader.h"

#include "base/vec.h"
#include "binaries/kernel/kernel.h"

struct preload {
	struct task task;
	struct image *image;     /* NULL until it is started */
	struct preload *earlier; /* the one started before */
};

static void find_file(struct task *task, unsigned worker)
{
	(void)worker;
	image_with_file(((struct preload *)task)->image);
}

static void load_symbols(struct task *task, unsigned worker)
{
	(void)worker;
	image_symbols(((struct preload *)task)->image);
}

static void start(struct preloader *preloader, struct image *image,
		  void (*run)(struct task *, unsigned))
{
	if (!preloader->by_image)
		preloader->by_image =
		    memory_zeroed(image_set_count(preloader->images), sizeof(struct preload));
	struct preload *preload = &preloader->by_image[image->index];
	if (preload->image)
		return;
	*preload = (struct preload){{.run = run, .priority = TASK_LONG}, image, preloader->latest};
	preloader->latest = preload;
	pool_submit(preloader->pool, &preload->task);
}

static bool lacks_file(const struct image *image)
{
	return image->kind->find_file && image->opened && !image->file_sought;
}

void preloader_find_file(struct preloader *preloader, struct image *image)
{
	if (image && lacks_file(image))
		start(preloader, image, find_file);
}

static int largest_first(const void *a, const void *b)
{
	return COMPARE((*(struct image *const *)b)->size, (*(struct image *const *)a)->size);
}

void preloader_find_files(struct preloader *preloader)
{
	VEC(struct image *) modules = {0};
	for (size_t i = 0; i < image_set_count(preloader->images); i++)
		if (lacks_file(image_set_at(preloader->images, i)))
			vec_push(&modules, image_set_at(preloader->images, i));
	vec_sort(&modules, largest_first);
	vec_each (module, &modules)
		start(preloader, *module, find_file);
	vec_free(&modules);
}

void preloader_load_kernel_symbols(struct preloader *preloader)
{
	for (size_t i = 0; i < image_set_count(preloader->images); i++) {
		struct image *image = image_set_at(preloader->images, i);
		if (image->kind == &kernel_itself && image->opened &&
		    !image->context->options.kallsyms)
			start(preloader, image, load_symbols);
	}
}

bool preloader_help(struct preloader *preloader)
{
	/* Modules start with the largest, which this thread so leaves to the others. */
	for (struct preload *preload = preloader->latest; preload; preload = preload->earlier)
		pool_run_if_queued(preloader->pool, &preload->task);
	for (struct preload *preload = preloader->latest; preload; preload = preload->earlier)
		if (!preload->task.done)
			return true;
	return false;
}

void preloader_close(struct preloader *preloader)
{
	for (struct preload *preload = preloader->latest; preload; preload = preload->earlier)
		pool_wait(preloader->pool, &preload->task);
	free(preloader->by_image);
}
