#include "analysis/samples/sampler.h"

#include "analysis/fault.h"
#include "analysis/samples/addresses.h"
#include "analysis/samples/recorded.h"
#include "analysis/stacks/final_faults.h"

/* What one stream carries from run to run. */
struct stream_state {
	struct range last;                       /* no block after a gap */
	const struct thread_state *thread_state; /* of last */
	int cpu;
	enum run_end exception; /* RUN_CONTINUES if none came after last */
	uint8_t exception_number;
	uint32_t call_depth; /* of last, if asked for */

	uint64_t uncounted; /* instructions since the last instruction sample */

	/* Branches go on the stack only when it is read, or when their batch ends. */
	struct branch_stack stack;
	const struct range *unstacked, *newest; /* in the current batch; or NULL */

	uint64_t instructions;                 /* since the last cycle count */
	uint64_t ipc_instructions, ipc_cycles; /* counted, and on no sample yet */

	struct address_finder addresses;
};

struct sampler {
	const struct sampling *sampling;
	struct itrace itrace; /* skip counts down */
	struct sample_sink *sink;
	struct stream_state *streams;
	struct callstacks *callstacks; /* or NULL */
	struct recorded recorded;
	struct branch *branches;
	struct location *callchain;
	uint32_t wanted_flags; /* a branch sample needs one of them; 0 for none */
	bool lazy;             /* ranges must be asked for: see decoder_fill_lazily */
	bool stopped;
};

static void emit(struct sampler *sampler, struct stream_state *stream, struct sample *sample)
{
	if (sampler->itrace.skip) {
		sampler->itrace.skip--;
		return;
	}
	if (sampler->sampling->ipc) {
		sample->ipc_instructions = stream->ipc_instructions;
		sample->ipc_cycles = stream->ipc_cycles;
		stream->ipc_instructions = stream->ipc_cycles = 0;
	}
	sampler->stopped = sampler->stopped || !sampler->sink->sample(sampler->sink, sample);
}

static struct sample sample_at(const struct stream_state *stream, enum sample_kind kind,
			       uint64_t time)
{
	return (struct sample){.kind = kind,
			       .thread_state = stream->thread_state,
			       .cpu = stream->cpu,
			       .time = time,
			       .period = 1};
}

static uint32_t leaving_flags(const struct stream_state *stream, const struct range *next)
{
	if (stream->exception == RUN_EXCEPTION)
		return branch_exception_flags(&stream->last, stream->exception_number);
	if (stream->exception == RUN_EXCEPTION_RETURN)
		return branch_exception_return_flags(next);
	return branch_flags(&stream->last, next);
}

static uint32_t call_depth(const struct sampler *sampler, const struct stream_state *stream)
{
	return sampler->sampling->call_depths
		   ? callstacks_depth(sampler->callstacks, stream->thread_state, stream->cpu)
		   : 0;
}

/* The stacks have taken the branch already. */
static void emit_if_wanted(struct sampler *sampler, struct stream_state *stream,
			   struct sample *branch)
{
	bool leaves = branch->flags & (FLAG_RETURN | FLAG_TRACE_END);
	branch->call_depth = leaves ? stream->call_depth : call_depth(sampler, stream);
	if (branch->flags & sampler->wanted_flags)
		emit(sampler, stream, branch);
}

/* From the stream's last range to `next`, which is NULL for a gap. */
static void emit_branch(struct sampler *sampler, struct stream_state *stream,
			const struct range *next, uint64_t time)
{
	if (!sampler->wanted_flags)
		return;
	struct sample sample = sample_at(stream, SAMPLE_BRANCH, time);
	branch_describe(&sample, &stream->last, next);
	sample.flags = leaving_flags(stream, next) | FLAG_BRANCH | (next ? 0 : FLAG_TRACE_END);
	emit_if_wanted(sampler, stream, &sample);
}

