#include "analysis/counts/block_counts.h"

void block_counts_add(block_counts *counts, const struct range *ranges, uint32_t count)
{
	for (const struct range *range = ranges, *end = ranges + count; range < end; range++) {
		const struct block *block = range->block;
		while (counts->count <= block->id)
			vec_push(counts, (struct block_count){0});
		counts->items[block->id].block = block;
		counts->items[block->id].count++;
	}
}
