/* Loads a recording: picks the reader for the input, and has it feed a builder. */
#include "perfio/read/container.h"
#include "perfio/read/input.h"
#include "perfio/read/records.h"
#include "perfio/snapshot/directory.h"

static struct recording *finish_if(bool read, struct builder *builder, struct error *err)
{
	struct data_section in_header = {.name = builder_name(builder), .whole = true};
	if (read && builder_end_input(builder, &in_header.bytes, err) &&
	    records_read(builder, &in_header, err))
		return builder_finish(builder, err);
	builder_abandon(builder);
	return NULL;
}

struct recording *recording_load(const char *path, struct notes *notes, struct error *err)
{
	return recording_load_listing(path, NULL, notes, err);
}

struct recording *recording_load_listing(const char *path, struct record_list *list,
					 struct notes *notes, struct error *err)
{
	struct builder *builder = builder_new(path, notes);
	*builder_list(builder) = list;
	bool read = snapshot_is_at(path) ? snapshot_read(builder, path, notes, err)
					 : input_read(builder, path, notes, err);
	return finish_if(read, builder, err);
}

struct recording *recording_parse(const char *name, struct bytes file, struct notes *notes,
				  struct error *err)
{
	struct builder *builder = builder_new(name, notes);
	return finish_if(container_read(builder, file, notes, err), builder, err);
}
