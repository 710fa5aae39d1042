#include "report/recorded.h"

/* Entries from here up say whose the following addresses are. */
#define FIRST_CONTEXT_MARKER ((uint64_t)-4095)

/* How far to look for an interrupt's sample. Another interrupt may hit the same address. */
enum {
	NEAR_EVENTS = 1024,
	NEAR_SAMPLES = 3,
};

static void find_next(struct recorded *recorded)
{
	const struct recording *recording = recorded->sampling->recording;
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
	const struct itrace *itrace = &sampling->itrace;
	recorded->by_interrupt =
	    (itrace->added_branch_stack_size || itrace->added_callchain_size) &&
	    !decoder_has_trace_time(sampling->decoder);
	find_next(recorded);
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
	vec_free(&recorded->branches);
	vec_free(&recorded->callchain);
}

struct branch_stack *recorded_branch_stack(struct recorded *recorded, const struct phase *phase)
{
	struct table_entry *entry = table_insert(&recorded->branch_stacks, phase->thread, 0);
	if (!entry->pointer) {
		struct branch_stack *stack = entry->pointer = memory_zeroed(1, sizeof *stack);
		stack->size = recorded->sampling->itrace.added_branch_stack_size;
	}
	return entry->pointer;
}

static struct location locate(const struct recorded *recorded, const struct sample *sample,
			      uint64_t address)
{
	return history_locate(recorded->sampling->history, sample->phase, address,
			      sample->event->moment);
}

/* Whether the trace so far has led up to the sample at hand. */
static bool is_placed(const struct recorded *recorded)
{
	return !recorded->by_interrupt || recorded->passing == recorded->interrupted;
}

static void add_branches(struct recorded *recorded, struct sample *sample)
{
	recorded->branches.count = 0;
	for (struct cursor in = cursor_over(sample->event->sample.branches, 0); in.left;) {
		struct branch branch;
		branch.from = locate(recorded, sample, cursor_u64(&in));
		branch.to = locate(recorded, sample, cursor_u64(&in));
		branch.flags = cursor_u64(&in);
		vec_push(&recorded->branches, branch);
	}
	uint32_t most = recorded->sampling->itrace.added_branch_stack_size;
	if (most && !recorded->branches.count && is_placed(recorded)) {
		vec_reserve(&recorded->branches, most);
		recorded->branches.count = branch_stack_copy(
		    recorded_branch_stack(recorded, sample->phase), recorded->branches.items);
	}
	sample->branches = recorded->branches.items;
	sample->branch_count = (uint32_t)recorded->branches.count;
}

static void add_callchain(struct recorded *recorded, struct sample *sample)
{
	recorded->callchain.count = 0;
	for (struct cursor in = cursor_over(sample->event->sample.callchain, 0); in.left;) {
		uint64_t address = cursor_u64(&in);
		if (address < FIRST_CONTEXT_MARKER)
			vec_push(&recorded->callchain, locate(recorded, sample, address));
	}
	uint32_t most = recorded->sampling->itrace.added_callchain_size;
	if (most && !recorded->callchain.count && is_placed(recorded)) {
		vec_reserve(&recorded->callchain, most);
		vec_push(&recorded->callchain, sample->ip);
		recorded->callchain.count +=
		    callstacks_chain(recorded->callstacks, sample->phase, sample->cpu,
				     recorded->callchain.items + 1, most - 1);
	}
	sample->callchain = recorded->callchain.items;
	sample->callchain_depth = (uint32_t)recorded->callchain.count;
}

static void describe(struct recorded *recorded, struct sample *sample)
{
	const struct sample_event *taken = &sample->event->sample;
	sample->kind = SAMPLE_RECORDED;
	sample->period = taken->period;
	sample->ip = locate(recorded, sample, taken->ip);
	sample->target = locate(recorded, sample, taken->address);
	if (sample->ip.image && recorded->sampling->recording->trace_source) {
		struct bytes code = image_code(sample->ip.image, sample->ip.offset);
		sample->instruction = (struct bytes){code.data, code.size >= 4 ? 4 : 0};
	}
	add_branches(recorded, sample);
	add_callchain(recorded, sample);
}

bool recorded_pass(struct recorded *recorded, uint64_t moment)
{
	const struct recording *recording = recorded->sampling->recording;
	while (recorded->next_moment <= moment && recorded->next < recording->event_count) {
		struct event event;
		recording_event(recording, recorded->next++, &event);
		recorded->passing = recorded->next;
		find_next(recorded);
		int tid = event.kind == EVENT_SAMPLE || event.running_tid <= 0 ? event.tid
									       : event.running_tid;
		struct sample sample = {
		    .kind = SAMPLE_SIDEBAND,
		    .phase = history_phase(recorded->sampling->history, tid, event.moment),
		    .cpu = event.cpu,
		    .time = event.time,
		    .event = &event};
		if (event.kind == EVENT_SAMPLE)
			describe(recorded, &sample);
		if (!recorded->sink->sample(recorded->sink, &sample))
			return false;
	}
	return true;
}

static size_t first_event_after(const struct recording *recording, size_t low, uint64_t moment)
{
	for (size_t high = recording->event_count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (recording_event_moment(recording, middle) <= moment)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool recorded_pass_interrupt(struct recorded *recorded, const struct run *run)
{
	const struct recording *recording = recorded->sampling->recording;
	uint64_t since, until;
	decoder_bounds(recorded->sampling->decoder, &since, &until);
	size_t at = first_event_after(recording, recorded->next, since);
	size_t end = MIN(at + NEAR_EVENTS, recording->event_count);
	for (int tried = 0;
	     at < end && tried < NEAR_SAMPLES && recording_event_moment(recording, at) <= until;
	     at++) {
		if (recording_event_kind(recording, at) != EVENT_SAMPLE)
			continue;
		struct event event;
		recording_event(recording, at, &event);
		bool in_kernel = event.sample.ip >> 63;
		if (event.tid != run->phase->tid || in_kernel != run->address >> 63)
			continue;
		if (event.sample.ip == run->address) {
			recorded->interrupted = at + 1;
			return recorded_pass(recorded, event.moment);
		}
		tried++;
	}
	return true;
}
