#include "analysis/counts/block_rows.h"

#include "analysis/counts/inclusive.h"

static uint32_t symbol_row(struct block_rows *rows, struct image *image,
			   const struct symbol *symbol)
{
	struct table_entry *known = table_insert(&rows->known, (uintptr_t)image, (uintptr_t)symbol);
	if (!known->number)
		known->number = breakdown_function_row(rows->breakdown, image, symbol) + 1U;
	return (uint32_t)known->number - 1;
}

static uint32_t line_row(struct block_rows *rows, struct image *image, uint64_t offset)
{
	struct source_line line;
	if (!image_source_line(image, offset, &line) || !line.number) {
		if (image_file(image) && !image_has_lines(image))
			names_number(&rows->without_lines, image_name(image));
		return symbol_row(rows, image, NULL);
	}
	struct table_entry *known = table_insert(&rows->known, (uintptr_t)line.path, line.number);
	if (!known->number)
		known->number = breakdown_line_row(rows->breakdown, image, line) + 1U;
	return (uint32_t)known->number - 1;
}

uint32_t block_rows_at(struct block_rows *rows, struct image *image, uint64_t offset)
{
	switch (rows->breakdown->key) {
	case BY_FUNCTION:
		return symbol_row(rows, image, image_symbol(image, offset));
	case BY_BINARY:
		return symbol_row(rows, image, NULL);
	case BY_LINE:
		return line_row(rows, image, offset);
	default:
		return 0;
	}
}

static uint32_t kept_row(struct block_rows *rows, const struct block *block, uint32_t distance)
{
	uint64_t offset = block->offset + distance;
	return feed_keeps_code(rows->feed, block, offset)
		   ? block_rows_at(rows, block->image, offset)
		   : INCLUSIVE_NO_ROW;
}

/* Most blocks lie within one symbol, and need no look at each instruction. */
static bool is_of_one_row(const struct block_rows *rows, const struct block *block)
{
	if (rows->breakdown->key == BY_LINE || rows->feed->selects_code)
		return false;
	if (rows->breakdown->key != BY_FUNCTION)
		return true;
	const struct symbol *symbol = image_symbol(block->image, block->offset);
	return symbol && symbol == image_symbol(block->image, block->offset + block->size - 1);
}

void block_rows_add(struct block_rows *rows, const struct block *block)
{
	size_t first = rows->parts.count;
	if (is_of_one_row(rows, block)) {
		vec_push(&rows->parts,
			 (struct block_part){kept_row(rows, block, 0), block->instructions});
	} else {
		for (uint32_t at = 0; at < block->size; at += block_instruction_size(block, at)) {
			uint32_t row = kept_row(rows, block, at);
			if (!at || vec_last(&rows->parts)->row != row)
				vec_push(&rows->parts, (struct block_part){row, 0});
			vec_last(&rows->parts)->instructions++;
		}
	}
	while (rows->spans.count <= block->id)
		vec_push(&rows->spans, (struct part_span){0});
	rows->spans.items[block->id] =
	    (struct part_span){(uint32_t)first, (uint32_t)(rows->parts.count - first)};
}

void block_rows_free(struct block_rows *rows)
{
	vec_free(&rows->spans);
	vec_free(&rows->parts);
	table_free(&rows->known);
	names_free(&rows->without_lines);
}
