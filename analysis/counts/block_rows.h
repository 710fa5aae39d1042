/* Which rows of a breakdown the code of one recording belongs to, each looked up once. */
#ifndef ANALYSIS_COUNTS_BLOCK_ROWS_H
#define ANALYSIS_COUNTS_BLOCK_ROWS_H

#include "analysis/counts/breakdown.h"
#include "analysis/counts/feed.h"

/* Instructions of a block that are of one row. By thread, all code is of row 0. */
struct block_part {
	uint32_t row; /* INCLUSIVE_NO_ROW if the filter drops them */
	uint32_t instructions;
	uint32_t lines; /* by line: as block_rows_lines_at gives */
};

struct block_parts {
	const struct block_part *items;
	uint32_t count;
};

/* Where a block's parts lie among all. */
struct part_span {
	uint32_t first, count;
};

/* Zeroed, with the first two set, is empty. */
struct block_rows {
	struct breakdown *breakdown;
	const struct feed *feed;
	VEC(struct part_span) spans; /* by the block's id */
	VEC(struct block_part) parts;
	VEC(uint32_t) line_lists;
	struct table known; /* rows plus 1, by image and symbol, or by path and line */
	struct last_row {
		const struct image *image;
		uint64_t from, until;
		uint32_t row;
	} last; /* by function. Blocks mostly come several to one. */
	struct names without_lines;
};

void block_rows_add(struct block_rows *, const struct block *);

/* In order, and at least one. Valid until the next call. */
static inline struct block_parts block_rows_parts(struct block_rows *rows,
						  const struct block *block)
{
	if (block->id >= rows->spans.count || !rows->spans.items[block->id].count)
		block_rows_add(rows, block);
	struct part_span span = rows->spans.items[block->id];
	return (struct block_parts){rows->parts.items + span.first, span.count};
}

/* The row of an instruction, whatever the filter says. */
uint32_t block_rows_at(struct block_rows *, struct image *, uint64_t offset);

/* The row of a frame's function, which has an image. Not by line. */
uint32_t block_rows_of_function(struct block_rows *, const struct function *);

/*
 * Lists an instruction's line, and those of the inlined calls that it lies in, each once. Gives
 * where the list starts in line_lists. It ends with INCLUSIVE_NO_ROW.
 */
uint32_t block_rows_lines_at(struct block_rows *, struct image *, uint64_t offset);

void block_rows_free(struct block_rows *);

#endif
