/* The trace's ini file: the buffers, which sources wrote to each, and which cores those trace. */
#include <strings.h>

#include "base/number.h"
#include "perfio/snapshot/port.h"
#include "perfio/snapshot/reader.h"

enum {
	MOST_BUFFERS = 256,
	MOST_SOURCES = 4096,
};

/* Debuggers also list cores that were not connected, and so have no device file. */
static void link_cores(struct reader *reader, struct ini_section links)
{
	for (const struct ini_entry *link = links.entries; link; link = link->next) {
		const struct device *core = reader_device(reader, link->key);
		const char *list = link->value;
		for (const char *name; (name = ini_next_item(&list, &reader->snapshot->arena));) {
			struct device *source = reader_device(reader, name);
			if (core && source && source->is_source)
				source->cpu = core->cpu;
		}
	}
}

static bool read_clock(struct time_conversion *clock, struct ini_section section, struct error *err)
{
	uint64_t hertz = 0;
	if (!ini_number(&section, "frequency", &hertz, err))
		return false;
	for (uint16_t shift = 32; hertz && !clock->known && shift-- > 0;) {
		uint64_t mult = (NANOSECONDS << shift) / hertz;
		*clock = (struct time_conversion){
		    .known = mult <= UINT32_MAX, .shift = shift, .mult = (uint32_t)mult};
	}
	return true;
}

static bool lists(const char *list, const char *wanted)
{
	struct arena scratch = {0};
	const char *name;
	while ((name = ini_next_item(&list, &scratch)) && strcasecmp(name, wanted) != 0)
		continue;
	bool found = name;
	arena_free(&scratch);
	return found;
}

/* Without a [source_buffers] section, each source wrote to the only buffer. */
static bool read_sources(struct reader *reader, const struct ini_section *links, bool raw,
			 struct error *err)
{
	struct snapshot *snapshot = reader->snapshot;
	vec_each (device, &reader->devices) {
		const char *list = device->buffers;
		bool wrote = list && lists(list, vec_last(&snapshot->buffers)->name);
		if (!device->is_source || (links->entries && !wrote))
			continue;
		if (snapshot->sources.count == MOST_SOURCES)
			return fail(err, "%s has more than the limit of %d trace sources",
				    links->file, MOST_SOURCES);
		if (!source_read(reader, device, raw, err))
			return false;
	}
	return true;
}

/* FRAMING_COUNT on a failure. */
static enum framing framing_of(const struct ini_section *section, struct error *err)
{
	const char *name = ini_required(section, "format", err);
	for (enum framing framing = 0; name && framing < FRAMING_COUNT; framing++)
		if (!strcasecmp(name, framing_formats[framing]))
			return framing;
	if (name)
		error_set(err,
			  "%s: [%s] has format=%s, which is none of coresight, source_data and "
			  "dstream_coresight",
			  section->file, section->name, name);
	return FRAMING_COUNT;
}

static bool add_aux_span(struct reader *reader, const char *file, enum framing framing,
			 struct error *err)
{
	struct snapshot *snapshot = reader->snapshot;
	struct aux_span aux_span;
	struct bytes bytes, copy;
	if (!reader_map(reader, file, &bytes, err) ||
	    !port_read_buffer(bytes, framing, (uint32_t)snapshot->buffers.count - 1, &aux_span,
			      &copy, err))
		return false;
	builder_keep(reader->builder, copy);
	vec_push(&snapshot->aux_spans, aux_span);
	return true;
}

static bool read_buffer(struct reader *reader, const struct ini_section *section,
			const struct ini_section *links, struct error *err)
{
	struct snapshot *snapshot = reader->snapshot;
	const char *file = ini_required(section, "file", err);
	enum framing framing = file ? framing_of(section, err) : FRAMING_COUNT;
	if (framing == FRAMING_COUNT)
		return false;
	if (snapshot->buffers.count == (links->entries ? MOST_BUFFERS : 1))
		return links->entries ? fail(err, "%s has more than the limit of %d buffers",
					     section->file, MOST_BUFFERS)
				      : fail(err, "%s has several buffers, but no [source_buffers]",
					     section->file);
	const char *name = ini_value(section, "name");
	name = name ? name : section->name;
	vec_push(&snapshot->buffers, (struct snapshot_buffer){name, framing_formats[framing],
							      reader_path(reader, file)});

	size_t sources = snapshot->sources.count, units = snapshot->units.count;
	if (!read_sources(reader, links, framing == FRAMING_RAW, err))
		return false;
	if (snapshot->sources.count == sources)
		notes_add(reader->notes,
			  "%s: the buffer %s is skipped, since [source_buffers] gives it none of "
			  "the snapshot's trace sources",
			  section->file, name);
	if (framing == FRAMING_RAW && snapshot->sources.count > sources + 1)
		notes_add(reader->notes,
			  "%s: the buffer %s has several sources, but source_data holds one, so "
			  "it is read as %s's",
			  section->file, name, snapshot->sources.items[sources].name);
	return snapshot->units.count == units || add_aux_span(reader, file, framing, err);
}

bool buffers_read(struct reader *reader, const struct ini_section *ini, struct error *err)
{
	struct ini_section heading = ini_section(ini, "trace_buffers");
	struct ini_section links = ini_section(ini, "source_buffers");
	const char *list = ini_required(&heading, "buffers", err);
	if (!list || !read_clock(&reader->snapshot->clock, ini_section(ini, "timestamp"), err))
		return false;
	vec_each (device, &reader->devices)
		device->buffers = ini_value(&links, device->name);
	link_cores(reader, ini_section(ini, "core_trace_sources"));
	for (const char *name; (name = ini_next_item(&list, &reader->snapshot->arena));) {
		struct ini_section section = ini_section(ini, name);
		if (!read_buffer(reader, &section, &links, err))
			return false;
	}
	return true;
}
