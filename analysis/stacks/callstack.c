/* Hands each run to its thread. What a step means for the stack is decided in transitions.c. */
#include "analysis/stacks/callstack.h"

#include "analysis/stacks/forks.h"
#include "analysis/stacks/inline_frames.h"
#include "analysis/stacks/off_cpu.h"
#include "analysis/stacks/plain_steps.h"
#include "analysis/stacks/shortcuts.h"
#include "analysis/stacks/tail_calls.h"
#include "analysis/stacks/transitions.h"

/* What the trace shows to have come since a thread's last range. */
enum pause {
	PAUSE_NONE,
	PAUSE_GAP,
	PAUSE_SWITCH, /* another thread ran in its place, it changed CPU, or its sink stopped */
};

struct tracked_thread {
	struct thread_stack stack;
	uint32_t stream;                /* on which it last ran */
	const struct function *running; /* a step within it leaves the stack alone; or NULL */
	enum pause pause;
	int last_cpu; /* of its last range, during a pause */
};

struct callstacks {
	struct call_sink *sink;
	const struct filter *filter;
	struct fault_finder faults;
	struct notes *notes;
	struct functions functions;
	struct forks forks;
	struct table by_thread;
	VEC(struct tracked_thread *) all, by_stream;
	uint32_t losses;

	struct call_sink *tail_calls;  /* or NULL */
	struct inline_frames *inlines; /* or NULL */
	struct shortcuts *shortcuts;   /* or NULL */
	struct decoder *decoder;       /* with shortcuts, like the next two */
	closed_calls_listener *on_closed_calls;
	uint32_t last_calls;
	bool threads_are_cores, threads_are_traced_alone;
	bool timed;
	struct off_cpu off_cpu;
	void (*on_switch)(void *context, const struct call_thread *, const struct call_switch *);
	void *switch_context;
};

struct callstacks *callstacks_new(struct call_sink *sink, const struct filter *filter,
				  struct fault_finder faults, struct notes *notes)
{
	struct callstacks *stacks = memory_zeroed(1, sizeof *stacks);
	*stacks =
	    (struct callstacks){.sink = sink, .filter = filter, .faults = faults, .notes = notes};
	return stacks;
}

struct callstacks *callstacks_open(struct call_sink *sink, const struct session *session,
				   const struct decoder *decoder)
{
	struct callstacks *stacks =
	    callstacks_new(sink, session->filter, (struct fault_finder){session->history, decoder},
			   session->notes);
	session_load_symbols(session);
	stacks->threads_are_cores = session->recording->arm_snapshot;
	stacks->threads_are_traced_alone =
	    !stacks->threads_are_cores && !session->recording->cpu_wide;
	stacks->timed = decoder_has_trace_time(decoder);
	if (stacks->timed)
		off_cpu_load(&stacks->off_cpu, session->recording);
	if (filter_follows_inlining(session->filter))
		callstacks_follow_inlining(stacks);
	if (session->options->nest_tail_calls)
		callstacks_nest_tail_calls(stacks);
	return stacks;
}

void callstacks_follow_inlining(struct callstacks *stacks)
{
	if (!stacks->sink)
		return;
	stacks->inlines = inline_frames_new(stacks->sink, &stacks->functions);
	stacks->sink = inline_frames_sink(stacks->inlines);
}

void callstacks_nest_tail_calls(struct callstacks *stacks)
{
	if (stacks->sink && !stacks->tail_calls)
		stacks->sink = stacks->tail_calls = tail_calls_new(stacks->sink, stacks->notes);
}

void callstacks_take_shortcuts(struct callstacks *stacks, struct decoder *decoder,
			       closed_calls_listener *listener, uint32_t last_calls)
{
	enum {
		MOST_LAST_CALLS = 200 /* beyond this, most of each batch would be followed anyway */
	};
	const struct filter *filter = stacks->filter;
	/* Each cycle count ends a run. A function's address would be that of any process. */
	if (stacks->inlines || stacks->tail_calls || last_calls > MOST_LAST_CALLS ||
	    decoder_has_cycles(decoder) ||
	    (filter && (filter_selects_context(filter) || filter_selects_addresses(filter))))
		return;
	stacks->shortcuts = shortcuts_new(decoder, &stacks->functions, last_calls);
	decoder_split_runs(decoder, SPLIT_FOR_ORDER);
	stacks->decoder = decoder;
	stacks->on_closed_calls = listener;
	stacks->last_calls = last_calls;
}

