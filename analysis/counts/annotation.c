#include "analysis/counts/annotation.h"

#include "analysis/binary.h"
#include "analysis/counts/instruction_counts.h"
#include "base/search.h"
#include "binaries/source_files.h"

/* One function of one recording. */
struct subject {
	struct annotation *annotation;
	struct source_files *sources;
	const struct binary_counts *counts;
	const struct symbol *symbol;
	const struct inlined_call
	    *inlined; /* if only the subjects' inlined code is wanted: one of them */
};

static const char *keep(const struct subject *subject, const char *string)
{
	return names_keep(&subject->annotation->strings, string);
}

static void add_target(const struct subject *subject, struct image *image, uint64_t offset,
		       uint64_t count, struct annotated_instruction *instruction)
{
	const struct symbol *symbol = image ? image_function(image, offset) : NULL;
	if (!symbol)
		return;
	struct annotated_target target = {keep(subject, image_symbol_name(image, symbol)),
					  offset - symbol->offset, count};
	vec_each (known, &instruction->targets) {
		if (known->function == target.function && known->distance == target.distance) {
			known->count += count;
			return;
		}
	}
	vec_push(&instruction->targets, target);
}

static struct annotated_instruction describe(const struct subject *subject, uint64_t offset,
					     enum isa isa, struct bytes code)
{
	struct image *image = subject->counts->image;
	struct annotated_instruction instruction = {
	    .distance = offset - subject->symbol->offset, .isa = isa, .size = (uint8_t)code.size};
	memcpy(instruction.code, code.data, code.size);
	if (isa == ISA_A64) {
		struct cursor in = cursor_over(code, 0);
		struct waypoint waypoint = waypoint_classify(cursor_u32(&in), false);
		instruction.conditional = waypoint.conditional;
		if (waypoint.kind == WAYPOINT_JUMP || waypoint.kind == WAYPOINT_CALL)
			add_target(subject, image,
				   offset + (uint64_t)(int64_t)waypoint.displacement, 0,
				   &instruction);
	}
	struct source_line line;
	if (image_source_line(image, offset, &line) && line.number) {
		instruction.line = (struct source_line){keep(subject, line.path), line.number};
		instruction.source = keep(subject, source_files_text(subject->sources, line));
	}
	const struct inlined_call *inlined =
	    subject->annotation->with_inlined ? image_inlined_call(image, offset) : NULL;
	if (inlined)
		instruction.inlined = keep(subject, inlined->function->names.shown);
	return instruction;
}

static const struct inlined_call *inlined_subject_at(const struct subject *subject, uint64_t offset)
{
	return name_set_find_inlined(&subject->annotation->subjects,
				     image_inlined_call(subject->counts->image, offset));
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
		if (!subject->inlined || inlined_subject_at(subject, at))
			vec_push(&function->instructions,
				 describe(subject, at, isa, (struct bytes){code.data, size}));
		at += size;
	}
}

static struct annotated_function *find_function(const struct subject *subject, enum isa isa)
{
	struct annotation *annotation = subject->annotation;
	struct image *image = subject->counts->image;
	uint64_t address = image_elf_address(image, subject->symbol->offset);
	struct text identity = {0};
	text_hex(&identity, address, 16);
	binary_image_identity(&identity, image);
	uint32_t number = names_number(&annotation->identities, text_terminated(&identity));
	text_free(&identity);
	if (number == annotation->functions.count) {
		struct function_names names = image_function_names(image, subject->symbol);
		struct annotated_function function = {
		    .identity = annotation->identities.list.items[number],
		    .name = keep(subject, names.shown),
		    .signature = keep(subject, names.signature),
		    .binary = keep(subject, image_name(image)),
		    .only_inlined = subject->inlined
					? keep(subject, subject->inlined->function->names.shown)
					: NULL,
		    .address = address,
		};
		list_instructions(subject, isa, &function);
		vec_push(&annotation->functions, function);
	}
	return &annotation->functions.items[number];
}

static void add_indirect_targets(const struct subject *subject, struct annotated_function *function)
{
	vec_each (branch, &subject->counts->indirect) {
		uint64_t distance = branch->from - subject->symbol->offset;
		size_t count = distance < subject->symbol->size
				   ? search_up_to(function->instructions.items,
						  function->instructions.count, distance)
				   : 0;
		struct annotated_instruction *instruction =
		    count ? &function->instructions.items[count - 1] : NULL;
		if (instruction && instruction->distance == distance) {
			instruction->indirect = true;
			add_target(subject, branch->target_image, branch->to, branch->count,
				   instruction);
		}
	}
}

static void add_function(const struct subject *subject, enum isa isa)
{
	const struct binary_counts *counts = subject->counts;
	struct annotated_function *function = find_function(subject, isa);
	vec_each (instruction, &function->instructions) {
		uint64_t offset = subject->symbol->offset + instruction->distance;
		uint64_t count = instruction_counts_at(&counts->executed, offset);
		uint64_t cycles = instruction_counts_at(&counts->cycles, offset);
		function->total += count;
		function->cycles += cycles;
		instruction->count += count;
		instruction->cycles += cycles;
		instruction->taken += instruction_counts_at(&counts->taken, offset);
		/* AArch32 code is not classified, so a branch shows itself by being taken. */
		instruction->conditional |= isa != ISA_A64 && instruction->taken;
	}
	add_indirect_targets(subject, function);
}

/* Adds the functions that are subjects, or else those that hold a subject's inlined code. */
static void add_binary(struct subject subject, bool inlined)
{
	const struct binary_counts *counts = subject.counts;
	struct table settled = {0};
	for (struct table_entry *ran = NULL; (ran = table_next(&counts->executed, ran));) {
		subject.symbol = image_function(counts->image, ran->key);
		if (!subject.symbol || table_find(&settled, subject.symbol->offset, 0))
			continue;
		subject.inlined = inlined ? inlined_subject_at(&subject, ran->key) : NULL;
		if (inlined && !subject.inlined)
			continue;
		table_insert(&settled, subject.symbol->offset, 0);
		if (name_set_matches_function(&subject.annotation->subjects, counts->image,
					      subject.symbol) != inlined)
			add_function(&subject,
				     (enum isa)instruction_counts_at(&counts->isa, ran->key));
	}
	table_free(&settled);
}

static bool has_whole_function(const struct annotation *annotation)
{
	vec_each (function, &annotation->functions)
		if (!function->only_inlined)
			return true;
	return false;
}

void annotation_add(struct annotation *annotation, const struct session *session)
{
	struct instruction_counts counts = instruction_counts_read(session, NULL, NULL);
	struct source_files *sources = source_files_new(annotation->source_folder, session->notes);
	annotation->has_cycles |= decoder_has_cycles(session->decoder);
	annotation->with_inlined = filter_follows_inlining(session->filter);
	vec_each (binary, &counts.binaries)
		add_binary((struct subject){annotation, sources, binary, NULL, NULL}, false);
	if (annotation->with_inlined || !has_whole_function(annotation))
		vec_each (binary, &counts.binaries)
			add_binary((struct subject){annotation, sources, binary, NULL, NULL}, true);
	source_files_free(sources);
	instruction_counts_free(&counts);
}

void annotation_free(struct annotation *annotation)
{
	vec_each (function, &annotation->functions) {
		vec_each (instruction, &function->instructions)
			vec_free(&instruction->targets);
		vec_free(&function->instructions);
	}
	vec_free(&annotation->functions);
	name_set_free(&annotation->subjects);
	names_free(&annotation->identities);
	names_free(&annotation->strings);
}