static void emit_trace_begin(struct sampler *sampler, struct stream_state *stream,
			     const struct run *run, const struct range *first)
{
	stream->thread_state = run->thread_state;
	stream->cpu = run->cpu;
	struct sample sample = sample_at(stream, SAMPLE_BRANCH, run->time);
	sample.target = range_location(first, 0);
	sample.flags = FLAG_BRANCH | FLAG_TRACE_BEGIN;
	emit_if_wanted(sampler, stream, &sample);
}

static void fill(const struct sampler *sampler, const struct range *ranges, size_t count)
{
	if (sampler->lazy)
		decoder_fill(sampler->sampling->session->decoder, ranges, count);
}

/* Fills in ranges back from the last, until they hold that many branches. */
static void fill_branches(const struct sampler *sampler, const struct range *first,
			  const struct range *last, uint32_t branches)
{
	for (size_t found = 0; last > first && found < branches;) {
		const struct range *from =
		    last - MIN((size_t)(last - first), 2 * (branches - found));
		fill(sampler, from, (size_t)(last - from));
		while (last > from)
			found += range_taken(--last);
	}
}

/* The range must be filled in. */
static void stack_branches(const struct sampler *sampler, struct stream_state *stream,
			   const struct range *up_to)
{
	if (!stream->unstacked)
		return;
	if (sampler->lazy)
		fill_branches(sampler, stream->unstacked, up_to, stream->stack.size);
	branch_stack_push_all(&stream->stack, stream->unstacked, up_to);
	stream->unstacked = up_to;
}

static void emit_instruction(struct sampler *sampler, struct stream_state *stream,
			     struct sample *sample)
{
	sample->branches = sampler->branches;
	sample->branch_count = branch_stack_copy(&stream->stack, sampler->branches);
	uint32_t depth = sampler->itrace.callchain_size;
	if (depth) {
		sampler->callchain[0] = sample->ip;
		sample->callchain = sampler->callchain;
		sample->callchain_depth =
		    1 + callstacks_chain(sampler->callstacks, stream->thread_state, stream->cpu,
					 sampler->callchain + 1, depth - 1);
	}
	emit(sampler, stream, sample);
}

static uint32_t skip_instructions(const struct block *block, uint32_t distance, uint64_t count)
{
	if (block->isa != ISA_T32)
		distance += 4 * (uint32_t)count;
	for (; block->isa == ISA_T32 && count && distance < block->size - block->last_size; count--)
		distance += block_instruction_size(block, distance);
	return MIN(distance, block->size - block->last_size);
}

static void count_instructions(struct sampler *sampler, struct stream_state *stream,
			       const struct range *range, uint64_t time)
{
	uint64_t period = sampler->itrace.period, left = range->block->instructions;
	uint32_t distance = 0;
	for (bool first = true; left >= period - stream->uncounted; first = false) {
		uint64_t step = period - stream->uncounted;
		distance = skip_instructions(range->block, distance, step - first);
		left -= step;
		stream->uncounted = 0;

		struct sample sample = sample_at(stream, SAMPLE_INSTRUCTION, time);
		sample.period = period;
		branch_describe_instruction(&sample, range, distance);
		stack_branches(sampler, stream, range);
		emit_instruction(sampler, stream, &sample);
	}
	stream->uncounted += left;
}

static void move_to(struct stream_state *stream, const struct run *run, const struct range *range)
{
	stream->last = *range;
	stream->thread_state = run->thread_state;
	stream->cpu = run->cpu;
	stream->exception = RUN_CONTINUES;
}

static bool branches_away(const struct stream_state *stream)
{
	return stream->last.block &&
	       (range_taken(&stream->last) || stream->exception != RUN_CONTINUES);
}