void callstacks_end_shortcuts(struct callstacks *stacks)
{
	shortcuts_free(stacks->shortcuts);
	stacks->shortcuts = NULL;
}

const struct function *callstacks_adopt(struct callstacks *stacks, const struct function *function)
{
	return functions_adopt(&stacks->functions, function);
}

void callstacks_listen_to_switches(struct callstacks *stacks,
				   void (*on_switch)(void *context, const struct call_thread *,
						     const struct call_switch *),
				   void *context)
{
	stacks->on_switch = on_switch;
	stacks->switch_context = context;
}

void callstacks_free(struct callstacks *stacks)
{
	if (!stacks)
		return;
	vec_each (tracked, &stacks->all) {
		thread_stack_free(&(*tracked)->stack);
		free(*tracked);
	}
	shortcuts_free(stacks->shortcuts);
	vec_free(&stacks->all);
	vec_free(&stacks->by_stream);
	table_free(&stacks->by_thread);
	forks_free(&stacks->forks);
	tail_calls_free(stacks->tail_calls);
	inline_frames_free(stacks->inlines);
	off_cpu_free(&stacks->off_cpu);
	functions_free(&stacks->functions);
	free(stacks);
}

/* Each CPU has its own idle thread, and its own unknown one. */
static uint64_t cpu_key(const struct thread_state *thread_state, int cpu)
{
	return thread_state->tid > 0 ? 0 : (uint64_t)cpu;
}

static struct tracked_thread *find_or_add_thread(struct callstacks *stacks, const struct run *run)
{
	struct table_entry *entry = table_insert(&stacks->by_thread, run->thread_state->thread,
						 cpu_key(run->thread_state, run->cpu));
	if (!entry->pointer) {
		struct tracked_thread *tracked = entry->pointer = memory_zeroed(1, sizeof *tracked);
		tracked->stack =
		    (struct thread_stack){.thread = {.thread_state = run->thread_state,
						     .index = (uint32_t)stacks->all.count},
					  .sink = stacks->sink,
					  .notes = stacks->notes,
					  .functions = &stacks->functions,
					  .is_traced_alone = stacks->threads_are_traced_alone,
					  .is_core = stacks->threads_are_cores};
		tracked->stack.thread.from = &tracked->stack.departure.last;
		vec_push(&stacks->all, tracked);
	}
	return entry->pointer;
}

/* The thread that last ran on the run's stream, unless it has since run elsewhere. */
static struct tracked_thread *thread_on_stream(struct callstacks *stacks, const struct run *run)
{
	struct tracked_thread *tracked =
	    run->stream < stacks->by_stream.count ? stacks->by_stream.items[run->stream] : NULL;
	return tracked && tracked->stream == run->stream ? tracked : NULL;
}

static void clear(struct tracked_thread *tracked, enum call_end end)
{
	thread_stack_pop_to(&tracked->stack, 0, end);
	tracked->running = NULL;
}

static void pause_thread(struct tracked_thread *tracked, enum pause pause)
{
	if (!tracked->pause)
		tracked->last_cpu = tracked->stack.thread.cpu;
	tracked->pause = MAX(tracked->pause, pause);
}

static struct tracked_thread *switch_to_thread(struct callstacks *stacks, const struct run *run)
{
	struct tracked_thread *tracked = thread_on_stream(stacks, run);
	if (tracked && tracked->stack.thread.thread_state == run->thread_state &&
	    tracked->stack.thread.cpu == run->cpu)
		return tracked;
	const struct tracked_thread *previous = tracked;
	tracked = find_or_add_thread(stacks, run);
	struct thread_stack *stack = &tracked->stack;
	if (stack->frames.count && (tracked != previous || stack->thread.cpu != run->cpu))
		pause_thread(tracked, PAUSE_SWITCH);
	if (stack->thread.thread_state->space != run->thread_state->space)
		clear(tracked, CALL_CUT);
	/* The CPU that it left reports the gap only when it next traces something. */
	bool left_in_exception = tracked->stream != run->stream && stack->departure.interrupted;
	/* Where a CPU's trace starts, the thread may have run untraced since it was last seen. */
	bool trace_starts = tracked != previous && (!previous || !previous->stack.frames.count ||
						    previous->stack.departure.gap);
	if (stack->frames.count && (left_in_exception || trace_starts))
		transition_pause(stack, false);
	stack->thread.thread_state = run->thread_state;
	stack->thread.cpu = run->cpu;
	tracked->stream = run->stream;
	vec_extend(&stacks->by_stream, (size_t)run->stream + 1);
	return stacks->by_stream.items[run->stream] = tracked;
}

