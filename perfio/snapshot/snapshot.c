#include "perfio/snapshot/snapshot.h"

#include "base/file.h"
#include "base/table.h"
#include "perfio/registers.h"

/* Two buffers of one core are separate runs, whose times cannot be merged. */
static bool has_timestamps(const struct snapshot *snapshot)
{
	bool stamps = false, repeats = false;
	struct table sinks = {0}, cpus = {0};
	vec_each (aux_span, &snapshot->aux_spans)
		table_insert(&sinks, aux_span->ring, 0);
	vec_each (unit, &snapshot->units) {
		if (!table_find(&sinks, unit->sink, 0))
			continue;
		stamps |= (unit->configr & TRCCONFIGR_TS) || (unit->etmcr & ETMCR_TIMESTAMPS);
		repeats |= table_insert(&cpus, (uint64_t)unit->cpu, 0)->number++ > 0;
	}
	table_free(&sinks);
	table_free(&cpus);
	return stamps && !repeats;
}

void snapshot_publish(const struct snapshot *snapshot, struct recording *recording)
{
	recording->arm_snapshot = snapshot;
	recording->trace_evsel = recording->evsels;
	recording->units = snapshot->units.items;
	recording->unit_count = snapshot->units.count;
	recording->aux_spans = snapshot->aux_spans.items;
	recording->aux_span_count = snapshot->aux_spans.count;
	recording->ring_count = (uint32_t)snapshot->buffers.count;
	recording->timestamps = has_timestamps(snapshot);
	recording->clock = snapshot->clock;
}

const struct snapshot_source *snapshot_source_of(const struct snapshot *snapshot,
						 const struct aux_span *aux_span, uint8_t trace_id)
{
	const struct snapshot_source *last = NULL;
	size_t count = 0;
	vec_each (source, &snapshot->sources) {
		if (source->buffer != aux_span->ring)
			continue;
		if (aux_span->raw || source->trace_id == trace_id)
			return source;
		last = source;
		count++;
	}
	return count == 1 && !last->trace_id ? last : NULL;
}

void snapshot_free(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	vec_free(&snapshot->files);
	vec_free(&snapshot->cores);
	vec_free(&snapshot->dumps);
	vec_free(&snapshot->buffers);
	vec_free(&snapshot->sources);
	vec_free(&snapshot->units);
	vec_free(&snapshot->aux_spans);
	file_unmap(snapshot->copy);
	arena_free(&snapshot->arena);
	free(snapshot);
}
