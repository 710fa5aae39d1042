#include "perfio/read/evlist.h"

#include "perfio/format.h"
#include "perfio/limits.h"
#include "perfio/read/evsel_name.h"

#define ATTR_WORD(attr, field) format_attr_word(attr, offsetof(struct perf_event_attr, field))

static struct evsel parse_attr(struct bytes attr)
{
	uint64_t flags = format_attr_flags(attr);
	return (struct evsel){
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

bool evlist_add(struct evlist *evlist, struct arena *arena, struct bytes attr, struct bytes ids,
		struct error *err)
{
	struct evsel evsel = parse_attr(attr);
	evsel.id_count = ids.size / sizeof(uint64_t);
	evlist->id_count += evsel.id_count;
	if (evlist->all.count == LIMIT_EVSELS)
		return fail(err, "it has more than the limit of %d events", LIMIT_EVSELS);
	if (evlist->id_count > LIMIT_EVENT_IDS)
		return fail(err, "it has more than the limit of %d event ids", LIMIT_EVENT_IDS);

	if (evsel.id_count)
		evsel.ids = arena_copy(arena, ids.data, evsel.id_count * sizeof(uint64_t));
	for (size_t i = 0; i < evsel.id_count; i++)
		table_insert(&evlist->by_id, evsel.ids[i], 0)->number = evlist->all.count;
	vec_push(&evlist->all, evsel);
	return true;
}

void evlist_read_id_index(struct evlist *evlist, struct cursor *in)
{
	for (uint64_t left = cursor_u64(in); left; left--) {
		uint64_t id = cursor_u64(in);
		cursor_skip(in, sizeof(uint64_t)); /* the ring's index */
		uint64_t cpu = cursor_u64(in);
		uint64_t tid = cursor_u64(in);
		if (!cursor_ok(in))
			return;
		table_insert(&evlist->targets, id, 0)->number = cpu << 32 | (uint32_t)tid;
	}
}

struct evsel_target evlist_target(const struct evlist *evlist, uint64_t id)
{
	const struct table_entry *entry = table_find(&evlist->targets, id, 0);
	if (!entry)
		return (struct evsel_target){-1, -1};
	return (struct evsel_target){(int32_t)(entry->number >> 32), (int32_t)entry->number};
}

static struct evsel *find(const struct evlist *evlist, uint64_t id)
{
	const struct table_entry *entry = table_find(&evlist->by_id, id, 0);
	return entry ? &evlist->all.items[entry->number] : NULL;
}

const struct evsel *evlist_with_id(const struct evlist *evlist, uint64_t id)
{
	return find(evlist, id);
}

void evlist_read_descriptions(struct evlist *evlist, struct cursor *in)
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
		struct evsel *evsel = id_count ? find(evlist, cursor_u64(&ids)) : NULL;
		if (!evsel && count == evlist->all.count)
			evsel = &evlist->all.items[i];
		if (evsel && *name)
			evsel->name = name;
	}
}

void evlist_read_update(struct evlist *evlist, struct cursor *in)
{
	uint64_t kind = cursor_u64(in);
	struct evsel *evsel = find(evlist, cursor_u64(in));
	if (kind != UPDATE_NAME || !evsel)
		return;
	const char *name = cursor_string(in);
	if (*name)
		evsel->name = name;
}

void evlist_name_rest(struct evlist *evlist, struct arena *arena)
{
	vec_each (evsel, &evlist->all)
		if (!evsel->name)
			evsel->name = evsel_name(evsel, arena);
}

/* All evsels of a recording keep the id at one place, so any one's sample_type finds it. */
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

const struct evsel *evlist_writer(const struct evlist *evlist, struct bytes record)
{
	const struct evsel *first = evlist->all.items;
	if (evlist->all.count <= 1 || !evlist->id_count)
		return first;
	struct cursor in = cursor_over(record, 0);
	bool is_sample = format_record_header(&in).type == PERF_RECORD_SAMPLE;
	if (!is_sample && !first->sample_id_all)
		return first;

	/* Records that the recorder made up have an id of 0. */
	uint64_t id = id_of(record, first->sample_type, is_sample);
	const struct evsel *evsel = id ? find(evlist, id) : first;
	return evsel || is_sample ? evsel : first;
}

void evlist_free(struct evlist *evlist)
{
	vec_free(&evlist->all);
	table_free(&evlist->by_id);
	table_free(&evlist->targets);
}