static void add_switch(struct callstacks *stacks, struct tracked_thread *tracked, uint64_t since,
		       uint64_t until)
{
	struct call_thread *thread = &tracked->stack.thread;
	thread->waits.off_cpu += until - since;
	thread->waits.untraced -= until - since;
	if (stacks->on_switch)
		stacks->on_switch(
		    stacks->switch_context, thread,
		    &(struct call_switch){since, until, tracked->last_cpu, thread->cpu});
}

/* Switch records tell how much of a pause was off the CPU. Without them it is all or none. */
static void end_pause(struct callstacks *stacks, struct tracked_thread *tracked, uint64_t since)
{
	struct call_thread *thread = &tracked->stack.thread;
	bool switched = tracked->pause == PAUSE_SWITCH;
	tracked->pause = PAUSE_NONE;
	if (!thread->kept)
		return;
	uint64_t until = thread->time;
	since = stacks->timed && since ? since : until;
	thread->waits.untraced += until - since;
	struct off_cpu_periods periods;
	if (off_cpu_between(&stacks->off_cpu, thread->thread_state->tid, since, until, &periods))
		vec_each (period, &periods)
			add_switch(stacks, tracked, MAX(period->since, since),
				   MIN(period->until, until));
	else if (switched)
		add_switch(stacks, tracked, since, until);
}

static struct tracked_thread *begin_run(struct callstacks *stacks, const struct run *run)
{
	struct tracked_thread *tracked = switch_to_thread(stacks, run);
	struct call_thread *thread = &tracked->stack.thread;
	uint64_t before = thread->time;
	thread->time = MAX(before, run->time);
	thread->kept = !stacks->filter ||
		       filter_keeps_context(stacks->filter, run->thread_state, run->cpu, run->time);
	if (thread->kept)
		thread->kept_time = thread->time;
	else
		thread->dropped_runs++;
	if (tracked->pause)
		end_pause(stacks, tracked, before);
	return tracked;
}

/* The range runs on from one function into the next. */
static void fall_through(struct callstacks *stacks, struct thread_stack *stack,
			 const struct range *range)
{
	const struct block *block = range->block;
	stack->departure.last.block = NULL;
	for (uint32_t at = 0; at < block->size; at += block_instruction_size(block, at)) {
		struct arrival to = {.at = range_location(range, at)};
		to.function = functions_at(stack->functions, to.at);
		if (to.function != thread_stack_top(stack)->call.function)
			thread_stack_replace(stack, &to);
		if (stacks->inlines && !to.function->is_stub)
			inline_frames_move(stacks->inlines, &stack->thread, to.at);
		stack->thread.totals.instructions += stack->thread.kept;
	}
}

static void arrive(struct callstacks *stacks, struct thread_stack *stack, const struct range *range,
		   const struct function *function)
{
	if (!stack->frames.count) {
		stack->departure = (struct departure){0};
		forks_inherit(&stacks->forks, stack, range_start(range));
	}
	transition_arrive(stack, &(struct arrival){function, range_location(range, 0)},
			  stacks->losses);
	stack->departure = (struct departure){0};
}

