#include "perfio/read/sources.h"

#include "perfio/format.h"
#include "perfio/limits.h"
#include "perfio/read/source_name.h"

#define ATTR_WORD(attr, field) format_attr_word(attr, offsetof(struct perf_event_attr, field))

static struct event_source parse_attr(struct bytes attr)
{
	uint64_t flags = format_attr_flags(attr);
	return (struct event_source){
	    .type = (uint32_t)ATTR_WORD(attr, type),
	    .config = ATTR_WORD(attr, config),
	    .sample_type = ATTR_WORD(attr, sample_type),
	    .branch_sample_type = ATTR_WORD(attr, branch_sample_type),
	    .period = ATTR_WORD(attr, sample_period),
	    .read_format = ATTR_WORD(attr, read_format),
	    .user_registers = ATTR_WORD(attr, sample_regs_user),
	    .interrupt_registers = ATTR_WORD(attr, sample_regs_intr),
	    .exclude_user = flags & ATTR_EXCLUDE_USER,
	    .exclude_kernel = flags & ATTR_EXCLUDE_KERNEL,
	    .exclude_hv = flags & ATTR_EXCLUDE_HV,
	    .sample_id_all = flags & ATTR_SAMPLE_ID_ALL,
	    .attr = attr,
	};
}

bool sources_add(struct sources *sources, struct arena *arena, struct bytes attr, struct bytes ids,
		 struct error *err)
{
	struct event_source source = parse_attr(attr);
	source.id_count = ids.size / sizeof(uint64_t);
	sources->id_count += source.id_count;
	if (sources->all.count == LIMIT_SOURCES)
		return fail(err, "it has more than the limit of %d events", LIMIT_SOURCES);
	if (sources->id_count > LIMIT_EVENT_IDS)
		return fail(err, "it has more than the limit of %d event ids", LIMIT_EVENT_IDS);

	if (source.id_count)
		source.ids = arena_copy(arena, ids.data, source.id_count * sizeof(uint64_t));
	for (size_t i = 0; i < source.id_count; i++)
		table_insert(&sources->by_id, source.ids[i], 0)->number = sources->all.count;
	vec_push(&sources->all, source);
	return true;
}

void sources_read_id_index(struct sources *sources, struct cursor *in)
{
	for (uint64_t left = cursor_u64(in); left; left--) {
		uint64_t id = cursor_u64(in);
		cursor_skip(in, sizeof(uint64_t)); /* the ring's index */
		uint64_t cpu = cursor_u64(in);
		uint64_t tid = cursor_u64(in);
		if (!cursor_ok(in))
			return;
		table_insert(&sources->targets, id, 0)->number = cpu << 32 | (uint32_t)tid;
	}
}

struct source_target sources_target(const struct sources *sources, uint64_t id)
{
	const struct table_entry *entry = table_find(&sources->targets, id, 0);
	if (!entry)
		return (struct source_target){-1, -1};
	return (struct source_target){(int32_t)(entry->number >> 32), (int32_t)entry->number};
}

static struct event_source *find(const struct sources *sources, uint64_t id)
{
	const struct table_entry *entry = table_find(&sources->by_id, id, 0);
	return entry ? &sources->all.items[entry->number] : NULL;
}

const struct event_source *sources_with_id(const struct sources *sources, uint64_t id)
{
	return find(sources, id);
}

void sources_read_descriptions(struct sources *sources, struct cursor *in)
{
	uint32_t count = cursor_u32(in);
	uint32_t attr_size = cursor_u32(in);
	for (uint32_t i = 0; i < count; i++) {
		cursor_skip(in, attr_size);
		uint32_t id_count = cursor_u32(in);
		const char *name = format_string(in);
		struct cursor ids = cursor_over(format_array(in, id_count, sizeof(uint64_t)), 0);
		if (!cursor_ok(in))
			return;
		struct event_source *source = id_count ? find(sources, cursor_u64(&ids)) : NULL;
		if (!source && count == sources->all.count)
			source = &sources->all.items[i];
		if (source && *name)
			source->name = name;
	}
}

void sources_read_update(struct sources *sources, struct cursor *in)
{
	uint64_t kind = cursor_u64(in);
	struct event_source *source = find(sources, cursor_u64(in));
	if (kind != UPDATE_NAME || !source)
		return;
	const char *name = cursor_string(in);
	if (*name)
		source->name = name;
}

void sources_name_rest(struct sources *sources, struct arena *arena)
{
	vec_each (source, &sources->all)
		if (!source->name)
			source->name = source_name(source, arena);
}

/* All sources of a recording keep the id at one place, so any one's sample_type finds it. */
static uint64_t id_of(struct bytes record, uint64_t sample_type, bool is_sample)
{
	const uint64_t ahead =
	    PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	const uint64_t behind = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
	size_t distance = 0;
	if (!(sample_type & PERF_SAMPLE_IDENTIFIER)) {
		if (!(sample_type & PERF_SAMPLE_ID))
			return 0;
		distance = format_words_size(sample_type & (is_sample ? ahead : behind));
	}
	struct cursor in = cursor_over(record, 0);
	cursor_skip(&in, is_sample ? FORMAT_RECORD_HEADER_SIZE + distance
				   : record.size - distance - sizeof(uint64_t));
	return cursor_u64(&in);
}

const struct event_source *sources_writer(const struct sources *sources, struct bytes record)
{
	const struct event_source *first = sources->all.items;
	if (sources->all.count <= 1 || !sources->id_count)
		return first;
	struct cursor in = cursor_over(record, 0);
	bool is_sample = format_record_header(&in).type == PERF_RECORD_SAMPLE;
	if (!is_sample && !first->sample_id_all)
		return first;

	/* Records that the recorder made up have an id of 0. */
	uint64_t id = id_of(record, first->sample_type, is_sample);
	const struct event_source *source = id ? find(sources, id) : first;
	return source || is_sample ? source : first;
}

void sources_free(struct sources *sources)
{
	vec_free(&sources->all);
	table_free(&sources->by_id);
	table_free(&sources->targets);
}
