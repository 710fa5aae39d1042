#include "analysis/counts/breakdown.h"

#include "analysis/binary.h"

const char *const breakdown_key_names[BREAKDOWN_KEY_COUNT] = {
    [BY_FUNCTION] = "function",
    [BY_BINARY] = "binary",
    [BY_THREAD] = "thread",
    [BY_LINE] = "line",
};

/* Frees the identity. */
static uint32_t find_row(struct breakdown *breakdown, struct text *identity,
			 struct breakdown_row row)
{
	uint32_t number = names_number(&breakdown->identities, text_terminated(identity));
	text_free(identity);
	if (number == breakdown->rows.count) {
		row.name = names_keep(&breakdown->strings, row.name);
		row.binary = names_keep(&breakdown->strings, row.binary);
		row.identity = breakdown->identities.list.items[number];
		vec_push(&breakdown->rows, row);
	}
	/* A binary with several paths goes by the first in order, whichever ran first. */
	const char **binary = &breakdown->rows.items[number].binary;
	if (row.binary && strcmp(row.binary, *binary) < 0)
		*binary = names_keep(&breakdown->strings, row.binary);
	return number;
}

/* The pieces of a process's JIT code, which share a name, are one binary. */
static uint32_t find_code_row(struct breakdown *breakdown, struct image *image, const char *name,
			      uint64_t place)
{
	struct text identity = {0};
	struct build_id id = image_build_id(image);
	text_hex(&identity, place, 16);
	text_printf(&identity, " %zu %s ", name ? strlen(name) : 0, name ? name : "");
	binary_identity(&identity, image_name(image), build_id_text(&id).hex);
	return find_row(
	    breakdown, &identity,
	    (struct breakdown_row){.name = name, .binary = image_name(image), .place = place});
}

uint32_t breakdown_function_row(struct breakdown *breakdown, struct image *image,
				const struct symbol *symbol)
{
	if (!symbol)
		return breakdown_binary_row(breakdown, image);
	return find_code_row(breakdown, image, image_symbol_name(image, symbol),
			     image_elf_address(image, symbol->offset));
}

uint32_t breakdown_binary_row(struct breakdown *breakdown, struct image *image)
{
	return find_code_row(breakdown, image, NULL, 0);
}

uint32_t breakdown_line_row(struct breakdown *breakdown, struct image *image,
			    struct source_line line)
{
	return find_code_row(breakdown, image, line.path, line.number);
}

uint32_t breakdown_thread_row(struct breakdown *breakdown, const struct thread_state *thread_state)
{
	struct text identity = {0};
	text_printf(&identity, "%11d %11d %s", thread_state->pid, thread_state->tid,
		    thread_state->comm);
	return find_row(breakdown, &identity,
			(struct breakdown_row){.name = thread_state->comm,
					       .pid = thread_state->pid,
					       .tid = thread_state->tid});
}

void breakdown_free(struct breakdown *breakdown)
{
	vec_free(&breakdown->rows);
	names_free(&breakdown->identities);
	names_free(&breakdown->strings);
}
