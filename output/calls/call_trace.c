#include "output/calls/call_trace.h"

#include <inttypes.h>

#include "analysis/recent.h"
#include "analysis/stacks/call_events.h"
#include "base/number.h"

enum {
	COMM_WIDTH = 16,
	TID_WIDTH = 8,
	SECONDS_WIDTH = 7,
	COUNT_WIDTH = 13,
	DEEPEST_INDENT = 100, /* beyond it, the depth is a number */
	BUFFER_SIZE = 1 << 16,
};

struct dropped {
	VEC(struct call_event) open; /* the calls that entered in lines too old to keep */
	uint64_t lines;
};

struct tracer {
	struct call_walk walk;
	struct output *output;
	bool timed, has_cycles, started, failed;
	struct text out;
	struct call_event pending; /* an entry, until it is known whether it calls anything */

	/* The start of the last line, which most lines share. */
	struct text head;
	const struct thread_state *head_thread_state;
	uint64_t head_time;

	struct recent recent;
	VEC(struct dropped) dropped; /* by thread */
};

static const char *const kind_words[] = {[CALL_TAIL] = "tail call",
					 [CALL_SIGNAL] = "signal",
					 [CALL_EXCEPTION] = "exception",
					 [CALL_OPEN] = "already running"};
static const char *const end_words[] = {
    [CALL_UNWOUND] = "unwound", [CALL_LOST] = "trace lost", [CALL_CUT] = "unfinished"};

static void flush(struct tracer *tracer)
{
	struct error kept_by_output;
	tracer->failed =
	    !output_write(tracer->output, tracer->out.data, tracer->out.size, &kept_by_output);
	tracer->out.size = 0;
}

static void add_heading(struct tracer *tracer)
{
	struct text *out = &tracer->out;
	text_printf(out, "#%*s%*s", COMM_WIDTH - 1, "comm", TID_WIDTH, "tid");
	if (tracer->timed)
		text_printf(out, "%*s%*s", SECONDS_WIDTH + 11, "time", COUNT_WIDTH, "nanoseconds");
	if (tracer->has_cycles)
		text_printf(out, "%*s", COUNT_WIDTH, "cycles");
	text_printf(out, "%*s  function\n", COUNT_WIDTH, "instructions");
	tracer->started = true;
}

static void add_head(struct tracer *tracer, const struct call_event *event)
{
	struct text *head = &tracer->head;
	if (event->thread_state != tracer->head_thread_state || event->time != tracer->head_time) {
		head->size = 0;
		text_repeat(head, ' ', COMM_WIDTH - strnlen(event->thread_state->comm, COMM_WIDTH));
		text_name(head, event->thread_state->comm);
		text_printf(head, " %*d", TID_WIDTH - 1, event->thread_state->tid);
		if (tracer->timed)
			text_printf(head, " %*" PRIu64 ".%09" PRIu64, SECONDS_WIDTH,
				    event->time / NANOSECONDS, event->time % NANOSECONDS);
		tracer->head_thread_state = event->thread_state;
		tracer->head_time = event->time;
	}
	text_add(&tracer->out, head->data, head->size);
}

static void add_count(struct text *out, const struct call_event *event, uint64_t count)
{
	text_repeat(out, ' ', event->leaves ? 1 : COUNT_WIDTH);
	if (event->leaves)
		text_decimal(out, count, COUNT_WIDTH - 1);
}

static void add_remark(struct text *out, const char *words)
{
	if (words)
		text_printf(out, " (%s)", words);
}

static void print(struct tracer *tracer, const struct call_event *event)
{
	struct text *out = &tracer->out;
	if (!tracer->started)
		add_heading(tracer);
	add_head(tracer, event);
	if (tracer->timed)
		add_count(out, event, event->duration);
	if (tracer->has_cycles)
		add_count(out, event, event->spent.cycles);
	add_count(out, event, event->spent.instructions);
	text_repeat(out, ' ', 2 + 2 * (size_t)MIN(event->depth, DEEPEST_INDENT));
	if (event->depth > DEEPEST_INDENT)
		text_printf(out, "%u: ", event->depth);
	text_string(out, event->enters ? "" : "} ");
	text_string(out, event->name);
	text_string(out, event->leaves ? "" : " {");
	add_remark(out, event->enters ? kind_words[event->kind] : NULL);
	add_remark(out, event->leaves ? end_words[event->end] : NULL);
	text_char(out, '\n');
	if (out->size >= BUFFER_SIZE)
		flush(tracer);
}

