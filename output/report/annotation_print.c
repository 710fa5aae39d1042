#include "output/report/annotation_print.h"

#include <inttypes.h>

#include "arch-arm64/disassembler.h"
#include "output/json_member.h"

enum {
	JSON_VERSION = 1,
	COUNT_WIDTH = 12,
	ADDRESS_WIDTH = 8,
};

struct lister {
	struct disassembler *disassembler;
	struct text scratch;
};

/* Valid until the next call. */
static const char *disassemble(struct lister *lister, const struct annotated_function *function,
			       const struct annotated_instruction *instruction)
{
	struct text *text = &lister->scratch;
	text->size = 0;
	disassembler_print(lister->disassembler, instruction->isa,
			   (struct bytes){instruction->code, instruction->size},
			   function->address + instruction->distance, text);
	if (instruction->target && instruction->target_distance)
		text_printf(text, " <%s+%#" PRIx64 ">", instruction->target,
			    instruction->target_distance);
	else if (instruction->target)
		text_printf(text, " <%s>", instruction->target);
	return text_terminated(text);
}

static void add_json_instruction(struct lister *lister, const struct annotated_function *function,
				 const struct annotated_instruction *instruction, struct text *out)
{
	text_string(out, instruction == function->instructions.items ? "\n" : ",\n");
	text_string(out, "{\"count\":");
	text_decimal(out, instruction->count, 0);
	if (instruction->conditional)
		json_member_number(out, "taken", instruction->taken);
	else
		json_member_null(out, "taken");
	json_member_address(out, "address", function->address + instruction->distance);
	json_member_string(out, "disasm", disassemble(lister, function, instruction));
	json_member_string(out, "file", instruction->line.path);
	if (instruction->line.path)
		json_member_number(out, "line", instruction->line.number);
	else
		json_member_null(out, "line");
	text_char(out, '}');
}

static void print_json(struct lister *lister, const struct annotation *annotation, struct text *out)
{
	text_printf(out, "{\"version\":%d,\"functions\":[", JSON_VERSION);
	vec_each (function, &annotation->functions) {
		text_string(out, function == annotation->functions.items ? "\n" : ",\n");
		text_string(out, "{\"function\":");
		text_json(out, function->name);
		json_member_string(out, "binary", function->binary);
		json_member_number(out, "self", function->total);
		text_string(out, ",\"instructions\":[");
		vec_each (instruction, &function->instructions)
			add_json_instruction(lister, function, instruction, out);
		text_string(out, "\n]}");
	}
	text_string(out, "\n]}\n");
}

/* Rounding never makes "always" or "never" of a branch that went both ways. */
static void add_ratio(const struct annotated_instruction *instruction, struct text *out)
{
	if (!instruction->conditional || !instruction->count) {
		text_printf(out, "%9s", "");
		return;
	}
	double percent = 100 * (double)instruction->taken / (double)instruction->count;
	if (instruction->taken && instruction->taken < instruction->count)
		percent = MIN(MAX(percent, 0.1), 99.9);
	text_printf(out, "%8.1f%%", percent);
}

static void print_function(struct lister *lister, const struct annotated_function *function,
			   struct text *out)
{
	text_name(out, function->name);
	text_string(out, " in ");
	text_name(out, function->binary);
	text_printf(out, ": %llu instructions\n\n%*s%9s  %*s\n",
		    (unsigned long long)function->total, COUNT_WIDTH, "count", "taken",
		    ADDRESS_WIDTH, "address");
	struct source_line shown = {0};
	vec_each (instruction, &function->instructions) {
		struct source_line line = instruction->line;
		if (line.path && (line.path != shown.path || line.number != shown.number)) {
			text_printf(out, "%*s%9s  ", COUNT_WIDTH, "", "");
			text_name(out, basename(line.path));
			text_printf(out, ":%u\n", line.number);
		}
		shown = line;
		text_decimal(out, instruction->count, COUNT_WIDTH);
		add_ratio(instruction, out);
		text_string(out, "  ");
		text_hex(out, function->address + instruction->distance, ADDRESS_WIDTH);
		text_string(out, "  ");
		text_name(out, disassemble(lister, function, instruction));
		text_char(out, '\n');
	}
}

static int compare_functions(const void *left, const void *right)
{
	const struct annotated_function *a = left, *b = right;
	return a->total != b->total ? COMPARE(b->total, a->total)
				    : strcmp(a->identity, b->identity);
}

bool annotation_print(struct annotation *annotation, bool json, struct text *out, struct error *err)
{
	if (!annotation->functions.count)
		return fail(
		    err,
		    "no function named '%s' ran in the trace that was counted: report without "
		    "--annotate lists those that did",
		    annotation->symbol);
	vec_sort(&annotation->functions, compare_functions);
	struct lister lister = {.disassembler = disassembler_new(err)};
	if (!lister.disassembler)
		return false;
	if (json) {
		print_json(&lister, annotation, out);
	} else {
		vec_each (function, &annotation->functions) {
			if (function != annotation->functions.items)
				text_char(out, '\n');
			print_function(&lister, function, out);
		}
	}
	disassembler_free(lister.disassembler);
	text_free(&lister.scratch);
	return true;
}