/* Takes the step from the stream's last range to this one. */
static void arrive(struct sampler *sampler, struct stream_state *stream, const struct run *run,
		   const struct range *range)
{
	bool branched = branches_away(stream);
	if (sampler->callstacks)
		callstacks_enter_range(sampler->callstacks, run, range);
	if (!stream->last.block)
		emit_trace_begin(sampler, stream, run, range);
	else if (branched)
		emit_branch(sampler, stream, range, run->time);
	if (branched && !stream->unstacked)
		branch_stack_push(&stream->stack, &stream->last, range);
	if (branched && sampler->itrace.added_branch_stack_size)
		branch_stack_push(recorded_branch_stack(&sampler->recorded, stream->thread_state),
				  &stream->last, range);
	if (!stream->unstacked)
		stream->unstacked = range;
	move_to(stream, run, range);
	stream->call_depth = call_depth(sampler, stream);
}

static void take_each_range(struct sampler *sampler, struct stream_state *stream,
			    const struct run *run)
{
	for (const struct range *range = run->ranges; range < run->ranges + run->count; range++) {
		arrive(sampler, stream, run, range);
		if (sampler->recorded.by_place)
			recorded_step(&sampler->recorded, run);
		if (sampler->itrace.period)
			count_instructions(sampler, stream, range, run->time);
	}
}

/* Brings `last` up to the end of the stream's runs so far. */
static void catch_up(const struct sampler *sampler, struct stream_state *stream)
{
	if (stream->unstacked) {
		fill(sampler, stream->newest, 1);
		stream->last = *stream->newest;
	}
}

/* Takes the step into the run. It reads no range unless that step can make a sample. */
static void enter_run(struct sampler *sampler, struct stream_state *stream, const struct run *run)
{
	if (stream->unstacked && !sampler->wanted_flags) {
		stream->thread_state = run->thread_state;
		stream->cpu = run->cpu;
		return;
	}
	catch_up(sampler, stream);
	fill(sampler, run->ranges, 1);
	arrive(sampler, stream, run, run->ranges);
}

/* Most runs hold no instruction sample, and their ranges need not be read at all. */
static void take_sparsely(struct sampler *sampler, struct stream_state *stream,
			  const struct run *run)
{
	enter_run(sampler, stream, run);
	uint64_t period = sampler->itrace.period, left = run->instructions;
	if (!period)
		return;
	for (const struct range *range = run->ranges; left >= period - stream->uncounted; range++) {
		uint64_t passed = 0;
		if (sampler->lazy)
			range = decoder_skip(sampler->sampling->session->decoder, range,
					     period - stream->uncounted, &passed);
		stream->uncounted += passed;
		left -= passed + range->block->instructions;
		count_instructions(sampler, stream, range, run->time);
	}
	stream->uncounted += left;
}

static void take_whole(struct sampler *sampler, struct stream_state *stream, const struct run *run)
{
	struct run whole = *run;
	if (sampler->wanted_flags && stream->unstacked &&
	    stream->thread_state == run->thread_state) {
		whole.ranges--; /* the last run's branch into this one */
		whole.count++;
		stream->cpu = run->cpu;
	} else {
		enter_run(sampler, stream, run);
	}
	enum sample_kind kind = sampler->wanted_flags ? SAMPLE_BRANCH : SAMPLE_INSTRUCTION;
	sampler->stopped =
	    sampler->stopped || !sampler->sink->whole_run(sampler->sink, &whole, kind);
}

static bool follows_each_range(const struct sampler *sampler)
{
	return sampler->callstacks || sampler->itrace.added_branch_stack_size;
}

static bool takes_whole_runs(const struct sampler *sampler)
{
	const struct itrace *itrace = &sampler->itrace;
	bool all_of_one_kind = sampler->wanted_flags
				   ? sampler->wanted_flags == FLAG_BRANCH && !itrace->period
				   : itrace->period == 1 && !itrace->branch_stack_size;
	return !follows_each_range(sampler) && all_of_one_kind && sampler->sink->whole_run &&
	       !itrace->skip && !sampler->sampling->ipc;
}

