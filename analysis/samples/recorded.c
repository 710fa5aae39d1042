#include "analysis/samples/recorded.h"

/* PERF_CONTEXT_MAX: entries from here up mark what follows as the kernel's, the user's, etc. */
#define FIRST_CONTEXT_MARKER ((uint64_t)-4095)

/* What the trace adds to one sample. */
struct added_stacks {
	VEC(struct branch) branches;
	VEC(struct location) callers;
};

static void find_next(struct recorded *recorded)
{
	const struct recording *recording = recorded->sampling->session->recording;
	uint32_t kinds = recorded->sampling->event_kinds;
	while (kinds && recorded->next < recording->event_count &&
	       !(kinds >> recording_event_kind(recording, recorded->next) & 1))
		recorded->next++;
	if (!kinds)
		recorded->next = recording->event_count;
	recorded->next_moment = recorded->next < recording->event_count
				    ? recording_event_moment(recording, recorded->next)
				    : MOMENT_LAST;
}

void recorded_open(struct recorded *recorded, const struct sampling *sampling,
		   struct sample_sink *sink, struct callstacks *callstacks)
{
	*recorded = (struct recorded){.sampling = sampling, .sink = sink, .callstacks = callstacks};
	recorded->by_place = itrace_adds_stacks(&sampling->itrace) &&
			     sampling->event_kinds >> EVENT_SAMPLE & 1 &&
			     !decoder_has_trace_time(sampling->session->decoder);
	if (recorded->by_place)
		recorded->places =
		    sample_places_find(sampling->session->recording, sampling->session->decoder,
				       sampling->session->notes);
	vec_each (place, &recorded->places.list)
		table_insert(&recorded->held, place->event, 0);
	find_next(recorded);
}

static void free_stacks(struct added_stacks *stacks)
{
	if (!stacks)
		return;
	vec_free(&stacks->branches);
	vec_free(&stacks->callers);
	free(stacks);
}

void recorded_close(struct recorded *recorded)
{
	for (struct table_entry *entry = NULL;
	     (entry = table_next(&recorded->branch_stacks, entry));) {
		struct branch_stack *stack = entry->pointer;
		free(stack->entries);
		free(stack);
	}
	table_free(&recorded->branch_stacks);
	for (struct table_entry *entry = NULL; (entry = table_next(&recorded->held, entry));)
		free_stacks(entry->pointer);
	table_free(&recorded->held);
	vec_free(&recorded->places.list);
	vec_free(&recorded->branches);
	vec_free(&recorded->callchain);
	table_free(&recorded->deferred.events);
}

struct branch_stack *recorded_branch_stack(struct recorded *recorded,
					   const struct thread_state *thread_state)
{
	struct table_entry *entry = table_insert(&recorded->branch_stacks, thread_state->thread, 0);
	if (!entry->pointer) {
		struct branch_stack *stack = entry->pointer = memory_zeroed(1, sizeof *stack);
		stack->size = recorded->sampling->itrace.added_branch_stack_size;
	}
	return entry->pointer;
}

static struct location locate(const struct recorded *recorded, const struct sample *sample,
			      uint64_t address)
{
	return history_locate(recorded->sampling->session->history, sample->thread_state, address,
			      sample->event->moment);
}

/* The thread's stacks at the current point of the trace. */
static struct added_stacks *take_stacks(struct recorded *recorded,
					const struct thread_state *thread_state, int cpu)
{
	const struct itrace *itrace = &recorded->sampling->itrace;
	struct added_stacks *stacks = memory_zeroed(1, sizeof *stacks);
	if (itrace->added_branch_stack_size) {
		const struct branch_stack *stack = recorded_branch_stack(recorded, thread_state);
		stacks->branches.count =
		    branch_stack_copy(stack, vec_reserve(&stacks->branches, stack->count));
	}
	uint32_t depth = itrace->added_callchain_size;
	if (depth)
		stacks->callers.count =
		    callstacks_chain(recorded->callstacks, thread_state, cpu,
				     vec_reserve(&stacks->callers, depth), depth - 1);
	return stacks;
}

