#include "analysis/stacks/final_faults.h"

#include "analysis/stacks/thread_stack.h"

/* A tid is reused only after an exit, so a later thread of that tid proves one too. */
static bool has_exited(const struct recording *recording, const struct thread_state *thread_state)
{
	for (size_t i = recording->event_count; i-- > 0;) {
		if (recording_event_kind(recording, i) != EVENT_EXIT)
			continue;
		struct event event;
		recording_event(recording, i, &event);
		if (event.tid == thread_state->tid && event.moment >= thread_state->since)
			return true;
	}
	return false;
}

static void add_frame(struct final_fault *fault, const struct thread_stack *stack,
		      struct fault_frame frame)
{
	struct location within = frame.at;
	within.offset -= frame.is_return;
	within.address -= frame.is_return;
	if (within.image)
		frame.function = functions_at(stack->functions, within);
	struct fault_frame *last = fault->frames.count ? vec_last(&fault->frames) : NULL;
	if (last && last->is_return && last->at.address == frame.at.address &&
	    last->function == frame.function)
		last->repeats++;
	else
		vec_push(&fault->frames, frame);
}

/* `count` of the stack's frames were there at the fault. */
static void add_frames(struct final_fault *fault, const struct thread_stack *stack, size_t count,
		       struct location at)
{
	const struct stack_frame *frames = stack->frames.items;
	add_frame(fault, stack,
		  (struct fault_frame){functions_unmapped(stack->functions, at.address), .at = at});
	/* A branch into missing code has no frame yet, so its own function is a caller. */
	const struct function *top = count ? frames[count - 1].call.function : NULL;
	if (top && top != fault->frames.items->function)
		add_frame(fault, stack, (struct fault_frame){.function = top});
	for (size_t i = count; i-- > 1;)
		add_frame(fault, stack,
			  (struct fault_frame){frames[i - 1].call.function, frames[i].return_to,
					       .is_return = !call_kind_suspends(frames[i].origin)});
}

/* The innermost departure that is a fault, with how many frames lie beneath its handler. */
static const struct departure *find_departure(const struct thread_stack *stack, size_t *count)
{
	const struct departure *departure = &stack->departure;
	size_t suspended = stack->suspended.count;
	for (*count = stack->frames.count; !departure->fault.taken;) {
		if (!suspended)
			return NULL;
		while (!call_kind_suspends(stack->frames.items[--*count].origin))
			continue;
		departure = &stack->suspended.items[--suspended];
	}
	return departure;
}

/* A snapshot of whole CPUs stops no trace unit, so each may still hold its last packets. */
static bool may_be_cut(const struct callstacks *stacks, size_t index,
		       const struct recording *recording)
{
	return recording->snapshot_mode && recording->cpu_wide &&
	       callstacks_ran_last(stacks, index);
}

/* Fetching from a file's code faults when its page is not yet mapped. */
static bool is_paging_in(const struct fault *fault)
{
	return fault->exception == EXCEPTION_INSTRUCTION_FAULT && fault->at.image;
}

struct final_faults final_faults_of(const struct callstacks *stacks, const struct session *session)
{
	struct final_faults faults = {0};
	const struct thread_stack *stack;
	for (size_t index = 0; (stack = callstacks_thread(stacks, index)); index++) {
		const struct call_thread *thread = &stack->thread;
		size_t count;
		const struct departure *departure = find_departure(stack, &count);
		if (!departure || !filter_keeps_context(session->filter, thread->thread_state,
							thread->cpu, thread->time))
			continue;
		struct final_fault fault = {
		    .thread_state = thread->thread_state,
		    .exception = departure->fault.exception,
		    .isa = departure->last.block ? departure->last.block->isa : ISA_A64,
		    .in_signal_handler = count < stack->frames.count &&
					 stack->frames.items[count].origin == CALL_SIGNAL,
		    .exited = has_exited(session->recording, thread->thread_state)};
		fault.lost_after = !fault.in_signal_handler &&
				   (departure->fault.losses != callstacks_losses(stacks) ||
				    may_be_cut(stacks, index, session->recording));
		if (fault.lost_after && is_paging_in(&departure->fault))
			continue;
		add_frames(&fault, stack, count, departure->fault.at);
		vec_push(&faults.list, fault);
	}
	return faults;
}

