#include "output/report/annotation_print.h"

#include <inttypes.h>

#include "arch-arm64/disassembler.h"
#include "output/json_member.h"
#include "output/short_name.h"
#include "output/source_text.h"

enum {
	JSON_VERSION = 1,
	COUNT_WIDTH = 12,
	RATIO_WIDTH = 9,
	ADDRESS_WIDTH = 8,
	MOST_TARGETS = 4,       /* of an indirect branch, in text */
	DISASSEMBLY_WIDTH = 28, /* of a usual branch */
	NARROWEST_NAME = 24,
};

struct lister {
	const struct annotation *annotation;
	struct disassembler *disassembler;
	size_t margin;     /* before an instruction's address */
	size_t name_width; /* for what follows an instruction */
	struct text scratch;
};

/* In place of the scratch text. */
static void disassemble(struct lister *lister, const struct annotated_function *function,
			const struct annotated_instruction *instruction)
{
	lister->scratch.size = 0;
	disassembler_print(lister->disassembler, instruction->isa,
			   (struct bytes){instruction->code, instruction->size},
			   function->address + instruction->distance, &lister->scratch);
}

static void add_target(const struct annotated_target *target, size_t width, struct text *out)
{
	text_string(out, " <");
	short_name_add(out, target->function, width);
	if (target->distance)
		text_printf(out, "+%#" PRIx64, target->distance);
	text_char(out, '>');
}

static void add_json_targets(const struct annotated_instruction *instruction, struct text *out)
{
	text_string(out, ",\"targets\":[");
	vec_each (target, &instruction->targets) {
		text_string(out, target == instruction->targets.items ? "{\"function\":"
								      : ",{\"function\":");
		text_json(out, target->function);
		json_member_address(out, "offset", target->distance);
		json_member_number(out, "count",
				   instruction->indirect ? target->count : instruction->taken);
		text_char(out, '}');
	}
	text_char(out, ']');
}

static void add_json_instruction(struct lister *lister, const struct annotated_function *function,
				 const struct annotated_instruction *instruction, struct text *out)
{
	text_string(out, instruction == function->instructions.items ? "\n" : ",\n");
	text_string(out, "{\"count\":");
	text_decimal(out, instruction->count, 0);
	json_member_number_if(out, "taken", instruction->conditional, instruction->taken);
	json_member_number_if(out, "cycles", lister->annotation->has_cycles, instruction->cycles);
	json_member_address(out, "address", function->address + instruction->distance);
	disassemble(lister, function, instruction);
	/* Version 1 names no target within the function here: "targets" has them all. */
	const struct annotated_target *target = instruction->targets.items;
	if (target && !instruction->indirect &&
	    (target->function != function->name || !target->distance))
		add_target(target, SIZE_MAX, &lister->scratch);
	json_member_string(out, "disasm", text_terminated(&lister->scratch));
	add_json_targets(instruction, out);
	source_text_add_json_line(instruction->line, out);
	json_member_string(out, "source", instruction->source);
	if (lister->annotation->with_inlined)
		json_member_string(out, "inlined", instruction->inlined);
	text_char(out, '}');
}

static void print_json(struct lister *lister, struct text *out)
{
	const struct annotation *annotation = lister->annotation;
	text_printf(out, "{\"version\":%d,\"functions\":[", JSON_VERSION);
	vec_each (function, &annotation->functions) {
		text_string(out, function == annotation->functions.items ? "\n" : ",\n");
		text_string(out, "{\"function\":");
		text_json(out, function->name);
		json_member_string(out, "signature", function->signature);
		json_member_string(out, "only_inlined", function->only_inlined);
		json_member_string(out, "binary", function->binary);
		json_member_number(out, "self", function->total);
		json_member_number_if(out, "self_cycles", annotation->has_cycles, function->cycles);
		text_string(out, ",\"instructions\":[");
		vec_each (instruction, &function->instructions)
			add_json_instruction(lister, function, instruction, out);
		text_string(out, "\n]}");
	}
	text_string(out, "\n]}\n");
}

/* Rounding never makes "always" or "never" of a branch that went both ways. */
static void add_ratio(uint64_t part, uint64_t whole, struct text *out)
{
	double percent = 100 * (double)part / (double)whole;
	if (part && part < whole)
		percent = MIN(MAX(percent, 0.1), 99.9);
	text_printf(out, "%*.1f%%", RATIO_WIDTH - 1, percent);
}

static void add_title(const struct lister *lister, const struct annotated_function *function,
		      struct text *out)
{
	const struct annotation *annotation = lister->annotation;
	bool overloaded = false;
	vec_each (other, &annotation->functions)
		overloaded |=
		    other->name == function->name && other->signature != function->signature;
	if (function->only_inlined) {
		text_name(out, function->only_inlined);
		text_string(out, INLINED_MARK " in ");
	}
	text_name(out, overloaded ? function->signature : function->name);
	text_string(out, " in ");
	text_name(out, function->binary);
	text_printf(out, ": %" PRIu64 " instructions", function->total);
	if (annotation->has_cycles)
		text_printf(out, ", %" PRIu64 " cycles", function->cycles);
	text_printf(out, "\n\n%*s%*s", COUNT_WIDTH, "count", RATIO_WIDTH, "taken");
	if (annotation->has_cycles)
		text_printf(out, "%*s", COUNT_WIDTH, "cycles");
	text_printf(out, "  %*s\n", ADDRESS_WIDTH, "address");
}

