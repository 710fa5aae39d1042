#include "perfio/aux/trace_setup.h"

#include <inttypes.h>

#include "perfio/aux/metadata.h"

static const char pmu_name[] = "cs_etm";

static const struct evsel *find_trace_evsel(const struct evlist *evlist, uint32_t pmu_type)
{
	vec_each (evsel, &evlist->all)
		if (evsel->type == pmu_type)
			return evsel;
	vec_each (evsel, &evlist->all)
		if (!strncmp(evsel->name, pmu_name, strlen(pmu_name)))
			return evsel;
	return evlist->all.items;
}

static void read_hw_id(struct store *store, const struct event *event, struct notes *notes)
{
	struct cursor in = cursor_over(event->record, 0);
	format_record_header(&in);
	int cpu = event->cpu >= 0 ? event->cpu : evlist_target(&store->evlist, event->id).cpu;
	units_announce(&store->units, cpu, cursor_u64(&in), notes);
}

static void read_trace_events(struct store *store, struct notes *notes)
{
	for (size_t i = 0; i < store->events.entries.count; i++) {
		enum event_kind kind = store->events.entries.items[i].kind;
		if (kind != EVENT_AUX && kind != EVENT_OTHER)
			continue;
		struct event event;
		event_index_get(&store->events, &store->evlist, i, &event);
		if (kind == EVENT_AUX)
			aux_spans_add_record(&store->aux_spans, &event,
					     evlist_target(&store->evlist, event.id));
		else if (event.type == PERF_RECORD_AUX_OUTPUT_HW_ID)
			read_hw_id(store, &event, notes);
	}
}

static void add_notes(const struct store *store, struct notes *notes)
{
	const struct ring_output *out = &store->aux_spans.out;
	vec_each (aux_span, &out->aux_spans)
		units_check(&store->units, aux_span, notes);
	if (out->offsets_clash)
		notes_add(notes,
			  "AUXTRACE records hold different trace at the same offset, so each is "
			  "decoded whole, and any trace that two of them share appears twice");
	else if (out->undescribed && !store->recording.snapshot_mode && !store->recording.cut_short)
		notes_add(notes,
			  "%" PRIu64 " bytes of trace have no AUX record, so when they ran is "
			  "estimated: if records were lost, record with a larger -m",
			  out->undescribed);
	if (store->events.aux_sample_count)
		notes_add(
		    notes,
		    "the trace inside %zu sample%s is not decoded: record without --aux-sample",
		    store->events.aux_sample_count, store->events.aux_sample_count == 1 ? "" : "s");
}

static void publish(struct store *store, const struct metadata *metadata)
{
	struct recording *recording = &store->recording;
	const struct aux_spans *aux_spans = &store->aux_spans;
	const struct evsel *evsel = find_trace_evsel(&store->evlist, metadata->pmu_type);
	recording->trace_evsel = evsel;
	recording->units = store->units.all.items;
	recording->unit_count = store->units.all.count;
	recording->aux_spans = aux_spans->out.aux_spans.items;
	recording->aux_span_count = aux_spans->out.aux_spans.count;
	recording->ring_count = aux_spans->ring_count;
	recording->timestamps = metadata_has_timestamps(&store->units, evsel->config);
	recording->tid_source = metadata_tid_source(&store->units, evsel->config);
	recording->per_thread = aux_spans->per_thread;
	recording->cpu_wide = aux_spans->cpu_wide && !aux_spans->per_thread;
	recording->snapshot_mode = metadata->snapshot_mode || aux_spans->overwritten;
}

bool trace_setup(struct store *store, struct bytes body, struct notes *notes, struct error *err)
{
	if (!body.size)
		return !store->aux_spans.buffers.count ||
		       fail(err,
			    "it holds trace, but not the AUXTRACE_INFO record that describes it");

	struct metadata metadata = {0};
	struct cursor in = cursor_over(body, 0);
	if (!metadata_parse(&in, &metadata, &store->units, notes, err))
		return false;
	store->recording.other_trace = metadata.other_trace;
	if (metadata.other_trace)
		return true;

	read_trace_events(store, notes);
	units_finish(&store->units);
	if (!aux_spans_finish(&store->aux_spans, &store->events, &store->units, err))
		return false;
	publish(store, &metadata);
	add_notes(store, notes);
	return true;
}
