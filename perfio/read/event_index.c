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
	       event->evsel->read_format & PERF_FORMAT_ID;
}

/* Fills in the entry, with its time for a moment. False if it is to be dropped. */
static bool identify(struct event_index *index, const struct evlist *evlist,
		     struct event_entry *entry, struct findings *findings)
{
	if (header_of(entry).type == RECORD_FINISHED_ROUND) {
		entry->kind = EVENT_ROUND;
		return true;
	}
	struct event event;
	const struct evsel *evsel = evlist_writer(evlist, record_of(entry));
	if (!evsel || !event_parse(record_of(entry), evsel, &event)) {
		++*(evsel ? &findings->malformed : &findings->unknown_ids);
		return false;
	}
	entry->kind = (uint8_t)event.kind;
	entry->evsel = (uint16_t)(evsel - evlist->all.items);
	entry->moment = event.time;

	bool timed = evsel->sample_id_all && evsel->sample_type & PERF_SAMPLE_TIME;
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
static void add_counters(struct event_index *index, const struct evlist *evlist,
			 struct event_entry entry, const struct event *event, struct table *values)
{
	struct cursor in = cursor_over(event->sample.counters, 0);
	struct counter_layout layout = event_parse_counters(in, event->evsel->read_format);
	cursor_skip(&in, layout.first);
	for (uint64_t i = 0; i < layout.count; i++) {
		struct cursor counter = cursor_over(cursor_bytes(&in, layout.stride), 0);
		uint64_t value = cursor_u64(&counter);
		cursor_skip(&counter, layout.id_distance - sizeof value);
		uint64_t id = cursor_u64(&counter);
		const struct evsel *evsel = evlist_with_id(evlist, id);
		if (!evsel)
			continue;

		/* An inherited counter counts for each thread apart. */
		bool inherited = format_attr_flags(evsel->attr) & ATTR_INHERIT;
		struct table_entry *last =
		    table_insert(values, id, inherited ? (uint32_t)event->tid : 0);
		if (value == last->number)
			continue;
		entry.evsel = (uint16_t)(evsel - evlist->all.items);
		table_insert(&index->periods, entry.number, entry.evsel)->number =
		    value - last->number;
		last->number = value;
		vec_push(&index->entries, entry);
	}
}

/* A sample that reads its group's counters, as with {cycles,branches}:S, is one for each. */
static void split_counter_samples(struct event_index *index, const struct evlist *evlist)
{
	struct event_index whole = {.entries = index->entries};
	struct table values = {0};
	memset(&index->entries, 0, sizeof index->entries);
	for (size_t i = 0; i < whole.entries.count; i++) {
		struct event event;
		event_index_get(&whole, evlist, i, &event);
		if (reads_counters(&event))
			add_counters(index, evlist, whole.entries.items[i], &event, &values);
		else
			vec_push(&index->entries, whole.entries.items[i]);
	}
	table_free(&values);
	event_index_free(&whole);
}

void event_index_finish(struct event_index *index, const struct evlist *evlist, const char *path,
			struct notes *notes)
{
	struct findings findings = {0};
	size_t kept = 0;
	vec_each (entry, &index->entries)
		if (identify(index, evlist, entry, &findings))
			index->entries.items[kept++] = *entry;
	index->entries.count = kept;
	index->timed = findings.some_timed && !findings.some_untimed;

	order_by_moment(index);
	if (findings.some_counters)
		split_counter_samples(index, evlist);
	vec_each (entry, &index->entries)
		index->sample_count += entry->kind == EVENT_SAMPLE;

	if (findings.malformed)
		notes_add(notes, "%s: skipped %zu damaged record%s, too short for the fields", path,
			  findings.malformed, findings.malformed == 1 ? "" : "s");
	if (findings.unknown_ids)
		notes_add(notes, "%s: skipped %zu sample%s of events that it does not describe",
			  path, findings.unknown_ids, findings.unknown_ids == 1 ? "" : "s");
}

void event_index_get(const struct event_index *index, const struct evlist *evlist, size_t at,
		     struct event *event)
{
	const struct event_entry *entry = &index->entries.items[at];
	const struct evsel *evsel = &evlist->all.items[entry->evsel];
	const struct table_entry *period = table_find(&index->periods, entry->number, entry->evsel);
	struct bytes record = record_of(entry);

	/* A group member's sample is laid out as its leader's. */
	event_parse(record, period ? evlist_writer(evlist, record) : evsel, event);
	event->moment = entry->moment;
	event->ring_cpu = event->cpu >= 0 ? event->cpu : evlist_target(evlist, event->id).cpu;
	if (period) {
		event->evsel = evsel;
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