/* False if the range spans two functions. */
static bool step(struct callstacks *stacks, struct tracked_thread *tracked,
		 const struct range *range)
{
	struct thread_stack *stack = &tracked->stack;
	const struct block *block = range->block;
	struct block_place place = functions_place(&stacks->functions, range);
	if (place.function != tracked->running)
		arrive(stacks, stack, range, place.function);
	else
		stack->departure.gap =
		    false; /* it went on where it was, so no later step has a gap */
	if (place.spills)
		fall_through(stacks, stack, range);
	else if (stacks->inlines)
		inline_frames_run(stacks->inlines, &stack->thread, place.function, range);
	else if (stack->thread.kept)
		stack->thread.totals.instructions += block->instructions;
	stack->departure.last = *range;
	tracked->running = place.spills ? NULL : plain_steps_running(block, place.function);
	return !place.spills;
}

void callstacks_enter_range(struct callstacks *stacks, const struct run *run,
			    const struct range *range)
{
	step(stacks, range == run->ranges ? begin_run(stacks, run) : thread_on_stream(stacks, run),
	     range);
}

static void suspend(struct callstacks *stacks, struct tracked_thread *tracked,
		    const struct run *run)
{
	struct thread_stack *stack = &tracked->stack;
	tracked->running = NULL;
	if (!stack->departure.interrupted && !stack->departure.gap)
		stack->departure.losses = stacks->losses;
	if (run_end_is_gap(run->end))
		pause_thread(tracked, run->end == RUN_AUX_SPAN_END ? PAUSE_SWITCH : PAUSE_GAP);
	if (run->end == RUN_EXCEPTION) {
		transition_interrupt(stack, fault_site_of(stacks->faults, run));
		forks_record(&stacks->forks, stack);
	} else if (run->end == RUN_LOSS && !run_lacks_only_code(run)) {
		clear(tracked, CALL_LOST);
	} else {
		if (run->end == RUN_LOSS && run->detail == LOSS_UNDECIDED_PATCH)
			transition_reach(stack, fault_site_of(stacks->faults, run));
		transition_pause(stack, run->end == RUN_LOSS);
	}
}

/* An exception or unreadable code takes a fault's place, unless it is in the fault's handler. */
static void update_fault(struct callstacks *stacks, struct fault *fault, const struct run *run)
{
	if (fault->taken && run->exception_level > fault->exception_level)
		return;
	*fault = (struct fault){.exception = run->detail,
				.exception_level = run->exception_level,
				.losses = stacks->losses};
	fault->taken = fault_find(stacks->faults, run, &fault->at);
}

void callstacks_end_run(struct callstacks *stacks, const struct run *run)
{
	/* The run of a gap may already name the next thread; the gap is still the last one's. */
	bool names_its_thread = run->end == RUN_EXCEPTION || run_lacks_only_code(run);
	struct tracked_thread *tracked =
	    names_its_thread ? switch_to_thread(stacks, run) : thread_on_stream(stacks, run);
	if (tracked && tracked->stack.thread.kept)
		tracked->stack.thread.totals.cycles += run->cycles;
	if (tracked && tracked->stack.frames.count &&
	    (names_its_thread || run_end_is_gap(run->end)))
		suspend(stacks, tracked, run);
	if (names_its_thread)
		update_fault(stacks, &tracked->stack.departure.fault, run);
	stacks->losses += run->end == RUN_LOSS && !names_its_thread;
}

static void stop_after(struct callstacks *stacks, struct tracked_thread *tracked,
		       const struct range *last)
{
	tracked->stack.departure.last = *last;
	tracked->running =
	    plain_steps_running(last->block, functions_place(&stacks->functions, last).function);
}

static void take_ranges(struct callstacks *stacks, struct tracked_thread *tracked,
			const struct range *range, const struct range *end)
{
	while (range < end) {
		if (!step(stacks, tracked, range++) || stacks->inlines)
			continue;
		range = plain_steps_take(&tracked->stack, range, end, stacks->losses);
		stop_after(stacks, tracked, range - 1);
	}
}

/* Gives where it stopped, which is after the first range if the stack is not as the worker took it.
 */
