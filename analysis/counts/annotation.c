#include "analysis/counts/annotation.h"

#include "analysis/binary.h"
#include "analysis/counts/fallthrough_ranges.h"
#include "analysis/counts/instruction_counts.h"

/* One function of one recording. */
struct subject {
	struct annotation *annotation;
	const struct binary_counts *counts;
	const struct symbol *symbol;
};

static void find_target(const struct subject *subject, uint64_t target,
			struct annotated_instruction *instruction)
{
	struct image *image = subject->counts->image;
	const struct symbol *symbol = image_symbol(image, target);
	if (!symbol || (symbol == subject->symbol && target != symbol->offset))
		return;
	instruction->target =
	    names_keep(&subject->annotation->strings, image_symbol_name(image, symbol));
	instruction->target_distance = target - symbol->offset;
}

static struct annotated_instruction describe(const struct subject *subject, uint64_t offset,
					     enum isa isa, struct bytes code)
{
	struct image *image = subject->counts->image;
	struct names *strings = &subject->annotation->strings;
	struct annotated_instruction instruction = {
	    .distance = offset - subject->symbol->offset, .isa = isa, .size = (uint8_t)code.size};
	memcpy(instruction.code, code.data, code.size);
	if (isa == ISA_A64) {
		struct cursor in = cursor_over(code, 0);
		struct waypoint waypoint = waypoint_classify(cursor_u32(&in), false);
		instruction.conditional = waypoint.conditional;
		if (waypoint.kind == WAYPOINT_JUMP || waypoint.kind == WAYPOINT_CALL)
			find_target(subject, offset + (uint64_t)(int64_t)waypoint.displacement,
				    &instruction);
	}
	struct source_line line;
	if (image_source_line(image, offset, &line) && line.number)
		instruction.line =
		    (struct source_line){names_keep(strings, line.path), line.number};
	return instruction;
}

/* AArch32 code that never ran is taken to be in the instruction set of the code before it. */
static void list_instructions(const struct subject *subject, enum isa isa,
			      struct annotated_function *function)
{
	const struct symbol *symbol = subject->symbol;
	for (uint64_t at = symbol->offset; at - symbol->offset < symbol->size;) {
		struct bytes code = image_code(subject->counts->image, at);
		const struct table_entry *ran_as = table_find(&subject->counts->isa, at, 0);
		isa = ran_as ? (enum isa)ran_as->number : isa;
		unsigned size = fallthrough_ranges_step(subject->counts->image, isa, at);
		if (code.size < size)
			break;
		vec_push(&function->instructions,
			 describe(subject, at, isa, (struct bytes){code.data, size}));
		at += size;
	}
}

static void add_function(const struct subject *subject, enum isa isa)
{
	struct annotation *annotation = subject->annotation;
	struct image *image = subject->counts->image;
	uint64_t start = subject->symbol->offset, address = image_elf_address(image, start);
	struct text identity = {0};
	text_hex(&identity, address, 16);
	binary_image_identity(&identity, image);
	uint32_t number = names_number(&annotation->identities, text_terminated(&identity));
	text_free(&identity);
	if (number == annotation->functions.count) {
		struct annotated_function function = {
		    .identity = annotation->identities.list.items[number],
		    .name =
			names_keep(&annotation->strings, image_symbol_name(image, subject->symbol)),
		    .binary = names_keep(&annotation->strings, image_name(image)),
		    .address = address,
		};
		list_instructions(subject, isa, &function);
		vec_push(&annotation->functions, function);
	}
	struct annotated_function *function = &annotation->functions.items[number];
	vec_each (instruction, &function->instructions) {
		uint64_t offset = start + instruction->distance;
		uint64_t count = instruction_counts_at(&subject->counts->executed, offset);
		function->total += count;
		instruction->count += count;
		instruction->taken += instruction_counts_at(&subject->counts->taken, offset);
		/* AArch32 code is not classified, so a branch shows itself by being taken. */
		instruction->conditional |= isa != ISA_A64 && instruction->taken;
	}
}

static bool is_named(struct image *image, const struct symbol *symbol, const char *name)
{
	const char *linkage_name = image_symbol_linkage_name(image, symbol);
	return !strcmp(image_symbol_name(image, symbol), name) ||
	       (linkage_name && !strcmp(linkage_name, name));
}

static void add_binary(struct subject subject)
{
	const struct binary_counts *counts = subject.counts;
	struct table seen = {0};
	for (struct table_entry *ran = NULL; (ran = table_next(&counts->executed, ran));) {
		subject.symbol = image_symbol(counts->image, ran->key);
		if (subject.symbol && !table_insert(&seen, subject.symbol->offset, 0)->number++ &&
		    is_named(counts->image, subject.symbol, subject.annotation->symbol))
			add_function(&subject,
				     (enum isa)instruction_counts_at(&counts->isa, ran->key));
	}
	table_free(&seen);
}

void annotation_add(struct annotation *annotation, const struct session *session)
{
	struct instruction_counts counts = instruction_counts_read(session, NULL, NULL);
	vec_each (binary, &counts.binaries)
		add_binary((struct subject){annotation, binary, NULL});
	instruction_counts_free(&counts);
}

void annotation_free(struct annotation *annotation)
{
	vec_each (function, &annotation->functions)
		vec_free(&function->instructions);
	vec_free(&annotation->functions);
	names_free(&annotation->identities);
	names_free(&annotation->strings);
}
