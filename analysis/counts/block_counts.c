#include "analysis/counts/block_counts.h"

static void add(block_counts *counts, const struct block *block, uint64_t times)
{
	while (counts->count <= block->id)
		vec_push(counts, (struct block_count){0});
	counts->items[block->id].block = block;
	counts->items[block->id].count += times;
}

void block_counts_add(block_counts *counts, const struct range *ranges, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		add(counts, ranges[i].block, 1);
}

static void look(void *context, unsigned worker, const struct trace_unit *unit,
		 const struct range *ranges, uint32_t count)
{
	(void)unit;
	block_counts_add(&((struct block_counter *)context)->by_worker[worker], ranges, count);
}

static void repeat(void *context, unsigned worker, const struct range *ranges, uint32_t count,
		   uint64_t times)
{
	for (uint32_t i = 0; i < count; i++)
		add(&((struct block_counter *)context)->by_worker[worker], ranges[i].block, times);
}

struct preview block_counter_open(struct block_counter *counter, const struct decoder *decoder)
{
	counter->workers = decoder_worker_count(decoder);
	counter->by_worker = memory_zeroed(counter->workers, sizeof *counter->by_worker);
	return (struct preview){.look = look, .repeat = repeat, .context = counter};
}

void block_counter_close(struct block_counter *counter, block_counts *sum)
{
	for (unsigned i = 0; i < counter->workers; i++) {
		vec_each (ran, &counter->by_worker[i])
			if (ran->block)
				add(sum, ran->block, ran->count);
		vec_free(&counter->by_worker[i]);
	}
	free(counter->by_worker);
}
