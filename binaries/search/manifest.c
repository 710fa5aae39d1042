#include "binaries/search/manifest.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/vec.h"

#define HEADING "etmdecode pack "
#define IMAGE_KIND "image\t"
#define GIVEN_KALLSYMS_KEY "given-kallsyms\t\t\t"

enum {
	VERSION = 1,
	KEY_FIELDS = 3,
};

static const char *const goal_names[SEARCH_GOAL_COUNT] = {
    [SEARCH_BINARY] = "binary",    [SEARCH_VMLINUX] = "vmlinux",
    [SEARCH_KCORE] = "kcore",      [SEARCH_KALLSYMS] = "kallsyms",
    [SEARCH_DEBUG_FILE] = "debug", [SEARCH_SIDE_FILE] = "jit",
    [SEARCH_ALT_FILE] = "dwz",     [SEARCH_LINKED_VDSO] = "linked-vdso",
    [SEARCH_MEMORY] = "memory",    [SEARCH_CACHED_KCORE] = "",
    [SEARCH_CACHED_VDSO] = "",
};

struct entry {
	const char *key;
	const char *path; /* with the pack's folder in front */
};

struct manifest {
	VEC(struct entry) entries;
	VEC(struct given_image) images;
	struct arena arena;
};

void manifest_add_heading(struct text *out)
{
	text_printf(out, HEADING "%d\n", VERSION);
}

static void add_path(struct text *out, const char *path)
{
	for (const char *at = path; at && *at; at++) {
		if ((unsigned char)*at < ' ' || *at == '\\')
			text_printf(out, "\\x%02x", (unsigned)*at);
		else
			text_char(out, *at);
	}
	text_char(out, '\t');
}

/* The reverse, for a field that a tab ends. */
static const char *read_path(const char *field, struct arena *arena)
{
	char *path = arena_alloc(arena, strlen(field)), *end = path;
	while (*field != '\t')
		*end++ = number_read_escaped(&field);
	*end = '\0';
	return path;
}

void manifest_add_key(struct text *out, const struct search *search, const char *found)
{
	const char *given = search->options->kallsyms;
	if (search->goal == SEARCH_KALLSYMS && given && found && !strcmp(found, given)) {
		text_string(out, GIVEN_KALLSYMS_KEY);
		return;
	}
	text_printf(out, "%s\t%s\t", goal_names[search->goal],
		    build_id_text(&search->build_id).hex);
	add_path(out, search->path);
}

void manifest_add_image_key(struct text *out, const struct given_image *image)
{
	text_string(out, IMAGE_KIND);
	if (image->has_address)
		text_hex(out, image->address, 0);
	text_char(out, '\t');
	add_path(out, image->path);
}

static bool check_heading(const char *folder, const char *line, struct error *err)
{
	uint64_t version;
	if (!line || strncmp(line, HEADING, strlen(HEADING)) != 0 ||
	    !number_parse(line + strlen(HEADING), 10, &version) || !version)
		return fail(err, "%s/" MANIFEST_NAME " is damaged: its first line gives no version",
			    folder);
	return version <= VERSION ||
	       fail(err,
		    "%s is a pack of version %" PRIu64
		    ", and this etmdecode reads up to version %d: use a newer one",
		    folder, version, VERSION);
}

static void add_image(struct manifest *manifest, const char *fields, const char *copy)
{
	struct given_image image = {.copy = copy};
	image.has_address = number_read(&fields, 16, &image.address);
	image.path = read_path(strchr(fields, '\t') + 1, &manifest->arena);
	vec_push(&manifest->images, image);
}

static bool add_entry(struct manifest *manifest, const char *folder, const char *line)
{
	const char *file = line;
	for (int i = 0; i < KEY_FIELDS; i++) {
		file = strchr(file, '\t');
		if (!file++)
			return false;
	}
	char *path = arena_alloc(&manifest->arena, strlen(folder) + strlen(file) + 2);
	stpcpy(stpcpy(stpcpy(path, folder), "/"), file);
	const char *key = arena_string(&manifest->arena, line, (size_t)(file - line));
	vec_push(&manifest->entries, (struct entry){key, path});
	if (!strncmp(key, IMAGE_KIND, strlen(IMAGE_KIND)))
		add_image(manifest, key + strlen(IMAGE_KIND), path);
	return *file;
}

static bool parse(struct manifest *manifest, const char *folder, const char *path,
		  struct error *err)
{
	struct lines lines;
	bool ok = lines_open_file(&lines, path, err) &&
		  check_heading(folder, lines_next_trimmed(&lines), err);
	for (const char *line; ok && (line = lines_next_trimmed(&lines));)
		ok = add_entry(manifest, folder, line) ||
		     fail(err, "%s is damaged: a line names no file", path);
	lines_close(&lines);
	return ok;
}

bool manifest_read(const char *folder, struct manifest **manifest, struct error *err)
{
	struct text path = {0};
	text_printf(&path, "%s/" MANIFEST_NAME, folder);
	bool is_pack = !access(text_terminated(&path), F_OK);
	*manifest = is_pack ? memory_zeroed(1, sizeof **manifest) : NULL;
	bool ok = !is_pack || parse(*manifest, folder, path.data, err);
	text_free(&path);
	if (!ok) {
		manifest_free(*manifest);
		*manifest = NULL;
	}
	return ok;
}

void manifest_free(struct manifest *manifest)
{
	if (!manifest)
		return;
	vec_free(&manifest->entries);
	vec_free(&manifest->images);
	arena_free(&manifest->arena);
	free(manifest);
}

bool manifest_offer(const struct manifest *manifest, const struct search *search,
		    bool (*accept)(const char *path, void *), void *context)
{
	const struct image_options *options = search->options;
	bool user_chose = (search->goal == SEARCH_VMLINUX && options->vmlinux) ||
			  (search->goal == SEARCH_KALLSYMS && options->kallsyms);
	if (!manifest || user_chose)
		return false;
	struct text key = {0};
	manifest_add_key(&key, search, NULL);
	bool accepted = false;
	vec_each (entry, &manifest->entries)
		accepted = accepted || (!strcmp(entry->key, text_terminated(&key)) &&
					accept(entry->path, context));
	text_free(&key);
	return accepted;
}

const char *manifest_given_kallsyms(const struct manifest *manifest)
{
	if (manifest)
		vec_each (entry, &manifest->entries)
			if (!strcmp(entry->key, GIVEN_KALLSYMS_KEY))
				return entry->path;
	return NULL;
}

bool manifest_given_images(const struct manifest *manifest, struct given_images *given,
			   struct error *err)
{
	size_t count = manifest ? manifest->images.count : 0;
	if (count > GIVEN_IMAGES_MAX - given->count)
		return fail(err, "with those of the pack, the limit is %d images",
			    GIVEN_IMAGES_MAX);
	memmove(given->items + count, given->items, given->count * sizeof *given->items);
	for (size_t i = 0; i < count; i++)
		given->items[i] = manifest->images.items[i];
	given->count += count;
	return true;
}
