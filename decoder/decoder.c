/* The top of the decoder: merges the streams' runs by time. */
#include "decoder/decoder.h"

#include "base/heap.h"
#include "decoder/evidence.h"
#include "decoder/guest.h"
#include "decoder/opencsd/client.h"
#include "decoder/opencsd/known_bugs.h"
#include "decoder/opencsd/library.h"
#include "decoder/parallel/accounts.h"
#include "decoder/parallel/verifier.h"
#include "decoder/parallel/warm_up.h"
#include "decoder/patching/inference.h"
#include "decoder/restart.h"
#include "decoder/versions/views.h"

struct lane {
	struct stream stream;
	struct verifier *verifier; /* or NULL */
	struct job *job;           /* whose runs are being handed over, or NULL */
	struct run *run;           /* the next of them, less the parts that have been */
	const struct stamp *stamp; /* the next within them */
	struct stamp split;        /* where the run's last part ended */
	uint64_t key;              /* orders the next run among the lanes; never falls */
	uint64_t time;
};

struct decoder {
	struct plan plan;
	bool is_twin; /* it has the inference, the blocks and the paths of the first */
	struct inference *inference;
	struct workers workers;
	struct accounts accounts;
	struct notes *notes;
	struct lane *lanes;
	struct heap heap;       /* of the lanes that have runs left */
	uint64_t earliest_stop; /* see find_earliest_stop; 0 if it is to be found again */
	struct run *handed; /* the last run given out: the first lane's. NULL before the first. */
	struct run part;    /* of a run that was split at a timestamp */
	bool is_warm;
	enum decoder_outcome outcome;
	struct error error;
};

static struct lane *first_lane(const struct decoder *decoder)
{
	return &decoder->lanes[decoder->heap.entries[0].index];
}

static enum decoder_outcome judge_job(const struct lane *lane, struct error *err)
{
	if (lane->job->chunk->past_limit) {
		error_set(err,
			  "the threads in one buffer of trace have more than the limit of %d "
			  "versions of code: record with a smaller -m,SIZE",
			  PLAN_MOST_VERSIONS);
		return DECODER_FAILED;
	}
	bool same = !lane->verifier || verifier_check(lane->verifier, lane->job, err);
	return same ? DECODER_OK : DECODER_ENGINES_DIFFER;
}

static void wait_for_jobs(struct decoder *decoder)
{
	for (size_t i = 0; i < decoder->plan.streams.count; i++) {
		stream_wait(&decoder->lanes[i].stream);
		verifier_wait(decoder->lanes[i].verifier);
	}
}

static bool load_job(struct decoder *decoder, struct lane *lane)
{
	lane->job = stream_take(&lane->stream);
	if (!lane->job->slice.position)
		decoder->earliest_stop = 0;
	lane->run = lane->job->batch.runs.items;
	lane->stamp = lane->job->batch.stamps.items;
	accounts_add(&decoder->accounts, lane->job);
	if (lane->job->ends_stream)
		opencsd_pool_report(decoder->plan.opencsd, decoder->notes);
	const struct trace_chunk *chunk = lane->job->chunk;
	if (lane->job->slice.end == SLICE_ENDS_CHUNK && chunk->left_untried && !chunk->past_limit)
		notes_add(decoder->notes,
			  "some trace may have run under more than %d versions of code, of which "
			  "only the earliest were tried: record per CPU with timestamps",
			  PLAN_MOST_CANDIDATES);
	const struct decoder_options *options = &decoder->plan.options;
	if (options->progress)
		options->progress(options->progress_context, decoder->accounts.done,
				  decoder->plan.total);
	decoder->outcome = judge_job(lane, &decoder->error);
	if (decoder->outcome == DECODER_OK)
		return true;
	wait_for_jobs(decoder); /* so that no preview comes after the end */
	return false;
}

/* In kernel time if the trace is. 0 for that of the run before. */
static uint64_t stamp_of_next_run(const struct plan *plan, const struct lane *lane)
{
	const struct run *run = lane->run;
	if (!plan->trace_time)
		return run->time;
	if (run->time)
		return time_convert(&plan->recording->clock, run->time);
	const struct trace_chunk *chunk = lane->job->chunk;
	if (!run->count || lane->job->slice.position || !plan->recording->timed)
		return 0;
	/* The chunk has no timestamp yet. */
	return MAX(chunk->since, plan->aux_spans_are_turns ? chunk->aux_span->thread_since : 0);
}

