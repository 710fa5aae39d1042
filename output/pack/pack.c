#include "output/pack/pack.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/file.h"
#include "base/staging.h"
#include "base/table.h"
#include "binaries/search/manifest.h"
#include "perfio/features.h"
#include "perfio/snapshot/snapshot.h"

enum {
	LONGEST_NAME = 100,
	PRIVATE_MODE = 0600,
	SHARED_MODE = 0666,
};

/* A file of the pack: a copy of another, or bytes. */
struct item {
	const char *place; /* in the pack */
	const char *source;
	struct bytes bytes;
	mode_t mode;
	time_t modified; /* 0 for now */
};

struct packing {
	VEC(struct item) items;
	struct table places; /* by device and inode */
	struct table names;  /* of a snapshot's files */
	struct text manifest;
	struct arena arena;
};

/* Others may read a copy only if they may read the original: kcore and kallsyms are secrets. */
static mode_t mode_like(const struct stat *status)
{
	return (status->st_mode & SHARED_MODE) | PRIVATE_MODE;
}

/* No part of a recorded path but the plain characters of its last name gets into a place. */
static const char *new_place(struct packing *packing, const char *name)
{
	static const char plain[] =
	    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+-._";
	const char *slash = strrchr(name, '/');
	const char *last = slash ? slash + 1 : name;
	struct text place = {0};
	text_printf(&place, "files/%zu/", packing->places.count);
	for (size_t i = 0; last[i] && i < LONGEST_NAME; i++)
		text_add(&place, strchr(plain, last[i]) && (i || *last != '.') ? &last[i] : "_", 1);
	if (!*last)
		text_char(&place, '_');
	const char *copy = arena_string(&packing->arena, place.data, place.size);
	text_free(&place);
	return copy;
}

static bool add_find(struct packing *packing, const struct find *find, struct error *err)
{
	struct stat status;
	if (stat(find->path, &status))
		return fail(err, "cannot open %s: %s", find->path, strerror(errno));
	uint64_t part = find->bytes.size ? table_hash(find->bytes.data, find->bytes.size) : 0;
	struct table_entry *entry =
	    table_insert(&packing->places, status.st_dev ^ part, status.st_ino);
	if (!entry->pointer) {
		entry->pointer = (void *)new_place(packing, find->name);
		vec_push(&packing->items,
			 (struct item){.place = entry->pointer,
				       .source = find->bytes.size ? NULL : find->path,
				       .bytes = find->bytes,
				       .mode = mode_like(&status)});
	}
	text_printf(&packing->manifest, "%s%s\n", find->key, (const char *)entry->pointer);
	return true;
}

static bool add_image(struct packing *packing, const struct given_image *image, struct error *err)
{
	struct find find = {"", image->copy ? image->copy : image->path, .name = image->path};
	manifest_add_image_key(&packing->manifest, image);
	return add_find(packing, &find, err);
}

static bool add_found_files(struct packing *packing, const struct image_options *options,
			    struct error *err)
{
	size_t count;
	const struct find *list = found_files_list(options->found_files, &count);
	manifest_add_heading(&packing->manifest);
	for (size_t i = 0; i < options->given.count; i++)
		if (!add_image(packing, &options->given.items[i], err))
			return false;
	for (size_t i = 0; i < count; i++) {
		bool repeats = i && !strcmp(list[i].key, list[i - 1].key) &&
			       !strcmp(list[i].path, list[i - 1].path);
		if (!repeats && !list[i].not_packed && !add_find(packing, &list[i], err))
			return false;
	}
	struct bytes text = {(const uint8_t *)packing->manifest.data, packing->manifest.size};
	vec_push(&packing->items,
		 (struct item){.place = MANIFEST_NAME, .bytes = text, .mode = SHARED_MODE});
	return true;
}

