#include "perfio/read/records.h"

#include <inttypes.h>

#include "perfio/read/inflate.h"
#include "perfio/read/record_list.h"

enum record_state {
	RECORD_WHOLE,
	RECORD_PAYLOAD_CUT, /* the record itself is whole */
	RECORD_CUT,
	RECORD_TOO_SMALL,
};

struct record {
	uint32_t type;
	struct bytes bytes;
	struct cursor body;
	struct bytes payload; /* what follows it, outside its size */
};

struct walk {
	struct builder *builder;
	const struct data_section *section;

	/* Filled in at the first compressed record. */
	struct bytes inflated;
	VEC(uint64_t) inflated_ends; /* how far each compressed record takes it */
	struct error inflate_damage; /* why the one after those gave nothing */
	size_t compressed_seen;
	size_t inflated_read;

	/* simpleperf compresses each AUXTRACE buffer of trace too. */
	struct cursor trace;
	VEC(uint64_t) trace_sizes;
	size_t buffers_seen;
};

static uint64_t payload_size(const struct record *record)
{
	struct cursor body = record->body;
	if (record->type == RECORD_AUXTRACE)
		return cursor_u64(&body);
	return record->type == RECORD_TRACING_DATA ? cursor_u32(&body) : 0;
}

static enum record_state next_record(struct cursor *in, struct record *record)
{
	struct cursor peek = *in;
	struct record_header header = format_record_header(&peek);
	if (!cursor_ok(&peek) || header.size > in->left)
		return RECORD_CUT;
	size_t least =
	    header.type == RECORD_AUXTRACE ? FORMAT_AUXTRACE_SIZE : FORMAT_RECORD_HEADER_SIZE;
	if (header.size < least)
		return RECORD_TOO_SMALL;

	record->type = header.type;
	record->bytes = cursor_bytes(in, header.size);
	record->body =
	    cursor_over(cursor_bytes(&peek, header.size - (size_t)FORMAT_RECORD_HEADER_SIZE), 0);
	uint64_t size = payload_size(record);
	record->payload = cursor_bytes(in, MIN(size, in->left));
	return record->payload.size == size ? RECORD_WHOLE : RECORD_PAYLOAD_CUT;
}

static bool is_compressed(const struct record *record)
{
	return record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2;
}

static enum inflate_result inflate_record(struct inflater *inflater, struct record *record,
					  struct spill *spill, struct error *err)
{
	struct cursor *body = &record->body;
	uint64_t size = record->type == RECORD_COMPRESSED2 ? cursor_u64(body) : body->left;
	struct bytes input = cursor_bytes(body, size);
	if (cursor_ok(body))
		return inflate_next(inflater, input, spill, err);
	error_set(err, "its data is longer than it is");
	return INFLATE_DAMAGED;
}

static bool is_compressed_trace(const struct record *record)
{
	static const char zstd_magic[] = "\x28\xb5\x2f\xfd";
	return record->type == RECORD_AUXTRACE && record->payload.size >= strlen(zstd_magic) &&
	       !memcmp(record->payload.data, zstd_magic, strlen(zstd_magic));
}

/* A damaged AUXTRACE buffer and all later ones are left out, and count as unsaved trace. */
static bool inflate_trace(struct walk *walk, struct error *err)
{
	struct cursor in = cursor_over(walk->section->bytes, 0);
	struct inflater *inflater = inflate_new();
	struct spill spill = {0};
	struct error cause;
	enum inflate_result result = INFLATE_OK;
	struct record record;
	while (result == INFLATE_OK && next_record(&in, &record) == RECORD_WHOLE)
		if (is_compressed_trace(&record)) {
			uint64_t start = spill.size;
			result = inflate_next(inflater, record.payload, &spill, &cause);
			vec_push(&walk->trace_sizes, spill.size - start);
		}
	if (result == INFLATE_DAMAGED)
		builder_cut_short(walk->builder,
				  "%s is damaged: its compressed trace cannot be read (%s)",
				  walk->section->name, cause.message);
	struct bytes trace = {0};
	bool ok = result == INFLATE_FAILED ? fail(err, "%s: %s", walk->section->name, cause.message)
					   : spill_map(&spill, &trace, err);
	builder_keep(walk->builder, trace);
	walk->trace = cursor_over(trace, 0);
	spill_close(&spill);
	inflate_free(inflater);
	return ok;
}

static bool take_inflated_trace(struct walk *walk, struct record *record, struct error *err)
{
	if (!walk->compressed_seen || !is_compressed_trace(record))
		return true;
	if (!walk->buffers_seen && !inflate_trace(walk, err))
		return false;
	size_t number = walk->buffers_seen++;
	record->payload = cursor_bytes(
	    &walk->trace, number < walk->trace_sizes.count ? walk->trace_sizes.items[number] : 0);
	return true;
}