/* Whether so few ranges are read that it pays to fill them in on this thread. */
static bool reads_few_ranges(const struct sampler *sampler)
{
	enum {
		LEAST_PERIOD = 20000
	};
	if (sampler->sampling->stop_at || follows_each_range(sampler))
		return false;
	if (takes_whole_runs(sampler))
		return sampler->sink->fills_ranges;
	return !sampler->wanted_flags &&
	       (!sampler->itrace.period || sampler->itrace.period >= LEAST_PERIOD);
}

static void take_ranges(struct sampler *sampler, struct stream_state *stream, const struct run *run)
{
	if (takes_whole_runs(sampler))
		take_whole(sampler, stream, run);
	else if (follows_each_range(sampler) || sampler->wanted_flags)
		take_each_range(sampler, stream, run);
	else
		take_sparsely(sampler, stream, run);
	stream->newest = &run->ranges[run->count - 1];
}

/* With a branch stack, perf samples the last instruction so that no branch goes unreported. */
static void flush_branch_stack(struct sampler *sampler, struct stream_state *stream, uint32_t flags,
			       uint64_t time)
{
	if (!sampler->itrace.period || !sampler->itrace.branch_stack_size)
		return;
	struct sample sample = sample_at(stream, SAMPLE_INSTRUCTION, time);
	branch_describe(&sample, &stream->last, NULL);
	sample.flags = leaving_flags(stream, NULL) | flags;
	sample.period = stream->uncounted;
	stream->uncounted = 0;
	emit_instruction(sampler, stream, &sample);
}

static void take_gap(struct sampler *sampler, struct stream_state *stream, const struct run *run)
{
	bool timeless = !decoder_has_time(sampler->sampling->session->decoder);
	if (run->end == RUN_STREAM_END || (run->end == RUN_AUX_SPAN_END && timeless))
		flush_branch_stack(sampler, stream, 0, run->time);
	if (run->end != RUN_STREAM_END || sampler->sampling->ends_streams) {
		flush_branch_stack(sampler, stream, FLAG_BRANCH | FLAG_TRACE_END, run->time);
		emit_branch(sampler, stream, NULL, run->time);
	}
	stream->last.block = NULL;
	stream->stack.count = 0;
}

static void emit_error(struct sampler *sampler, const struct run *run)
{
	struct sample sample = {.kind = SAMPLE_ERROR,
				.thread_state = run->thread_state,
				.cpu = run->cpu,
				.time = run->time,
				.ip.address = run->address,
				.loss = run->detail};
	sampler->stopped = sampler->stopped || !sampler->sink->sample(sampler->sink, &sample);
}

static void emit_address(struct sampler *sampler, const struct run *run)
{
	struct sample sample;
	if (address_finder_take(&sampler->streams[run->stream].addresses, run,
				sampler->sampling->session->history, &sample))
		sampler->stopped =
		    sampler->stopped || !sampler->sink->sample(sampler->sink, &sample);
}

static void emit_branch_to_fault(struct sampler *sampler, struct stream_state *stream,
				 const struct run *run)
{
	struct location target;
	if (!stream->last.block || !range_taken(&stream->last) ||
	    stream->exception != RUN_CONTINUES ||
	    !fault_find(fault_finder_of(sampler->sampling->session), run, &target))
		return;
	struct sample sample = sample_at(stream, SAMPLE_BRANCH, run->time);
	branch_describe(&sample, &stream->last, NULL);
	sample.target = target;
	emit_if_wanted(sampler, stream, &sample);
}

static void take_run(struct sampler *sampler, const struct run *run)
{
	struct stream_state *stream = &sampler->streams[run->stream];
	if (run->count)
		take_ranges(sampler, stream, run);
	stream->instructions += run->instructions;
	if (run->cycles) {
		stream->ipc_instructions += stream->instructions;
		stream->ipc_cycles += run->cycles;
		stream->instructions = 0;
	}
	if (run->end == RUN_CONTINUES && !run->ends_batch)
		return;

	catch_up(sampler, stream);
	stack_branches(sampler, stream, stream->newest);
	stream->unstacked = NULL;
	if (sampler->callstacks)
		callstacks_end_run(sampler->callstacks, run);
	if (sampler->sampling->shows_faulting_targets)
		emit_branch_to_fault(sampler, stream, run);
	if (run->end == RUN_EXCEPTION && sampler->recorded.by_place)
		recorded_step(&sampler->recorded, run);
	if (run->end == RUN_EXCEPTION || run->end == RUN_EXCEPTION_RETURN) {
		stream->exception = run->end;
		stream->exception_number = run->detail;
	} else if (run_end_is_gap(run->end) && stream->last.block) {
		take_gap(sampler, stream, run);
	}
	if (run->end == RUN_LOSS && sampler->itrace.errors)
		emit_error(sampler, run);
}

