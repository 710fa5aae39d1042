/* Checks each ELF file that the search offers. */
#include <libgen.h>

#include "binaries/search/search.h"

struct code_search {
	const struct search *search;
	struct search_failure *failure;
	struct objfile *found;
	size_t tried;
};

static enum image_state check_file(const struct objfile *file, const struct build_id *wanted,
				   struct error *cause)
{
	if (wanted->size && !build_id_equal(wanted, &file->build_id)) {
		error_set(cause, "%s has %s%s%s", file->path,
			  file->build_id.size ? "build-id " : "no build-id",
			  build_id_text(&file->build_id).hex,
			  objfile_is_arm(file) ? "" : " and is not for Arm");
		return IMAGE_WRONG_BUILD_ID;
	}
	if (!objfile_has_code(file))
		error_set(cause, "%s holds no code", file->path);
	else if (!objfile_is_arm(file))
		error_set(cause, "%s is not for Arm", file->path);
	else
		return IMAGE_READY;
	return IMAGE_UNUSABLE;
}

static bool accept_code(const char *path, void *context)
{
	struct code_search *state = context;
	const struct search *search = state->search;
	struct search_failure miss;
	bool absent;
	struct objfile *file = objfile_open(path, &absent, &miss.cause);
	bool first_choice = !state->tried++;
	if (absent)
		return false;
	miss.state = file ? check_file(file, &search->build_id, &miss.cause) : IMAGE_UNUSABLE;
	if (miss.state == IMAGE_READY) {
		state->failure->state = IMAGE_READY;
		state->found = file;
		return true;
	}
	bool gives_symbols = file && miss.state == IMAGE_UNUSABLE && objfile_has_code(file) &&
			     (search->build_id.size || search->options->any_machine);
	bool other_build = miss.state == IMAGE_WRONG_BUILD_ID && objfile_is_arm(file);
	/* Do not report unrelated files that lie in the less likely places. */
	if (state->failure->state == IMAGE_NOT_FOUND &&
	    (first_choice || other_build || gives_symbols))
		*state->failure = miss;
	if (gives_symbols)
		state->found = file;
	else
		objfile_free(file);
	return state->found;
}

struct objfile *search_code(const struct search *search, struct search_failure *failure)
{
	struct code_search state = {.search = search, .failure = failure};
	*failure = (struct search_failure){.state = IMAGE_NOT_FOUND};
	search_paths(search, accept_code, &state);
	return state.found;
}

struct debug_search {
	const struct objfile *binary;
	const char *section;
	const char *link; /* from .gnu_debuglink, or NULL */
	uint32_t link_crc;
	struct objfile *found;
};

static uint32_t crc_of(struct bytes contents)
{
	uint32_t steps[256];
	for (uint32_t byte = 0; byte < COUNT_OF(steps); byte++) {
		steps[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			steps[byte] = steps[byte] >> 1 ^ (steps[byte] & 1 ? 0xedb88320 : 0);
	}
	uint32_t crc = UINT32_MAX;
	for (size_t i = 0; i < contents.size; i++)
		crc = crc >> 8 ^ steps[(crc ^ contents.data[i]) & 0xff];
	return ~crc;
}

static void read_debug_link(struct debug_search *state)
{
	struct elf_section section;
	if (!objfile_section_named(state->binary, ".gnu_debuglink", &section))
		return;
	struct cursor in = cursor_over(objfile_section_bytes(state->binary, &section), 0);
	const char *name = cursor_string(&in);
	cursor_skip(&in, in.left % 4);
	state->link_crc = cursor_u32(&in);
	if (cursor_ok(&in))
		state->link = name;
}

static bool is_same_build(const struct debug_search *state, const struct objfile *file)
{
	if (state->binary->build_id.size)
		return build_id_equal(&state->binary->build_id, &file->build_id);
	return state->link && crc_of(file->contents) == state->link_crc;
}

static bool accept_debug_file(const char *path, void *context)
{
	struct debug_search *state = context;
	if (!strcmp(path, state->binary->path))
		return false; /* it lacks the section, and may take long to decompress */
	struct elf_section section;
	struct error ignored;
	bool absent;
	struct objfile *file = objfile_open(path, &absent, &ignored);
	if (file && objfile_section_named(file, state->section, &section) &&
	    is_same_build(state, file))
		state->found = file;
	else
		objfile_free(file);
	return state->found;
}

struct objfile *search_debug_file(const struct image_options *options, const char *recorded_path,
				  const struct objfile *binary, const char *section)
{
	struct debug_search state = {.binary = binary, .section = section};
	read_debug_link(&state);
	struct search search = {
	    .options = options,
	    .goal = SEARCH_DEBUG_FILE,
	    .path = recorded_path,
	    .build_id = binary->build_id,
	    .debug_link = state.link,
	};
	search_paths(&search, accept_debug_file, &state);
	return state.found;
}

static bool accept_alt_file(const char *path, void *context)
{
	struct code_search *state = context;
	struct error ignored;
	bool absent;
	struct objfile *file = objfile_open(path, &absent, &ignored);
	if (file && build_id_equal(&file->build_id, &state->search->build_id))
		state->found = file;
	else
		objfile_free(file);
	return state->found;
}

struct objfile *search_alt_file(const struct image_options *options, const struct objfile *file)
{
	struct elf_section section;
	if (!objfile_section_named(file, ".gnu_debugaltlink", &section))
		return NULL;
	struct cursor in = cursor_over(objfile_section_bytes(file, &section), 0);
	struct search search = {options, SEARCH_ALT_FILE, .path = cursor_string(&in)};
	search.build_id = objfile_build_id_of(cursor_bytes(&in, in.left));
	if (!search.build_id.size)
		return NULL;

	/* A relative path starts at the file itself, not at a link to it. */
	struct text here = {0};
	char *real = search.path[0] == '/' ? NULL : realpath(file->path, NULL);
	if (real)
		text_printf(&here, "%s/", dirname(real));
	free(real);
	text_string(&here, search.path);
	search.debug_link = text_terminated(&here);
	struct code_search state = {.search = &search};
	search_paths(&search, accept_alt_file, &state);
	text_free(&here);
	return state.found;
}
