/* Hands each run to its thread. What a step means for the stack is decided in calls/flow.c. */
#include "analysis/stacks/callstack.h"

#include "analysis/stacks/forks.h"
#include "analysis/stacks/transitions.h"

struct callstack {
	struct frames frames;
	uint32_t stream;                /* on which it last ran */
	const struct function *running; /* NULL if even a step within a function needs a look */
};

struct callstacks {
	struct call_sink *sink;
	const struct filter *filter;
	struct fault_finder faults;
	struct notes *notes;
	struct functions functions;
	struct forks forks;
	struct table by_thread;
	VEC(struct callstack *) all, by_stream;
	uint32_t losses;
};

struct callstacks *callstacks_new(struct call_sink *sink, const struct filter *filter,
				  struct fault_finder faults, struct notes *notes)
{
	struct callstacks *stacks = memory_zeroed(1, sizeof *stacks);
	*stacks =
	    (struct callstacks){.sink = sink, .filter = filter, .faults = faults, .notes = notes};
	return stacks;
}

void callstacks_free(struct callstacks *stacks)
{
	if (!stacks)
		return;
	vec_each (stack, &stacks->all) {
		frames_free(&(*stack)->frames);
		free(*stack);
	}
	vec_free(&stacks->all);
	vec_free(&stacks->by_stream);
	table_free(&stacks->by_thread);
	forks_free(&stacks->forks);
	functions_free(&stacks->functions);
	free(stacks);
}

/* The idle thread, and an unknown one, is another on each CPU. */
static uint64_t cpu_key(const struct thread_state *thread_state, int cpu)
{
	return thread_state->tid > 0 ? 0 : (uint64_t)cpu;
}

static struct callstack *stack_of(struct callstacks *stacks, const struct run *run)
{
	struct table_entry *entry = table_insert(&stacks->by_thread, run->thread_state->thread,
						 cpu_key(run->thread_state, run->cpu));
	if (!entry->pointer) {
		struct callstack *stack = entry->pointer = memory_zeroed(1, sizeof *stack);
		stack->frames = (struct frames){.thread = {.thread_state = run->thread_state,
							   .index = (uint32_t)stacks->all.count},
						.sink = stacks->sink,
						.notes = stacks->notes,
						.functions = &stacks->functions};
		vec_push(&stacks->all, stack);
	}
	return entry->pointer;
}

/* The thread that last ran on the run's stream, unless it has since run elsewhere. */
static struct callstack *occupant(struct callstacks *stacks, const struct run *run)
{
	struct callstack *stack =
	    run->stream < stacks->by_stream.count ? stacks->by_stream.items[run->stream] : NULL;
	return stack && stack->stream == run->stream ? stack : NULL;
}

static void clear(struct callstack *stack, enum call_end end)
{
	frames_pop_to(&stack->frames, 0, end);
	stack->running = NULL;
}

static struct callstack *seat(struct callstacks *stacks, const struct run *run)
{
	struct callstack *stack = occupant(stacks, run);
	if (stack && stack->frames.thread.thread_state == run->thread_state &&
	    stack->frames.thread.cpu == run->cpu)
		return stack;
	stack = stack_of(stacks, run);
	struct frames *frames = &stack->frames;
	if (frames->thread.thread_state->space != run->thread_state->space)
		clear(stack, CALL_CUT);
	/* The CPU that it left reports the gap only when it next traces something. */
	if (stack->stream != run->stream && frames->stack.count && frames->departure.interrupted)
		transition_pause(frames, false);
	frames->thread.thread_state = run->thread_state;
	frames->thread.cpu = run->cpu;
	stack->stream = run->stream;
	while (stacks->by_stream.count <= run->stream)
		vec_push(&stacks->by_stream, NULL);
	return stacks->by_stream.items[run->stream] = stack;
}

static struct callstack *begin(struct callstacks *stacks, const struct run *run)
{
	struct callstack *stack = seat(stacks, run);
	struct call_thread *thread = &stack->frames.thread;
	thread->time = MAX(thread->time, run->time);
	thread->kept = !stacks->filter ||
		       filter_keeps_context(stacks->filter, run->thread_state, run->cpu, run->time);
	if (thread->kept)
		thread->kept_time = thread->time;
	return stack;
}

