#include "analysis/counts/feed.h"

struct placed_block {
	struct block block;
	uint64_t start;
};

struct feed feed_open(const struct session *session)
{
	return (struct feed){
	    .session = session,
	    .selects_code = filter_selects_code(session->filter),
	    .places_blocks = filter_selects_addresses(session->filter),
	};
}

void feed_close(struct feed *feed)
{
	table_free(&feed->placed);
	arena_free(&feed->blocks);
	vec_free(&feed->ranges);
}

static const struct block *place(struct feed *feed, const struct range *range)
{
	const struct block *block = range->block;
	struct table_entry *entry = table_insert(&feed->placed, block->id, range_start(range));
	if (!entry->pointer) {
		/* Workers may be writing the links, which come first and are not needed. */
		const size_t links = offsetof(struct block, offset);
		struct placed_block *placed = arena_alloc(&feed->blocks, sizeof *placed);
		memcpy((char *)placed + links, (const char *)block + links, sizeof *block - links);
		placed->block.id = (uint32_t)feed->placed.count - 1;
		placed->start = range_start(range);
		entry->pointer = placed;
	}
	return entry->pointer;
}

const struct run *feed_next(struct feed *feed)
{
	const struct run *run = decoder_next(feed->session->decoder);
	if (!run || !feed->places_blocks)
		return run;
	feed->ranges.count = 0;
	for (uint32_t i = 0; i < run->count; i++)
		vec_push(&feed->ranges, (struct range){place(feed, &run->ranges[i]),
						       run->ranges[i].start_and_taken});
	feed->run = *run;
	feed->run.ranges = feed->ranges.items;
	feed->run.ends_batch = true;
	return &feed->run;
}

bool feed_keeps_code(const struct feed *feed, const struct block *block, uint64_t offset)
{
	if (!feed->selects_code)
		return true;
	struct location at = {.image = block->image, .offset = offset};
	if (feed->places_blocks)
		at.address = ((const struct placed_block *)block)->start + (offset - block->offset);
	return filter_keeps_code(feed->session->filter, &at);
}
