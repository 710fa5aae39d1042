/* A pass over the trace, as batches of flat records. */
#include "api/handle.h"

#include "decoder/restart.h"

/* A batch ends once it has this many of a kind: enough to hide Python's cost for each call. */
enum {
	BATCH_RUNS = 4096,
	BATCH_RANGES = 8192,
	BATCH_SAMPLES = 4096,
	BATCH_LOCATIONS = 16384,
};

#define SAME(public, own)                                                                          \
	_Static_assert((int)(public) == (int)(own), #own " is handed over as it is")
SAME(ETM_ISA_A32, ISA_A32);
SAME(ETM_ISA_T32, ISA_T32);
SAME(ETM_WAYPOINT_BARRIER, WAYPOINT_BARRIER);
SAME(ETM_WAYPOINT_JUMP, WAYPOINT_JUMP);
SAME(ETM_WAYPOINT_CALL, WAYPOINT_CALL);
SAME(ETM_WAYPOINT_INDIRECT_JUMP, WAYPOINT_INDIRECT_JUMP);
SAME(ETM_WAYPOINT_INDIRECT_CALL, WAYPOINT_INDIRECT_CALL);
SAME(ETM_WAYPOINT_RETURN, WAYPOINT_RETURN);
SAME(ETM_WAYPOINT_EXCEPTION_RETURN, WAYPOINT_EXCEPTION_RETURN);
SAME(ETM_SAMPLE_INSTRUCTION, SAMPLE_INSTRUCTION);
SAME(ETM_SAMPLE_LOSS, SAMPLE_ERROR);
SAME(ETM_SAMPLE_RECORDED, SAMPLE_RECORDED);

struct batch_store {
	struct etm_batch batch; /* first, so that a pointer to it is one to the store */
	VEC(struct etm_run) runs;
	VEC(struct etm_range) ranges;
	VEC(struct etm_sample) samples;
	VEC(struct etm_location) locations;
};

static bool is_full(const struct batch_store *store)
{
	return store->runs.count >= BATCH_RUNS || store->ranges.count >= BATCH_RANGES ||
	       store->samples.count >= BATCH_SAMPLES || store->locations.count >= BATCH_LOCATIONS;
}

static void add_ranges(struct batch_store *store, const struct range *ranges, uint32_t count)
{
	vec_reserve(&store->ranges, count);
	struct etm_range *out = store->ranges.items + store->ranges.count;
	store->ranges.count += count;
	const struct image *image = NULL;
	uint32_t binary = ETM_NO_INDEX;
	for (const struct range *range = ranges; range < ranges + count; range++) {
		const struct block *block = range->block;
		if (block->image != image) {
			image = block->image;
			binary = handle_binary_index(image);
		}
		*out++ =
		    (struct etm_range){range_start(range), block->offset,       binary,
				       block->size,        block->instructions, block->kind,
				       block->isa,         block->last_size,    range_taken(range)};
	}
}

/* Counts those that the filter keeps, in place of all the run's. */
static void add_kept_ranges(const struct etm_recording *recording, const struct run *run,
			    struct etm_run *out)
{
	out->range_count = 0;
	out->instructions = 0;
	for (const struct range *range = run->ranges; range < run->ranges + run->count; range++) {
		struct location start = range_location(range, 0);
		if (!filter_keeps_code(recording->session.filter, &start))
			continue;
		out->range_count++;
		out->instructions += range->block->instructions;
		if (recording->pass.records == ETM_RANGES)
			add_ranges(recording->pass.filling, range, 1);
	}
}

static void describe_end(const struct run *run, struct etm_run *out)
{
	if (run->end == RUN_EXCEPTION) {
		out->end = ETM_END_EXCEPTION;
		out->code = run->detail;
		out->address = run->address;
	} else if (run->end == RUN_LOSS) {
		out->end = ETM_END_LOSS;
		out->code = handle_loss_code(run->detail);
		out->address = run->address;
	} else if (run_end_is_gap(run->end)) {
		out->end = ETM_END_GAP;
	}
}

static bool add_next_run(struct etm_recording *recording)
{
	const struct filter *filter = recording->session.filter;
	struct batch_store *store = recording->pass.filling;
	const struct run *run = decoder_next(recording->session.decoder);
	if (!run || !filter_keeps_context(filter, run->thread_state, run->cpu, run->time))
		return run;
	struct etm_run out = {
	    .time = run->time,
	    .moment = run->versions.first,
	    .instructions = run->instructions,
	    .first_range = (uint32_t)store->ranges.count,
	    .range_count = run->count,
	    .cycles = run->cycles,
	    .thread = handle_thread_index(recording, run->thread_state),
	    .stream = run->stream,
	    .pid = run->thread_state->pid,
	    .tid = run->thread_state->tid,
	    .cpu = run->cpu,
	    .flags = run->uncertain ? ETM_RUN_UNCERTAIN_THREAD : 0,
	    .exception_level = run->exception_level,
	};
	describe_end(run, &out);
	if (filter_selects_code(filter))
		add_kept_ranges(recording, run, &out);
	else if (recording->pass.records == ETM_RANGES && run->count)
		add_ranges(store, run->ranges, run->count);
	if (out.range_count || out.end != ETM_END_CONTINUES || out.cycles)
		vec_push(&store->runs, out);
	return true;
}

static void add_stacks(struct batch_store *store, const struct sample *sample,
		       struct etm_sample *out)
{
	out->first_frame = (uint32_t)store->locations.count;
	out->frame_count = sample->callchain_depth;
	for (uint32_t i = 0; i < sample->callchain_depth; i++)
		vec_push(&store->locations, handle_location(sample->callchain[i]));
	out->first_branch = (uint32_t)store->locations.count;
	out->branch_count = sample->branch_count;
	for (uint32_t i = 0; i < sample->branch_count; i++) {
		vec_push(&store->locations, handle_location(sample->branches[i].from));
		vec_push(&store->locations, handle_location(sample->branches[i].to));
	}
}

static bool add_sample(struct sample_sink *sink, const struct sample *sample)
{
	struct etm_recording *recording =
	    (void *)((char *)sink - offsetof(struct etm_recording, pass.sink));
	const struct session *session = &recording->session;
	if (!sample_passes_filter(sample, session->filter))
		return true;
	const struct event *event = sample->event;
	struct etm_location at = handle_location(sample->ip),
			    target = handle_location(sample->target);
	struct etm_sample out = {
	    .time = sample->time,
	    .period = sample->period,
	    .address = at.address,
	    .offset = at.offset,
	    .binary = at.binary,
	    .target_address = target.address,
	    .target_offset = target.offset,
	    .target_binary = target.binary,
	    .thread = handle_thread_index(recording, sample->thread_state),
	    .pid = event ? event->pid : sample->thread_state->pid,
	    .tid = event ? event->tid : sample->thread_state->tid,
	    .cpu = sample->cpu,
	    .flags = sample->flags,
	    .event = event ? (uint32_t)(event->evsel - session->recording->evsels) : ETM_NO_INDEX,
	    .code = sample->kind == SAMPLE_ERROR ? handle_loss_code(sample->loss) : 0,
	    .kind = (uint8_t)sample->kind,
	    .isa = (uint8_t)sample->isa,
	    .instruction_size = (uint32_t)sample->instruction.size,
	};
	add_stacks(recording->pass.filling, sample, &out);
	vec_push(&recording->pass.filling->samples, out);
	return true;
}

static int start(struct etm_recording *recording, enum etm_records records,
		 const struct bytes *trace)
{
	struct session *session = &recording->session;
	struct pass *pass = &recording->pass;
	struct error err;
	sampler_free(pass->sampler);
	*pass = (struct pass){0};
	if (trace && session->decoder)
		decoder_drop_trace(
		    session->decoder); /* even a failure lets go of the last buffer */
	if (records < ETM_RUNS || records > ETM_SAMPLES)
		return handle_fail(ETM_ERROR_USAGE,
				   "%d is none of ETM_RUNS, ETM_RANGES and ETM_SAMPLES",
				   (int)records);
	struct itrace itrace = recording->options.itrace;
	if (records == ETM_SAMPLES && !itrace_settle(&itrace, &err))
		return handle_fail(ETM_ERROR_USAGE, "%s", err.message);

	bool needs_trace = records != ETM_SAMPLES || !session->recording->sample_count ||
			   session->recording->other_trace;
	bool started = trace ? session_decode_buffer(session, *trace, &err)
			     : (!needs_trace || session_need_trace(session, &err)) &&
				   session_decode(session, NULL, NULL, &err);
	if (!started)
		return handle_fail(ETM_ERROR_INPUT, "%s", err.message);
	pass->records = records;
	if (records == ETM_RUNS && !filter_selects_code(session->filter))
		decoder_fill_lazily(session->decoder);
	if (records == ETM_SAMPLES) {
		pass->sink.sample = add_sample;
		pass->sampling = (struct sampling){
		    .session = session, .itrace = itrace, .event_kinds = 1U << EVENT_SAMPLE};
		pass->sampler = sampler_new(&pass->sampling, &pass->sink);
	}
	return ETM_OK;
}

int etm_start(struct etm_recording *recording, enum etm_records records)
{
	HANDLE_ENTER(recording, recording);
	if (recording->from_memory)
		return handle_fail(ETM_ERROR_USAGE,
				   "a recording from etm_open_memory needs etm_start_buffer");
	return start(recording, records, NULL);
}

int etm_start_buffer(struct etm_recording *recording, enum etm_records records, const void *trace,
		     size_t size)
{
	HANDLE_ENTER(recording, recording);
	if (size && !trace)
		return handle_fail(ETM_ERROR_USAGE, "etm_start_buffer: trace is NULL");
	if (!recording->from_memory)
		return handle_fail(ETM_ERROR_USAGE,
				   "etm_start_buffer needs a recording from etm_open_memory");
	return start(recording, records, &(struct bytes){trace, size});
}

static int status_at_end(const struct session *session)
{
	struct error err;
	if (decoder_outcome(session->decoder, &err) != DECODER_OK)
		return handle_fail(ETM_ERROR_DECODE, "%s", err.message);
	const struct ledger *ledger = decoder_ledger(session->decoder);
	if (session->options->strict && (ledger->loss_count || ledger->unsaved))
		return handle_fail(ETM_ERROR_DECODE, "--strict: trace was lost");
	return ETM_NONE;
}

int etm_next(struct etm_recording *recording, struct etm_batch **batch)
{
	HANDLE_ENTER(recording, batch);
	struct pass *pass = &recording->pass;
	if (!pass->records)
		return handle_fail(ETM_ERROR_USAGE, "etm_next: decoding has not been started");
	struct batch_store *store = pass->filling =
	    *batch ? (struct batch_store *)*batch : memory_zeroed(1, sizeof *store);
	store->runs.count = store->ranges.count = store->samples.count = store->locations.count = 0;
	while (!pass->ended && !is_full(store))
		pass->ended =
		    !(pass->sampler ? sampler_step(pass->sampler) : add_next_run(recording));
	store->batch =
	    (struct etm_batch){store->runs.items,      store->runs.count,     store->ranges.items,
			       store->ranges.count,    store->samples.items,  store->samples.count,
			       store->locations.items, store->locations.count};
	*batch = &store->batch;
	return store->runs.count || store->samples.count ? ETM_OK
							 : status_at_end(&recording->session);
}

void etm_batch_free(struct etm_batch *batch)
{
	struct batch_store *store = (struct batch_store *)batch;
	if (!store)
		return;
	vec_free(&store->runs);
	vec_free(&store->ranges);
	vec_free(&store->samples);
	vec_free(&store->locations);
	free(store);
}
