/*
 * A timeline of calls as Perfetto's own Trace message. Each thread is a packet sequence with its
 * own default track, interned names, and times and counters as deltas, so a call takes some 25
 * bytes. A file loses no packets, so none needs the flag SEQ_NEEDS_INCREMENTAL_STATE.
 */
#include "output/export/protobuf.h"
#include "output/export/timeline.h"

/* Field numbers of protos/perfetto/trace, by message. */
enum {
	TRACE_PACKET = 1,

	PACKET_CLOCK_SNAPSHOT = 6,
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE_ID = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_INTERNED_DATA = 12,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_DEFAULTS = 59,
	PACKET_TRACK_DESCRIPTOR = 60,

	DEFAULTS_TRACK_EVENT = 11,
	DEFAULTS_CLOCK_ID = 58,

	SNAPSHOT_CLOCKS = 1,
	CLOCK_ID = 1,
	CLOCK_TIMESTAMP = 2,
	CLOCK_IS_INCREMENTAL = 3,

	TRACK_EVENT_ANNOTATIONS = 4,
	TRACK_EVENT_TYPE = 9,
	TRACK_EVENT_NAME_IID = 10,
	TRACK_EVENT_TRACK_UUID = 11,
	TRACK_EVENT_COUNTER_VALUES = 12,
	TRACK_EVENT_NAME = 23,
	TRACK_EVENT_COUNTER_TRACK_UUIDS = 31,

	ANNOTATION_INT_VALUE = 4,
	ANNOTATION_NAME = 10,

	INTERNED_EVENT_NAMES = 2,
	EVENT_NAME_IID = 1,
	EVENT_NAME_NAME = 2,

	TRACK_UUID = 1,
	TRACK_NAME = 2,
	TRACK_PROCESS = 3,
	TRACK_THREAD = 4,
	TRACK_PARENT_UUID = 5,
	TRACK_COUNTER = 8,

	PROCESS_PID = 1,
	PROCESS_NAME = 6,
	THREAD_PID = 1,
	THREAD_TID = 2,
	THREAD_NAME = 5,
	COUNTER_TYPE = 1,
	COUNTER_UNIT = 3,
	COUNTER_IS_INCREMENTAL = 5,
};

/* Values of its enums. */
enum {
	SEQ_INCREMENTAL_STATE_CLEARED = 1,
	TYPE_SLICE_BEGIN = 1,
	TYPE_SLICE_END = 2,
	TYPE_INSTANT = 3,
	COUNTER_THREAD_INSTRUCTION_COUNT = 2,
	UNIT_COUNT = 2,
	BUILTIN_CLOCK_BOOTTIME = 6,
	FIRST_SEQUENCE_CLOCK = 64,
};

/* Switches are heard of out of turn with the calls, so they have a sequence with absolute times. */
enum {
	SWITCH_SEQUENCE = 1,
	FIRST_THREAD_SEQUENCE,
};

/* Each thread's. */
enum track {
	CALL_TRACK,
	PROCESS_TRACK,
	INSTRUCTION_TRACK,
	CYCLE_TRACK,
	SWITCH_TRACK,
	TRACKS_PER_THREAD,
};

struct sequence {
	bool begun, has_switch_track;
	struct call_cost written; /* the sum of its deltas */
	uint64_t names;           /* how many are interned */
};

struct proto_timeline {
	struct timeline timeline;
	struct text *out;
	VEC(struct sequence) sequences; /* by thread */
	struct table name_ids;          /* by thread and function */
};

static uint64_t track_uuid(uint32_t thread, enum track track)
{
	return 1 + (uint64_t)thread * TRACKS_PER_THREAD + track;
}

static size_t begin_packet(struct text *out, uint32_t sequence)
{
	size_t packet = protobuf_begin(out, TRACE_PACKET);
	protobuf_number(out, PACKET_SEQUENCE_ID, sequence);
	return packet;
}

struct descriptor {
	size_t packet, track;
};

static struct descriptor begin_descriptor(struct text *out, uint32_t thread, enum track track)
{
	struct descriptor starts = {.packet = begin_packet(out, FIRST_THREAD_SEQUENCE + thread)};
	starts.track = protobuf_begin(out, PACKET_TRACK_DESCRIPTOR);
	protobuf_number(out, TRACK_UUID, track_uuid(thread, track));
	if (track > PROCESS_TRACK)
		protobuf_number(out, TRACK_PARENT_UUID, track_uuid(thread, CALL_TRACK));
	return starts;
}

static void end_descriptor(struct text *out, struct descriptor starts)
{
	protobuf_end(out, starts.track);
	protobuf_end(out, starts.packet);
}