static void hold(struct tracer *tracer, const struct call_event *event)
{
	while (tracer->dropped.count <= event->thread)
		vec_push(&tracer->dropped, (struct dropped){0});
	struct dropped *dropped = &tracer->dropped.items[event->thread];
	struct call_event *oldest = recent_add(&tracer->recent, event->thread);
	if (oldest->enters && !oldest->leaves)
		vec_push(&dropped->open, *oldest);
	else if (oldest->leaves && !oldest->enters)
		dropped->open.count--;
	dropped->lines += oldest->enters || oldest->leaves;
	*oldest = *event;
}

static void take_line(struct tracer *tracer, const struct call_event *event)
{
	if (tracer->recent.limit)
		hold(tracer, event);
	else
		print(tracer, event);
}

static bool take_event(struct call_walk *walk, const struct call_event *event)
{
	struct tracer *tracer = (struct tracer *)walk;
	struct call_event *pending = &tracer->pending;
	if (pending->enters && event->leaves && pending->thread == event->thread) {
		pending->leaves = true;
		pending->end = event->end;
		pending->duration = event->duration;
		pending->spent = event->spent;
		take_line(tracer, pending);
	} else {
		if (pending->enters)
			take_line(tracer, pending);
		if (event->leaves)
			take_line(tracer, event);
	}
	*pending = *event;
	return !tracer->failed;
}

static void print_held(struct tracer *tracer, size_t thread)
{
	const struct dropped *dropped = &tracer->dropped.items[thread];
	vec_each (event, &dropped->open)
		print(tracer, event);
	if (dropped->lines > dropped->open.count) {
		if (!tracer->started)
			add_heading(tracer);
		text_printf(&tracer->out, "# lines left out: %llu\n",
			    (unsigned long long)(dropped->lines - dropped->open.count));
	}
	for (size_t i = 0; i < tracer->recent.rings.items[thread].count; i++)
		print(tracer, recent_item(&tracer->recent, thread, i));
}

static void finish(struct call_walk *walk)
{
	struct tracer *tracer = (struct tracer *)walk;
	if (tracer->pending.enters)
		take_line(tracer, &tracer->pending);
	const struct thread_state *hit = stop_at_hit(walk->stop_at);
	for (size_t thread = 0; thread < tracer->recent.rings.count; thread++) {
		if (!tracer->recent.rings.items[thread].count)
			continue;
		const struct call_event *any = recent_item(&tracer->recent, thread, 0);
		if (!walk->stop_at || (hit && hit->thread == any->thread_state->thread))
			print_held(tracer, thread);
	}
	flush(tracer);
}

bool call_trace_print(const struct session *session, const struct call_trace_options *options,
		      struct output *output, struct error *err)
{
	struct tracer tracer = {
	    .walk = {session, options->stop_at, options->depth, .stays_open = options->last,
		     .escape = text_name, .event = take_event, .finish = finish},
	    .output = output,
	    .timed = decoder_has_trace_time(session->decoder),
	    .has_cycles = decoder_has_cycles(session->decoder),
	    .recent = {.limit = options->last, .item_size = sizeof(struct call_event)},
	};
	bool ok = call_walk_run(&tracer.walk, err) &&
		  (tracer.failed || stop_at_check(options->stop_at, session, err));
	vec_each (dropped, &tracer.dropped)
		vec_free(&dropped->open);
	vec_free(&tracer.dropped);
	recent_free(&tracer.recent);
	text_free(&tracer.head);
	text_free(&tracer.out);
	return ok;
}