enum {
	EMULATED_SIZE = 4 /* the kernel emulates some instructions that trap, and skips them */
};

static void resume_at(struct fault_watch *watch, const struct run *run, uint64_t address)
{
	struct table_entry *entry = table_find(&watch->pending, run->thread_state->thread, address);
	if (entry) {
		watch->count -= entry->number;
		entry->number = 0;
	}
}

/* A return within the kernel starts no run, so every range must be looked at. */
static bool leaves_handler(struct decoder *decoder, const struct run *run, uint64_t fault)
{
	if (!run->exception_level)
		return true;
	decoder_fill(decoder, run->ranges, run->count);
	for (const struct range *range = run->ranges; range < run->ranges + run->count; range++)
		if (range_start(range) - fault <= EMULATED_SIZE &&
		    (range == run->ranges || range[-1].block->kind == WAYPOINT_EXCEPTION_RETURN))
			return true;
	return false;
}

/* False if the run's fault, if it has one, is not the kernel's. */
static bool watch_kernel(struct fault_watch *watch, struct decoder *decoder, const struct run *run)
{
	struct table_entry *entry = table_insert(&watch->in_kernel, run->thread_state->thread, 0);
	if (entry->number && run->count && leaves_handler(decoder, run, entry->number)) {
		entry->number = 0;
		watch->count--;
	}
	if (run->end != RUN_EXCEPTION || !exception_is_fault(run->detail) ||
	    !run->exception_level || !(run->address >> 63))
		return false;
	watch->count += !entry->number;
	entry->number = entry->number ? entry->number : run->address;
	return true;
}

void fault_watch_look(struct fault_watch *watch, struct decoder *decoder, const struct run *run)
{
	/* A run that only goes on from the last one resumes nothing. */
	bool goes_on =
	    watch->running == run->thread_state && watch->exception_level == run->exception_level;
	watch->running =
	    run->end == RUN_CONTINUES && (run->count || goes_on) ? run->thread_state : NULL;
	watch->exception_level = run->exception_level;
	if (run->count && !goes_on) {
		decoder_fill(decoder, run->ranges, 1);
		resume_at(watch, run, range_start(run->ranges));
		resume_at(watch, run, range_start(run->ranges) - EMULATED_SIZE);
	}
	if (!watch_kernel(watch, decoder, run) && run->end == RUN_EXCEPTION &&
	    exception_is_fault(run->detail)) {
		struct table_entry *entry =
		    table_insert(&watch->pending, run->thread_state->thread, run->address);
		watch->count += !entry->number;
		entry->number = 1;
	}
}

struct final_faults final_faults_find(struct fault_watch *watch, const struct session *session)
{
	table_free(&watch->pending);
	table_free(&watch->in_kernel);
	struct error repeated; /* the session's decoder has met it too */
	struct decoder *decoder =
	    watch->count ? decoder_twin(session->decoder, session->notes, &repeated) : NULL;
	if (!decoder)
		return (struct final_faults){0};
	struct callstacks *stacks =
	    callstacks_new(NULL, NULL, (struct fault_finder){session->history, decoder}, NULL);
	for (const struct run *run; (run = decoder_next(decoder));)
		callstacks_take_run(stacks, run);
	callstacks_settle(stacks);
	struct final_faults faults = final_faults_of(stacks, session);
	faults.stacks = stacks;
	decoder_free(decoder);
	return faults;
}

void final_faults_free(struct final_faults *faults)
{
	vec_each (fault, &faults->list)
		vec_free(&fault->frames);
	vec_free(&faults->list);
	callstacks_free(faults->stacks);
}
