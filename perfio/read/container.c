#include "perfio/read/container.h"

#include "perfio/archive.h"

#include <inttypes.h>

#include "perfio/read/records.h"

struct section {
	uint64_t offset, size;
};

struct file_header {
	uint64_t attr_size; /* of an attr and its section of ids */
	struct section attrs, data;
	struct bytes feature_bits;
};

static const struct {
	const char *magic, *verdict;
} refusals[] = {
    {"2ELIFREP", "was recorded on a big-endian machine, and only little-endian files are read"},
    {"PERFFILE", "has version 1 of the perf.data format, which is too old to hold trace"},
    {"\177ELF", "is not a perf.data file but an ELF binary"},
    {"\x1f\x8b", "is not a perf.data file: decompress it with gzip -d"},
    {"\x28\xb5\x2f\xfd", "is not a perf.data file: decompress it with zstd -d"},
    {"BZh", "is not a perf.data file but compressed with bzip2. If perf archive wrote it, it holds "
	    "the binaries: " ARCHIVE_REMEDY},
    {"\3757zXZ", "is not a perf.data file: decompress it with xz -d"},
};

bool container_knows_magic(struct bytes start)
{
	for (size_t i = 0; i < COUNT_OF(refusals); i++)
		if (bytes_start_with(start, refusals[i].magic))
			return true;
	return bytes_start_with(start, FORMAT_MAGIC);
}

bool container_check_magic(const char *name, struct bytes start, struct error *err)
{
	if (!start.size)
		return fail(err, "%s is empty, so it is not a perf.data file", name);
	for (size_t i = 0; i < COUNT_OF(refusals); i++)
		if (bytes_start_with(start, refusals[i].magic))
			return fail(err, "%s %s", name, refusals[i].verdict);
	return bytes_start_with(start, FORMAT_MAGIC) ||
	       fail(err,
		    "%s is not a perf.data file: if it is a bare trace buffer, pass --image ELF, "
		    "or --framing to dump it; such a buffer cannot come from a pipe",
		    name);
}

static struct section read_section(struct cursor *in)
{
	struct section section = {.offset = cursor_u64(in)};
	section.size = cursor_u64(in);
	return section;
}

static struct cursor cursor_at(struct bytes file, uint64_t offset)
{
	struct cursor in = cursor_over(file, 0);
	cursor_skip(&in, offset);
	return in;
}

/* False if it does not lie within the file. */
static bool find_section(struct bytes file, struct section section, struct bytes *contents)
{
	struct cursor in = cursor_at(file, section.size ? section.offset : 0);
	*contents = cursor_bytes(&in, section.size);
	return cursor_ok(&in);
}

static bool points_outside(const struct builder *builder, const char *what, struct error *err)
{
	return fail(err, "%s is cut short or damaged: the place of its %s points outside the file",
		    builder_name(builder), what);
}

static bool read_attrs(struct builder *builder, struct bytes file, const struct file_header *header,
		       struct error *err)
{
	struct bytes attrs;
	if (!find_section(file, header->attrs, &attrs))
		return points_outside(builder, "event attributes", err);
	if (header->attr_size < PERF_ATTR_SIZE_VER0 + FORMAT_SECTION_SIZE ||
	    attrs.size % header->attr_size)
		return fail(err,
			    "%s is damaged: its header gives event attributes a size of %" PRIu64,
			    builder_name(builder), header->attr_size);

	for (struct cursor in = cursor_over(attrs, 0); in.left;) {
		struct bytes attr = cursor_bytes(&in, header->attr_size - FORMAT_SECTION_SIZE);
		struct bytes ids;
		if (!find_section(file, read_section(&in), &ids))
			return points_outside(builder, "event ids", err);
		if (!builder_add_evsel(builder, attr, ids, err))
			return false;
	}
	return true;
}

static bool has_feature(const struct file_header *header, unsigned id)
{
	return id / 8 < header->feature_bits.size &&
	       header->feature_bits.data[id / 8] >> id % 8 & 1;
}

