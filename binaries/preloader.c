#include "binaries/preloader.h"

#include "binaries/kernel/kernel.h"

struct preload {
	struct task task;
	struct image *image; /* NULL until it is started */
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
	*preload = (struct preload){{.run = run, .priority = TASK_LONG}, image};
	pool_submit(preloader->pool, &preload->task);
}

void preloader_find_files(struct preloader *preloader)
{
	for (size_t i = 0; i < image_set_count(preloader->images); i++) {
		struct image *image = image_set_at(preloader->images, i);
		if (image->kind->find_file && image->opened)
			start(preloader, image, find_file);
	}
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

void preloader_close(struct preloader *preloader)
{
	for (size_t i = 0; preloader->by_image && i < image_set_count(preloader->images); i++)
		if (preloader->by_image[i].image)
			pool_wait(preloader->pool, &preloader->by_image[i].task);
	free(preloader->by_image);
}