static void add_source(struct lister *lister, const struct annotated_instruction *instruction,
		       struct text *out)
{
	text_repeat(out, ' ', lister->margin);
	text_name(out, basename(instruction->line.path));
	text_printf(out, ":%u", instruction->line.number);
	if (instruction->inlined) {
		lister->scratch.size = 0;
		short_name_add(&lister->scratch, instruction->inlined, lister->name_width);
		text_char(out, ' ');
		text_name(out, text_terminated(&lister->scratch));
		text_string(out, INLINED_MARK);
	}
	if (instruction->source && *instruction->source) {
		text_string(out, "  ");
		source_text_add(instruction->source + strspn(instruction->source, " \t"), out);
	}
	text_char(out, '\n');
}

/* An indirect branch's targets get a line each, the busiest first. */
static void add_indirect_targets(struct lister *lister,
				 const struct annotated_instruction *instruction, struct text *out)
{
	size_t count = instruction->targets.count,
	       shown = count > MOST_TARGETS + 1 ? MOST_TARGETS : count;
	for (size_t i = 0; i < MIN(shown + 1, count); i++) {
		uint64_t taken = 0;
		for (size_t k = i; k < (i < shown ? i + 1 : count); k++)
			taken += instruction->targets.items[k].count;
		text_repeat(out, ' ', COUNT_WIDTH);
		add_ratio(taken, MAX(instruction->count, taken), out);
		text_repeat(out, ' ',
			    lister->margin + ADDRESS_WIDTH + 4 - COUNT_WIDTH - RATIO_WIDTH);
		lister->scratch.size = 0;
		if (i < shown)
			add_target(&instruction->targets.items[i], lister->name_width,
				   &lister->scratch);
		else
			text_printf(&lister->scratch, " %zu other places", count - shown);
		text_string(out, "to");
		text_name(out, text_terminated(&lister->scratch));
		text_char(out, '\n');
	}
}

static void add_instruction(struct lister *lister, const struct annotated_function *function,
			    const struct annotated_instruction *instruction, struct text *out)
{
	text_decimal(out, instruction->count, COUNT_WIDTH);
	if (instruction->conditional && instruction->count)
		add_ratio(instruction->taken, instruction->count, out);
	else
		text_repeat(out, ' ', RATIO_WIDTH);
	if (instruction->cycles)
		text_decimal(out, instruction->cycles, COUNT_WIDTH);
	else if (lister->annotation->has_cycles)
		text_repeat(out, ' ', COUNT_WIDTH);
	text_string(out, "  ");
	text_hex(out, function->address + instruction->distance, ADDRESS_WIDTH);
	text_string(out, "  ");
	disassemble(lister, function, instruction);
	if (instruction->targets.count && !instruction->indirect)
		add_target(instruction->targets.items, lister->name_width, &lister->scratch);
	text_name(out, text_terminated(&lister->scratch));
	text_char(out, '\n');
	if (instruction->indirect)
		add_indirect_targets(lister, instruction, out);
}

static void print_text(struct lister *lister, struct text *out)
{
	vec_each (function, &lister->annotation->functions) {
		text_string(out, function == lister->annotation->functions.items ? "" : "\n");
		add_title(lister, function, out);
		const struct annotated_instruction *last = &(struct annotated_instruction){0};
		vec_each (instruction, &function->instructions) {
			if (instruction->line.path &&
			    (instruction->line.path != last->line.path ||
			     instruction->line.number != last->line.number ||
			     instruction->inlined != last->inlined))
				add_source(lister, instruction, out);
			add_instruction(lister, function, instruction, out);
			last = instruction;
		}
	}
}

static int compare_functions(const void *left, const void *right)
{
	const struct annotated_function *a = left, *b = right;
	return a->total != b->total ? COMPARE(b->total, a->total)
				    : strcmp(a->identity, b->identity);
}

static int compare_targets(const void *left, const void *right)
{
	const struct annotated_target *a = left, *b = right;
	if (a->count != b->count)
		return COMPARE(b->count, a->count);
	return a->function != b->function ? strcmp(a->function, b->function)
					  : COMPARE(a->distance, b->distance);
}

bool annotation_print(struct annotation *annotation, bool json, size_t terminal_width,
		      struct text *out, struct error *err)
{
	if (!annotation->functions.count)
		return fail(
		    err,
		    "no function named '%s' ran in the trace that was counted: report without "
		    "--annotate lists those that did",
		    annotation->subjects.words.items[0]);
	vec_sort(&annotation->functions, compare_functions);
	vec_each (function, &annotation->functions)
		vec_each (instruction, &function->instructions)
			vec_sort(&instruction->targets, compare_targets);
	struct lister lister = {
	    .annotation = annotation,
	    .disassembler = disassembler_new(err),
	    .margin = COUNT_WIDTH + RATIO_WIDTH + (annotation->has_cycles ? COUNT_WIDTH : 0) + 2,
	};
	if (!lister.disassembler)
		return false;
	size_t used = lister.margin + ADDRESS_WIDTH + DISASSEMBLY_WIDTH;
	lister.name_width =
	    terminal_width ? MAX(terminal_width, used + NARROWEST_NAME) - used : SIZE_MAX;
	(json ? print_json : print_text)(&lister, out);
	disassembler_free(lister.disassembler);
	text_free(&lister.scratch);
	return true;
}
