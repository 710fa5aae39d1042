#include <inttypes.h>

#include "base/number.h"
#include "output/calls/call_lines.h"
#include "output/calls/code_place.h"
#include "output/calls/fault_text.h"

enum {
	COMM_WIDTH = 16,
	TID_WIDTH = 8,
	SECONDS_WIDTH = 7,
	COUNT_WIDTH = 13,
	DEEPEST_INDENT = 100, /* beyond it, the depth is a number */
};

static const char *const kind_words[] = {[CALL_TAIL] = "tail call",
					 [CALL_SIGNAL] = "signal",
					 [CALL_EXCEPTION] = "exception",
					 [CALL_OPEN] = "already running"};
static const char *const end_words[] = {
    [CALL_UNWOUND] = "unwound", [CALL_LOST] = "trace lost", [CALL_CUT] = "unfinished"};

static void add_heading(struct call_lines *lines)
{
	struct text *out = &lines->out;
	if (lines->started)
		return;
	text_printf(out, "#%*s%*s", COMM_WIDTH - 1, "comm", TID_WIDTH, "tid");
	if (lines->timed)
		text_printf(out, "%*s%*s", SECONDS_WIDTH + 11, "time", COUNT_WIDTH, "nanoseconds");
	if (lines->has_cycles)
		text_printf(out, "%*s", COUNT_WIDTH, "cycles");
	text_printf(out, "%*s  function\n", COUNT_WIDTH, "instructions");
	lines->started = true;
}

static void add_head(struct call_lines *lines, const struct call_event *event)
{
	struct text *head = &lines->head;
	if (event->thread_state != lines->head_thread_state ||
	    event->at.of[COST_TIME] != lines->head_time) {
		head->size = 0;
		text_repeat(head, ' ', COMM_WIDTH - strnlen(event->thread_state->comm, COMM_WIDTH));
		text_name(head, event->thread_state->comm);
		text_printf(head, " %*d", TID_WIDTH - 1, event->thread_state->tid);
		if (lines->timed)
			text_printf(head, " %*" PRIu64 ".%09" PRIu64, SECONDS_WIDTH,
				    event->at.of[COST_TIME] / NANOSECONDS,
				    event->at.of[COST_TIME] % NANOSECONDS);
		lines->head_thread_state = event->thread_state;
		lines->head_time = event->at.of[COST_TIME];
	}
	text_add(&lines->out, head->data, head->size);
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

static void add_call(struct call_lines *lines, const struct call_event *event)
{
	struct text *out = &lines->out;
	add_heading(lines);
	add_head(lines, event);
	if (lines->timed)
		add_count(out, event, event->spent.of[COST_TIME]);
	if (lines->has_cycles)
		add_count(out, event, event->spent.of[COST_CYCLES]);
	add_count(out, event, event->spent.of[COST_INSTRUCTIONS]);
	text_repeat(out, ' ', 2 + 2 * (size_t)MIN(event->depth, DEEPEST_INDENT));
	if (event->depth > DEEPEST_INDENT)
		text_printf(out, "%u: ", event->depth);
	text_string(out, event->enters ? "" : "} ");
	text_string(out, function_labels_get(&lines->labels, event->function));
	text_string(out, event->leaves ? "" : " {");
	add_remark(out, event->enters ? kind_words[event->kind] : NULL);
	add_remark(out, event->leaves ? end_words[event->end] : NULL);
	if (event->spent.of[COST_OFF_CPU])
		text_printf(out, " (off CPU for %" PRIu64 " ns)", event->spent.of[COST_OFF_CPU]);
	if (lines->sites && event->enters && event->from.block) {
		text_string(out, " <- ");
		code_place_text((struct code_place){.at = range_last(&event->from)}, out);
	}
	const struct inlined_call *inlined = event->function->inlined;
	if (lines->sites && event->enters && inlined && inlined->call_site.path) {
		text_string(out, " <- ");
		text_name(out, basename(inlined->call_site.path));
		text_printf(out, ":%u", inlined->call_site.number);
	}
	text_char(out, '\n');
}

static void add_left_out(struct call_lines *lines, const struct thread_state *thread_state,
			 uint64_t count)
{
	(void)thread_state;
	add_heading(lines);
	text_printf(&lines->out, "# lines left out: %" PRIu64 "\n", count);
}

static void add_fault(struct call_lines *lines, const struct final_fault *fault)
{
	add_heading(lines);
	fault_text(fault, "# ", &lines->out);
}

const struct call_line_form call_lines_text = {text_name, add_call, add_left_out, add_fault};
