#include "analysis/samples/sampler.h"

#include "analysis/fault.h"
#include "analysis/samples/recorded.h"

/* What one stream carries from run to run. */
struct trail {
	struct range last;                       /* no block after a gap */
	const struct thread_state *thread_state; /* of last */
	int cpu;
	enum run_end exception; /* RUN_CONTINUES if none came after last */
	uint8_t exception_number;

	uint64_t uncounted; /* instructions since the last instruction sample */

	/* Branches go on the stack only when it is read, or when their batch ends. */
	struct branch_stack stack;
	const struct range *unstacked, *newest; /* in the current batch; or NULL */

	uint64_t instructions;                 /* since the last cycle count */
	uint64_t ipc_instructions, ipc_cycles; /* counted, and on no sample yet */
};

struct sampler {
	const struct sampling *sampling;
	struct itrace itrace; /* skip counts down */
	struct sample_sink *sink;
	struct trail *trails;
	struct callstacks *callstacks; /* or NULL */
	struct recorded recorded;
	struct branch *branches;
	struct location *callchain;
	uint32_t wanted_flags; /* a branch sample needs one of them; 0 for none */
	bool stopped;
};

static void emit(struct sampler *sampler, struct trail *trail, struct sample *sample)
{
	if (sampler->itrace.skip) {
		sampler->itrace.skip--;
		return;
	}
	if (sampler->sampling->ipc) {
		sample->ipc_instructions = trail->ipc_instructions;
		sample->ipc_cycles = trail->ipc_cycles;
		trail->ipc_instructions = trail->ipc_cycles = 0;
	}
	sampler->stopped = sampler->stopped || !sampler->sink->sample(sampler->sink, sample);
}

static struct sample sample_at(const struct trail *trail, enum sample_kind kind, uint64_t time)
{
	return (struct sample){.kind = kind,
			       .thread_state = trail->thread_state,
			       .cpu = trail->cpu,
			       .time = time,
			       .period = 1};
}

static uint32_t leaving_flags(const struct trail *trail, const struct range *next)
{
	if (trail->exception == RUN_EXCEPTION)
		return branch_exception_flags(&trail->last, trail->exception_number);
	if (trail->exception == RUN_EXCEPTION_RETURN)
		return branch_exception_return_flags(next);
	return branch_flags(&trail->last, next);
}

static void emit_if_wanted(struct sampler *sampler, struct trail *trail, struct sample *branch)
{
	if (branch->flags & sampler->wanted_flags)
		emit(sampler, trail, branch);
}

/* From the trail's last range to `next`, which is NULL for a gap. */
static void emit_branch(struct sampler *sampler, struct trail *trail, const struct range *next,
			uint64_t time)
{
	if (!sampler->wanted_flags)
		return;
	struct sample sample = sample_at(trail, SAMPLE_BRANCH, time);
	branch_describe(&sample, &trail->last, next);
	sample.flags = leaving_flags(trail, next) | FLAG_BRANCH | (next ? 0 : FLAG_TRACE_END);
	emit_if_wanted(sampler, trail, &sample);
}

static void emit_trace_begin(struct sampler *sampler, struct trail *trail, const struct run *run,
			     const struct range *first)
{
	trail->thread_state = run->thread_state;
	trail->cpu = run->cpu;
	struct sample sample = sample_at(trail, SAMPLE_BRANCH, run->time);
	sample.target = range_location(first, 0);
	sample.flags = FLAG_BRANCH | FLAG_TRACE_BEGIN;
	emit_if_wanted(sampler, trail, &sample);
}

static void stack_branches(struct trail *trail, const struct range *up_to)
{
	if (trail->unstacked) {
		branch_stack_push_all(&trail->stack, trail->unstacked, up_to);
		trail->unstacked = up_to;
	}
}

static void emit_instruction(struct sampler *sampler, struct trail *trail, struct sample *sample)
{
	sample->branches = sampler->branches;
	sample->branch_count = branch_stack_copy(&trail->stack, sampler->branches);
	uint32_t depth = sampler->itrace.callchain_size;
	if (depth) {
		sampler->callchain[0] = sample->ip;
		sample->callchain = sampler->callchain;
		sample->callchain_depth =
		    1 + callstacks_chain(sampler->callstacks, trail->thread_state, trail->cpu,
					 sampler->callchain + 1, depth - 1);
	}
	emit(sampler, trail, sample);
}

static uint32_t skip_instructions(const struct block *block, uint32_t distance, uint64_t count)
{
	if (block->isa != ISA_T32)
		distance += 4 * (uint32_t)count;
	for (; block->isa == ISA_T32 && count && distance < block->size - block->last_size; count--)
		distance += block_instruction_size(block, distance);
	return MIN(distance, block->size - block->last_size);
}

