#include "binaries/recorded_symbols.h"

#include "perfio/simpleperf/simpleperf.h"

static const struct simpleperf_file *file_of(const struct image *image)
{
	const struct simpleperf *simpleperf = image->context->options.simpleperf;
	if (image->path || !simpleperf)
		return simpleperf_find_file(simpleperf, image->path);
	vec_each (file, &simpleperf->files)
		if (file->type == SIMPLEPERF_KERNEL)
			return file;
	return NULL;
}

/* What the recorder took from kallsyms has the address at which it ran. */
static uint64_t offset_of(const struct image *image, const struct simpleperf_file *file,
			  uint64_t address)
{
	uint64_t offset = address - file->lowest_address + file->lowest_offset;
	if (!image->kind->in_kernel)
		return extents_offset_of(&image->layout, 0, address, &address) ? address : offset;
	return image->path && address < image->start ? image->start + offset : address;
}

void recorded_symbols_add(struct image *image)
{
	const struct simpleperf_file *file = file_of(image);
	if (!file || file->type > SIMPLEPERF_ELF)
		return;
	struct cursor in = cursor_over(file->symbols, 0);
	for (struct simpleperf_symbol symbol; simpleperf_next_symbol(file, &in, &symbol);)
		if (symbol.size && symbol.name.size)
			symbols_add(
			    &image->symbols,
			    (struct symbol_entry){
				.symbol = {offset_of(image, file, symbol.address), symbol.size},
				.name =
				    arena_string(&image->symbols.names,
						 (const char *)symbol.name.data, symbol.name.size),
				.rank = SYMBOL_WEAK,
			    });
}

bool recorded_symbols_text_start(const struct image *image, uint64_t *start)
{
	const struct simpleperf_file *file = file_of(image);
	/* Both are 0 if the recorder could not read the module's file. */
	if (!file || !file->lowest_offset || file->lowest_offset < file->lowest_address)
		return false;
	*start = image->start + file->lowest_offset - file->lowest_address;
	return true;
}
