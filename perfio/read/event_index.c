#include "perfio/read/event_index.h"

#include "base/search.h"
#include "perfio/format.h"
#include "perfio/read/event_parse.h"

/* What the pass over the records found. */
struct findings {
	size_t unknown_ids, malformed;
	bool some_timed, some_untimed, some_counters;
};

void event_index_add(struct event_index *index, const uint8_t *record, uint32_t number)
{
	vec_push(&index->entries, (struct event_entry){.record = record, .number = number});
}

static struct record_header header_of(const struct event_entry *entry)
{
	struct cursor in = cursor_over((struct bytes){entry->record, FORMAT_RECORD_HEADER_SIZE}, 0);
	return format_record_header(&in);
}

static struct bytes record_of(const struct event_entry *entry)
{
	return (struct bytes){entry->record, header_of(entry).size};
}

static bool reads_counters(const struct event *event)
{
	return event->kind == EVENT_SAMPLE && event->sample.counters.size &&
	       event->source->read_format & PERF_FORMAT_ID;
}

/* Fills in the entry, with its time for a moment. False if it is to be dropped. */
static bool identify(struct event_index *index, const struct sources *sources,
		     struct event_entry *entry, struct findings *findings)
{
	if (header_of(entry).type == RECORD_FINISHED_ROUND) {
		entry->kind = EVENT_ROUND;
		return true;
	}
	struct event event;
	const struct event_source *source = sources_writer(sources, record_of(entry));
	if (!source || !event_parse(record_of(entry), source, &event)) {
		++*(source ? &findings->malformed : &findings->unknown_ids);
		return false;
	}
	entry->kind = (uint8_t)event.kind;
	entry->source = (uint16_t)(source - sources->all.items);
	entry->moment = event.time;

	bool timed = source->sample_id_all && source->sample_type & PERF_SAMPLE_TIME;
	findings->some_timed |= timed;
	findings->some_untimed |= !timed;
	findings->some_counters |= reads_counters(&event);
	index->aux_sample_count += event.kind == EVENT_SAMPLE && event.sample.aux.size;
	return true;
}

static int compare_entries(const void *left, const void *right)
{
	const struct event_entry *a = left;
	const struct event_entry *b = right;
	return a->moment != b->moment ? COMPARE(a->moment, b->moment)
				      : COMPARE(a->number, b->number);
}

static void order_by_moment(struct event_index *index)
{
	bool sorted = true;
	vec_each (entry, &index->entries) {
		if (!index->timed)
			entry->moment = entry->number;
		else if (entry->kind == EVENT_ROUND)
			entry->moment = index->latest;
		if (entry->kind == EVENT_ROUND)
			vec_push(&index->rounds, (struct round_end){entry->number, entry->moment});
		sorted &= entry->moment >= index->latest;
		index->latest = MAX(index->latest, entry->moment);
	}
	if (!sorted)
		vec_sort(&index->entries, compare_entries);
}

/* Adds an entry for each of the sample's counters that has moved since it was last read. */
static void add_counters(struct event_index *index, const struct sources *sources,
			 struct event_entry entry, const struct event *event, struct table *values)
{
	struct cursor in = cursor_over(event->sample.counters, 0);
	struct counter_layout layout = event_parse_counters(in, event->source->read_format);
	cursor_skip(&in, layout.first);
	for (uint64_t i = 0; i < layout.count; i++) {
		struct cursor counter = cursor_over(cursor_bytes(&in, layout.stride), 0);
		uint64_t value = cursor_u64(&counter);
		cursor_skip(&counter, layout.id_distance - sizeof value);
		uint64_t id = cursor_u64(&counter);
		const struct event_source *source = sources_with_id(sources, id);
		if (!source)
			continue;

		/* An inherited counter counts for each thread apart. */
		bool inherited = format_attr_flags(source->attr) & ATTR_INHERIT;
		struct table_entry *last =
		    table_insert(values, id, inherited ? (uint32_t)event->tid : 0);
		if (value == last->number)
			continue;
		entry.source = (uint16_t)(source - sources->all.items);
		table_insert(&index->periods, entry.number, entry.source)->number =
		    value - last->number;
		last->number = value;
		vec_push(&index->entries, entry);
	}
}

/* A sample that reads its group's counters, as with {cycles,branches}:S, is one for each. */
static void split_counter_samples(struct event_index *index, const struct sources *sources)
{
	struct event_index whole = {.entries = index->entries};
	struct table values = {0};
	memset(&index->entries, 0, sizeof index->entries);
	for (size_t i = 0; i < whole.entries.count; i++) {
		struct event event;
		event_index_get(&whole, sources, i, &event);
		if (reads_counters(&event))
			add_counters(index, sources, whole.entries.items[i], &event, &values);
		else
			vec_push(&index->entries, whole.entries.items[i]);
	}
	table_free(&values);
	event_index_free(&whole);
}

void event_index_finish(struct event_index *index, const struct sources *sources, const char *path,
			struct notes *notes)
{
	struct findings findings = {0};
	size_t kept = 0;
	vec_each (entry, &index->entries)
		if (identify(index, sources, entry, &findings))
			index->entries.items[kept++] = *entry;
	index->entries.count = kept;
	index->timed = findings.some_timed && !findings.some_untimed;

	order_by_moment(index);
	if (findings.some_counters)
		split_counter_samples(index, sources);
	vec_each (entry, &index->entries)
		index->sample_count += entry->kind == EVENT_SAMPLE;

	if (findings.malformed)
		notes_add(notes, "%s: skipped %zu damaged record%s, too short for the fields", path,
			  findings.malformed, findings.malformed == 1 ? "" : "s");
	if (findings.unknown_ids)
		notes_add(notes, "%s: skipped %zu sample%s of events that it does not describe",
			  path, findings.unknown_ids, findings.unknown_ids == 1 ? "" : "s");
}

void event_index_get(const struct event_index *index, const struct sources *sources, size_t at,
		     struct event *event)
{
	const struct event_entry *entry = &index->entries.items[at];
	const struct event_source *source = &sources->all.items[entry->source];
	const struct table_entry *period =
	    table_find(&index->periods, entry->number, entry->source);
	struct bytes record = record_of(entry);

	/* A group member's sample is laid out as its leader's. */
	event_parse(record, period ? sources_writer(sources, record) : source, event);
	event->moment = entry->moment;
	if (period) {
		event->source = source;
		event->sample.period = period->number;
	}
}

size_t event_index_round(const struct event_index *index, uint64_t number)
{
	return number ? search_up_to(index->rounds.items, index->rounds.count, number - 1) : 0;
}

void event_index_free(struct event_index *index)
{
	vec_free(&index->entries);
	vec_free(&index->rounds);
	table_free(&index->periods);
}