/* Without timestamps, AUX spans go in the order of their records, or thread by thread. */
static bool update_key(struct decoder *decoder, struct lane *lane)
{
	const struct recording *recording = decoder->plan.recording;
	if (!decoder->plan.timeless) {
		if (!lane->job && !load_job(decoder, lane))
			return false;
		uint64_t stamp = stamp_of_next_run(&decoder->plan, lane);
		lane->key = MAX(lane->key, stamp);
	} else if (!lane->job && (recording->timed || !recording->per_thread)) {
		lane->key = stream_next_chunk(&lane->stream)->until;
	}
	return true;
}

static bool start_lanes(struct decoder *decoder)
{
	size_t count = decoder->plan.streams.count;
	for (size_t i = 0; !decoder->plan.timeless && i < count; i++)
		stream_prefetch(&decoder->lanes[i].stream);
	for (size_t i = 0; i < count; i++) {
		if (!update_key(decoder, &decoder->lanes[i]))
			return false;
		heap_add(&decoder->heap, (struct heap_entry){decoder->lanes[i].key, i});
	}
	return true;
}

static bool pass_handed_run(struct decoder *decoder)
{
	if (!decoder->heap.count)
		return false;
	struct lane *lane = first_lane(decoder);
	bool ends_stream = decoder->handed->end == RUN_STREAM_END;
	if (decoder->handed->ends_batch) {
		job_release(lane->job);
		lane->job = NULL;
	}
	if (ends_stream) {
		heap_remove_first(&decoder->heap);
		decoder->earliest_stop = 0;
		return true;
	}
	if (!update_key(decoder, lane))
		return false;
	heap_update_first(&decoder->heap, lane->key);
	return true;
}

/* The run due now came before each lane's next one, and so before each one's AUX record. */
static uint64_t find_earliest_stop(const struct decoder *decoder)
{
	uint64_t earliest = UINT64_MAX;
	for (size_t i = 0; i < decoder->heap.count; i++) {
		const struct lane *lane = &decoder->lanes[decoder->heap.entries[i].index];
		earliest = MIN(earliest, lane->job->chunk->aux_span->time);
	}
	return earliest;
}

static uint64_t time_of_next_run(struct decoder *decoder, const struct lane *lane)
{
	const struct recording *recording = decoder->plan.recording;
	if (decoder->plan.trace_time)
		return lane->key;
	if (decoder->plan.timeless || !recording->timed)
		return lane->job->chunk->aux_span->time;
	if (!decoder->earliest_stop)
		decoder->earliest_stop = find_earliest_stop(decoder);
	return decoder->earliest_stop;
}

/* The first key at which another lane comes before this one, the first. */
static uint64_t key_of_rival(const struct decoder *decoder)
{
	const struct heap *heap = &decoder->heap;
	uint64_t key = UINT64_MAX;
	for (size_t i = 1; i < MIN(heap->count, 3); i++) {
		struct heap_entry rival = heap->entries[i];
		key = MIN(key, rival.key + (rival.index > heap->entries[0].index &&
					    rival.key < UINT64_MAX));
	}
	return key;
}

/* Passes the timestamps in the lane's next run that change nothing. True if there is another. */
static bool find_split(const struct decoder *decoder, struct lane *lane)
{
	const struct plan *plan = &decoder->plan;
	struct run *run = lane->run;
	if (plan->timeless)
		return false;
	uint64_t limit = key_of_rival(decoder);
	if (decoder->workers.splitting == SPLIT_AT_STAMPS ||
	    (decoder->workers.splitting == SPLIT_AT_TIMES && plan->trace_time)) {
		limit = MIN(limit, lane->key + 1);
	} else if (!plan->trace_time && lane->job->batch.latest_stamp < limit) {
		lane->key = MAX(lane->key, lane->job->batch.latest_stamp);
		return false;
	}
	for (; run->stamps; run->stamps--, lane->stamp++) {
		uint64_t key = lane->stamp->value;
		if (key && plan->trace_time)
			key = time_convert(&plan->recording->clock, key);
		if (key >= limit)
			return true;
		lane->key = MAX(lane->key, key);
	}
	return false;
}

