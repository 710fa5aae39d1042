#include "binaries/search/symdir.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "base/table.h"
#include "base/text.h"
#include "binaries/elf/objfile.h"
#include "binaries/kernel/module_name.h"

struct symdir_file {
	const char *path;
	struct build_id id;
};

struct symdir {
	VEC(struct symdir_file) files;
	struct arena arena;
};

struct scan {
	struct symdir *symdir;
	VEC(const char *) folders; /* found so far, in the order in which they are read */
	struct table seen;         /* by device and inode, since links may form a loop */
};

/* Of compressed files, only kernel modules are worth the time to open. */
static bool is_other_archive(const char *path)
{
	const char *suffix = strrchr(path, '.');
	return suffix && !strstr(path, ".ko.") &&
	       (!strcmp(suffix, ".gz") || !strcmp(suffix, ".xz") || !strcmp(suffix, ".zst") ||
		!strcmp(suffix, ".tgz"));
}

static void add_path(struct scan *scan, const char *path)
{
	struct stat status;
	if (stat(path, &status))
		return;
	struct arena *arena = &scan->symdir->arena;
	if (S_ISDIR(status.st_mode)) {
		if (!table_insert(&scan->seen, status.st_dev, status.st_ino)->number++)
			vec_push(&scan->folders, arena_string(arena, path, strlen(path)));
		return;
	}
	if (is_other_archive(path))
		return;
	bool absent;
	struct error ignored;
	struct objfile *file = objfile_open(path, &absent, &ignored);
	if (file)
		vec_push(
		    &scan->symdir->files,
		    (struct symdir_file){arena_string(arena, path, strlen(path)), file->build_id});
	objfile_free(file);
}

static bool read_folder(struct scan *scan, const char *folder)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, NULL, alphasort);
	if (count < 0)
		return false;
	struct text path = {0};
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;
		path.size = 0;
		text_printf(&path, "%s/%s", folder, name);
		if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
			add_path(scan, text_terminated(&path));
		free(entries[i]);
	}
	free(entries);
	text_free(&path);
	return true;
}

struct symdir *symdir_new(const struct symdir_folders *given, struct error *err)
{
	struct scan scan = {.symdir = memory_zeroed(1, sizeof *scan.symdir)};
	bool ok = true;
	for (size_t i = 0; ok && i < given->count; i++)
		ok = read_folder(&scan, given->items[i]) ||
		     fail(err, "--symdir: cannot list %s: %s", given->items[i], strerror(errno));
	for (size_t i = 0; ok && i < scan.folders.count; i++)
		read_folder(&scan, scan.folders.items[i]);
	vec_free(&scan.folders);
	table_free(&scan.seen);
	if (ok)
		return scan.symdir;
	symdir_free(scan.symdir);
	return NULL;
}

void symdir_free(struct symdir *symdir)
{
	if (!symdir)
		return;
	vec_free(&symdir->files);
	arena_free(&symdir->arena);
	free(symdir);
}

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

static bool ends_with_path(const char *path, const char *recorded)
{
	size_t length = strlen(path);
	size_t tail = strlen(recorded);
	return recorded[0] == '/' && length >= tail && !strcmp(path + length - tail, recorded);
}

/* A module whose file the recorder did not find has only the kernel's name for it. */
static bool has_name(const char *path, const char *recorded)
{
	if (recorded[0] != '[' || !strstr(base_name(path), ".ko"))
		return !strcmp(base_name(path), base_name(recorded));
	struct arena arena = {0};
	bool same = !strcmp(module_name(path, &arena), recorded);
	arena_free(&arena);
	return same;
}

/* NULL unless all that fit are of one build. */
static const struct symdir_file *only_fit(const struct symdir *symdir, const char *recorded,
					  bool (*fits)(const char *path, const char *recorded))
{
	const struct symdir_file *found = NULL;
	vec_each (file, &symdir->files) {
		if (!fits(file->path, recorded))
			continue;
		if (found && !(file->id.size && build_id_equal(&found->id, &file->id)))
			return NULL;
		found = found ? found : file;
	}
	return found;
}

bool symdir_offer(const struct symdir *symdir, const struct build_id *id, const char *recorded_path,
		  bool (*accept)(const char *path, void *), void *context)
{
	if (!symdir)
		return false;
	vec_each (file, &symdir->files)
		if (id->size && build_id_equal(&file->id, id) && accept(file->path, context))
			return true;
	/* With a build-id, this one is refused, but the refusal tells the user what is wrong. */
	const char *recorded = recorded_path ? recorded_path : "vmlinux";
	const struct symdir_file *named = only_fit(symdir, recorded, ends_with_path);
	named = named ? named : only_fit(symdir, recorded, has_name);
	return named && accept(named->path, context);
}
