#include "binaries/search/search.h"

#include <glob.h>

#include "base/arena.h"
#include "base/host.h"
#include "base/text.h"
#include "binaries/search/debuginfod.h"
#include "binaries/search/found_files.h"
#include "binaries/search/manifest.h"
#include "binaries/search/symdir.h"

/*
 * The places, as patterns. One is skipped if something in it is not known.
 *   %r  --symfs, or nothing        %p  the recorded path    %i  the build-id as "ab/cdef"
 *   %c  each build-id cache        %d  its folder           %I  the build-id
 *   %f  the recording's folder     %n  its last part        %l  the debug link
 *   %v  --vmlinux                  %k  --kallsyms           %+  nothing; needs a build-id
 *   %u  the kernel's release
 * The place "%S" stands for the files under --symdir.
 */
static const char *const binary_places[] = {
    "%r%p",
    "%S",
    "%c/.build-id/%i/elf",
    "%c/.build-id/%i/vdso",
    "%c/.build-id/%i",
    "%c/%p/%I/elf",
    "%c/%p/%I/vdso",
    "%r/usr/lib/debug/.build-id/%i",
    "%r/usr/lib/debug/.build-id/%i.debug",
    NULL,
};

static const char *const vmlinux_places[] = {
    "%v",
    "%S",
    "%c/.build-id/%i/elf",
    "%f/vmlinux",
    "%r/vmlinux",
    "%r/usr/lib/debug/.build-id/%i.debug",
    "%r/boot/vmlinux-%u",
    "%r/usr/lib/debug/boot/vmlinux-%u",
    "%r/usr/lib/debug/lib/modules/%u/vmlinux",
    "%+%r/boot/vmlinux*",
    "%+%r/usr/lib/debug/boot/vmlinux*",
    "%+%r/usr/lib/debug/lib/modules/*/vmlinux",
    "%+%r/lib/modules/*/build/vmlinux",
    NULL,
};

static const char *const kcore_places[] = {"%f/kcore_dir/kcore", NULL};

static const char *const cached_kcore_places[] = {"%c/[kernel.kcore]/%I/*/kcore", NULL};
static const char *const cached_vdso_places[] = {"%c/[vdso]/*/vdso", NULL};
static const char *const no_places[] = {NULL};

static const char *const kallsyms_places[] = {
    "%k",
    "%f/kcore_dir/kallsyms",
    "%c/.build-id/%i/kallsyms",
    "%c/[kernel.kallsyms]/%I/kallsyms",
    "%c/[kernel.kallsyms]/%I",
    NULL,
};

static const char *const debug_file_places[] = {
    "%S",
    "%r/usr/lib/debug/.build-id/%i.debug",
    "%r%d/%l",
    "%r%d/.debug/%l",
    "%r/usr/lib/debug%d/%l",
    "%r/usr/lib/debug%p.debug",
    "%r/usr/lib/debug%p",
    "%r%d/.debug/%n",
    "%c/.build-id/%i/debug",
    "%c/.build-id/%i/elf",
    NULL,
};

static const char *const alt_file_places[] = {"%r%p", "%l", "%S",
					      "%r/usr/lib/debug/.build-id/%i.debug", NULL};

static const char *const side_file_places[] = {"%r%p", "%f/%n", "%p", NULL};

static const char *const *const places[] = {
    [SEARCH_BINARY] = binary_places,
    [SEARCH_VMLINUX] = vmlinux_places,
    [SEARCH_KCORE] = kcore_places,
    [SEARCH_KALLSYMS] = kallsyms_places,
    [SEARCH_DEBUG_FILE] = debug_file_places,
    [SEARCH_SIDE_FILE] = side_file_places,
    [SEARCH_ALT_FILE] = alt_file_places,
    [SEARCH_LINKED_VDSO] = no_places,
    [SEARCH_MEMORY] = no_places,
    [SEARCH_CACHED_KCORE] = cached_kcore_places,
    [SEARCH_CACHED_VDSO] = cached_vdso_places,
};

static const char deleted_suffix[] = " (deleted)";

struct walk {
	const char *values[128]; /* by their letter in the patterns */
	const char *caches[2];
	struct arena arena;
	bool (*accept)(const char *path, void *);
	void *context;
};

bool search_is_deleted(const char *recorded_path)
{
	const char *suffix = strrchr(recorded_path, ' ');
	return suffix && !strcmp(suffix, deleted_suffix);
}

static const char *joined(struct walk *walk, const char *first, const char *second)
{
	if (!first)
		return NULL;
	char *both = arena_alloc(&walk->arena, strlen(first) + strlen(second) + 1);
	stpcpy(stpcpy(both, first), second);
	return both;
}

