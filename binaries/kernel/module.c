#include "binaries/kernel/module.h"

#include "binaries/kernel/kernel.h"
#include "binaries/kernel/module_link.h"
#include "binaries/recorded_symbols.h"

static struct module_layout lay_out_file(struct image *image, struct search_failure *failure)
{
	image_find_file(image, failure);
	struct module_layout layout = {0};
	if (image->file)
		module_layout_find(&layout, image, image->file, image->context->notes);
	image->layout = layout.sections;
	image->file_sought = true;
	return layout;
}

static void find_module_file(struct image *image)
{
	struct search_failure failure;
	lay_out_file(image, &failure);
}

/* A large module takes long to decompress, so beside a kcore that waits until symbols are due. */
static void open_module(struct image *image)
{
	if (kernel_use_kcore(image))
		return;
	struct search_failure failure;
	struct module_layout layout = lay_out_file(image, &failure);
	if (failure.state == IMAGE_READY)
		module_link(image, &layout);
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
    .find_file = find_module_file,
    .add_symbols = add_module_symbols,
    .in_kernel = true,
};