/* The lane's next run, or its part before a timestamp that matters. */
static struct run *take_run(struct decoder *decoder, struct lane *lane)
{
	struct run *run = lane->run;
	if (!run->stamps || !find_split(decoder, lane)) {
		lane->stamp += run->stamps;
		lane->split = (struct stamp){0};
		return lane->run++;
	}
	struct stamp stamp = *lane->stamp++;
	struct run *part = &decoder->part;
	*part = (struct run){.ranges = run->ranges,
			     .count = stamp.ranges - lane->split.ranges,
			     .instructions = stamp.instructions - lane->split.instructions,
			     .thread_state = run->thread_state,
			     .versions = run->versions,
			     .exception_level = run->exception_level,
			     .uncertain = run->uncertain};
	run->ranges += part->count;
	run->count -= part->count;
	run->instructions -= part->instructions;
	run->time = stamp.value;
	run->stamps--;
	lane->split = stamp;
	return part;
}

static const struct run *next_run(struct decoder *decoder)
{
	if (decoder->outcome != DECODER_OK ||
	    !(decoder->handed ? pass_handed_run(decoder) : start_lanes(decoder)) ||
	    !decoder->heap.count)
		return NULL;
	struct lane *lane = first_lane(decoder);
	if (!lane->job && !load_job(decoder, lane))
		return NULL;

	const struct trace_chunk *chunk = lane->job->chunk;
	uint64_t time = time_of_next_run(decoder, lane);
	lane->time = MAX(lane->time, time);

	struct run *run = decoder->handed = take_run(decoder, lane);
	run->time = lane->time;
	run->stream = chunk->stream;
	run->cpu = chunk->unit->cpu;
	return run;
}

const struct run *decoder_next(struct decoder *decoder)
{
	const struct run *run = next_run(decoder);
	if (!run && decoder->outcome == DECODER_OK)
		workers_finish_preview(&decoder->workers);
	if (!run)
		opencsd_pool_drain(decoder->plan.opencsd);
	return run;
}

void decoder_split_runs(struct decoder *decoder, enum run_split splitting)
{
	decoder->workers.splitting = splitting;
}

unsigned decoder_preview(struct decoder *decoder, struct preview preview)
{
	decoder->workers.previews[decoder->workers.preview_count] = preview;
	for (size_t i = 0; i < decoder->plan.streams.count; i++)
		decoder->lanes[i].stream.previewed = true;
	return decoder->workers.preview_count++;
}

void *decoder_kept(const struct decoder *decoder, unsigned preview)
{
	return first_lane(decoder)->job->kept[preview];
}

void decoder_end_preview(struct decoder *decoder, unsigned preview)
{
	wait_for_jobs(decoder);
	struct preview *ended = &decoder->workers.previews[preview];
	*ended = (struct preview){.release = ended->release};
}

void decoder_warm_up(struct decoder *decoder, bool (*goes_on)(void *context), void *context)
{
	if (!decoder->is_warm)
		warm_up(&decoder->workers, goes_on, context);
	decoder->is_warm = true;
}

unsigned decoder_worker_count(const struct decoder *decoder)
{
	return pool_size(decoder->workers.pool);
}

struct job *decoder_hold(struct decoder *decoder)
{
	struct job *job = first_lane(decoder)->job;
	job->holders++;
	return job;
}

void decoder_release(struct job *job)
{
	job_release(job);
}

void decoder_fill_lazily(struct decoder *decoder)
{
	decoder->workers.fills_lazily = decoder->plan.options.engine != ENGINE_VERIFY;
}

void decoder_fill_held(struct job *job, const struct range *ranges, size_t count)
{
	if (job->unfilled)
		batch_fill(&job->batch, job->unfilled, (size_t)(ranges - job->batch.ranges.items),
			   count);
}

