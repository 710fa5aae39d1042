/* The attrs and the features: around the records in a file, and ahead of them in a pipe. */
#include "perfio/write/writer_parts.h"

enum {
	LARGEST_PIPED_FEATURE = UINT16_MAX - 3 * FORMAT_ALIGNMENT,
};

static void add_ids(struct text *out, const struct writer_evsel *evsel)
{
	text_add(out, evsel->ids, evsel->id_count * sizeof *evsel->ids);
}

static void add_section(struct text *out, uint64_t offset, uint64_t size)
{
	writer_u64(out, offset);
	writer_u64(out, size);
}

static void add_build_ids(struct writer *writer, struct text *out)
{
	vec_each (row, &recording_features(writer->plan.recording)->build_ids) {
		uint16_t mode = row->kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
		size_t start = writer_begin_record(out, RECORD_BUILD_ID, mode | BUILD_ID_HAS_SIZE);
		writer_u32(out, UINT32_MAX); /* the host, not a guest */
		text_add(out, row->id.bytes, BUILD_ID_MAX);
		text_char(out, (char)row->id.size);
		text_repeat(out, '\0', BUILD_ID_RESERVED);
		writer_string(out, row->path);
		writer_end_record(writer, out, start);
	}
}

static void add_descriptions(const struct writer *writer, struct text *out)
{
	writer_u32(out, (uint32_t)writer->evsels.count);
	writer_u32(out, (uint32_t)writer->attr_size);
	vec_each (evsel, &writer->evsels) {
		size_t name_size = strlen(evsel->name) + 1;
		text_add(out, evsel->attr, writer->attr_size);
		writer_u32(out, (uint32_t)evsel->id_count);
		writer_u32(out, (uint32_t)(name_size + writer_padding(name_size)));
		writer_string(out, evsel->name);
		add_ids(out, evsel);
	}
}

static bool has_branch_stacks(const struct writer *writer)
{
	vec_each (evsel, &writer->evsels)
		if (evsel->sample_type & PERF_SAMPLE_BRANCH_STACK)
			return true;
	return false;
}

/* Adds the feature's contents, and tells whether the output has it. */
static bool add_feature(struct writer *writer, unsigned id, struct text *out)
{
	const struct features *features = recording_features(writer->plan.recording);
	bool about_own_events = id == FEATURE_GROUP_DESC || id == FEATURE_TRACING_DATA;
	if (about_own_events && writer->plan.strip)
		return false;
	switch (id) {
	case FEATURE_AUXTRACE:
	case FEATURE_COMPRESSED:
	case FEATURE_DIR_FORMAT:
		return false;
	case FEATURE_BUILD_ID:
		add_build_ids(writer, out);
		return features->build_ids.count;
	case FEATURE_EVENT_DESC:
		add_descriptions(writer, out);
		return true;
	case FEATURE_BRANCH_STACK:
		return has_branch_stacks(writer);
	case FEATURE_SAMPLE_TIME:
		if (writer->last_sample_time)
			add_section(out, writer->first_sample_time, writer->last_sample_time);
		return writer->last_sample_time;
	default:
		writer_bytes(out, features->sections[id].bytes);
		return id && features->sections[id].present;
	}
}

static void pipe_evsel(struct writer *writer, const struct writer_evsel *evsel)
{
	struct text *out = &writer->buffer;
	size_t start = writer_begin_record(out, RECORD_ATTR, 0);
	text_add(out, evsel->attr, writer->attr_size);
	add_ids(out, evsel);
	writer_end_record(writer, out, start);

	start = writer_begin_record(out, RECORD_EVENT_UPDATE, 0);
	writer_u64(out, UPDATE_NAME);
	writer_u64(out, evsel->ids[0]);
	writer_string(out, evsel->name);
	writer_end_record(writer, out, start);
}

