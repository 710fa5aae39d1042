#include "perfio/read/builder.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "perfio/aux/trace_setup.h"
#include "perfio/limits.h"
#include "perfio/read/feature_parse.h"
#include "perfio/store.h"

enum {
	COUNTER_BITS = 64,
};

struct builder {
	struct store *store;
	struct notes *notes;
	const char *name; /* for messages */
	struct record_list *list;
	uint32_t record_count, record_limit;
	uint64_t known_counts[RECORD_TYPE_COUNT];
	struct table unknown_counts; /* by type */
	size_t damaged;              /* of perf's own records */
	struct bytes metadata;       /* the body of the first AUXTRACE_INFO */
	VEC(struct cursor) updates;  /* the bodies of EVENT_UPDATE records */
	struct error cut;            /* where the input ends or is damaged */
};

struct builder *builder_new(const char *path, struct notes *notes)
{
	struct builder *builder = memory_zeroed(1, sizeof *builder);
	struct store *store = memory_zeroed(1, sizeof *store);
	store->recording.path = arena_string(&store->arena, path, strlen(path));
	builder->store = store;
	builder->notes = notes;
	builder->record_limit = LIMIT_RECORDS;
	builder->name = strcmp(path, "-") != 0 ? store->recording.path : "standard input";
	return builder;
}

void builder_limit_records(struct builder *builder, uint32_t most)
{
	builder->record_limit = most;
}

static void free_builder(struct builder *builder)
{
	table_free(&builder->unknown_counts);
	vec_free(&builder->updates);
	free(builder);
}

void builder_abandon(struct builder *builder)
{
	recording_free(&builder->store->recording);
	free_builder(builder);
}

const char *builder_name(const struct builder *builder)
{
	return builder->name;
}

void builder_keep(struct builder *builder, struct bytes mapping)
{
	vec_push(&builder->store->mappings, mapping);
}

struct record_list **builder_list(struct builder *builder)
{
	return &builder->list;
}

struct storage *builder_storage(struct builder *builder)
{
	return &builder->store->features.storage;
}

struct snapshot *builder_snapshot(struct builder *builder)
{
	return builder->store->snapshot = memory_zeroed(1, sizeof(struct snapshot));
}

void builder_cut_short(struct builder *builder, const char *format, ...)
{
	if (builder->store->recording.cut_short)
		return;
	builder->store->recording.cut_short = true;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(builder->cut.message, sizeof builder->cut.message, format, arguments);
	va_end(arguments);
}

/* Puts the input's name in front of the error, and is false. */
static bool blame_input(const struct builder *builder, struct error *err)
{
	struct error cause = *err;
	return fail(err, "%s: %s", builder->name, cause.message);
}

bool builder_add_evsel(struct builder *builder, struct bytes attr, struct bytes ids,
		       struct error *err)
{
	struct store *store = builder->store;
	return evlist_add(&store->evlist, &store->arena, attr, ids, err) ||
	       blame_input(builder, err);
}

void builder_add_feature(struct builder *builder, uint64_t id, struct bytes bytes)
{
	if (id < FEATURE_COUNT)
		builder->store->features.sections[id] = (struct feature_section){true, bytes};
}

void builder_add_buffer(struct builder *builder, const struct auxtrace *buffer)
{
	aux_spans_add_buffer(&builder->store->aux_spans, buffer, builder->record_count);
}

static bool read_attr(struct builder *builder, struct cursor *in, struct error *err)
{
	struct cursor peek = *in;
	cursor_skip(&peek, offsetof(struct perf_event_attr, size));
	uint32_t size = cursor_u32(&peek);
	struct bytes attr = cursor_bytes(in, MAX(size, PERF_ATTR_SIZE_VER0));
	return !cursor_ok(in) || builder_add_evsel(builder, attr, cursor_bytes(in, in->left), err);
}

static void read_feature(struct builder *builder, struct cursor *in)
{
	uint64_t id = cursor_u64(in);

	/* An empty feature is a flag, or the mark that ends the features. */
	if (in->left || id == FEATURE_BRANCH_STACK || id == FEATURE_STAT)
		builder_add_feature(builder, id, cursor_bytes(in, in->left));
}

static void read_time_conversion(struct time_conversion *clock, struct cursor *in)
{
	struct time_conversion read = {0};
	uint64_t shift = cursor_u64(in);
	read.shift = (uint16_t)shift;
	read.mult = (uint32_t)cursor_u64(in);
	read.zero = cursor_u64(in);
	read.known = read.mult && shift < COUNTER_BITS;
	if (in->left) {
		read.cycles = cursor_u64(in);
		read.mask = cursor_u64(in);
		cursor_skip(in, 1); /* whether zero is valid; the record is not written otherwise */
		read.short_counter = cursor_u8(in);
	}
	if (cursor_ok(in) && read.known)
		*clock = read;
}

/* A record that perf wrote itself. An overrun leaves it unused. */
static bool read_own_record(struct builder *builder, struct bytes record, struct error *err)
{
	struct store *store = builder->store;
	struct cursor in = cursor_over(record, 0);
	switch (format_record_header(&in).type) {
	case RECORD_ATTR:
		if (!read_attr(builder, &in, err))
			return false;
		break;
	case RECORD_BUILD_ID:
		in = cursor_over(record, 0);
		feature_parse_build_id(&store->features, &in);
		break;
	case RECORD_ID_INDEX:
		evlist_read_id_index(&store->evlist, &in);
		break;
	case RECORD_AUXTRACE_INFO:
		if (!builder->metadata.size)
			builder->metadata = cursor_bytes(&in, in.left);
		break;
	case RECORD_EVENT_UPDATE:
		vec_push(&builder->updates, in);
		break;
	case RECORD_TIME_CONV:
		read_time_conversion(&store->recording.clock, &in);
		break;
	case RECORD_FEATURE:
		read_feature(builder, &in);
		break;
	default:
		break;
	}
	builder->damaged += !cursor_ok(&in);
	return true;
}