struct previewed_run decoder_held_run(const struct job *job, const struct range *ranges,
				      uint32_t count, size_t *hint)
{
	if (!job->unfilled)
		return (struct previewed_run){.ranges = (struct range *)ranges, .end = count};
	const struct batch *batch = &job->batch;
	uint32_t start = (uint32_t)(ranges - batch->ranges.items);
	const struct path_use *first = batch_use_at(batch, start, *hint);
	const struct path_use *end =
	    path_uses_from(first, batch->path_uses.items + batch->path_uses.count, start + count);
	*hint = (size_t)(end - batch->path_uses.items) - (end > first);
	return (struct previewed_run){.ranges = batch->ranges.items,
				      .start = start,
				      .end = start + count,
				      .uses = first,
				      .uses_end = end,
				      .store = job->unfilled};
}

void decoder_fill(struct decoder *decoder, const struct range *ranges, size_t count)
{
	decoder_fill_held(first_lane(decoder)->job, ranges, count);
}

const struct range *decoder_skip(struct decoder *decoder, const struct range *range, uint64_t limit,
				 uint64_t *passed)
{
	const struct batch *batch = &first_lane(decoder)->job->batch;
	range = batch->ranges.items +
		batch_skip(batch, (size_t)(range - batch->ranges.items), limit, passed);
	decoder_fill(decoder, range, 1);
	return range;
}

uint64_t decoder_moment(const struct decoder *decoder)
{
	const struct lane *lane = first_lane(decoder);
	return decoder->plan.recording->timed ? lane->time : lane->job->chunk->until;
}

uint64_t decoder_stamp(const struct decoder *decoder)
{
	return decoder->plan.timeless ? 0 : first_lane(decoder)->key;
}

const struct trace_unit *decoder_unit(const struct decoder *decoder)
{
	return first_lane(decoder)->job->chunk->unit;
}

void decoder_bounds(const struct decoder *decoder, uint64_t *since, uint64_t *until)
{
	const struct trace_chunk *chunk = first_lane(decoder)->job->chunk;
	*since = chunk->since;
	*until = chunk->until;
}

/* All that depends on the trace. The plan has only its recording, history, options and OpenCSD. */
static void open_trace(struct decoder *decoder)
{
	struct plan *plan = &decoder->plan;
	const struct recording *recording = plan->recording;
	const struct decoder_options *options = &plan->options;
	struct notes *notes = decoder->notes;
	struct pool *pool = decoder->workers.pool;
	plan_make(plan, pool);
	plan->guests_at_el1 = guest_runs_at_el1(plan);
	views_open(plan, notes);
	known_bugs_report(plan, notes);
	if (options->trust_stamps && plan->timeless && plan->chunks.count)
		notes_add(notes, "--itrace=T has no effect: no timestamps are decoded");
	if (!recording->timestamps && !recording->per_thread && !plan->aux_spans_are_turns &&
	    !recording->arm_snapshot && plan->streams.count > 1)
		notes_add(notes,
			  "the order of a thread's trace on different CPUs is unknown: "
			  "record with %s",
			  recording->simpleperf ? "--record-timestamp" : "cs_etm/timestamp/");
	accounts_open(&decoder->accounts, plan);

	decoder->lanes = memory_zeroed(plan->streams.count, sizeof *decoder->lanes);
	decoder->heap = heap_new(plan->streams.count);
	for (size_t i = 0; i < plan->streams.count; i++) {
		struct lane *lane = &decoder->lanes[i];
		stream_open(&lane->stream, &decoder->workers, plan->streams.items[i],
			    options->engine, true);
		if (options->engine == ENGINE_VERIFY)
			lane->verifier = verifier_new(&decoder->workers, plan->streams.items[i]);
	}
}

static struct decoder *open_decoder(const struct recording *recording,
				    const struct history *history,
				    const struct decoder_options *options, struct pool *pool,
				    struct notes *notes, struct error *err)
{
	if (options->engine >= ENGINE_OPENCSD && !opencsd_load(err))
		return NULL;
	struct decoder *decoder = memory_zeroed(1, sizeof *decoder);
	decoder->notes = notes;
	struct plan *plan = &decoder->plan;
	*plan = (struct plan){.recording = recording, .history = history, .options = *options};
	plan->opencsd = opencsd_pool_new(pool);
	workers_open(&decoder->workers, plan, pool);
	open_trace(decoder);
	return decoder;
}