static void pipe_feature(struct writer *writer, unsigned id, const struct text *contents)
{
	struct text *out = &writer->buffer;
	if (id == FEATURE_BUILD_ID) {
		text_add(out, contents->data, contents->size);
	} else if (id == FEATURE_TRACING_DATA) {
		size_t start = writer_begin_record(out, RECORD_TRACING_DATA, 0);
		writer_u32(out, (uint32_t)(contents->size + writer_padding(contents->size)));
		writer_end_record(writer, out, start);
		text_add(out, contents->data, contents->size);
		text_repeat(out, '\0', writer_padding(contents->size));
	} else if (contents->size <= LARGEST_PIPED_FEATURE) {
		size_t start = writer_begin_record(out, RECORD_FEATURE, 0);
		writer_u64(out, id);
		text_add(out, contents->data, contents->size);
		writer_end_record(writer, out, start);
	} else {
		notes_add(
		    writer->notes,
		    "the header's %s section is too large for a pipe: write to a file to keep it",
		    format_feature_name(id));
	}
}

static void begin_pipe(struct writer *writer)
{
	text_string(&writer->buffer, FORMAT_MAGIC);
	writer_u64(&writer->buffer, FORMAT_PIPE_HEADER_SIZE);
	vec_each (evsel, &writer->evsels)
		pipe_evsel(writer, evsel);

	struct text contents = {0};
	for (unsigned id = 0; id < FEATURE_COUNT_IN_6_12; id++, contents.size = 0)
		if (add_feature(writer, id, &contents))
			pipe_feature(writer, id, &contents);
	pipe_feature(writer, FEATURE_COUNT_IN_6_12, &contents); /* marks their end */
	text_free(&contents);
}

static void begin_file(struct writer *writer)
{
	struct text *out = &writer->buffer;
	text_repeat(out, '\0', FORMAT_FILE_HEADER_SIZE);
	vec_each (evsel, &writer->evsels)
		add_ids(out, evsel);
	writer->attrs_offset = out->size;
	uint64_t ids_offset = FORMAT_FILE_HEADER_SIZE;
	vec_each (evsel, &writer->evsels) {
		text_add(out, evsel->attr, writer->attr_size);
		add_section(out, ids_offset, evsel->id_count * sizeof *evsel->ids);
		ids_offset += evsel->id_count * sizeof *evsel->ids;
	}
	writer->data_offset = out->size;
}

void writer_begin_container(struct writer *writer)
{
	if (output_is_file(writer->output))
		begin_file(writer);
	else
		begin_pipe(writer);
}

/* The table of sections, then the sections. Sets a bit for each. */
static void add_features(struct writer *writer, uint64_t offset, uint8_t *bits)
{
	struct text contents = {0};
	size_t starts[FEATURE_COUNT + 1] = {0};
	size_t count = 0;
	for (unsigned id = 0; id < FEATURE_COUNT; id++) {
		if (add_feature(writer, id, &contents)) {
			bits[id / 8] |= (uint8_t)(1U << id % 8);
			starts[++count] = contents.size;
		}
	}
	for (size_t i = 0; i < count; i++)
		add_section(&writer->buffer, offset + count * FORMAT_SECTION_SIZE + starts[i],
			    starts[i + 1] - starts[i]);
	text_add(&writer->buffer, contents.data, contents.size);
	text_free(&contents);
}

void writer_end_container(struct writer *writer)
{
	if (!output_is_file(writer->output))
		return;
	uint64_t data_end = output_size(writer->output);
	uint8_t feature_bits[FEATURE_COUNT / 8] = {0};
	add_features(writer, data_end, feature_bits);
	writer_flush(writer);

	struct text *header = &writer->buffer;
	text_string(header, FORMAT_MAGIC);
	writer_u64(header, FORMAT_FILE_HEADER_SIZE);
	writer_u64(header, writer->attr_size + FORMAT_SECTION_SIZE);
	add_section(header, writer->attrs_offset, writer->data_offset - writer->attrs_offset);
	add_section(header, writer->data_offset, data_end - writer->data_offset);
	add_section(header, 0, 0); /* event types, long unused */
	text_add(header, feature_bits, sizeof feature_bits);
	writer->failed = writer->failed || !output_patch(writer->output, 0, header->data,
							 header->size, &writer->failure);
}
