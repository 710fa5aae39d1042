#include "perfio/selection.h"

#include <strings.h>

#include "base/text.h"
#include "perfio/store.h"

static bool fail_listing(struct error *err, const char *words, struct text *list)
{
	error_set(err, "%s%s", words, list->size ? text_terminated(list) : " none");
	text_free(list);
	return false;
}

static bool keep_buffer(struct store *store, const char *name, struct error *err)
{
	struct snapshot *snapshot = store->snapshot;
	if (!snapshot)
		return fail(err, "--buffer is for Arm snapshots: use --cpu or --trace-id");
	size_t kept = 0;
	vec_each (aux_span, &snapshot->aux_spans)
		if (!strcasecmp(snapshot->buffers.items[aux_span->ring].name, name))
			snapshot->aux_spans.items[kept++] = *aux_span;
	if (kept) {
		snapshot->aux_spans.count = kept;
		snapshot_publish(snapshot, &store->recording);
		return true;
	}
	struct text list = {0};
	vec_each (aux_span, &snapshot->aux_spans)
		text_printf(&list, " %s", snapshot->buffers.items[aux_span->ring].name);
	return fail_listing(err, "--buffer: the buffers with instruction trace are:", &list);
}

static bool check_trace_id(const struct recording *recording, uint8_t id, struct error *err)
{
	bool known[UINT8_MAX + 1] = {0};
	for (size_t i = 0; i < recording->unit_count; i++)
		known[recording->units[i].trace_id] = true;
	if (known[id])
		return true;
	struct text list = {0};
	for (unsigned other = 0; other < COUNT_OF(known); other++)
		if (known[other])
			text_printf(&list, " 0x%02x", other);
	return fail_listing(err, "--trace-id: the IDs of the trace units are:", &list);
}

bool selection_apply(struct recording *recording, const struct selection *selection,
		     struct error *err)
{
	struct store *store = (struct store *)recording;
	store->one_trace_id = selection->has_trace_id;
	store->trace_id = selection->trace_id;
	return (!selection->buffer || keep_buffer(store, selection->buffer, err)) &&
	       (!selection->has_trace_id || check_trace_id(recording, selection->trace_id, err));
}

bool selection_skips(const struct recording *recording, const struct aux_span *aux_span,
		     uint8_t trace_id)
{
	const struct store *store = store_of(recording);
	const struct trace_unit *unit = recording_unit(recording, aux_span, trace_id);
	if (store->one_trace_id)
		return !unit || unit->trace_id != store->trace_id;
	return !unit && store->snapshot && snapshot_source_of(store->snapshot, aux_span, trace_id);
}
