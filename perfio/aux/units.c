#include "perfio/aux/units.h"

#include "perfio/format.h"

enum {
	TRACE_ID_MASK = 0x7f,
	TRACE_ID_LAST = 0x6f,
	HW_ID_SINK_SHIFT = 8,
	HW_ID_MINOR_SHIFT = 56,
	HW_ID_MAJOR_SHIFT = 60,
	FRAMES_TO_JUDGE = 256,
};

#define TRACEIDR_PLACEHOLDER (UINT32_C(1) << 31)

/* In by_id, in place of a sink: the first unit of any sink. */
#define ANY_SINK UINT64_MAX

static uint8_t valid_id(uint64_t id)
{
	return id <= TRACE_ID_LAST ? (uint8_t)id : 0;
}

void units_add(struct units *units, struct trace_unit unit, uint32_t traceidr)
{
	unit.trace_id = valid_id(traceidr & ~TRACEIDR_PLACEHOLDER);
	table_insert(&units->by_cpu, (uint64_t)unit.cpu, 0)->number = units->all.count;
	vec_push(&units->all, unit);
	vec_push(&units->origins,
		 traceidr & TRACEIDR_PLACEHOLDER ? ID_PLACEHOLDER : ID_FROM_METADATA);
}

static struct trace_unit *look_up(const struct units *units, const struct table *table,
				  uint64_t key, uint64_t subkey)
{
	const struct table_entry *entry = table_find(table, key, subkey);
	return entry ? &units->all.items[entry->number] : NULL;
}

static struct trace_unit *unit_of_cpu(const struct units *units, int cpu)
{
	return look_up(units, &units->by_cpu, (uint64_t)cpu, 0);
}

static enum id_origin *origin_of(const struct units *units, const struct trace_unit *unit)
{
	return &units->origins.items[unit - units->all.items];
}

/* False if another unit has that ID in that sink. */
static bool claim(struct units *units, const struct trace_unit *unit, uint8_t id, uint64_t sink)
{
	const struct trace_unit *owner = look_up(units, &units->by_id, id, sink);
	if (!owner)
		table_insert(&units->by_id, id, sink)->number = (uint64_t)(unit - units->all.items);
	return !owner || owner == unit;
}

void units_announce(struct units *units, int cpu, uint64_t hw_id, struct notes *notes)
{
	unsigned major = (unsigned)(hw_id >> HW_ID_MAJOR_SHIFT);
	if (major) {
		notes_add(notes,
			  "skipped AUX_OUTPUT_HW_ID records of the unknown version %u, so trace "
			  "IDs may be wrong: use a newer etmdecode",
			  major);
		return;
	}
	struct trace_unit *unit = unit_of_cpu(units, cpu);
	uint8_t id = valid_id((uint8_t)hw_id);
	if (!unit || !id) {
		notes_add(notes, "skipped AUX_OUTPUT_HW_ID records that name %s",
			  id ? "no CPU with a known trace unit" : "an invalid trace ID");
		return;
	}

	bool names_sink = hw_id >> HW_ID_MINOR_SHIFT;
	uint32_t sink = names_sink ? (uint32_t)(hw_id >> HW_ID_SINK_SHIFT) : 0;
	units->announced = true;
	units->per_sink |= names_sink;
	if (*origin_of(units, unit) != ID_ANNOUNCED) {
		*origin_of(units, unit) = ID_ANNOUNCED;
		unit->trace_id = id;
		unit->sink = sink;
	}
	if (!claim(units, unit, id, sink))
		notes_add(notes,
			  "several CPUs have trace ID %#x in one sink, so all trace with that ID "
			  "is shown on the first",
			  id);
	units->ids_reused |= !claim(units, unit, id, ANY_SINK);
}

void units_finish(struct units *units)
{
	vec_each (unit, &units->all) {
		enum id_origin origin = *origin_of(units, unit);
		if (origin == ID_ANNOUNCED || !unit->trace_id)
			continue;

		/* Kernels that announce IDs without sinks keep the metadata's where it is free. */
		bool replaced = units->per_sink || (units->announced && origin == ID_PLACEHOLDER);
		if (!replaced && claim(units, unit, unit->trace_id, unit->sink))
			claim(units, unit, unit->trace_id, ANY_SINK);
		else
			unit->trace_id = 0;
	}
}

/* The best guess at a raw AUX span's unit when its CPU is not known. TRBE comes with ETE. */
static const struct trace_unit *first_raw_unit(const struct units *units)
{
	vec_each (unit, &units->all)
		if (unit->protocol == PROTOCOL_ETE)
			return unit;
	return units->all.items;
}

static bool knows_sink(const struct units *units, const struct trace_unit *unit)
{
	return unit && (!units->per_sink || *origin_of(units, unit) == ID_ANNOUNCED);
}

const struct trace_unit *units_find(const struct units *units, const struct aux_span *aux_span,
				    uint8_t trace_id)
{
	const struct trace_unit *stopped = unit_of_cpu(units, aux_span->stop_cpu);
	if (aux_span->raw)
		return aux_span->stop_cpu < 0 ? first_raw_unit(units) : stopped;
	return look_up(units, &units->by_id, trace_id,
		       knows_sink(units, stopped) ? stopped->sink : ANY_SINK);
}

void units_check(const struct units *units, const struct aux_span *aux_span, struct notes *notes)
{
	bool unsure =
	    aux_span->raw
		? aux_span->stop_cpu < 0 && units->all.count > 1
		: units->ids_reused && !knows_sink(units, unit_of_cpu(units, aux_span->stop_cpu));
	if (unsure && aux_span->bytes.size)
		notes_add(notes,
			  "the recording does not tell on which CPU some trace was made, so it "
			  "is shown on the first that fits: record with --sample-cpu");
}

bool units_wrote_raw(const struct units *units, struct bytes trace)
{
	if (!units->all.count || first_raw_unit(units)->protocol != PROTOCOL_ETE)
		return false;

	/* In frames, an odd value at an even place is an ID. Raw trace has several a frame. */
	size_t size = MIN(trace.size, (size_t)FRAMES_TO_JUDGE * FORMAT_FRAME_SIZE);
	size_t strangers = 0;
	for (size_t at = 0; at < size; at += 2) {
		unsigned id = trace.data[at] >> 1;
		strangers += trace.data[at] & 1 && id && id != TRACE_ID_MASK &&
			     !table_find(&units->by_id, id, ANY_SINK);
	}
	return strangers * FORMAT_FRAME_SIZE > size;
}

void units_free(struct units *units)
{
	vec_free(&units->all);
	vec_free(&units->origins);
	table_free(&units->by_cpu);
	table_free(&units->by_id);
}
