/* A timeline of calls in Chrome's trace-event JSON, written as it comes. */
#include "analysis/stacks/call_events.h"
#include "output/calls/function_labels.h"
#include "output/export/export.h"

struct timeline {
	struct call_events events;
	struct export_job *job;
	struct function_labels labels;
	VEC(const struct thread_state *)
	named; /* by thread: the thread state whose name was last written */
	bool timed, started;
};

static void *start(struct export_job *job)
{
	struct timeline *timeline = memory_zeroed(1, sizeof *timeline);
	timeline->job = job;
	timeline->labels.escape = text_json;
	return timeline;
}

static void begin_record(struct timeline *timeline, const char *type,
			 const struct call_event *event)
{
	struct text *out = &timeline->job->out;
	if (timeline->started)
		text_string(out, ",\n");
	else
		text_printf(out,
			    "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"clock\":\"%s\"},"
			    "\"traceEvents\":[\n",
			    timeline->timed ? "time" : "instructions");
	timeline->started = true;

	/* Each CPU's idle or unknown thread needs a track of its own, past the highest tid. */
	enum {
		PID_MAX_LIMIT = 1 << 22
	};
	int pid = event->thread_state->pid, tid = event->thread_state->tid;
	text_string(out, "{\"ph\":\"");
	text_string(out, type);
	text_string(out, "\",\"pid\":");
	text_decimal(out, (uint64_t)MAX(pid, 0), 0);
	text_string(out, ",\"tid\":");
	text_decimal(out, tid > 0 ? (uint64_t)tid : (uint64_t)PID_MAX_LIMIT + event->thread, 0);
}

static void add_name(struct timeline *timeline, const char *what, const struct call_event *event)
{
	struct text *out = &timeline->job->out;
	begin_record(timeline, "M", event);
	text_printf(out, ",\"name\":\"%s\",\"args\":{\"name\":", what);
	text_json(out, event->thread_state->comm);
	text_string(out, "}}");
}

static void name_thread(struct timeline *timeline, const struct call_event *event)
{
	while (timeline->named.count <= event->thread)
		vec_push(&timeline->named, NULL);
	if (timeline->named.items[event->thread] == event->thread_state)
		return;
	timeline->named.items[event->thread] = event->thread_state;
	if (event->thread_state->pid == event->thread_state->tid)
		add_name(timeline, "process_name", event);
	add_name(timeline, "thread_name", event);
}

static void add_microseconds(struct text *out, uint64_t nanoseconds)
{
	text_decimal(out, nanoseconds / 1000, 0);
	text_char(out, '.');
	for (unsigned place = 100; place; place /= 10)
		text_char(out, (char)('0' + nanoseconds / place % 10));
}

static bool add_event(struct call_events *events, const struct call_event *event)
{
	enum {
		BUFFER_SIZE = 1 << 16
	};
	struct timeline *timeline = (struct timeline *)events;
	struct text *out = &timeline->job->out;
	name_thread(timeline, event);
	begin_record(timeline, event->enters ? "B" : "E", event);
	text_string(out, ",\"ts\":");
	add_microseconds(out, event->at.of[timeline->timed ? COST_TIME : COST_INSTRUCTIONS]);
	text_string(out, ",\"name\":");
	text_string(out, function_labels_get(&timeline->labels, event->function));
	if (event->leaves) {
		text_string(out, ",\"args\":{\"instructions\":");
		text_decimal(out, event->spent.of[COST_INSTRUCTIONS], 0);
		text_char(out, '}');
	}
	text_char(out, '}');
	struct error kept_by_output;
	return out->size < BUFFER_SIZE || export_flush(timeline->job, &kept_by_output);
}

static bool add_trace(void *profile, const struct session *session, struct error *err)
{
	struct timeline *timeline = profile;
	if (timeline->job->input_count > 1)
		return fail(err, "a timeline is of one recording: export each on its own");
	timeline->events = (struct call_events){session, .event = add_event};
	timeline->timed = decoder_has_trace_time(session->decoder);
	return call_events_run(&timeline->events, err) && export_flush(timeline->job, err);
}

static bool finish(void *profile, struct error *err)
{
	struct timeline *timeline = profile;
	if (!timeline->started)
		return fail(err,
			    "no timeline was written: no call was decoded that the filters keep");
	text_string(&timeline->job->out, "\n]}\n");
	return true;
}

static void free_timeline(void *profile)
{
	struct timeline *timeline = profile;
	vec_free(&timeline->named);
	function_labels_free(&timeline->labels);
	free(timeline);
}

const struct export_format perfetto_format = {
    .name = "perfetto",
    .summary = "a timeline of each thread's calls, for ui.perfetto.dev",
    .start = start,
    .add_trace = add_trace,
    .finish = finish,
    .free = free_timeline,
};