static void set_path(struct walk *walk, const char *recorded, bool has_symfs)
{
	size_t length =
	    strlen(recorded) - (search_is_deleted(recorded) ? strlen(deleted_suffix) : 0);
	const char *path = arena_string(&walk->arena, recorded, length);
	if (path[0] != '/')
		path = joined(walk, has_symfs ? "/" : "./", path);
	const char *slash = strrchr(path, '/');
	walk->values['p'] = path;
	walk->values['d'] = arena_string(&walk->arena, path, (size_t)(slash - path));
	walk->values['n'] = slash + 1;
}

static void set_values(struct walk *walk, const struct search *search)
{
	const struct image_options *options = search->options;
	walk->values['r'] = options->symfs ? options->symfs : "";
	walk->values['f'] = options->recording_folder;
	walk->values['v'] = options->vmlinux;
	walk->values['k'] = options->kallsyms;
	if (!search->build_id.size) /* one that is recorded is a better guide */
		walk->values['u'] = options->os_release;
	walk->values['l'] = search->debug_link;
	if (search->path)
		set_path(walk, search->path, options->symfs);
	if (search->build_id.size) {
		struct build_id_text id = build_id_text(&search->build_id);
		char folder[] = {id.hex[0], id.hex[1], '/', '\0'};
		walk->values['i'] = joined(walk, folder, id.hex + 2);
		walk->values['I'] = joined(walk, id.hex, "");
		walk->values['+'] = "";
	}
	walk->caches[0] = options->buildid_dir ? options->buildid_dir
					       : joined(walk, host_variable("HOME"), "/.debug");
	walk->caches[1] = joined(walk, options->symfs, "/.debug");
}

static bool expand(const struct walk *walk, const char *place, bool for_glob, struct text *path)
{
	for (; *place; place++) {
		if (*place != '%') {
			if (for_glob && *place == '[')
				text_char(path, '\\');
			text_char(path, *place);
			continue;
		}
		const char *value = walk->values[(unsigned char)*++place];
		if (!value)
			return false;
		for (; *value; value++) {
			if (for_glob && strchr("*?[\\", *value))
				text_char(path, '\\');
			text_char(path, *value);
		}
	}
	return true;
}

static bool offer_matches(const struct walk *walk, const char *pattern)
{
	glob_t matches = {0};
	bool accepted = false;
	if (!glob(pattern, 0, NULL, &matches))
		for (size_t i = 0; i < matches.gl_pathc && !accepted; i++)
			accepted = walk->accept(matches.gl_pathv[i], walk->context);
	globfree(&matches);
	return accepted;
}

static bool offer(const struct walk *walk, const char *place)
{
	struct text path = {0};
	bool has_wildcard = strchr(place, '*');
	bool accepted = expand(walk, place, has_wildcard, &path) &&
			(has_wildcard ? offer_matches(walk, text_terminated(&path))
				      : walk->accept(text_terminated(&path), walk->context));
	text_free(&path);
	return accepted;
}

static bool offer_places(const struct search *search, bool (*accept)(const char *path, void *),
			 void *context)
{
	struct walk walk = {.accept = accept, .context = context};
	set_values(&walk, search);
	bool accepted = false;
	for (const char *const *place = places[search->goal]; *place && !accepted; place++) {
		size_t turns = strstr(*place, "%c") ? COUNT_OF(walk.caches) : 1;
		for (size_t i = 0; i < turns && !accepted; i++) {
			walk.values['c'] = walk.caches[i];
			accepted = strcmp(*place, "%S") != 0
				       ? offer(&walk, *place)
				       : symdir_offer(search->options->symdir, &search->build_id,
						      search->path, accept, context);
		}
	}
	arena_free(&walk.arena);
	return accepted;
}

struct logging_filter {
	const struct search *search;
	bool (*accept)(const char *path, void *);
	void *context;
};

static bool accept_and_log(const char *path, void *context)
{
	const struct logging_filter *filter = context;
	bool accepted = filter->accept(path, filter->context);
	if (accepted)
		found_files_add(filter->search, path);
	return accepted;
}

bool search_paths(const struct search *search, bool (*accept)(const char *path, void *),
		  void *context)
{
	struct logging_filter filter = {search, accept, context};
	return manifest_offer(search->options->manifest, search, accept_and_log, &filter) ||
	       offer_places(search, accept_and_log, &filter) ||
	       debuginfod_offer(search, accept_and_log, &filter);
}
