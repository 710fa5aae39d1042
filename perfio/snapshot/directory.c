#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perfio/registers.h"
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

/* The event that perf would have recorded the trace with, which shapes the samples. */
static bool add_event(struct builder *builder, struct arena *arena, struct error *err)
{
	struct perf_event_attr attr = {
	    .type = PERF_TYPE_MAX,
	    .size = sizeof attr,
	    .sample_period = 1,
	    .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU,
	    .exclude_guest = true, /* as perf has it, so that names have no modifiers */
	};
	struct bytes bytes = {arena_copy(arena, &attr, sizeof attr), sizeof attr};
	return builder_add_source(builder, bytes, (struct bytes){0}, err);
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
		  read_files(&reader, err) && add_event(builder, &snapshot->arena, err);
	vec_free(&reader.devices);
	table_free(&reader.files);
	return ok;
}

/* Two buffers of one core are separate runs, whose times cannot be merged. */
static bool has_timestamps(const struct snapshot *snapshot)
{
	bool stamps = false, repeats = false;
	struct table sinks = {0}, cpus = {0};
	vec_each (aux_span, &snapshot->aux_spans)
		table_insert(&sinks, aux_span->ring, 0);
	vec_each (unit, &snapshot->units) {
		if (!table_find(&sinks, unit->sink, 0))
			continue;
		stamps |= (unit->configr & TRCCONFIGR_TS) || (unit->etmcr & ETMCR_TIMESTAMPS);
		repeats |= table_insert(&cpus, (uint64_t)unit->cpu, 0)->number++ > 0;
	}
	table_free(&sinks);
	table_free(&cpus);
	return stamps && !repeats;
}

void snapshot_publish(const struct snapshot *snapshot, struct recording *recording)
{
	recording->arm_snapshot = snapshot;
	recording->trace_source = recording->sources;
	recording->units = snapshot->units.items;
	recording->unit_count = snapshot->units.count;
	recording->aux_spans = snapshot->aux_spans.items;
	recording->aux_span_count = snapshot->aux_spans.count;
	recording->ring_count = (uint32_t)snapshot->buffers.count;
	recording->timestamps = has_timestamps(snapshot);
	recording->clock = snapshot->clock;
}

const struct snapshot_source *snapshot_source_of(const struct snapshot *snapshot,
						 const struct aux_span *aux_span, uint8_t trace_id)
{
	const struct snapshot_source *last = NULL;
	size_t count = 0;
	vec_each (source, &snapshot->sources) {
		if (source->buffer != aux_span->ring)
			continue;
		if (aux_span->raw || source->trace_id == trace_id)
			return source;
		last = source;
		count++;
	}
	return count == 1 && !last->trace_id ? last : NULL;
}

void snapshot_free(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	vec_free(&snapshot->files);
	vec_free(&snapshot->cores);
	vec_free(&snapshot->dumps);
	vec_free(&snapshot->buffers);
	vec_free(&snapshot->sources);
	vec_free(&snapshot->units);
	vec_free(&snapshot->aux_spans);
	arena_free(&snapshot->arena);
	free(snapshot);
}