static void count_instructions(struct sampler *sampler, struct trail *trail,
			       const struct range *range, uint64_t time)
{
	uint64_t period = sampler->itrace.period, left = range->block->instructions;
	uint32_t distance = 0;
	for (bool first = true; left >= period - trail->uncounted; first = false) {
		uint64_t step = period - trail->uncounted;
		distance = skip_instructions(range->block, distance, step - first);
		left -= step;
		trail->uncounted = 0;

		struct sample sample = sample_at(trail, SAMPLE_INSTRUCTION, time);
		sample.period = period;
		branch_describe_instruction(&sample, range, distance);
		stack_branches(trail, range);
		emit_instruction(sampler, trail, &sample);
	}
	trail->uncounted += left;
}

static void move_to(struct trail *trail, const struct run *run, const struct range *range)
{
	trail->last = *range;
	trail->thread_state = run->thread_state;
	trail->cpu = run->cpu;
	trail->exception = RUN_CONTINUES;
}

static bool branches_away(const struct trail *trail)
{
	return trail->last.block &&
	       (range_taken(&trail->last) || trail->exception != RUN_CONTINUES);
}

/* Takes the step from the trail's last range to this one. */
static void arrive(struct sampler *sampler, struct trail *trail, const struct run *run,
		   const struct range *range)
{
	bool branched = branches_away(trail);
	if (!trail->last.block)
		emit_trace_begin(sampler, trail, run, range);
	else if (branched)
		emit_branch(sampler, trail, range, run->time);
	if (branched && !trail->unstacked)
		branch_stack_push(&trail->stack, &trail->last, range);
	if (branched && sampler->itrace.added_branch_stack_size)
		branch_stack_push(recorded_branch_stack(&sampler->recorded, trail->thread_state),
				  &trail->last, range);
	if (!trail->unstacked)
		trail->unstacked = range;
	if (sampler->callstacks)
		callstacks_enter_range(sampler->callstacks, run, range);
	move_to(trail, run, range);
}

static void take_each_range(struct sampler *sampler, struct trail *trail, const struct run *run)
{
	for (const struct range *range = run->ranges; range < run->ranges + run->count; range++) {
		arrive(sampler, trail, run, range);
		if (sampler->recorded.by_place)
			recorded_step(&sampler->recorded, run);
		if (sampler->itrace.period)
			count_instructions(sampler, trail, range, run->time);
	}
}

/* Most runs hold no instruction sample, and their ranges need not be read at all. */
static void take_sparsely(struct sampler *sampler, struct trail *trail, const struct run *run)
{
	arrive(sampler, trail, run, run->ranges);
	uint64_t period = sampler->itrace.period;
	if (period && run->instructions < period - trail->uncounted) {
		trail->uncounted += run->instructions;
		return;
	}
	for (uint32_t i = 0; period && i < run->count; i++)
		count_instructions(sampler, trail, &run->ranges[i], run->time);
}

static void take_whole(struct sampler *sampler, struct trail *trail, const struct run *run)
{
	struct run whole = *run;
	if (sampler->wanted_flags && trail->unstacked && trail->thread_state == run->thread_state) {
		whole.ranges--; /* the last run's branch into this one */
		whole.count++;
	} else {
		arrive(sampler, trail, run, run->ranges);
	}
	enum sample_kind kind = sampler->wanted_flags ? SAMPLE_BRANCH : SAMPLE_INSTRUCTION;
	sampler->stopped =
	    sampler->stopped || !sampler->sink->whole_run(sampler->sink, &whole, kind);
}

static void take_ranges(struct sampler *sampler, struct trail *trail, const struct run *run)
{
	const struct itrace *itrace = &sampler->itrace;
	bool follows_each = sampler->callstacks || itrace->added_branch_stack_size;
	bool all_of_one_kind = sampler->wanted_flags
				   ? sampler->wanted_flags == FLAG_BRANCH && !itrace->period
				   : itrace->period == 1 && !itrace->branch_stack_size;
	if (!follows_each && all_of_one_kind && sampler->sink->whole_run && !itrace->skip &&
	    !sampler->sampling->ipc)
		take_whole(sampler, trail, run);
	else if (follows_each || sampler->wanted_flags)
		take_each_range(sampler, trail, run);
	else
		take_sparsely(sampler, trail, run);
	trail->newest = &run->ranges[run->count - 1];
	move_to(trail, run, trail->newest);
}

/* With a branch stack, perf samples the last instruction so that no branch goes unreported. */
static void flush_branch_stack(struct sampler *sampler, struct trail *trail, uint32_t flags,
			       uint64_t time)
{
	if (!sampler->itrace.period || !sampler->itrace.branch_stack_size)
		return;
	struct sample sample = sample_at(trail, SAMPLE_INSTRUCTION, time);
	branch_describe(&sample, &trail->last, NULL);
	sample.flags = leaving_flags(trail, NULL) | flags;
	sample.period = trail->uncounted;
	trail->uncounted = 0;
	emit_instruction(sampler, trail, &sample);
}

