#include "analysis/samples/last_samples.h"

#include "analysis/recent.h"
#include "base/table.h"

struct held_sample {
	struct sample sample;
	uint64_t number;
	void *storage; /* for what the sample points to */
	size_t capacity;
};

struct holder {
	struct sample_sink sink;
	const struct filter *filter;
	struct recent recent;
	struct table rings;                      /* by thread: its ring's index, plus 1 */
	const struct thread_state *thread_state; /* of the last sample */
	size_t ring;                             /* likewise */
	uint64_t count;
};

static const void *store(char **at, const void *bytes, size_t size)
{
	if (!size)
		return NULL;
	*at += size;
	return memcpy(*at - size, bytes, size);
}

static void copy_parts(struct held_sample *held)
{
	struct sample *sample = &held->sample;
	size_t branches = sample->branch_count * sizeof *sample->branches;
	size_t callchain = sample->callchain_depth * sizeof *sample->callchain;
	size_t event = sample->event ? sizeof *sample->event : 0;
	if (!branches && !callchain && !event)
		return;
	char *at = held->storage =
	    vec_grown(held->storage, &held->capacity, branches + callchain + event, 1);
	sample->event = store(&at, sample->event, event);
	sample->branches = store(&at, sample->branches, branches);
	sample->callchain = store(&at, sample->callchain, callchain);
}

static bool hold(struct sample_sink *sink, const struct sample *sample)
{
	struct holder *holder = (struct holder *)sink;
	if (!filter_keeps_context(holder->filter, sample->thread_state, sample->cpu,
				  sample->time) ||
	    !sample_passes_code_filter(sample, holder->filter))
		return true;
	if (sample->thread_state != holder->thread_state) {
		struct table_entry *entry =
		    table_insert(&holder->rings, sample->thread_state->thread, 0);
		entry->number = entry->number ? entry->number : holder->rings.count;
		holder->thread_state = sample->thread_state;
		holder->ring = entry->number - 1;
	}
	struct held_sample *held = recent_add(&holder->recent, holder->ring);
	held->sample = *sample;
	held->number = holder->count++;
	copy_parts(held);
	return true;
}

static int by_number(const void *a, const void *b)
{
	return COMPARE((*(struct held_sample *const *)a)->number,
		       (*(struct held_sample *const *)b)->number);
}

bool last_samples_run(const struct sampling *sampling, uint32_t count, struct sample_sink *sink)
{
	struct holder holder = {
	    .sink.sample = hold,
	    .filter = sampling->session->filter,
	    .recent = {.limit = count, .item_size = sizeof(struct held_sample)}};
	sampler_run(sampling, &holder.sink);

	VEC(struct held_sample *) all = {0};
	for (size_t ring = 0; ring < holder.recent.rings.count; ring++)
		for (size_t i = 0; i < holder.recent.rings.items[ring].count; i++)
			vec_push(&all, recent_item(&holder.recent, ring, i));
	vec_sort(&all, by_number);

	const struct thread_state *hit = stop_at_hit(sampling->stop_at);
	bool going = true;
	vec_each (held, &all) {
		const struct sample *sample = &(*held)->sample;
		if (going &&
		    (!sampling->stop_at || (hit && hit->thread == sample->thread_state->thread)))
			going = sink->sample(sink, sample);
		free((*held)->storage);
	}
	vec_free(&all);
	recent_free(&holder.recent);
	table_free(&holder.rings);
	return going;
}
