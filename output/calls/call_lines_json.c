#include "output/calls/call_lines.h"
#include "output/calls/code_place.h"
#include "output/calls/fault_text.h"
#include "output/json_member.h"

static const char *const kind_names[] = {[CALL_PLAIN] = "call",
					 [CALL_TAIL] = "tail_call",
					 [CALL_SIGNAL] = "signal",
					 [CALL_EXCEPTION] = "exception",
					 [CALL_OPEN] = "already_running"};
static const char *const end_names[] = {[CALL_RETURNED] = "returned",
					[CALL_JUMPED] = "jumped",
					[CALL_UNWOUND] = "unwound",
					[CALL_LOST] = "trace_lost",
					[CALL_CUT] = "unfinished"};

static void begin(struct text *out, const char *type, const struct thread_state *thread_state)
{
	text_string(out, "{\"type\":\"");
	text_string(out, type);
	text_char(out, '"');
	json_member_string(out, "comm", thread_state->comm);
}

static void add_ids(struct text *out, const struct thread_state *thread_state)
{
	json_member_id(out, "pid", thread_state->pid);
	json_member_id(out, "tid", thread_state->tid);
}

static void add_call(struct call_lines *lines, const struct call_event *event)
{
	struct text *out = &lines->out;
	struct image *image = event->function->image;
	begin(out,
	      !event->leaves  ? "enter"
	      : event->enters ? "call"
			      : "leave",
	      event->thread_state);
	add_ids(out, event->thread_state);
	json_member_number_if(out, "time", lines->timed, event->at.of[COST_TIME]);
	json_member_number(out, "depth", event->depth);
	json_member_key(out, "function");
	text_string(out, function_labels_get(&lines->labels, event->function));
	json_member_string(out, "binary", image ? image_name(image) : NULL);
	json_member_string(out, "kind", kind_names[event->kind]);
	if (lines->sites)
		code_place_json_site(&event->from, out);
	if (event->leaves) {
		const uint64_t *spent = event->spent.of;
		json_member_string(out, "end", end_names[event->end]);
		json_member_number(out, "instructions", spent[COST_INSTRUCTIONS]);
		json_member_number_if(out, "cycles", lines->has_cycles, spent[COST_CYCLES]);
		json_member_number_if(out, "nanoseconds", lines->timed, spent[COST_TIME]);
		json_member_number_if(out, "off_cpu", lines->timed, spent[COST_OFF_CPU]);
	}
	text_string(out, "}\n");
}

static void add_left_out(struct call_lines *lines, const struct thread_state *thread_state,
			 uint64_t count)
{
	begin(&lines->out, "left_out", thread_state);
	add_ids(&lines->out, thread_state);
	json_member_number(&lines->out, "lines", count);
	text_string(&lines->out, "}\n");
}

static void add_fault(struct call_lines *lines, const struct final_fault *fault)
{
	begin(&lines->out, "fault", fault->thread_state);
	fault_json(fault, &lines->out);
	text_string(&lines->out, "}\n");
}

const struct call_line_form call_lines_json = {text_json, add_call, add_left_out, add_fault};