static const struct range *take_shortcut(struct callstacks *stacks, struct tracked_thread *tracked,
					 struct shortcut *shortcut)
{
	struct thread_stack *stack = &tracked->stack;
	const struct range *first = shortcut->start;
	if (!step(stacks, tracked, first) || first + 1 == shortcut->end ||
	    thread_stack_top(stack)->call.function !=
		functions_place(&stacks->functions, first).function ||
	    transition_may_unwind(stack) ||
	    stack->frames.count + stack->revealed + shortcut->calls.count >= CALLSTACK_DEEPEST)
		return first + 1;
	uint64_t before = stack->thread.totals.instructions - first->block->instructions;
	shortcut->calls.origin = before - shortcut->instructions_before;
	stack->thread.depth = (uint32_t)stack->frames.count - 1;
	if (stacks->on_closed_calls && shortcut->calls.count)
		stacks->on_closed_calls(stacks->sink, &stack->thread, &shortcut->calls);
	stack->thread.totals.instructions = before + shortcut->instructions;
	stop_after(stacks, tracked, shortcut->end - 1);
	return shortcut->end;
}

/* The merge may have split a run within a shortcut. */
static void take_shortcuts(struct callstacks *stacks, struct tracked_thread *tracked,
			   const struct range *range, const struct range *end)
{
	while (range < end) {
		struct shortcut shortcut = shortcuts_at(stacks->shortcuts, range);
		if (range == shortcut.start && shortcut.end <= end &&
		    (shortcut.later_calls >= stacks->last_calls || !shortcut.calls.count))
			range = take_shortcut(stacks, tracked, &shortcut);
		const struct range *stop = MIN(shortcut.end, end);
		if (range < stop)
			decoder_fill(stacks->decoder, range, (size_t)(stop - range));
		take_ranges(stacks, tracked, range, stop);
		range = stop;
	}
}

void callstacks_take_run(struct callstacks *stacks, const struct run *run)
{
	if (run->count)
		(stacks->shortcuts ? take_shortcuts : take_ranges)(
		    stacks, begin_run(stacks, run), run->ranges, run->ranges + run->count);
	callstacks_end_run(stacks, run);
}

void callstacks_settle(struct callstacks *stacks)
{
	vec_each (tracked, &stacks->all) {
		transition_end(&(*tracked)->stack);
		if (stacks->tail_calls)
			tail_calls_settle(stacks->tail_calls, &(*tracked)->stack.thread);
	}
}

void callstacks_finish(struct callstacks *stacks)
{
	vec_each (tracked, &stacks->all)
		clear(*tracked, CALL_CUT);
}

const struct thread_stack *callstacks_thread(const struct callstacks *stacks, size_t index)
{
	return index < stacks->all.count ? &stacks->all.items[index]->stack : NULL;
}

uint32_t callstacks_losses(const struct callstacks *stacks)
{
	return stacks->losses;
}

bool callstacks_ran_last(const struct callstacks *stacks, size_t index)
{
	const struct tracked_thread *tracked = stacks->all.items[index];
	return stacks->by_stream.items[tracked->stream] == tracked;
}

/* NULL if it has not run since its last exec. */
static const struct thread_stack *find_stack(const struct callstacks *stacks,
					     const struct thread_state *thread_state, int cpu)
{
	const struct table_entry *entry =
	    table_find(&stacks->by_thread, thread_state->thread, cpu_key(thread_state, cpu));
	const struct thread_stack *stack =
	    entry ? &((struct tracked_thread *)entry->pointer)->stack : NULL;
	return stack && stack->thread.thread_state->space == thread_state->space ? stack : NULL;
}

const struct call_thread *callstacks_find(const struct callstacks *stacks,
					  const struct thread_state *thread_state, int cpu)
{
	const struct thread_stack *stack = find_stack(stacks, thread_state, cpu);
	return stack ? &stack->thread : NULL;
}

uint32_t callstacks_depth(const struct callstacks *stacks, const struct thread_state *thread_state,
			  int cpu)
{
	const struct thread_stack *stack = find_stack(stacks, thread_state, cpu);
	return stack && stack->frames.count ? (uint32_t)stack->frames.count - 1 : 0;
}

uint32_t callstacks_chain(struct callstacks *stacks, const struct thread_state *thread_state,
			  int cpu, struct location *out, uint32_t most)
{
	const struct thread_stack *stack = find_stack(stacks, thread_state, cpu);
	if (!stack)
		return 0;
	uint32_t count = 0;
	for (size_t i = stack->frames.count; count < most && i-- > 0;)
		if (stack->frames.items[i].return_to.address)
			out[count++] = stack->frames.items[i].return_to;
	return count;
}