static uint32_t wanted_flags(const struct itrace *itrace)
{
	if (!itrace->only_calls && !itrace->only_returns)
		return itrace->branches ? FLAG_BRANCH : 0;
	return (itrace->only_calls ? FLAG_CALL : 0U) | (itrace->only_returns ? FLAG_RETURN : 0U) |
	       FLAG_TRACE_BEGIN | FLAG_TRACE_END;
}

struct sampler *sampler_new(const struct sampling *sampling, struct sample_sink *sink)
{
	const struct itrace *itrace = &sampling->itrace;
	uint32_t stream_count = decoder_stream_count(sampling->session->decoder);
	struct sampler *sampler = memory_zeroed(1, sizeof *sampler);
	*sampler = (struct sampler){
	    .sampling = sampling,
	    .itrace = *itrace,
	    .sink = sink,
	    .streams = memory_zeroed(stream_count, sizeof(struct stream_state)),
	    .callstacks =
		itrace->callchain_size || itrace->added_callchain_size || sampling->call_depths
		    ? callstacks_new(NULL, NULL, fault_finder_of(sampling->session),
				     sampling->session->notes)
		    : NULL,
	    .branches = memory_zeroed(itrace->branch_stack_size, sizeof(struct branch)),
	    .callchain = memory_zeroed(itrace->callchain_size, sizeof(struct location)),
	    .wanted_flags = wanted_flags(itrace)};
	for (uint32_t i = 0; i < stream_count; i++)
		sampler->streams[i].stack.size = itrace->branch_stack_size;
	sampler->lazy = reads_few_ranges(sampler);
	if (sampler->lazy)
		decoder_fill_lazily(sampling->session->decoder);
	recorded_open(&sampler->recorded, sampling, sink, sampler->callstacks);
	return sampler;
}

bool sampler_step(struct sampler *sampler)
{
	const struct sampling *sampling = sampler->sampling;
	struct decoder *decoder = sampling->session->decoder;
	const struct run *run = stop_at_next(sampling->stop_at, decoder);
	if (run) {
		if (sampler->recorded.next_moment != MOMENT_LAST)
			sampler->stopped =
			    !recorded_pass(&sampler->recorded, decoder_moment(decoder));
		if (sampling->faults)
			fault_watch_take(sampling->faults, decoder, run);
		take_run(sampler, run);
		if (sampler->itrace.addresses)
			emit_address(sampler, run);
	} else if (!stop_at_hit(sampling->stop_at)) {
		sampler->stopped = !recorded_pass(&sampler->recorded, MOMENT_LAST);
	}
	return run && !sampler->stopped;
}

void sampler_free(struct sampler *sampler)
{
	if (!sampler)
		return;
	recorded_close(&sampler->recorded);
	for (uint32_t i = 0; i < decoder_stream_count(sampler->sampling->session->decoder); i++)
		free(sampler->streams[i].stack.entries);
	free(sampler->streams);
	free(sampler->branches);
	free(sampler->callchain);
	callstacks_free(sampler->callstacks);
	free(sampler);
}

bool sampler_run(const struct sampling *sampling, struct sample_sink *sink)
{
	struct sampler *sampler = sampler_new(sampling, sink);
	while (sampler_step(sampler))
		continue;
	bool stopped = sampler->stopped;
	sampler_free(sampler);
	return !stopped;
}
