#include "perfio/snapshot/bare.h"

#include <stdio.h>

#include "base/file.h"
#include "perfio/snapshot/directory.h"
#include "perfio/store.h"

static struct snapshot *snapshot_of(struct recording *recording)
{
	return ((struct store *)recording)->snapshot;
}

struct recording *bare_new(const char *name, struct notes *notes, struct error *err)
{
	struct builder *builder = builder_new(name, notes);
	struct snapshot *snapshot = builder_snapshot(builder);
	const char *slash = strrchr(name, '/');
	snapshot->bare = true;
	vec_push(&snapshot->buffers, (struct snapshot_buffer){slash ? slash + 1 : name, "", name});
	struct bytes none;
	if (snapshot_add_event(builder, snapshot, err) && builder_end_input(builder, &none, err))
		return builder_finish(builder, err);
	builder_abandon(builder);
	return NULL;
}

bool bare_map(struct recording *recording, struct bytes *contents, struct error *err)
{
	struct store *store = (struct store *)recording;
	const char *path = store->snapshot->buffers.items->path;
	if (!file_map(path, contents, err))
		return false;
	vec_push(&store->mappings, *contents);
	vec_push(&store->snapshot->files, (struct snapshot_file){.path = path});
	return true;
}

void bare_add_code(struct recording *recording, struct snapshot_dump dump)
{
	vec_push(&snapshot_of(recording)->dumps, dump);
}

void bare_add_unit(struct recording *recording, struct trace_unit unit, bool doubtful)
{
	struct snapshot *snapshot = snapshot_of(recording);
	int cpu = (int)snapshot->units.count;
	char name[sizeof "cpu" + 10];
	snprintf(name, sizeof name, "cpu%d", cpu);
	const char *kept = arena_string(&snapshot->arena, name, strlen(name));
	vec_push(&snapshot->cores, (struct snapshot_core){kept, ""});
	vec_push(&snapshot->sources,
		 (struct snapshot_source){.name = kept, .unit = cpu, .doubtful = doubtful});
	vec_push(&snapshot->units, unit);
	bare_set_unit(recording, (size_t)cpu, unit);
}

void bare_set_unit(struct recording *recording, size_t index, struct trace_unit unit)
{
	static const char *const types[] = {[PROTOCOL_ETMV3] = "ETM3",
					    [PROTOCOL_PTM] = "PTM",
					    [PROTOCOL_ETMV4] = "ETM4",
					    [PROTOCOL_ETE] = "ETE"};
	struct snapshot *snapshot = snapshot_of(recording);
	unit.cpu = (int)index;
	snapshot->units.items[index] = unit;
	snapshot->sources.items[index].type = types[unit.protocol];
	snapshot->sources.items[index].trace_id = unit.trace_id;
	snapshot_publish(snapshot, recording);
}

void bare_keep_units(struct recording *recording, size_t count)
{
	struct snapshot *snapshot = snapshot_of(recording);
	snapshot->units.count = snapshot->sources.count = snapshot->cores.count = count;
	snapshot_publish(snapshot, recording);
}

bool bare_set_bytes(struct recording *recording, struct bytes bytes, enum framing framing,
		    struct error *err)
{
	struct snapshot *snapshot = snapshot_of(recording);
	struct aux_span aux_span;
	file_unmap(snapshot->copy);
	snapshot->aux_spans.count = 0;
	bool ok = port_read_buffer(bytes, framing, 0, &aux_span, &snapshot->copy, err);
	if (ok)
		vec_push(&snapshot->aux_spans, aux_span);
	snapshot->source = bytes;
	snapshot->framing = framing;
	snapshot->buffers.items->format = framing_formats[framing];
	snapshot_publish(snapshot, recording);
	return ok;
}
