#include "base/text.h"
#include "binaries/demangle.h"
#include "binaries/elf/eh_frame.h"
#include "binaries/elf/objfile_symbols.h"
#include "binaries/image_internal.h"

static void once(struct image *image, _Atomic bool *done, void (*load)(struct image *))
{
	if (*done)
		return;
	pthread_mutex_lock(&image->lock);
	if (!*done)
		load(image);
	*done = true;
	pthread_mutex_unlock(&image->lock);
}

static void open_image(struct image *image)
{
	if (image->kind->open)
		image->kind->open(image);
}

static struct image *opened(struct image *image)
{
	once(image, &image->opened, open_image);
	return image;
}

struct image *image_with_file(struct image *image)
{
	if (opened(image)->kind->find_file)
		once(image, &image->file_sought, image->kind->find_file);
	return image;
}

/* The image that has the file, the symbols and the lines. */
static struct image *original(struct image *image)
{
	return image->patched ? image->patched : image;
}

void image_fail(struct image *image, const struct search_failure *failure, enum cause cause)
{
	struct text text = {0};
	text_string(&text, image->name);
	if (image->path && image->path[0] == '/' && strcmp(image->path, image->name) != 0)
		text_printf(&text, " at %s", image->path);
	if (image->recorded_id.size)
		text_printf(&text, " (build-id %s)", build_id_text(&image->recorded_id).hex);
	if (failure->state == IMAGE_NOT_FOUND)
		text_string(&text, " was not found");
	else
		text_printf(&text, " cannot be read, since %s", failure->cause.message);
	image->cause = cause;
	image->state = failure->state;
	image->problem = arena_string(&image->arena, text.data, text.size);
	text_free(&text);
}

struct search image_search(const struct image *image)
{
	return (struct search){
	    .options = &image->context->options,
	    .goal = SEARCH_BINARY,
	    .path = image->path,
	    .build_id = image->recorded_id,
	};
}

void image_find_file(struct image *image, struct search_failure *failure)
{
	struct search search = image_search(image);
	image->file = search_code(&search, failure);
}

void image_use_file(struct image *image)
{
	image->code_path = image->file->path;
	vec_each (extent, &image->layout.list)
		extents_add(&image->code, *extent);
}

const char *image_name(const struct image *image)
{
	return image->name;
}

size_t image_index(const struct image *image)
{
	return image->index;
}

bool image_is_kernel(const struct image *image)
{
	return (image->patched ? image->patched : image)->kind->in_kernel;
}

enum image_state image_state(struct image *image)
{
	return opened(image)->state;
}

const char *image_problem(struct image *image)
{
	return opened(image)->problem;
}

unsigned image_cause(struct image *image)
{
	return opened(image)->cause;
}

const char *image_file(struct image *image)
{
	return opened(original(image))->code_path;
}

struct build_id image_build_id(struct image *image)
{
	image = original(image);
	if (image->recorded_id.size || !image_with_file(image)->file)
		return image->recorded_id;
	return image->file->build_id;
}

struct bytes image_code(struct image *image, uint64_t offset)
{
	return extents_bytes(&opened(image)->code, offset);
}

uint64_t image_elf_address(struct image *image, uint64_t offset)
{
	const struct extent *extent = extents_at(&image_with_file(original(image))->layout, offset);
	return extent ? extent->address + (offset - extent->offset) : offset;
}

bool image_has_own_address(struct image *image, uint64_t offset)
{
	const struct image *whole = image_with_file(original(image));
	if (!whole->file || whole->file->header.e_type != ET_REL || !whole->layout.list.count)
		return true;
	const struct extent *extent = extents_at(&whole->layout, offset);
	struct elf_section section;
	return extent && objfile_section_at(whole->file, extent->section, &section) &&
	       !strcmp(objfile_section_name(whole->file, &section), ".text");
}

static struct objfile *find_debug_file(const struct image *image, const char *section)
{
	return search_debug_file(&image->context->options, image->path, image->file, section);
}

void image_add_elf_symbols(struct image *image)
{
	const struct objfile *full = image->file;
	struct elf_section section;
	if (!objfile_section_of_type(full, SHT_SYMTAB, &section))
		full = image->symbol_file = find_debug_file(image, ".symtab");
	if (!full)
		full = image->symbol_file = objfile_mini_debug_info(image->file);
	if (full)
		objfile_symbols_add(full, SHT_SYMTAB, &image->layout, &image->symbols);
	objfile_symbols_add(image->file, SHT_DYNSYM, &image->layout, &image->symbols);
}

static void load_symbols(struct image *image)
{
	if (image->kind->add_symbols)
		image->kind->add_symbols(image);
	symbols_finish(&image->symbols);
}

const struct symbols *image_symbols(struct image *image)
{
	image = image_with_file(original(image));
	once(image, &image->symbols_loaded, load_symbols);
	return &image->symbols;
}

const struct symbol *image_symbol(struct image *image, uint64_t offset)
{
	return symbols_find(image_symbols(image), offset);
}

const char *image_symbol_name(struct image *image, const struct symbol *symbol)
{
	const char *name = symbols_known_name(symbol);
	if (name)
		return name;
	image = original(image);
	pthread_mutex_lock(&image->lock);
	name = symbols_name(&image->symbols, symbol, image->context->options.keep_mangled);
	pthread_mutex_unlock(&image->lock);
	return name;
}

static void add_unnamed(void *context, const struct eh_function *function)
{
	struct image *image = context;
	struct symbol_entry entry = {.symbol.size = function->size, .rank = SYMBOL_LATEST};
	if (function->size &&
	    extents_offset_of(&image->layout, 0, function->start, &entry.symbol.offset))
		symbols_add(&image->unnamed, entry);
}