void recorded_step(struct recorded *recorded, const struct run *run)
{
	const struct sample_place *places = recorded->places.list.items;
	recorded->step++;
	for (; recorded->places_met < recorded->places.list.count &&
	       places[recorded->places_met].step == recorded->step;
	     recorded->places_met++)
		table_find(&recorded->held, places[recorded->places_met].event, 0)->pointer =
		    take_stacks(recorded, run->thread_state, run->cpu);
}

static void add_branches(struct recorded *recorded, struct sample *sample,
			 const struct added_stacks *added)
{
	recorded->branches.count = 0;
	for (struct cursor in = cursor_over(sample->event->sample.branches, 0); in.left;) {
		struct branch branch;
		branch.from = locate(recorded, sample, cursor_u64(&in));
		branch.to = locate(recorded, sample, cursor_u64(&in));
		branch.flags = cursor_u64(&in);
		vec_push(&recorded->branches, branch);
	}
	if (added && !recorded->branches.count)
		vec_each (branch, &added->branches)
			vec_push(&recorded->branches, *branch);
	sample->branches = recorded->branches.items;
	sample->branch_count = (uint32_t)recorded->branches.count;
}

static void add_callchain(struct recorded *recorded, struct sample *sample,
			  const struct added_stacks *added)
{
	recorded->callchain.count = 0;
	bool deferred = false;
	for (struct cursor in = cursor_over(sample->event->sample.callchain, 0); in.left;) {
		uint64_t address = cursor_u64(&in);
		if (address == DEFERRED_CALLCHAIN_MARKER && !deferred) {
			deferred = true;
			in = cursor_over(
			    deferred_callchains_find(&recorded->deferred,
						     recorded->sampling->session->recording,
						     cursor_u64(&in)),
			    0);
		}
		if (address < FIRST_CONTEXT_MARKER)
			vec_push(&recorded->callchain, locate(recorded, sample, address));
	}
	if (added && recorded->sampling->itrace.added_callchain_size &&
	    !recorded->callchain.count) {
		vec_push(&recorded->callchain, sample->ip);
		vec_each (caller, &added->callers)
			vec_push(&recorded->callchain, *caller);
	}
	sample->callchain = recorded->callchain.items;
	sample->callchain_depth = (uint32_t)recorded->callchain.count;
}

/* `held` is its entry in that table, or NULL. */
static void describe(struct recorded *recorded, struct sample *sample, struct table_entry *held)
{
	const struct sample_event *taken = &sample->event->sample;
	sample->kind = SAMPLE_RECORDED;
	sample->period = taken->period;
	sample->ip = locate(recorded, sample, taken->ip);
	sample->target = locate(recorded, sample, taken->address);
	if (sample->ip.image && recorded->sampling->session->recording->trace_evsel) {
		struct bytes code = image_code(sample->ip.image, sample->ip.offset);
		sample->instruction = (struct bytes){code.data, code.size >= 4 ? 4 : 0};
	}
	struct added_stacks *added = NULL;
	if (held) {
		added = held->pointer;
		held->pointer = NULL;
	} else if (!recorded->by_place && itrace_adds_stacks(&recorded->sampling->itrace)) {
		added = take_stacks(recorded, sample->thread_state, sample->cpu);
	}
	add_branches(recorded, sample, added);
	add_callchain(recorded, sample, added);
	free_stacks(added);
}

bool recorded_pass(struct recorded *recorded, uint64_t moment)
{
	const struct recording *recording = recorded->sampling->session->recording;
	while (recorded->next_moment <= moment && recorded->next < recording->event_count) {
		struct table_entry *held = table_find(&recorded->held, recorded->next, 0);
		if (held && !held->pointer && moment != MOMENT_LAST)
			break;
		struct event event;
		recording_event(recording, recorded->next++, &event);
		find_next(recorded);
		int tid = event.kind == EVENT_SAMPLE || event.running_tid <= 0 ? event.tid
									       : event.running_tid;
		struct sample sample = {
		    .kind = SAMPLE_SIDEBAND,
		    .thread_state = history_thread_state(recorded->sampling->session->history, tid,
							 event.moment),
		    .cpu = event.cpu,
		    .time = event.time,
		    .event = &event};
		if (event.kind == EVENT_SAMPLE)
			describe(recorded, &sample, held);
		if (!recorded->sink->sample(recorded->sink, &sample))
			return false;
	}
	return true;
}