bool builder_add_record(struct builder *builder, struct bytes record, struct error *err)
{
	struct cursor in = cursor_over(record, 0);
	uint32_t type = format_record_header(&in).type;
	if (builder->record_count++ == builder->record_limit)
		return fail(err, "%s has more than the limit of %u records", builder->name,
			    builder->record_limit);
	struct store *store = builder->store;
	if (simpleperf_read_record(&store->simpleperf, record, &store->evlist, &store->arena))
		return true;
	if (!format_record_name(type)) {
		table_insert(&builder->unknown_counts, type, 0)->number++;
		return true;
	}
	builder->known_counts[type]++;
	if (type >= RECORD_FIRST_OF_PERF && type != RECORD_FINISHED_ROUND)
		return read_own_record(builder, record, err);
	event_index_add(&store->events, record.data, builder->record_count);
	return true;
}

static int compare_counts(const void *a, const void *b)
{
	return COMPARE(((const struct record_count *)a)->type,
		       ((const struct record_count *)b)->type);
}

static void count_records(struct builder *builder)
{
	struct features *features = &builder->store->features;
	const struct table *unknown = &builder->unknown_counts;
	uint64_t skipped = 0;
	uint64_t lowest = UINT32_MAX;
	for (const struct table_entry *entry = NULL; (entry = table_next(unknown, entry));) {
		vec_push(&features->record_counts,
			 (struct record_count){(uint32_t)entry->key, entry->number});
		skipped += entry->number;
		lowest = MIN(lowest, entry->key);
	}
	for (uint32_t type = 0; type < RECORD_TYPE_COUNT; type++)
		if (builder->known_counts[type])
			vec_push(&features->record_counts,
				 (struct record_count){type, builder->known_counts[type]});
	vec_sort(&features->record_counts, compare_counts);

	if (skipped)
		notes_add(builder->notes,
			  "%s: skipped %" PRIu64 " unknown record%s (type %" PRIu64 "%s)",
			  builder->name, skipped, skipped == 1 ? "" : "s", lowest,
			  unknown->count == 1 ? "" : " and up");
	if (builder->damaged)
		notes_add(builder->notes, "%s: skipped %zu damaged header record%s", builder->name,
			  builder->damaged, builder->damaged == 1 ? "" : "s");
}

static void finish_evsels(struct builder *builder)
{
	struct store *store = builder->store;
	struct cursor descriptions =
	    cursor_over(store->features.sections[FEATURE_EVENT_DESC].bytes, 0);
	evlist_read_descriptions(&store->evlist, &descriptions);
	vec_each (update, &builder->updates)
		evlist_read_update(&store->evlist, update);
	evlist_name_rest(&store->evlist, &store->arena);
	store->recording.evsels = store->evlist.all.items;
	store->recording.evsel_count = store->evlist.all.count;
}

bool builder_end_input(struct builder *builder, struct bytes *records, struct error *err)
{
	struct store *store = builder->store;
	struct recording *recording = &store->recording;
	bool empty = !store->events.entries.count && !store->aux_spans.buffers.count;
	if (recording->cut_short && (empty || !store->evlist.all.count))
		return fail(err, "%s", builder->cut.message);
	if (!store->evlist.all.count)
		return fail(err, "%s describes no events: the recording never began",
			    builder->name);

	simpleperf_read_features(&store->simpleperf, &store->features, &store->evlist,
				 &store->arena, builder->notes);
	if (store->simpleperf.present) {
		recording->simpleperf = &store->simpleperf;
		store->aux_spans.cpu_wide |= store->simpleperf.system_wide;
		*records = store->features.sections[SIMPLEPERF_INIT_MAP].bytes;
	}
	return true;
}

static bool finish(struct builder *builder, struct error *err)
{
	struct store *store = builder->store;
	struct recording *recording = &store->recording;
	count_records(builder);
	feature_parse_all(&store->features, recording->simpleperf, builder->name, builder->notes);
	build_ids_index(&store->build_ids, &store->features, builder->notes);
	finish_evsels(builder);
	event_index_finish(&store->events, &store->evlist, builder->name, builder->notes);
	recording->event_count = store->events.entries.count;
	recording->sample_count = store->events.sample_count;
	recording->timed = store->events.timed;
	recording->folder = store->features.storage.directory ? recording->path : NULL;

	if (store->features.directory_version && !recording->folder)
		notes_add(builder->notes,
			  "%s is one file of a recording, and any data.N or kcore_dir beside "
			  "it was not read: name the directory",
			  builder->name);

	if (recording->cut_short)
		notes_add(builder->notes, "%s; what comes before was read", builder->cut.message);
	if (store->snapshot) {
		store->evlist.all.items->name = "cs_etm//";
		snapshot_publish(store->snapshot, recording);
	}
	return trace_setup(store, builder->metadata, builder->notes, err) ||
	       blame_input(builder, err);
}

struct recording *builder_finish(struct builder *builder, struct error *err)
{
	if (!finish(builder, err)) {
		builder_abandon(builder);
		return NULL;
	}
	struct recording *recording = &builder->store->recording;
	free_builder(builder);
	return recording;
}