static void describe_task(struct text *out, const struct thread_state *thread_state,
			  uint32_t thread, enum track track)
{
	struct timeline_ids ids = timeline_ids(thread_state, thread);
	bool is_process = track == PROCESS_TRACK;
	struct descriptor descriptor = begin_descriptor(out, thread, track);
	size_t task = protobuf_begin(out, is_process ? TRACK_PROCESS : TRACK_THREAD);
	protobuf_number(out, is_process ? PROCESS_PID : THREAD_PID, ids.pid);
	if (!is_process)
		protobuf_number(out, THREAD_TID, ids.tid);
	size_t name = protobuf_begin(out, is_process ? PROCESS_NAME : THREAD_NAME);
	text_name(out, thread_state->comm);
	protobuf_end(out, name);
	protobuf_end(out, task);
	end_descriptor(out, descriptor);
}

static void describe_counter(struct text *out, uint32_t thread, enum track track)
{
	struct descriptor descriptor = begin_descriptor(out, thread, track);
	if (track == CYCLE_TRACK)
		protobuf_string(out, TRACK_NAME, "cycles");
	size_t counter = protobuf_begin(out, TRACK_COUNTER);
	if (track == INSTRUCTION_TRACK)
		protobuf_number(out, COUNTER_TYPE, COUNTER_THREAD_INSTRUCTION_COUNT);
	protobuf_number(out, COUNTER_UNIT, UNIT_COUNT);
	protobuf_number(out, COUNTER_IS_INCREMENTAL, true);
	protobuf_end(out, counter);
	end_descriptor(out, descriptor);
}

static void add_clock(struct text *out, uint32_t id)
{
	size_t clock = protobuf_begin(out, SNAPSHOT_CLOCKS);
	protobuf_number(out, CLOCK_ID, id);
	protobuf_number(out, CLOCK_TIMESTAMP, 0);
	if (id == FIRST_SEQUENCE_CLOCK)
		protobuf_number(out, CLOCK_IS_INCREMENTAL, true);
	protobuf_end(out, clock);
}

/* Instructions need no counter where they are the clock. */
static bool has_counter(const struct timeline *timeline, enum track track)
{
	return track == CYCLE_TRACK ? timeline->has_cycles : timeline->clock == COST_TIME;
}

static void begin_sequence(struct proto_timeline *proto, uint32_t thread)
{
	struct text *out = proto->out;
	size_t packet = begin_packet(out, FIRST_THREAD_SEQUENCE + thread);
	protobuf_number(out, PACKET_SEQUENCE_FLAGS, SEQ_INCREMENTAL_STATE_CLEARED);
	size_t snapshot = protobuf_begin(out, PACKET_CLOCK_SNAPSHOT);
	add_clock(out, BUILTIN_CLOCK_BOOTTIME);
	add_clock(out, FIRST_SEQUENCE_CLOCK);
	protobuf_end(out, snapshot);
	size_t defaults = protobuf_begin(out, PACKET_DEFAULTS);
	protobuf_number(out, DEFAULTS_CLOCK_ID, FIRST_SEQUENCE_CLOCK);
	size_t event = protobuf_begin(out, DEFAULTS_TRACK_EVENT);
	protobuf_number(out, TRACK_EVENT_TRACK_UUID, track_uuid(thread, CALL_TRACK));
	for (enum track track = INSTRUCTION_TRACK; track <= CYCLE_TRACK; track++)
		if (has_counter(&proto->timeline, track))
			protobuf_number(out, TRACK_EVENT_COUNTER_TRACK_UUIDS,
					track_uuid(thread, track));
	protobuf_end(out, event);
	protobuf_end(out, defaults);
	protobuf_end(out, packet);
}

static struct sequence *sequence_of(struct proto_timeline *proto,
				    const struct thread_state *thread_state, uint32_t thread)
{
	vec_extend(&proto->sequences, (size_t)thread + 1);
	struct sequence *sequence = &proto->sequences.items[thread];
	if (!timeline_is_renamed(&proto->timeline, thread_state, thread))
		return sequence;
	if (!sequence->begun)
		begin_sequence(proto, thread);
	if (thread_state->pid == thread_state->tid && thread_state->pid > 0)
		describe_task(proto->out, thread_state, thread, PROCESS_TRACK);
	describe_task(proto->out, thread_state, thread, CALL_TRACK);
	for (enum track track = INSTRUCTION_TRACK; track <= CYCLE_TRACK; track++)
		if (!sequence->begun && has_counter(&proto->timeline, track))
			describe_counter(proto->out, thread, track);
	sequence->begun = true;
	return sequence;
}

/* Adds the name to the packet, if the sequence does not have it yet. */
static uint64_t intern_name(struct proto_timeline *proto, struct sequence *sequence,
			    const struct call_event *event)
{
	struct table_entry *id = table_insert(&proto->name_ids, event->thread, event->function->id);
	if (id->number)
		return id->number;
	struct text *out = proto->out;
	size_t interned = protobuf_begin(out, PACKET_INTERNED_DATA);
	size_t name = protobuf_begin(out, INTERNED_EVENT_NAMES);
	protobuf_number(out, EVENT_NAME_IID, id->number = ++sequence->names);
	protobuf_string(out, EVENT_NAME_NAME,
			function_labels_get(&proto->timeline.labels, event->function));
	protobuf_end(out, name);
	protobuf_end(out, interned);
	return id->number;
}

