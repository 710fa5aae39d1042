#include "perfio/snapshot/reader.h"

#include <dirent.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

/* Adds a name in the folder that the path ends in, in the letter case that the folder has. */
static void add_name(struct text *path, const char *name, size_t length)
{
	size_t start = path->size;
	DIR *folder = opendir(text_terminated(path));
	text_add(path, name, length);
	if (!folder)
		return;
	for (const struct dirent *entry;
	     access(text_terminated(path), F_OK) && (entry = readdir(folder));)
		if (!strcasecmp(entry->d_name, path->data + start))
			memcpy(path->data + start, entry->d_name, length);
	closedir(folder);
}

const char *reader_path(struct reader *reader, const char *name)
{
	struct text path = {0};
	const char *folder = *name == '/' ? "" : reader->folder;
	text_printf(&path, "%s%s%s", folder, *folder ? "/" : "", name);
	if (access(text_terminated(&path), F_OK)) {
		path.size = strlen(folder);
		for (const char *at = name; *(at += strspn(at, "/\\")); at += strcspn(at, "/\\")) {
			text_char(&path, '/');
			add_name(&path, at, strcspn(at, "/\\"));
		}
	}
	const char *found = arena_string(&reader->snapshot->arena, path.data, path.size);
	text_free(&path);
	return found;
}

bool reader_map(struct reader *reader, const char *name, struct bytes *contents, struct error *err)
{
	const char *path = reader_path(reader, name);
	struct stat status;
	if (stat(path, &status))
		status = (struct stat){0};
	struct table_entry *known = table_insert(&reader->files, status.st_dev, status.st_ino);
	if (!known->pointer) {
		if (!file_map(path, contents, err))
			return false;
		builder_keep(reader->builder, *contents);
		builder_storage(reader->builder)->size += contents->size;
		known->pointer = arena_copy(&reader->snapshot->arena, contents, sizeof *contents);
	}
	*contents = *(const struct bytes *)known->pointer;
	const char *relative = *name == '/' ? NULL : path + strlen(reader->folder) + 1;
	vec_push(&reader->snapshot->files, (struct snapshot_file){path, relative});
	return true;
}

const struct ini_section *reader_ini(struct reader *reader, const char *name, struct error *err)
{
	struct bytes contents;
	if (!reader_map(reader, name, &contents, err))
		return NULL;
	return ini_parse(reader_path(reader, name), contents, &reader->snapshot->arena, err);
}

struct device *reader_device(const struct reader *reader, const char *name)
{
	vec_each (device, &reader->devices)
		if (!strcasecmp(device->name, name))
			return device;
	return NULL;
}
