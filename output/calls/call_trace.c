#include "output/calls/call_trace.h"

#include <inttypes.h>

#include "analysis/recent.h"
#include "analysis/stacks/call_events.h"
#include "base/number.h"
#include "output/calls/function_labels.h"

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

struct call_printer {
	struct call_events events;
	struct output *output;
	bool timed, has_cycles, started, failed;
	struct text out;
	struct function_labels labels;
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

static void flush(struct call_printer *printer)
{
	struct error kept_by_output;
	printer->failed =
	    !output_write(printer->output, printer->out.data, printer->out.size, &kept_by_output);
	printer->out.size = 0;
}

static void add_heading(struct call_printer *printer)
{
	struct text *out = &printer->out;
	text_printf(out, "#%*s%*s", COMM_WIDTH - 1, "comm", TID_WIDTH, "tid");
	if (printer->timed)
		text_printf(out, "%*s%*s", SECONDS_WIDTH + 11, "time", COUNT_WIDTH, "nanoseconds");
	if (printer->has_cycles)
		text_printf(out, "%*s", COUNT_WIDTH, "cycles");
	text_printf(out, "%*s  function\n", COUNT_WIDTH, "instructions");
	printer->started = true;
}

static void add_head(struct call_printer *printer, const struct call_event *event)
{
	struct text *head = &printer->head;
	if (event->thread_state != printer->head_thread_state ||
	    event->time != printer->head_time) {
		head->size = 0;
		text_repeat(head, ' ', COMM_WIDTH - strnlen(event->thread_state->comm, COMM_WIDTH));
		text_name(head, event->thread_state->comm);
		text_printf(head, " %*d", TID_WIDTH - 1, event->thread_state->tid);
		if (printer->timed)
			text_printf(head, " %*" PRIu64 ".%09" PRIu64, SECONDS_WIDTH,
				    event->time / NANOSECONDS, event->time % NANOSECONDS);
		printer->head_thread_state = event->thread_state;
		printer->head_time = event->time;
	}
	text_add(&printer->out, head->data, head->size);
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

static void print(struct call_printer *printer, const struct call_event *event)
{
	struct text *out = &printer->out;
	if (!printer->started)
		add_heading(printer);
	add_head(printer, event);
	if (printer->timed)
		add_count(out, event, event->duration);
	if (printer->has_cycles)
		add_count(out, event, event->spent.cycles);
	add_count(out, event, event->spent.instructions);
	text_repeat(out, ' ', 2 + 2 * (size_t)MIN(event->depth, DEEPEST_INDENT));
	if (event->depth > DEEPEST_INDENT)
		text_printf(out, "%u: ", event->depth);
	text_string(out, event->enters ? "" : "} ");
	text_string(out, function_labels_get(&printer->labels, event->function));
	text_string(out, event->leaves ? "" : " {");
	add_remark(out, event->enters ? kind_words[event->kind] : NULL);
	add_remark(out, event->leaves ? end_words[event->end] : NULL);
	text_char(out, '\n');
	if (out->size >= BUFFER_SIZE)
		flush(printer);
}

static void hold(struct call_printer *printer, const struct call_event *event)
{
	while (printer->dropped.count <= event->thread)
		vec_push(&printer->dropped, (struct dropped){0});
	struct dropped *dropped = &printer->dropped.items[event->thread];
	struct call_event *oldest = recent_add(&printer->recent, event->thread);
	if (oldest->enters && !oldest->leaves)
		vec_push(&dropped->open, *oldest);
	else if (oldest->leaves && !oldest->enters)
		dropped->open.count--;
	dropped->lines += oldest->enters || oldest->leaves;
	*oldest = *event;
}

static void take_line(struct call_printer *printer, const struct call_event *event)
{
	if (printer->recent.limit)
		hold(printer, event);
	else
		print(printer, event);
}

static bool take_event(struct call_events *events, const struct call_event *event)
{
	struct call_printer *printer = (struct call_printer *)events;
	struct call_event *pending = &printer->pending;
	if (pending->enters && event->leaves && pending->thread == event->thread) {
		pending->leaves = true;
		pending->end = event->end;
		pending->duration = event->duration;
		pending->spent = event->spent;
		take_line(printer, pending);
	} else {
		if (pending->enters)
			take_line(printer, pending);
		if (event->leaves)
			take_line(printer, event);
	}
	*pending = *event;
	return !printer->failed;
}

static void print_held(struct call_printer *printer, size_t thread)
{
	const struct dropped *dropped = &printer->dropped.items[thread];
	vec_each (event, &dropped->open)
		print(printer, event);
	if (dropped->lines > dropped->open.count) {
		if (!printer->started)
			add_heading(printer);
		text_printf(&printer->out, "# lines left out: %llu\n",
			    (unsigned long long)(dropped->lines - dropped->open.count));
	}
	for (size_t i = 0; i < printer->recent.rings.items[thread].count; i++)
		print(printer, recent_item(&printer->recent, thread, i));
}

static void finish(struct call_events *events)
{
	struct call_printer *printer = (struct call_printer *)events;
	if (printer->pending.enters)
		take_line(printer, &printer->pending);
	const struct thread_state *hit = stop_at_hit(events->stop_at);
	for (size_t thread = 0; thread < printer->recent.rings.count; thread++) {
		if (!printer->recent.rings.items[thread].count)
			continue;
		const struct call_event *any = recent_item(&printer->recent, thread, 0);
		if (!events->stop_at || (hit && hit->thread == any->thread_state->thread))
			print_held(printer, thread);
	}
	flush(printer);
}

bool call_trace_print(const struct session *session, const struct call_trace_options *options,
		      struct output *output, struct error *err)
{
	struct call_printer printer = {
	    .events = {session, options->stop_at, options->depth, .stays_open = options->last,
		       .event = take_event, .finish = finish},
	    .output = output,
	    .labels.escape = text_name,
	    .timed = decoder_has_trace_time(session->decoder),
	    .has_cycles = decoder_has_cycles(session->decoder),
	    .recent = {.limit = options->last, .item_size = sizeof(struct call_event)},
	};
	bool ok = call_events_run(&printer.events, err) &&
		  (printer.failed || stop_at_check(options->stop_at, session, err));
	vec_each (dropped, &printer.dropped)
		vec_free(&dropped->open);
	vec_free(&printer.dropped);
	recent_free(&printer.recent);
	function_labels_free(&printer.labels);
	text_free(&printer.head);
	text_free(&printer.out);
	return ok;
}