static void take_gap(struct sampler *sampler, struct trail *trail, const struct run *run)
{
	bool timeless = !decoder_has_time(sampler->sampling->session->decoder);
	if (run->end == RUN_STREAM_END || (run->end == RUN_AUX_SPAN_END && timeless))
		flush_branch_stack(sampler, trail, 0, run->time);
	if (run->end != RUN_STREAM_END || sampler->sampling->ends_streams) {
		flush_branch_stack(sampler, trail, FLAG_BRANCH | FLAG_TRACE_END, run->time);
		emit_branch(sampler, trail, NULL, run->time);
	}
	trail->last.block = NULL;
	trail->stack.count = 0;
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

static void emit_branch_to_fault(struct sampler *sampler, struct trail *trail,
				 const struct run *run)
{
	struct location target;
	if (!trail->last.block || !range_taken(&trail->last) || trail->exception != RUN_CONTINUES ||
	    !fault_find(fault_finder_of(sampler->sampling->session), run, &target))
		return;
	struct sample sample = sample_at(trail, SAMPLE_BRANCH, run->time);
	branch_describe(&sample, &trail->last, NULL);
	sample.target = target;
	emit_if_wanted(sampler, trail, &sample);
}

static void take_run(struct sampler *sampler, const struct run *run)
{
	struct trail *trail = &sampler->trails[run->stream];
	if (run->count)
		take_ranges(sampler, trail, run);
	trail->instructions += run->instructions;
	if (run->cycles) {
		trail->ipc_instructions += trail->instructions;
		trail->ipc_cycles += run->cycles;
		trail->instructions = 0;
	}
	if (run->end == RUN_CONTINUES && !run->ends_batch)
		return;

	stack_branches(trail, trail->newest);
	trail->unstacked = NULL;
	if (sampler->callstacks)
		callstacks_end_run(sampler->callstacks, run);
	if (sampler->sampling->shows_faulting_targets)
		emit_branch_to_fault(sampler, trail, run);
	if (run->end == RUN_EXCEPTION && sampler->recorded.by_place)
		recorded_step(&sampler->recorded, run);
	if (run->end == RUN_EXCEPTION || run->end == RUN_EXCEPTION_RETURN) {
		trail->exception = run->end;
		trail->exception_number = run->detail;
	} else if (run_end_is_gap(run->end) && trail->last.block) {
		take_gap(sampler, trail, run);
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

bool sampler_run(const struct sampling *sampling, struct sample_sink *sink)
{
	const struct itrace *itrace = &sampling->itrace;
	uint32_t streams = decoder_stream_count(sampling->session->decoder);
	struct sampler sampler = {
	    .sampling = sampling,
	    .itrace = *itrace,
	    .sink = sink,
	    .trails = memory_zeroed(streams, sizeof(struct trail)),
	    .callstacks = itrace->callchain_size || itrace->added_callchain_size
			      ? callstacks_new(NULL, NULL, fault_finder_of(sampling->session),
					       sampling->session->notes)
			      : NULL,
	    .branches = memory_zeroed(itrace->branch_stack_size, sizeof(struct branch)),
	    .callchain = memory_zeroed(itrace->callchain_size, sizeof(struct location)),
	    .wanted_flags = wanted_flags(itrace)};
	for (uint32_t i = 0; i < streams; i++)
		sampler.trails[i].stack.size = itrace->branch_stack_size;
	if (!sampler.wanted_flags && itrace->period != 1 && !sampler.callstacks)
		decoder_copy_blocks(sampling->session->decoder);
	recorded_open(&sampler.recorded, sampling, sink, sampler.callstacks);

	for (const struct run *run;
	     !sampler.stopped &&
	     (run = stop_at_next(sampling->stop_at, sampling->session->decoder));) {
		if (sampler.recorded.next_moment != MOMENT_LAST)
			sampler.stopped = !recorded_pass(
			    &sampler.recorded, decoder_moment(sampling->session->decoder));
		take_run(&sampler, run);
	}
	if (!stop_at_hit(sampling->stop_at))
		sampler.stopped = sampler.stopped || !recorded_pass(&sampler.recorded, MOMENT_LAST);

	recorded_close(&sampler.recorded);
	for (uint32_t i = 0; i < streams; i++)
		free(sampler.trails[i].stack.entries);
	free(sampler.trails);
	free(sampler.branches);
	free(sampler.callchain);
	callstacks_free(sampler.callstacks);
	return !sampler.stopped;
}
