#include "output/calls/call_trace.h"

#include "analysis/recent.h"
#include "output/calls/call_lines.h"

enum {
	BUFFER_SIZE = 1 << 16
};

struct dropped {
	VEC(struct call_event) open; /* the calls that entered in lines too old to keep */
	uint64_t lines;
};

struct call_printer {
	struct call_events events;
	const struct call_trace_options *options;
	const struct call_line_form *form;
	struct call_lines lines;
	struct output *output;
	bool failed;
	struct call_event *pending; /* an entry, until it is known whether it calls anything */
	struct call_event line;     /* holds that one, unless `recent` does */

	struct recent recent;
	VEC(struct dropped) dropped; /* by thread */
};

static void flush(struct call_printer *printer)
{
	struct text *out = &printer->lines.out;
	struct error kept_by_output;
	printer->failed = !output_write(printer->output, out->data, out->size, &kept_by_output);
	out->size = 0;
}

static void print(struct call_printer *printer, const struct call_event *event)
{
	printer->form->call(&printer->lines, event);
	if (printer->lines.out.size >= BUFFER_SIZE)
		flush(printer);
}

/* Makes room among the thread's last lines. */
static struct call_event *drop_oldest(struct call_printer *printer, uint32_t thread)
{
	vec_extend(&printer->dropped, (size_t)thread + 1);
	struct dropped *dropped = &printer->dropped.items[thread];
	struct call_event *oldest = recent_add(&printer->recent, thread);
	if (oldest->enters && !oldest->leaves)
		vec_push(&dropped->open, *oldest);
	else if (oldest->leaves && !oldest->enters)
		dropped->open.count--;
	dropped->lines += oldest->enters || oldest->leaves;
	return oldest;
}

static void end_line(struct call_printer *printer)
{
	if (printer->pending == &printer->line)
		print(printer, printer->pending);
	printer->pending = NULL;
}

static bool take_event(struct call_events *events, const struct call_event *event)
{
	struct call_printer *printer = (struct call_printer *)events;
	struct call_event *pending = printer->pending;
	if (pending && event->leaves && pending->thread == event->thread &&
	    !printer->options->returns_apart) {
		pending->leaves = true;
		pending->end = event->end;
		pending->spent = event->spent;
	} else {
		end_line(printer);
		printer->pending =
		    printer->recent.limit ? drop_oldest(printer, event->thread) : &printer->line;
		*printer->pending = *event;
	}
	if (event->leaves)
		end_line(printer);
	return !printer->failed;
}

/* They leave the stack as it was, so it does not matter that older lines are still held. */
static void count_left_out(struct call_events *events, uint32_t thread,
			   const struct closed_calls *calls)
{
	struct call_printer *printer = (struct call_printer *)events;
	end_line(printer);
	size_t leaves = 1;
	for (size_t i = 1; i < calls->count; i++)
		leaves += calls->items[i - 1].end <= calls->items[i].start;
	vec_extend(&printer->dropped, (size_t)thread + 1);
	printer->dropped.items[thread].lines +=
	    2 * calls->count - (printer->options->returns_apart ? 0 : leaves);
}

static void print_held(struct call_printer *printer, size_t thread,
		       const struct thread_state *thread_state)
{
	const struct dropped *dropped = &printer->dropped.items[thread];
	vec_each (event, &dropped->open)
		print(printer, event);
	if (dropped->lines > dropped->open.count)
		printer->form->left_out(&printer->lines, thread_state,
					dropped->lines - dropped->open.count);
	for (size_t i = 0; i < printer->recent.rings.items[thread].count; i++)
		print(printer, recent_item(&printer->recent, thread, i));
}

/* They come last, where they are seen however many threads there are. */
static void print_faults(struct call_printer *printer, const struct callstacks *stacks)
{
	struct final_faults faults = final_faults_of(stacks, printer->events.session);
	vec_each (fault, &faults.list)
		printer->form->fault(&printer->lines, fault);
	final_faults_free(&faults);
}

static void finish(struct call_events *events, const struct callstacks *stacks)
{
	struct call_printer *printer = (struct call_printer *)events;
	end_line(printer);
	const struct thread_state *hit = stop_at_hit(events->stop_at);
	for (size_t thread = 0; thread < printer->recent.rings.count; thread++) {
		if (!printer->recent.rings.items[thread].count)
			continue;
		const struct call_event *any = recent_item(&printer->recent, thread, 0);
		if (!events->stop_at || (hit && hit->thread == any->thread_state->thread))
			print_held(printer, thread, any->thread_state);
	}
	if (events->stays_open && !events->stop_at)
		print_faults(printer, stacks);
	flush(printer);
}

static void drop_held(struct call_events *events)
{
	struct call_printer *printer = (struct call_printer *)events;
	vec_each (dropped, &printer->dropped)
		vec_free(&dropped->open);
	vec_free(&printer->dropped);
	recent_free(&printer->recent);
	printer->pending = NULL;
}

bool call_trace_print(const struct session *session, const struct call_trace_options *options,
		      struct output *output, struct error *err)
{
	const struct call_line_form *form = options->json ? &call_lines_json : &call_lines_text;
	struct call_printer printer = {
	    .events = {session, options->stop_at, options->choice, .stays_open = options->last,
		       .event = take_event, .finish = finish,
		       .restart = options->last ? drop_held : NULL,
		       .left_out = options->last ? count_left_out : NULL,
		       .last_calls = options->last},
	    .options = options,
	    .form = form,
	    .lines = {decoder_has_trace_time(session->decoder),
		      decoder_has_cycles(session->decoder), options->sites,
		      .labels.escape = form->escape},
	    .output = output,
	    .recent = {.limit = options->last, .item_size = sizeof(struct call_event)},
	};
	bool ok = call_events_run(&printer.events, err) &&
		  (printer.failed || stop_at_check(options->stop_at, session, err));
	drop_held(&printer.events);
	function_labels_free(&printer.lines.labels);
	text_free(&printer.lines.head);
	text_free(&printer.lines.out);
	return ok;
}
