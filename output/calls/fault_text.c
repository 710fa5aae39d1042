#include "output/calls/fault_text.h"

#include "arch-arm64/disassembler.h"
#include "output/calls/code_place.h"
#include "output/calls/function_labels.h"
#include "output/json_member.h"

enum {
	LINES_SHOWN = 50
};

static const struct {
	const char *name, *words;
} kinds[] = {
    [EXCEPTION_TRAP] = {"trap", "a trap (an undefined or forbidden instruction)"},
    [EXCEPTION_INSTRUCTION_DEBUG] = {"instruction_debug", "a breakpoint"},
    [EXCEPTION_DATA_DEBUG] = {"data_debug", "a watchpoint"},
    [EXCEPTION_ALIGNMENT] = {"alignment", "an alignment fault"},
    [EXCEPTION_INSTRUCTION_FAULT] = {"instruction_fault", "an instruction fault"},
    [EXCEPTION_DATA_FAULT] = {"data_fault", "a data fault"},
};

/* False if its code, or the disassembler, is missing. */
static bool disassemble(const struct final_fault *fault, struct text *out)
{
	struct location at = fault->frames.items->at;
	struct bytes code = at.image ? image_code(at.image, at.offset) : (struct bytes){0};
	struct error missing;
	struct disassembler *disassembler = code.size ? disassembler_new(&missing) : NULL;
	if (!disassembler)
		return false;
	disassembler_print(disassembler, fault->isa, code, at.address, out);
	disassembler_free(disassembler);
	return true;
}

/* A line of the stack: a frame, or a call that is inlined at its place. */
struct stack_line {
	const struct fault_frame *frame;
	struct code_place place;
	const struct inlined_call *inlined; /* or NULL */
};

typedef VEC(struct stack_line) stack_lines;

static stack_lines list_stack(const struct final_fault *fault)
{
	stack_lines lines = {0};
	vec_each (frame, &fault->frames) {
		struct stack_line line = {frame,
					  .place = {frame->at, .is_return = frame->is_return}};
		if (frame->at.image)
			line.inlined = image_inlined_call(frame->at.image,
							  frame->at.offset - frame->is_return);
		for (; line.inlined; line.inlined = line.inlined->outer) {
			vec_push(&lines, line);
			line.place.line = &line.inlined->call_site;
		}
		vec_push(&lines, line);
	}
	return lines;
}

static void add_line(const struct stack_line *line, struct text *out)
{
	const struct fault_frame *frame = line->frame;
	if (line->inlined) {
		text_name(out, line->inlined->function->names.shown);
		code_place_line_text(line->place, out);
		text_string(out, " (inlined)");
		return;
	}
	if (frame->at.image) {
		code_place_text(line->place, out);
		text_string(out, " (");
		text_name(out, image_name(frame->at.image));
		text_char(out, ')');
	} else {
		function_label(frame->function, text_name, out);
	}
	if (frame->repeats)
		text_printf(out, ", %u times", frame->repeats + 1);
}

static void add_stack(const struct final_fault *fault, const char *prefix, struct text *out)
{
	stack_lines lines = list_stack(fault);
	for (size_t i = 0; i < MIN(lines.count, LINES_SHOWN); i++) {
		text_printf(out, "%s  %s ", prefix, i ? "from" : "in");
		add_line(&lines.items[i], out);
		text_char(out, '\n');
	}
	if (lines.count > LINES_SHOWN)
		text_printf(out, "%s  and %zu more: info --json lists them\n", prefix,
			    lines.count - LINES_SHOWN);
	vec_free(&lines);
}

void fault_text(const struct final_fault *fault, const char *prefix, struct text *out)
{
	text_printf(out, "%sthe trace of ", prefix);
	text_name(out, fault->thread_state->comm);
	text_printf(out, " (%d/%d) ends in %s%s%s\n", fault->thread_state->pid,
		    fault->thread_state->tid,
		    fault->in_signal_handler ? "the signal handler of " : "",
		    kinds[fault->exception].words, fault->exited ? ", and the thread exited" : "");
	if (!fault->exited && !fault->in_signal_handler)
		text_printf(out,
			    "%s  no exit was recorded: if it ran on, only its buffer ends here\n",
			    prefix);
	else if (fault->lost_after)
		text_printf(out,
			    "%s  later trace may be missing: if it ran on, this was a page fault\n",
			    prefix);
	text_printf(out, "%s  %llx: ", prefix, (unsigned long long)fault->frames.items->at.address);
	if (!disassemble(fault, out))
		text_string(out, fault->frames.items->at.image ? "its code is not known"
							       : "no code is mapped there");
	text_char(out, '\n');
	add_stack(fault, prefix, out);
}

void fault_json(const struct final_fault *fault, struct text *out)
{
	json_member_id(out, "pid", fault->thread_state->pid);
	json_member_id(out, "tid", fault->thread_state->tid);
	json_member_string(out, "fault", kinds[fault->exception].name);
	json_member_boolean(out, "in_signal_handler", fault->in_signal_handler);
	json_member_boolean(out, "exited", fault->exited);
	json_member_boolean(out, "lost_after", fault->lost_after);
	struct text words = {0};
	json_member_string(out, "instruction",
			   disassemble(fault, &words) ? text_terminated(&words) : NULL);
	text_free(&words);
	json_member_key(out, "stack");
	stack_lines lines = list_stack(fault);
	vec_each (line, &lines) {
		text_string(out, line == lines.items ? "[{" : ",{");
		code_place_json(line->place, out);
		json_member_key(out, "function");
		if (line->inlined)
			text_json(out, line->inlined->function->names.shown);
		else
			function_label(line->frame->function, text_json, out);
		json_member_boolean(out, "inlined", line->inlined);
		json_member_number(out, "times", line->frame->repeats + 1);
		text_char(out, '}');
	}
	text_char(out, ']');
	vec_free(&lines);
}