/* As perf's directory format has them. The header's date is that of the main file. */
static void add_recording(struct packing *packing, const struct recording *recording)
{
	const struct storage *storage = &recording_features(recording)->storage;
	struct stat status;
	bool is_file = !stat(recording->path, &status) && S_ISREG(status.st_mode);
	struct text place = {0};
	for (size_t i = 0; i < storage->files.count; i++, place.size = 0) {
		text_string(&place, "data");
		if (i)
			text_printf(&place, ".%zu", i - 1);
		vec_push(
		    &packing->items,
		    (struct item){.place = arena_string(&packing->arena, place.data, place.size),
				  .bytes = storage->files.items[i],
				  .mode = is_file ? mode_like(&status) : PRIVATE_MODE,
				  .modified = storage->modified});
	}
	text_free(&place);
}

/* The name without empty and "." parts, so that a file has only one. NULL if it has a "..". */
static const char *plain_name(struct packing *packing, const char *name)
{
	char *plain = arena_alloc(&packing->arena, strlen(name) + 2), *end = plain;
	for (size_t length; *(name += strspn(name, "/")); name += length) {
		length = strcspn(name, "/");
		if (length == 2 && !strncmp(name, "..", length))
			return NULL;
		if (length != 1 || *name != '.')
			end = mempcpy(stpcpy(end, "/"), name, length);
	}
	return plain + 1;
}

/* Its files keep their names, so that the pack is a snapshot to other tools too. */
static bool add_snapshot(struct packing *packing, const struct snapshot *snapshot,
			 struct error *err)
{
	vec_each (file, &snapshot->files) {
		struct stat status;
		const char *place = file->name ? plain_name(packing, file->name) : NULL;
		if (!place)
			return fail(err,
				    "cannot pack %s: move it into the snapshot's folder, and name "
				    "it from there in the ini file",
				    file->path);
		if (stat(file->path, &status))
			return fail(err, "cannot open %s: %s", file->path, strerror(errno));
		uint64_t hash = table_hash(place, strlen(place));
		if (!table_insert(&packing->names, hash, status.st_ino)->number++)
			vec_push(&packing->items, (struct item){.place = place,
								.source = file->path,
								.mode = mode_like(&status)});
	}
	return true;
}

static bool fill(int fd, const struct item *item, const char *name, struct error *err)
{
	if (!item->source)
		return file_write(fd, name, item->bytes.data, item->bytes.size, err);
	int source = file_open(item->source, err);
	if (source < 0)
		return false;
	bool copied = file_copy(source, fd, name, err);
	close(source);
	return copied;
}

static bool write_item(const struct staging *staging, const struct item *item, struct error *err)
{
	int fd = staging_create(staging, item->place, item->mode, err);
	if (fd < 0)
		return false;
	bool written = fill(fd, item, staging->name, err);
	if (item->modified)
		futimens(fd, (struct timespec[]){{item->modified, 0}, {item->modified, 0}});
	if (close(fd) && written)
		return fail(err, "cannot write %s: %s", staging->name, strerror(errno));
	return written;
}

static bool write_items(const struct packing *packing, const char *folder, struct error *err)
{
	struct staging staging;
	if (!staging_begin(&staging, folder, err))
		return false;
	bool written = true;
	vec_each (item, &packing->items)
		written = written && write_item(&staging, item, err);
	return staging_end(&staging, written, err);
}

bool pack_write(const char *folder, const struct recording *recording,
		const struct image_options *options, size_t *file_count, struct error *err)
{
	struct packing packing = {0};
	add_recording(&packing, recording);
	const struct snapshot *snapshot = recording->arm_snapshot;
	bool ok = (!snapshot || add_snapshot(&packing, snapshot, err)) &&
		  add_found_files(&packing, options, err) && write_items(&packing, folder, err);
	*file_count = packing.places.count;
	vec_free(&packing.items);
	table_free(&packing.places);
	table_free(&packing.names);
	text_free(&packing.manifest);
	arena_free(&packing.arena);
	return ok;
}
