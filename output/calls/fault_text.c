#include "output/calls/fault_text.h"

#include "arch-arm64/disassembler.h"
#include "output/calls/code_place.h"
#include "output/calls/function_labels.h"
#include "output/json_member.h"

enum {
	FRAMES_SHOWN = 50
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

static void add_frame(const struct fault_frame *frame, struct text *out)
{
	if (frame->at.image) {
		code_place_text((struct code_place){frame->at, frame->is_return}, out);
		text_string(out, " (");
		text_name(out, image_name(frame->at.image));
		text_char(out, ')');
	} else {
		function_label(frame->function, text_name, out);
	}
	if (frame->repeats)
		text_printf(out, ", %u times", frame->repeats + 1);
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
	text_printf(out, "%s  %llx: ", prefix, (unsigned long long)fault->frames.items->at.address);
	if (!disassemble(fault, out))
		text_string(out, fault->frames.items->at.image ? "its code is not known"
							       : "no code is mapped there");
	text_char(out, '\n');
	for (size_t i = 0; i < MIN(fault->frames.count, FRAMES_SHOWN); i++) {
		text_printf(out, "%s  %s ", prefix, i ? "from" : "in");
		add_frame(&fault->frames.items[i], out);
		text_char(out, '\n');
	}
	if (fault->frames.count > FRAMES_SHOWN)
		text_printf(out, "%s  and %zu more: info --json lists them\n", prefix,
			    fault->frames.count - FRAMES_SHOWN);
}

void fault_json(const struct final_fault *fault, struct text *out)
{
	json_member_id(out, "pid", fault->thread_state->pid);
	json_member_id(out, "tid", fault->thread_state->tid);
	json_member_string(out, "fault", kinds[fault->exception].name);
	json_member_boolean(out, "in_signal_handler", fault->in_signal_handler);
	json_member_boolean(out, "exited", fault->exited);
	struct text words = {0};
	json_member_string(out, "instruction",
			   disassemble(fault, &words) ? text_terminated(&words) : NULL);
	json_member_key(out, "stack");
	vec_each (frame, &fault->frames) {
		text_string(out, frame == fault->frames.items ? "[{" : ",{");
		code_place_json((struct code_place){frame->at, frame->is_return}, out);
		json_member_key(out, "function");
		function_label(frame->function, text_json, out);
		json_member_number(out, "times", frame->repeats + 1);
		text_char(out, '}');
	}
	text_char(out, ']');
	text_free(&words);
}