/* All at once, so that records which straddle compressed ones lie whole in one mapping. */
static bool inflate_all(struct walk *walk, struct error *err)
{
	struct cursor in = cursor_over(walk->section->bytes, 0);
	struct inflater *inflater = inflate_new();
	struct spill spill = {0};
	enum inflate_result result = INFLATE_OK;
	struct record record;
	while (result == INFLATE_OK && next_record(&in, &record) == RECORD_WHOLE) {
		if (!is_compressed(&record))
			continue;
		result = inflate_record(inflater, &record, &spill, &walk->inflate_damage);
		if (result == INFLATE_OK)
			vec_push(&walk->inflated_ends, spill.size);
	}
	bool ok = result == INFLATE_FAILED
		      ? fail(err, "%s: %s", walk->section->name, walk->inflate_damage.message)
		      : spill_map(&spill, &walk->inflated, err);
	builder_keep(walk->builder, walk->inflated);
	builder_storage(walk->builder)->compressed = true;
	spill_close(&spill);
	inflate_free(inflater);
	return ok;
}

static bool add_record(struct walk *walk, struct record *record, uint64_t file_offset,
		       bool overlong, struct error *err)
{
	struct record_list *list = *builder_list(walk->builder);
	if (list)
		record_list_add(list, walk->section, record->bytes, file_offset);
	if (!builder_add_record(walk->builder, record->bytes, err))
		return false;
	if (record->type == RECORD_TRACING_DATA)
		builder_add_feature(walk->builder, FEATURE_TRACING_DATA, record->payload);
	if (record->type != RECORD_AUXTRACE)
		return true;
	if (!take_inflated_trace(walk, record, err))
		return false;

	struct cursor *in = &record->body;
	struct auxtrace buffer = {
	    .bytes = record->payload,
	    .file_offset = file_offset + record->bytes.size,
	    .overlong = overlong,
	};
	cursor_skip(in, sizeof(uint64_t)); /* size */
	buffer.offset = cursor_u64(in);
	cursor_skip(in, sizeof(uint64_t) + sizeof(uint32_t)); /* reference and index */
	buffer.tid = cursor_i32(in);
	buffer.cpu = cursor_i32(in);
	builder_add_buffer(walk->builder, &buffer);
	return true;
}

/* Adds the records that this compressed one completes. */
static bool add_inflated(struct walk *walk, uint64_t file_offset, struct error *err)
{
	if (!walk->compressed_seen && !inflate_all(walk, err))
		return false;
	if (walk->compressed_seen++ >= walk->inflated_ends.count) {
		builder_cut_short(walk->builder,
				  "%s is damaged: the compressed record at offset %#" PRIx64
				  " cannot be read (%s)",
				  walk->section->name, file_offset, walk->inflate_damage.message);
		return true;
	}
	size_t end = walk->inflated_ends.items[walk->compressed_seen - 1];
	struct cursor in = cursor_over((struct bytes){walk->inflated.data, end}, 0);
	cursor_skip(&in, walk->inflated_read);
	struct record record;
	while (next_record(&in, &record) == RECORD_WHOLE) {
		if (!add_record(walk, &record, file_offset, false, err))
			return false;
		walk->inflated_read = end - in.left;
	}
	return true;
}

static void report_end(struct walk *walk, enum record_state state, uint64_t file_offset)
{
	const struct data_section *section = walk->section;
	if (state == RECORD_TOO_SMALL || section->whole)
		builder_cut_short(
		    walk->builder,
		    "%s is damaged: the record at offset %#" PRIx64 " has a size that %s",
		    section->name, file_offset,
		    state == RECORD_TOO_SMALL ? "is too small" : "points outside the data");
	else
		builder_cut_short(walk->builder,
				  "%s is cut short in the record at offset %#" PRIx64,
				  section->name, file_offset);
}

static bool walk_records(struct walk *walk, struct error *err)
{
	const struct data_section *section = walk->section;
	struct cursor in = cursor_over(section->bytes, 0);
	while (in.left && walk->compressed_seen <= walk->inflated_ends.count) {
		uint64_t offset = section->file_offset + (section->bytes.size - in.left);
		struct record record;
		enum record_state state = next_record(&in, &record);
		if (state != RECORD_WHOLE) {
			report_end(walk, state, offset);
			return state != RECORD_PAYLOAD_CUT ||
			       add_record(walk, &record, offset, section->whole, err);
		}
		if (!add_record(walk, &record, offset, false, err) ||
		    (is_compressed(&record) && !add_inflated(walk, offset, err)))
			return false;
	}
	if (walk->inflated_read < walk->inflated.size)
		builder_cut_short(
		    walk->builder,
		    "%s is cut short or damaged, %zu bytes into its compressed records",
		    section->name, walk->inflated_read);
	return true;
}

bool records_read(struct builder *builder, const struct data_section *section, struct error *err)
{
	struct walk walk = {.builder = builder, .section = section};
	bool ok = walk_records(&walk, err);
	vec_free(&walk.inflated_ends);
	vec_free(&walk.trace_sizes);
	return ok;
}
