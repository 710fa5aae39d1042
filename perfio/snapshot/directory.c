#include "perfio/snapshot/directory.h"

#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perfio/snapshot/reader.h"

enum {
	MOST_DEVICES = 4096,
};

static const char main_file[] = "snapshot.ini";

/* The directory that the path is, or that it names the main file of. Else NULL. */
static const char *folder_of(const char *path, struct arena *arena)
{
	struct stat status;
	const char *slash = strrchr(path, '/');
	if (!strcasecmp(slash ? slash + 1 : path, main_file))
		return slash ? arena_string(arena, path, MAX((size_t)(slash - path), 1)) : ".";
	if (stat(path, &status) || !S_ISDIR(status.st_mode))
		return NULL;
	size_t length = strlen(path);
	while (length > 1 && path[length - 1] == '/')
		length--;
	return arena_string(arena, path, length);
}

bool snapshot_is_at(const char *path)
{
	struct snapshot scratch = {0};
	struct reader reader = {.snapshot = &scratch, .folder = folder_of(path, &scratch.arena)};
	bool found = reader.folder && !access(reader_path(&reader, main_file), F_OK);
	arena_free(&scratch.arena);
	return found;
}

static bool read_device(struct reader *reader, const char *file, struct error *err)
{
	struct snapshot *snapshot = reader->snapshot;
	const struct ini_section *ini = reader_ini(reader, file, err);
	if (!ini)
		return false;
	struct ini_section section = ini_section(ini, "device");
	const char *name = ini_required(&section, "name", err);
	const char *class = name ? ini_required(&section, "class", err) : NULL;
	if (!class)
		return false;
	const char *type = ini_value(&section, "type");
	if (reader_device(reader, name))
		return fail(err, "%s: another device has name=%s too: rename one", ini->file, name);
	struct device device = {.ini = ini,
				.name = name,
				.type = type ? type : "",
				.is_source = !strcasecmp(class, "trace_source"),
				.cpu = -1};
	if (!strcasecmp(class, "core")) {
		device.cpu = (int)snapshot->cores.count;
		vec_push(&snapshot->cores, (struct snapshot_core){device.name, device.type});
	}
	vec_push(&reader->devices, device);
	return dumps_read(reader, ini, device.cpu, err);
}

static bool read_files(struct reader *reader, struct error *err)
{
	const struct ini_section *ini = reader_ini(reader, main_file, err);
	if (!ini)
		return false;
	struct ini_section devices = ini_section(ini, "device_list");
	if (!devices.entries)
		return fail(err, "%s names no device in a [device_list]", ini->file);
	for (const struct ini_entry *entry = devices.entries; entry; entry = entry->next) {
		if (reader->devices.count == MOST_DEVICES)
			return fail(err, "%s has more than the limit of %d devices", ini->file,
				    MOST_DEVICES);
		if (*entry->value && !read_device(reader, entry->value, err))
			return false;
	}
	struct ini_section trace = ini_section(ini, "trace");
	const char *file = ini_required(&trace, "metadata", err);
	ini = file ? reader_ini(reader, file, err) : NULL;
	return ini && buffers_read(reader, ini, err);
}

bool snapshot_add_event(struct builder *builder, struct snapshot *snapshot, struct error *err)
{
	struct perf_event_attr attr = {
	    .type = PERF_TYPE_MAX,
	    .size = sizeof attr,
	    .sample_period = 1,
	    .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU,
	    .exclude_guest = true, /* as perf has it, so that names have no modifiers */
	};
	struct bytes bytes = {arena_copy(&snapshot->arena, &attr, sizeof attr), sizeof attr};
	return builder_add_evsel(builder, bytes, (struct bytes){0}, err);
}

bool snapshot_read(struct builder *builder, const char *path, struct notes *notes,
		   struct error *err)
{
	struct snapshot *snapshot = builder_snapshot(builder);
	struct reader reader = {.builder = builder,
				.snapshot = snapshot,
				.notes = notes,
				.folder = folder_of(path, &snapshot->arena)};
	builder_storage(builder)->directory = true;
	bool ok = (reader.folder || fail(err, "%s is not a snapshot", path)) &&
		  read_files(&reader, err) && snapshot_add_event(builder, snapshot, err);
	vec_free(&reader.devices);
	table_free(&reader.files);
	return ok;
}
