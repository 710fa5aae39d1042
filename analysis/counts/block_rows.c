#include "analysis/counts/block_rows.h"

#include "analysis/counts/inclusive.h"

static uint32_t function_row(struct block_rows *rows, struct image *image,
			     const struct symbol *symbol, const struct inlined_call *inlined)
{
	struct table_entry *known = table_insert(&rows->known, (uintptr_t)image,
						 inlined ? (uintptr_t)inlined : (uintptr_t)symbol);
	if (!known->number)
		known->number =
		    breakdown_function_row(rows->breakdown, image, symbol, inlined) + 1U;
	return (uint32_t)known->number - 1;
}

/* The row that the key gives if it is not the line. */
static uint32_t code_row(struct block_rows *rows, struct image *image, uint64_t offset,
			 const struct inlined_call *inlined)
{
	if (rows->breakdown->key == BY_FUNCTION || (rows->breakdown->splits & SPLIT_FUNCTION))
		return function_row(rows, image, image_function(image, offset), inlined);
	return function_row(rows, image, NULL, NULL);
}

static uint32_t line_row(struct block_rows *rows, uint32_t whole, struct source_line line)
{
	if (!line.path || !line.number)
		return whole;
	struct table_entry *known =
	    table_insert(&rows->known, (uintptr_t)line.path, (uint64_t)whole << 32 | line.number);
	if (!known->number)
		known->number = breakdown_line_row(rows->breakdown, whole, line) + 1U;
	return (uint32_t)known->number - 1;
}

static const struct inlined_call *inlined_at(const struct block_rows *rows, struct image *image,
					     uint64_t offset)
{
	return rows->breakdown->with_inlined ? image_inlined_call(image, offset) : NULL;
}

uint32_t block_rows_at(struct block_rows *rows, struct image *image, uint64_t offset)
{
	if (rows->breakdown->key == BY_THREAD)
		return 0;
	uint32_t row = code_row(rows, image, offset, inlined_at(rows, image, offset));
	if (rows->breakdown->key != BY_LINE)
		return row;
	struct source_line line = {0};
	if (!image_source_line(image, offset, &line) && image_file(image) &&
	    !image_has_lines(image))
		names_number(&rows->without_lines, image_name(image));
	return line_row(rows, row, line);
}

uint32_t block_rows_of_function(struct block_rows *rows, const struct function *function)
{
	bool by_function = rows->breakdown->key == BY_FUNCTION;
	return function_row(rows, function->image, by_function ? function->symbol : NULL,
			    by_function ? function->inlined : NULL);
}

static bool holds(const struct block_rows *rows, size_t first, uint32_t row)
{
	for (size_t i = first; i < rows->line_lists.count; i++)
		if (rows->line_lists.items[i] == row)
			return true;
	return false;
}

uint32_t block_rows_lines_at(struct block_rows *rows, struct image *image, uint64_t offset)
{
	size_t first = rows->line_lists.count;
	uint32_t row = block_rows_at(rows, image, offset);
	vec_push(&rows->line_lists, row);
	for (const struct inlined_call *call = inlined_at(rows, image, offset); call;
	     call = call->outer) {
		row = line_row(rows, code_row(rows, image, offset, call->outer), call->call_site);
		if (!holds(rows, first, row))
			vec_push(&rows->line_lists, row);
	}
	vec_push(&rows->line_lists, INCLUSIVE_NO_ROW);
	return (uint32_t)first;
}

static uint32_t kept_row(struct block_rows *rows, const struct block *block, uint32_t distance)
{
	uint64_t offset = block->offset + distance;
	return feed_keeps_code(rows->feed, block, offset)
		   ? block_rows_at(rows, block->image, offset)
		   : INCLUSIVE_NO_ROW;
}

/* Most blocks lie within one symbol, and need no look at each instruction. Else no row. */
static uint32_t only_row(struct block_rows *rows, const struct block *block)
{
	if (rows->breakdown->key == BY_LINE || rows->breakdown->with_inlined ||
	    rows->feed->selects_code)
		return INCLUSIVE_NO_ROW;
	if (rows->breakdown->key != BY_FUNCTION)
		return block_rows_at(rows, block->image, block->offset);
	struct last_row *last = &rows->last;
	if (block->image != last->image || block->offset < last->from ||
	    block->offset >= last->until) {
		const struct symbol *symbol =
		    image_function_until(block->image, block->offset, &last->until);
		*last = (struct last_row){block->image, block->offset, last->until,
					  function_row(rows, block->image, symbol, NULL)};
	}
	return block->size <= last->until - block->offset ? last->row : INCLUSIVE_NO_ROW;
}

static void add_parts(struct block_rows *rows, const struct block *block)
{
	const struct inlined_call *last_call = NULL;
	for (uint32_t at = 0; at < block->size; at += block_instruction_size(block, at)) {
		uint64_t offset = block->offset + at;
		const struct inlined_call *call = inlined_at(rows, block->image, offset);
		struct block_part part = {.row = kept_row(rows, block, at)};
		if (!at || vec_last(&rows->parts)->row != part.row || call != last_call) {
			if (rows->breakdown->key == BY_LINE)
				part.lines = block_rows_lines_at(rows, block->image, offset);
			vec_push(&rows->parts, part);
		}
		vec_last(&rows->parts)->instructions++;
		last_call = call;
	}
}

void block_rows_add(struct block_rows *rows, const struct block *block)
{
	size_t first = rows->parts.count;
	uint32_t row = only_row(rows, block);
	if (row != INCLUSIVE_NO_ROW)
		vec_push(&rows->parts, (struct block_part){row, block->instructions, 0});
	else
		add_parts(rows, block);
	vec_extend(&rows->spans, (size_t)block->id + 1);
	rows->spans.items[block->id] =
	    (struct part_span){(uint32_t)first, (uint32_t)(rows->parts.count - first)};
}

void block_rows_free(struct block_rows *rows)
{
	vec_free(&rows->spans);
	vec_free(&rows->parts);
	vec_free(&rows->line_lists);
	table_free(&rows->known);
	names_free(&rows->without_lines);
}
