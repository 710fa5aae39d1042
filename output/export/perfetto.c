/* A timeline of calls in Chrome's trace-event JSON, written as it comes. */
#include "output/export/timeline.h"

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
			    timeline->clock == COST_TIME ? "time" : "instructions");
	timeline->started = true;

	struct timeline_ids ids = timeline_ids(event->thread_state, event->thread);
	text_string(out, "{\"ph\":\"");
	text_string(out, type);
	text_string(out, "\",\"pid\":");
	text_decimal(out, ids.pid, 0);
	text_string(out, ",\"tid\":");
	text_decimal(out, ids.tid, 0);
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
	if (!timeline_is_renamed(timeline, event->thread_state, event->thread))
		return;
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
	struct timeline *timeline = (struct timeline *)events;
	struct text *out = &timeline->job->out;
	name_thread(timeline, event);
	begin_record(timeline, event->enters ? "B" : "E", event);
	text_string(out, ",\"ts\":");
	add_microseconds(out, event->at.of[timeline->clock]);
	text_string(out, ",\"name\":");
	text_string(out, function_labels_get(&timeline->labels, event->function));
	if (event->leaves) {
		text_string(out, ",\"args\":{\"instructions\":");
		text_decimal(out, event->spent.of[COST_INSTRUCTIONS], 0);
		text_char(out, '}');
	}
	text_char(out, '}');
	return timeline_goes_on(timeline);
}

static void *start(struct export_job *job)
{
	struct timeline *timeline = memory_zeroed(1, sizeof *timeline);
	*timeline = (struct timeline){{.event = add_event}, job, .labels.escape = text_json};
	return timeline;
}

static bool finish(void *profile, struct error *err)
{
	text_string(&((struct timeline *)profile)->job->out, "\n]}\n");
	return timeline_finish(profile, err);
}

const struct export_format perfetto_format = {
    .name = "perfetto",
    .summary = "a timeline of each thread's calls, for ui.perfetto.dev",
    .has_stacks = true,
    .is_timeline = true,
    .start = start,
    .add_trace = timeline_add_trace,
    .finish = finish,
    .free = timeline_free,
};