struct decoder *decoder_new(const struct recording *recording, const struct history *history,
			    const struct decoder_options *options, struct pool *pool,
			    struct notes *notes, struct error *err)
{
	struct decoder *decoder = open_decoder(recording, history, options, pool, notes, err);
	if (!decoder)
		return NULL;
	decoder->workers.blocks = blocks_new();
	decoder->workers.paths = path_source_new(decoder->plan.total);
	if ((decoder->inference = inference_run(&decoder->plan, pool)))
		decoder->plan.open_sites = &decoder->inference->open_sites;
	return decoder;
}

const struct patch_summary *decoder_patch_summary(const struct decoder *decoder)
{
	return decoder->inference ? &decoder->inference->summary : NULL;
}

struct decoder *decoder_twin(const struct decoder *decoder, struct notes *notes, struct error *err)
{
	const struct plan *plan = &decoder->plan;
	struct decoder *twin = open_decoder(plan->recording, plan->history, &plan->options,
					    decoder->workers.pool, notes, err);
	if (!twin)
		return NULL;
	twin->is_twin = true;
	twin->plan.open_sites = plan->open_sites;
	twin->workers.blocks = decoder->workers.blocks;
	twin->workers.paths = decoder->workers.paths;
	return twin;
}

void decoder_drop_trace(struct decoder *decoder)
{
	struct plan *plan = &decoder->plan;
	for (size_t i = 0; i < decoder->plan.streams.count; i++) {
		job_release(decoder->lanes[i].job);
		verifier_free(decoder->lanes[i].verifier);
		stream_close(&decoder->lanes[i].stream);
	}
	free(decoder->lanes);
	heap_free(&decoder->heap);
	accounts_close(&decoder->accounts);
	views_free(plan);
	plan_free(plan);
	*decoder = (struct decoder){
	    .plan = {.recording = plan->recording,
		     .history = plan->history,
		     .options = plan->options,
		     .opencsd = plan->opencsd},
	    .is_twin = decoder->is_twin,
	    .inference = decoder->inference,
	    .workers = decoder->workers,
	    .notes = decoder->notes,
	};
}

bool decoder_restart(struct decoder *decoder)
{
	workers_drop_previews(&decoder->workers);
	decoder->workers.fills_lazily = false;
	decoder->workers.splitting = SPLIT_AT_TIMES;
	open_trace(decoder);
	/* Blocks of code that patched itself hold for one trace only. */
	return !decoder->inference &&
	       !(decoder->inference = inference_run(&decoder->plan, decoder->workers.pool));
}

void decoder_free(struct decoder *decoder)
{
	if (!decoder)
		return;
	decoder_drop_trace(decoder);
	opencsd_pool_free(decoder->plan.opencsd);
	workers_close(&decoder->workers);
	if (!decoder->is_twin) {
		path_source_free(decoder->workers.paths);
		blocks_free(decoder->workers.blocks);
		inference_free(decoder->inference);
	}
	free(decoder);
}

enum decoder_outcome decoder_outcome(const struct decoder *decoder, struct error *err)
{
	if (decoder->outcome != DECODER_OK)
		*err = decoder->error;
	return decoder->outcome;
}

const struct ledger *decoder_ledger(struct decoder *decoder)
{
	return accounts_ledger(&decoder->accounts);
}

uint32_t decoder_stream_count(const struct decoder *decoder)
{
	return (uint32_t)decoder->plan.streams.count;
}

bool decoder_has_time(const struct decoder *decoder)
{
	const struct plan *plan = &decoder->plan;
	return plan->recording->arm_snapshot ? plan->trace_time : !plan->timeless;
}

bool decoder_has_trace_time(const struct decoder *decoder)
{
	return decoder->plan.trace_time;
}

bool decoder_has_kernel_stamps(const struct decoder *decoder)
{
	return decoder->plan.kernel_stamps;
}

enum tid_source decoder_tid_source(const struct decoder *decoder)
{
	return decoder->plan.tid_source;
}

bool decoder_has_cycles(const struct decoder *decoder)
{
	vec_each (stream, &decoder->plan.streams)
		if (unit_counts_cycles(stream->items->unit))
			return true;
	return false;
}
