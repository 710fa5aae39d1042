/* Lookups in a loaded recording. */
#include "perfio/store.h"

#include <sys/mman.h>

#include "perfio/read/feature_parse.h"

void recording_free(struct recording *recording)
{
	struct store *store = (struct store *)recording;
	if (!store)
		return;
	feature_parse_free(&store->features);
	evlist_free(&store->evlist);
	build_ids_free(&store->build_ids);
	event_index_free(&store->events);
	units_free(&store->units);
	aux_spans_free(&store->aux_spans);
	simpleperf_free(&store->simpleperf);
	snapshot_free(store->snapshot);
	vec_each (mapping, &store->mappings)
		file_unmap(*mapping);
	vec_free(&store->mappings);
	arena_free(&store->arena);
	free(store);
}

const struct features *recording_features(const struct recording *recording)
{
	return &store_of(recording)->features;
}

void recording_event(const struct recording *recording, size_t index, struct event *event)
{
	const struct store *store = store_of(recording);
	event_index_get(&store->events, &store->evlist, index, event);
	if (event->kind == EVENT_MMAP && !event->mmap.build_id.size)
		event->mmap.build_id = build_ids_find(&store->build_ids, &event->mmap);

	/* simpleperf flags none of its own mappings as data, even one with no access at all. */
	if (recording->simpleperf && event->type == PERF_RECORD_MMAP2)
		event->mmap.executable = event->mmap.protection & PROT_EXEC;
}

enum event_kind recording_event_kind(const struct recording *recording, size_t index)
{
	return store_of(recording)->events.entries.items[index].kind;
}

uint64_t recording_event_moment(const struct recording *recording, size_t index)
{
	return store_of(recording)->events.entries.items[index].moment;
}

const struct trace_unit *recording_unit(const struct recording *recording,
					const struct aux_span *aux_span, uint8_t trace_id)
{
	if (!recording->arm_snapshot)
		return units_find(&store_of(recording)->units, aux_span, trace_id);
	const struct snapshot_source *source =
	    snapshot_source_of(recording->arm_snapshot, aux_span, trace_id);
	return source && source->unit >= 0 ? &recording->units[source->unit] : NULL;
}

/*
 * The recorder empties the rings one after another in each round, so of two records written at one
 * instant, either can be stored a round later than the other.
 */
void recording_widen(const struct recording *recording, uint64_t *since, uint64_t *until)
{
	const struct event_index *events = &store_of(recording)->events;
	bool one_ring =
	    recording->per_thread ? recording->ring_count <= 1 : recording->unit_count <= 1;
	if (recording->timed || one_ring)
		return;
	size_t first = event_index_round(events, *since);
	size_t last = event_index_round(events, *until) + 1;
	*since = first >= 2 ? events->rounds.items[first - 2].moment : MOMENT_FIRST;
	*until = last < events->rounds.count ? events->rounds.items[last].moment : MOMENT_LAST;
}