/* The table of their sections follows the data. */
static void read_features(struct builder *builder, struct bytes file,
			  const struct file_header *header)
{
	struct cursor table = cursor_at(file, header->data.offset + header->data.size);
	for (unsigned id = 0; id < FEATURE_COUNT; id++) {
		struct bytes contents;
		if (!has_feature(header, id))
			continue;
		if (find_section(file, read_section(&table), &contents) && cursor_ok(&table))
			builder_add_feature(builder, id, contents);
		else
			builder_cut_short(
			    builder,
			    "%s is cut short or damaged after its records: the place of "
			    "header feature %u points outside the file",
			    builder_name(builder), id);
	}
}

/* A finished file with no records also has a data size of 0, but there the features follow. */
static bool was_killed(struct bytes file, const struct file_header *header)
{
	if (header->data.size)
		return false;
	struct cursor table = cursor_at(file, header->data.offset);
	uint64_t table_end = header->data.offset;
	for (unsigned id = 0; id < FEATURE_COUNT; id++)
		table_end += has_feature(header, id) ? FORMAT_SECTION_SIZE : 0;
	return table.left && read_section(&table).offset != table_end;
}

/* The records from that offset: size bytes of them or, if that is NULL, all the rest. */
static bool read_data(struct builder *builder, struct bytes file, uint64_t offset,
		      const uint64_t *size, struct error *err)
{
	struct cursor in = cursor_at(file, offset);
	if (!cursor_ok(&in))
		return points_outside(builder, "records", err);
	struct data_section data = {
	    .name = builder_name(builder),
	    .file_offset = offset,
	    .whole = size && *size <= in.left,
	};
	if (size && !data.whole)
		builder_cut_short(
		    builder, "%s is cut short: it holds %zu of its %" PRIu64 " bytes of records",
		    data.name, in.left, *size);
	data.bytes = cursor_bytes(&in, data.whole ? *size : in.left);
	builder_storage(builder)->data_offset = offset;
	builder_storage(builder)->data_size = data.bytes.size;
	return records_read(builder, &data, err);
}

static bool read_file_mode(struct builder *builder, struct bytes file,
			   const struct file_header *header, struct notes *notes, struct error *err)
{
	struct storage *storage = builder_storage(builder);
	storage->killed = was_killed(file, header);
	if (!read_attrs(builder, file, header, err) ||
	    !read_data(builder, file, header->data.offset,
		       storage->killed ? NULL : &header->data.size, err))
		return false;
	if (storage->killed)
		notes_add(notes,
			  "%s was never finished, as when perf record is killed: its records "
			  "were read, but it has no table of build-ids to check binaries against",
			  builder_name(builder));
	else if (storage->data_size == header->data.size)
		read_features(builder, file, header);
	return true;
}

bool container_read(struct builder *builder, struct bytes file, struct notes *notes,
		    struct error *err)
{
	const char *name = builder_name(builder);
	if (!container_check_magic(name, file, err))
		return false;
	builder_storage(builder)->size += file.size;

	struct cursor in = cursor_at(file, FORMAT_MAGIC_SIZE);
	uint64_t size = cursor_u64(&in);
	if (size == FORMAT_PIPE_HEADER_SIZE) {
		builder_storage(builder)->pipe = true;
		return read_data(builder, file, size, NULL, err);
	}

	struct file_header header = {.attr_size = cursor_u64(&in)};
	header.attrs = read_section(&in);
	header.data = read_section(&in);
	cursor_skip(&in, FORMAT_SECTION_SIZE); /* event types, long unused */
	header.feature_bits = cursor_bytes(&in, FEATURE_COUNT / 8);
	if (!cursor_ok(&in))
		return fail(err, "%s is cut short in its header", name);
	if (size < FORMAT_FILE_HEADER_SIZE || size > file.size)
		return fail(err, "%s is damaged: its header has a size of %" PRIu64, name, size);
	return read_file_mode(builder, file, &header, notes, err);
}
