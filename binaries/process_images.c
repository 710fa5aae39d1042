#include "binaries/process_images.h"

#include "base/lines.h"
#include "binaries/elf/plt.h"
#include "binaries/kernel/vdso.h"
#include "binaries/recorded_symbols.h"

static enum cause cause_of(const struct image *image, enum image_state state)
{
	if (!strncmp(image->path, "[vdso", strlen("[vdso")))
		return CAUSE_NO_VDSO;
	return state == IMAGE_NOT_FOUND ? CAUSE_NO_FILE : CAUSE_WRONG_FILE;
}

static void open_file(struct image *image)
{
	struct search_failure failure;
	image_find_file(image, &failure);
	if (!image->file && image->size)
		image->file = vdso_find(image, &failure);
	if (image->file) {
		objfile_segments(image->file, &image->layout);
		extents_sort(&image->layout);
	}
	if (failure.state != IMAGE_READY) {
		image_fail(image, &failure, cause_of(image, failure.state));
		return;
	}
	image_use_file(image);
	if (!image->recorded_id.size && search_is_deleted(image->path))
		notes_add_cause(image->context->notes, CAUSE_FILE_UNCHECKED,
				"%s stands in for %s, but may be another build", image->code_path,
				image->path);
}

static void add_file_symbols(struct image *image)
{
	struct elf_section table;
	if (image->file) {
		image_add_elf_symbols(image);
		plt_add_symbols(image->file, &image->layout, &image->symbols);
	}
	if (!image->file ||
	    !(image->symbol_file || objfile_section_of_type(image->file, SHT_SYMTAB, &table)))
		recorded_symbols_add(image);
}

const struct image_kind process_images_file = {.open = open_file, .add_symbols = add_file_symbols};

static void open_given(struct image *image)
{
	struct search_failure failure = {.state = IMAGE_UNUSABLE};
	bool absent;
	image->file = objfile_open(image->given_file, &absent, &failure.cause);
	if (image->file) {
		objfile_segments(image->file, &image->layout);
		extents_sort(&image->layout);
		error_set(&failure.cause, "it %s",
			  image->layout.list.count ? "is not for Arm" : "has no loadable segment");
	}
	if (image->layout.list.count && objfile_is_arm(image->file))
		image_use_file(image);
	else
		image_fail(image, &failure, CAUSE_WRONG_FILE);
}

const struct image_kind process_images_given = {.open = open_given,
						.add_symbols = add_file_symbols};

static void open_anonymous(struct image *image)
{
	static const struct search_failure failure = {IMAGE_ANONYMOUS, {"it is anonymous memory"}};
	image_fail(image, &failure, CAUSE_ANONYMOUS_CODE);
}

static bool accept_perf_map(const char *path, void *context)
{
	struct image *image = context;
	struct lines lines;
	struct error ignored;
	if (!lines_open_file(&lines, path, &ignored))
		return false;
	for (char *line; (line = lines_next_trimmed(&lines));) {
		struct symbol_entry entry = {.rank = SYMBOL_LATEST};
		if (lines_hex_field(&line, &entry.symbol.offset) &&
		    lines_hex_field(&line, &entry.symbol.size) && entry.symbol.size && *line) {
			entry.name = arena_string(&image->arena, line, strlen(line));
			symbols_add(&image->symbols, entry);
		}
	}
	lines_close(&lines);
	return true;
}

static void add_perf_map_symbols(struct image *image)
{
	struct search search = {
	    .options = &image->context->options,
	    .goal = SEARCH_SIDE_FILE,
	    .path = image->path,
	};
	search_paths(&search, accept_perf_map, image);
}

const struct image_kind process_images_anonymous = {
    .open = open_anonymous,
    .add_symbols = add_perf_map_symbols,
};
