#include "analysis/samples/last_samples.h"

#include "analysis/recent.h"
#include "analysis/samples/branch.h"
#include "base/table.h"

struct held_sample {
	struct sample sample;
	uint64_t number;
	void *storage; /* for what the sample points to */
	size_t capacity;
};

/* A whole run, whose samples are made only if no later ones push them out; or one sample. */
struct waiting_run {
	const struct range
	    *ranges; /* NULL for a sample, which is the next of the holder's singles */
	uint32_t count;
	int cpu;
	const struct thread_state *thread_state;
	uint64_t time;
	struct job *hold;
	uint32_t dropped; /* how many of its first ranges are pushed out */
};

enum {
	MOST_WAITING = 4096,
	MOST_BATCHES = 8,  /* that waiting runs keep from being used again */
	MOST_STREAMS = 64, /* that may each keep one more */
	FILL_RANGES = 32,
};

struct holder {
	struct sample_sink sink;
	const struct filter *filter;
	struct decoder *decoder;
	VEC(struct waiting_run) waiting; /* they come after all that `recent` holds */
	VEC(struct sample) singles;
	enum sample_kind waiting_kind;
	unsigned batches;
	VEC(struct job *) newest; /* by stream: the batch of its last waiting run, or NULL */
	VEC(size_t) found; /* by ring: samples in the waiting runs, while they are searched */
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

static size_t ring_of(struct holder *holder, const struct thread_state *thread_state)
{
	if (thread_state != holder->thread_state) {
		struct table_entry *entry = table_insert(&holder->rings, thread_state->thread, 0);
		if (!entry->number) {
			entry->number = holder->rings.count;
			vec_push(&holder->found, 0);
		}
		holder->thread_state = thread_state;
		holder->ring = entry->number - 1;
	}
	return holder->ring;
}

static void add_sample(struct holder *holder, const struct sample *sample)
{
	struct held_sample *held =
	    recent_add(&holder->recent, ring_of(holder, sample->thread_state));
	held->sample = *sample;
	held->number = holder->count++;
	copy_parts(held);
}

/* Counts the range's samples that the filter keeps, and perhaps adds them. */
static size_t take_range(struct holder *holder, const struct waiting_run *run,
			 const struct range *range, bool adds)
{
	bool branch = holder->waiting_kind == SAMPLE_BRANCH;
	if (branch && !range_taken(range))
		return 0;
	struct sample sample = {.kind = holder->waiting_kind,
				.thread_state = run->thread_state,
				.cpu = run->cpu,
				.time = run->time,
				.period = 1};
	size_t count = 0;
	for (uint32_t at = 0; at < range->block->size;
	     at = branch ? UINT32_MAX : at + (uint32_t)sample.instruction.size) {
		if (branch)
			branch_describe(&sample, range, range + 1);
		else
			branch_describe_instruction(&sample, range, at);
		if (!sample_passes_code_filter(&sample, holder->filter))
			continue;
		count++;
		if (adds)
			add_sample(holder, &sample);
	}
	return count;
}

/* The last range of a run of branches is only the target of the one before. */
static uint32_t sampled_ranges(const struct holder *holder, const struct waiting_run *run)
{
	return run->count - (holder->waiting_kind == SAMPLE_BRANCH);
}

/* Goes back through the run until its thread has enough samples. */
static void find_dropped(struct holder *holder, struct waiting_run *run)
{
	size_t ring = ring_of(holder, run->thread_state), *found = &holder->found.items[ring];
	if (!run->ranges) {
		run->dropped = (*found)++ >= holder->recent.limit;
		return;
	}
	uint32_t filled = run->count;
	for (run->dropped = sampled_ranges(holder, run);
	     run->dropped && *found < holder->recent.limit;) {
		if (--run->dropped < filled) {
			uint32_t start = filled - MIN(filled, FILL_RANGES);
			decoder_fill_held(run->hold, run->ranges + start, filled - start);
			filled = start;
		}
		*found += take_range(holder, run, &run->ranges[run->dropped], false);
	}
}

static void take_waiting(struct holder *holder)
{
	for (size_t i = holder->waiting.count; i-- > 0;)
		find_dropped(holder, &holder->waiting.items[i]);
	const struct sample *single = holder->singles.items;
	vec_each (run, &holder->waiting) {
		if (!run->ranges && !run->dropped)
			add_sample(holder, single);
		if (!run->ranges)
			single++;
		for (uint32_t i = run->dropped; run->ranges && i < sampled_ranges(holder, run); i++)
			take_range(holder, run, &run->ranges[i], true);
		size_t ring = ring_of(holder, run->thread_state);
		holder->found.items[ring] = 0;
		decoder_release(run->hold);
	}
	holder->waiting.count = holder->singles.count = holder->newest.count = holder->batches = 0;
}

static bool hold(struct sample_sink *sink, const struct sample *sample)
{
	struct holder *holder = (struct holder *)sink;
	if (!filter_keeps_context(holder->filter, sample->thread_state, sample->cpu,
				  sample->time) ||
	    !sample_passes_code_filter(sample, holder->filter))
		return true;
	bool is_flat = !sample->branch_count && !sample->callchain_depth && !sample->event;
	if (is_flat && holder->waiting.count && holder->waiting.count < MOST_WAITING) {
		vec_push(&holder->singles, *sample);
		vec_push(&holder->waiting,
			 (struct waiting_run){.thread_state = sample->thread_state});
	} else {
		take_waiting(holder);
		add_sample(holder, sample);
	}
	return true;
}

static bool hold_run(struct sample_sink *sink, const struct run *run, enum sample_kind kind)
{
	struct holder *holder = (struct holder *)sink;
	if (!filter_keeps_context(holder->filter, run->thread_state, run->cpu, run->time))
		return true;
	struct job *job = decoder_hold(holder->decoder);
	const struct job *before =
	    run->stream < holder->newest.count ? holder->newest.items[run->stream] : NULL;
	if (holder->waiting.count == MOST_WAITING ||
	    (before != job &&
	     ++holder->batches >
		 MOST_BATCHES + MIN(decoder_stream_count(holder->decoder), MOST_STREAMS)))
		take_waiting(holder);
	vec_extend(&holder->newest, (size_t)run->stream + 1);
	holder->newest.items[run->stream] = job;
	holder->waiting_kind = kind;
	vec_push(&holder->waiting, (struct waiting_run){run->ranges, run->count, run->cpu,
							run->thread_state, run->time, job, 0});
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
	    /* The run that --before cuts short is not the decoder's to hold. */
	    .sink = {hold, sampling->stop_at ? NULL : hold_run, .fills_ranges = true},
	    .decoder = sampling->session->decoder,
	    .filter = sampling->session->filter,
	    .recent = {.limit = count, .item_size = sizeof(struct held_sample)}};
	sampler_run(sampling, &holder.sink);
	take_waiting(&holder);
	vec_free(&holder.waiting);
	vec_free(&holder.found);
	vec_free(&holder.singles);
	vec_free(&holder.newest);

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