static bool add_call(struct call_events *events, const struct call_event *event)
{
	struct proto_timeline *proto = (struct proto_timeline *)events;
	struct text *out = proto->out;
	struct sequence *sequence = sequence_of(proto, event->thread_state, event->thread);
	struct call_cost delta = call_cost_between(&sequence->written, event->at);
	sequence->written = event->at;

	size_t packet = begin_packet(out, FIRST_THREAD_SEQUENCE + event->thread);
	protobuf_number(out, PACKET_TIMESTAMP, delta.of[proto->timeline.clock]);
	uint64_t name = event->enters ? intern_name(proto, sequence, event) : 0;
	size_t track_event = protobuf_begin(out, PACKET_TRACK_EVENT);
	protobuf_number(out, TRACK_EVENT_TYPE, event->enters ? TYPE_SLICE_BEGIN : TYPE_SLICE_END);
	if (name)
		protobuf_number(out, TRACK_EVENT_NAME_IID, name);
	if (has_counter(&proto->timeline, INSTRUCTION_TRACK))
		protobuf_number(out, TRACK_EVENT_COUNTER_VALUES, delta.of[COST_INSTRUCTIONS]);
	if (delta.of[COST_CYCLES] && has_counter(&proto->timeline, CYCLE_TRACK))
		protobuf_number(out, TRACK_EVENT_COUNTER_VALUES, delta.of[COST_CYCLES]);
	protobuf_end(out, track_event);
	protobuf_end(out, packet);
	proto->timeline.started = true;
	return timeline_goes_on(&proto->timeline);
}

static void annotate_cpu(struct text *out, const char *name, int cpu)
{
	if (cpu < 0)
		return;
	size_t annotation = protobuf_begin(out, TRACK_EVENT_ANNOTATIONS);
	protobuf_string(out, ANNOTATION_NAME, name);
	protobuf_number(out, ANNOTATION_INT_VALUE, (uint64_t)cpu);
	protobuf_end(out, annotation);
}

static void add_switch_event(struct text *out, uint32_t thread, const struct call_switch *change,
			     unsigned type, uint64_t time)
{
	size_t packet = begin_packet(out, SWITCH_SEQUENCE);
	protobuf_number(out, PACKET_TIMESTAMP, time);
	size_t event = protobuf_begin(out, PACKET_TRACK_EVENT);
	protobuf_number(out, TRACK_EVENT_TYPE, type);
	protobuf_number(out, TRACK_EVENT_TRACK_UUID, track_uuid(thread, SWITCH_TRACK));
	if (type != TYPE_SLICE_END) {
		protobuf_string(out, TRACK_EVENT_NAME, "off CPU");
		annotate_cpu(out, "from_cpu", change->from_cpu);
		annotate_cpu(out, "to_cpu", change->to_cpu);
	}
	protobuf_end(out, event);
	protobuf_end(out, packet);
}

static void add_switch(void *events, const struct call_thread *thread,
		       const struct call_switch *change)
{
	struct proto_timeline *proto = events;
	struct text *out = proto->out;
	struct sequence *sequence = sequence_of(proto, thread->thread_state, thread->index);
	if (!sequence->has_switch_track) {
		struct descriptor descriptor = begin_descriptor(out, thread->index, SWITCH_TRACK);
		protobuf_string(out, TRACK_NAME, "context switches");
		end_descriptor(out, descriptor);
		sequence->has_switch_track = true;
	}
	if (proto->timeline.clock == COST_TIME) {
		add_switch_event(out, thread->index, change, TYPE_SLICE_BEGIN, change->since);
		add_switch_event(out, thread->index, change, TYPE_SLICE_END, change->until);
	} else {
		add_switch_event(out, thread->index, change, TYPE_INSTANT,
				 thread->totals.instructions);
	}
}

static void *start(struct export_job *job)
{
	struct proto_timeline *proto = memory_zeroed(1, sizeof *proto);
	proto->timeline = (struct timeline){
	    {.event = add_call, .on_switch = add_switch}, job, .labels.escape = text_name};
	proto->out = &job->out;
	return proto;
}

static void free_timeline(void *profile)
{
	struct proto_timeline *proto = profile;
	vec_free(&proto->sequences);
	table_free(&proto->name_ids);
	timeline_free(proto);
}

const struct export_format perfetto_protobuf_format = {
    .name = "perfetto-protobuf",
    .summary = "the same in Perfetto's own, far smaller format, with context switches and cycles",
    .has_stacks = true,
    .is_timeline = true,
    .is_binary = true,
    .start = start,
    .add_trace = timeline_add_trace,
    .finish = timeline_finish,
    .free = free_timeline,
};