static void load_unwind_table(struct image *image)
{
	if (image->file && image->file->header.e_type != ET_REL)
		eh_frame_each(image->file, add_unnamed, image);
	symbols_finish(&image->unnamed);
}

const struct symbol *image_function_until(struct image *image, uint64_t offset, uint64_t *until)
{
	*until = UINT64_MAX;
	const struct symbol *symbol = symbols_find_until(image_symbols(image), offset, until);
	if (symbol)
		return symbol;
	image = original(image);
	once(image, &image->unwind_table_loaded, load_unwind_table);
	symbol = symbols_find_until(&image->unnamed, offset, until);
	if (!symbol || symbols_known_name(symbol))
		return symbol;
	struct text name = {0};
	text_printf(&name, "[%s+%#llx]", basename(image->name),
		    (unsigned long long)image_elf_address(image, symbol->offset));
	struct symbol_entry *entry = (struct symbol_entry *)symbol;
	pthread_mutex_lock(&image->lock);
	if (!entry->shown)
		entry->shown = entry->name = arena_string(&image->arena, name.data, name.size);
	pthread_mutex_unlock(&image->lock);
	text_free(&name);
	return symbol;
}

const struct symbol *image_function(struct image *image, uint64_t offset)
{
	return image_function_until(image, offset, &(uint64_t){0});
}

struct function_names image_function_names(struct image *image, const struct symbol *symbol)
{
	const char *shown = image_symbol_name(image, symbol);
	const char *linkage = image_symbol_linkage_name(image, symbol);
	if (!linkage || linkage[0] != '_')
		return (struct function_names){shown, linkage ? linkage : shown, shown};
	image = original(image);
	pthread_mutex_lock(&image->lock);
	struct table_entry *known = table_insert(&image->signatures, (uintptr_t)symbol, 0);
	if (!known->pointer)
		known->pointer = (void *)demangle_signature(linkage, &image->arena);
	struct function_names names = {shown, linkage, known->pointer};
	pthread_mutex_unlock(&image->lock);
	return names;
}

static void open_lines(struct image *image, const struct objfile *file)
{
	const struct image_options *options = &image->context->options;
	objfile_free(image->alt_file);
	image->alt_file = search_alt_file(options, file);
	image->lines = debug_info_open(file, image->alt_file, options->keep_mangled);
}

static void load_lines(struct image *image)
{
	open_lines(image, image->file);
	if (!image->lines)
		image->line_file = find_debug_file(image, ".debug_line");
	if (image->line_file)
		open_lines(image, image->line_file);
	const char *alt_path =
	    image->lines && !image->alt_file ? debug_info_alt_path(image->lines) : NULL;
	if (alt_path)
		notes_add(image->context->notes,
			  "names and paths in the debug information of %s may be missing, since %s "
			  "was not found: put it under --symfs",
			  image->name, alt_path);
}

/* Where the debug information has an offset. If this is true, the caller must unlock the image. */
static bool lock_lines(struct image *image, uint64_t offset, struct debug_place *place)
{
	const struct extent *extent = extents_at(&image_with_file(image)->layout, offset);
	if (!extent)
		return false;
	once(image, &image->lines_loaded, load_lines);
	if (!image->lines)
		return false;
	*place = (struct debug_place){extent->section, extent->address + (offset - extent->offset),
				      offset};
	pthread_mutex_lock(&image->lock);
	return true;
}

bool image_source_line(struct image *image, uint64_t offset, struct source_line *line)
{
	struct debug_place place;
	image = original(image);
	if (!lock_lines(image, offset, &place))
		return false;
	bool found = debug_info_line(image->lines, place, line);
	pthread_mutex_unlock(&image->lock);
	return found;
}

const struct inlined_call *image_inlined_call(struct image *image, uint64_t offset)
{
	struct debug_place place;
	image = original(image);
	if (!lock_lines(image, offset, &place))
		return NULL;
	const struct inlined_call *call = debug_info_inlined_call(image->lines, place);
	pthread_mutex_unlock(&image->lock);
	return call;
}

struct source_line image_declaration(struct image *image, uint64_t offset)
{
	struct debug_place place;
	image = original(image);
	if (!lock_lines(image, offset, &place))
		return (struct source_line){0};
	struct source_line line = debug_info_declaration(image->lines, place);
	pthread_mutex_unlock(&image->lock);
	return line;
}

bool image_has_lines(struct image *image)
{
	image = image_with_file(original(image));
	if (image->file)
		once(image, &image->lines_loaded, load_lines);
	return image->lines;
}

void image_each_line(struct image *image, void (*visit)(void *context, const struct line_extent *),
		     void *context)
{
	image = original(image);
	line_extent_list extents = {0};
	for (size_t part = 0; image_has_lines(image); part++) {
		extents.count = 0;
		pthread_mutex_lock(&image->lock);
		bool more = debug_info_part(image->lines, part, &image->layout, &extents);
		pthread_mutex_unlock(&image->lock);
		if (!more)
			break;
		vec_each (extent, &extents)
			visit(context, extent);
	}
	vec_free(&extents);
}

const char *image_symbol_linkage_name(struct image *image, const struct symbol *symbol)
{
	return symbols_linkage_name(&original(image)->symbols, symbol);
}

void image_release(struct image *image)
{
	debug_info_free(image->lines);
	objfile_free(image->alt_file);
	objfile_free(image->line_file);
	objfile_free(image->symbol_file);
	objfile_free(image->memory);
	objfile_free(image->file);
	symbols_free(&image->symbols);
	symbols_free(&image->unnamed);
	table_free(&image->signatures);
	extents_free(&image->code);
	extents_free(&image->layout);
	arena_free(&image->arena);
	pthread_mutex_destroy(&image->lock);
}