/* The range runs on from one function into the next. */
static void walk_through(struct frames *frames, const struct range *range)
{
	const struct block *block = range->block;
	for (uint32_t at = 0; at < block->size; at += block_instruction_size(block, at)) {
		struct arrival to = {.at = range_location(range, at)};
		to.function = functions_at(frames->functions, to.at);
		if (to.function != frames_top(frames)->call.function)
			frames_replace(frames, &to);
		frames->thread.totals.instructions += frames->thread.kept;
	}
}

static void arrive(struct callstacks *stacks, struct frames *frames, const struct range *range,
		   const struct function *function)
{
	if (!frames->stack.count) {
		frames->departure = (struct departure){0};
		forks_inherit(&stacks->forks, frames, range_start(range));
	}
	transition_arrive(frames, &(struct arrival){function, range_location(range, 0)},
			  stacks->losses);
	frames->departure = (struct departure){0};
}

static inline void step(struct callstacks *stacks, struct callstack *stack,
			const struct range *range)
{
	struct frames *frames = &stack->frames;
	const struct block *block = range->block;
	struct block_place place = functions_place(&stacks->functions, range);
	if (place.function != stack->running)
		arrive(stacks, frames, range, place.function);
	if (place.spills)
		walk_through(frames, range);
	else if (frames->thread.kept)
		frames->thread.totals.instructions += block->instructions;
	frames->departure.last = *range;
	stack->running = block->kind > WAYPOINT_JUMP || place.spills ? NULL : place.function;
}

void callstacks_enter_range(struct callstacks *stacks, const struct run *run,
			    const struct range *range)
{
	step(stacks, range == run->ranges ? begin(stacks, run) : occupant(stacks, run), range);
}

static void leave_off(struct callstacks *stacks, struct callstack *stack, const struct run *run)
{
	struct frames *frames = &stack->frames;
	stack->running = NULL;
	if (!frames->departure.interrupted && !frames->departure.gap)
		frames->departure.losses = stacks->losses;
	if (run->end == RUN_EXCEPTION) {
		transition_interrupt(frames, fault_site_of(stacks->faults, run));
		forks_notice(&stacks->forks, frames);
	} else if (run->end == RUN_LOSS && !run_lacks_only_code(run)) {
		clear(stack, CALL_LOST);
	} else {
		transition_pause(frames, run->end == RUN_LOSS);
	}
}

void callstacks_end_run(struct callstacks *stacks, const struct run *run)
{
	/* A gap may already bear the name of the thread that follows it. */
	bool is_its_own = run->end == RUN_EXCEPTION || run_lacks_only_code(run);
	struct callstack *stack = is_its_own ? seat(stacks, run) : occupant(stacks, run);
	if (stack && stack->frames.thread.kept)
		stack->frames.thread.totals.cycles += run->cycles;
	if (stack && stack->frames.stack.count && (is_its_own || run_end_is_gap(run->end)))
		leave_off(stacks, stack, run);
	stacks->losses += run->end == RUN_LOSS && !is_its_own;
}

void callstacks_take_run(struct callstacks *stacks, const struct run *run)
{
	if (run->count) {
		struct callstack *stack = begin(stacks, run);
		for (const struct range *range = run->ranges, *end = range + run->count;
		     range < end; range++)
			step(stacks, stack, range);
	}
	callstacks_end_run(stacks, run);
}

void callstacks_settle(struct callstacks *stacks)
{
	vec_each (stack, &stacks->all)
		transition_end(&(*stack)->frames);
}

void callstacks_finish(struct callstacks *stacks)
{
	vec_each (stack, &stacks->all)
		clear(*stack, CALL_CUT);
}

uint32_t callstacks_chain(struct callstacks *stacks, const struct thread_state *thread_state,
			  int cpu, struct location *out, uint32_t most)
{
	const struct table_entry *entry =
	    table_find(&stacks->by_thread, thread_state->thread, cpu_key(thread_state, cpu));
	const struct frames *frames = entry ? &((struct callstack *)entry->pointer)->frames : NULL;
	if (!frames || frames->thread.thread_state->space != thread_state->space)
		return 0;
	uint32_t count = 0;
	for (size_t i = frames->stack.count; count < most && i-- > 0;)
		if (frames->stack.items[i].return_to.address)
			out[count++] = frames->stack.items[i].return_to;
	return count;
}
