#include "analysis/counts/breakdown.h"

#include "analysis/binary.h"

const char *const breakdown_key_names[BREAKDOWN_KEY_COUNT] = {
    [BY_FUNCTION] = "function",
    [BY_BINARY] = "binary",
    [BY_THREAD] = "thread",
    [BY_LINE] = "line",
};

uint32_t breakdown_find_row(struct breakdown *breakdown, const char *identity,
			    struct breakdown_row row)
{
	uint32_t number = names_number(&breakdown->identities, identity);
	if (number == breakdown->rows.count) {
		const char **const strings[] = {
		    &row.function.shown, &row.function.linkage, &row.function.signature,
		    &row.line.path,      &row.binary,           &row.comm};
		for (size_t i = 0; i < COUNT_OF(strings); i++)
			*strings[i] = names_keep(&breakdown->strings, *strings[i]);
		row.identity = breakdown->identities.list.items[number];
		row.self = row.inclusive = (struct call_totals){0};
		vec_push(&breakdown->rows, row);
	}
	/* A binary with several paths goes by the first in order, whichever ran first. */
	const char **binary = &breakdown->rows.items[number].binary;
	if (row.binary && strcmp(row.binary, *binary) < 0)
		*binary = names_keep(&breakdown->strings, row.binary);
	return number;
}

/* Frees the identity. */
static uint32_t find_row(struct breakdown *breakdown, struct text *identity,
			 struct breakdown_row row)
{
	uint32_t number = breakdown_find_row(breakdown, text_terminated(identity), row);
	text_free(identity);
	return number;
}

/* Rows with equal counts are shown in the order of their identities. */
static void add_place(struct text *identity, uint64_t number, const char *name)
{
	text_hex(identity, number, 16);
	text_printf(identity, " %zu %s ", name ? strlen(name) : 0, name ? name : "");
}

uint32_t breakdown_function_row(struct breakdown *breakdown, struct image *image,
				const struct symbol *symbol, const struct inlined_call *inlined)
{
	struct breakdown_row row = {.binary = image_name(image), .inlined = inlined};
	struct text identity = {0};
	if (inlined) {
		row.function = inlined->function->names;
		text_string(&identity, INLINED_MARK);
		add_place(&identity, inlined->function->declaration.number, row.function.signature);
	} else {
		if (symbol) {
			row.function = image_function_names(image, symbol);
			row.address = image_elf_address(image, symbol->offset);
			row.unnamed = image_symbol(image, symbol->offset) != symbol;
		}
		add_place(&identity, row.address, row.unnamed ? NULL : row.function.shown);
	}
	/* The pieces of a process's JIT code, which share a name, are one binary. */
	struct build_id id = image_build_id(image);
	binary_identity(&identity, image_name(image), build_id_text(&id).hex);
	return find_row(breakdown, &identity, row);
}

uint32_t breakdown_frame_row(struct breakdown *breakdown, const struct function *function)
{
	if (function->image)
		return breakdown_function_row(breakdown, function->image, function->symbol,
					      function->inlined);
	return breakdown_find_row(breakdown, "", (struct breakdown_row){.binary = "[untraced]"});
}

uint32_t breakdown_line_row(struct breakdown *breakdown, uint32_t whole, struct source_line line)
{
	struct breakdown_row row = breakdown->rows.items[whole];
	struct text identity = {0};
	row.line = line;
	add_place(&identity, line.number, line.path);
	text_string(&identity, row.identity);
	return find_row(breakdown, &identity, row);
}

uint32_t breakdown_context_row(struct breakdown *breakdown, uint32_t whole,
			       const struct thread_state *thread_state, int cpu)
{
	struct breakdown_row row = {.identity = ""};
	if (breakdown->key != BY_THREAD)
		row = breakdown->rows.items[whole];
	if (breakdown->splits & SPLIT_COMM)
		row.comm = thread_state->comm;
	if (breakdown->splits & SPLIT_TID) {
		row.pid = thread_state->pid;
		row.tid = thread_state->tid;
	}
	if (breakdown->splits & SPLIT_CPU)
		row.cpu = cpu;
	struct text identity = {0};
	text_printf(&identity, "%11d %11d %11d %s\n%s", row.pid, row.tid, row.cpu,
		    row.comm ? row.comm : "", row.identity);
	return find_row(breakdown, &identity, row);
}

void breakdown_free(struct breakdown *breakdown)
{
	vec_free(&breakdown->rows);
	names_free(&breakdown->identities);
	names_free(&breakdown->strings);
}
