#include "analysis/counts/block_counts.h"

#include "analysis/counts/path_counts.h"

struct worker_counts {
	block_counts blocks;
	path_counts paths;
	char apart[64]; /* from the next worker's */
};

static __attribute__((noinline)) void grow(block_counts *counts, uint32_t id)
{
	vec_extend(counts, (size_t)id + 1);
}

static inline void add(block_counts *counts, const struct block *block, uint64_t times)
{
	if (counts->count <= block->id)
		grow(counts, block->id);
	struct block_count *counted = &counts->items[block->id];
	counted->block = block;
	counted->count += times;
}

void block_counts_add(block_counts *counts, const struct range *ranges, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		add(counts, ranges[i].block, 1);
}

static void add_loose(void *counts, const struct range *ranges, uint32_t count)
{
	block_counts_add(counts, ranges, count);
}

static void look(void *context, unsigned worker, const struct previewed_run *run)
{
	struct worker_counts *counts = &((struct block_counter *)context)->by_worker[worker];
	path_counts_add(&counts->paths, run, add_loose, &counts->blocks);
}

static void forget(void *context, unsigned worker, const struct paths *paths)
{
	struct worker_counts *counts = &((struct block_counter *)context)->by_worker[worker];
	for (const struct path *path = NULL; (path = paths_next(paths, path));) {
		uint64_t repeats = path_counts_of(&counts->paths, path);
		for (unsigned i = 0; repeats && i < path->ref.count; i++)
			add(&counts->blocks, path_block(path, i), repeats);
	}
	counts->paths.count = 0;
}

void block_counter_open(struct block_counter *counter, struct decoder *decoder)
{
	counter->workers = decoder_worker_count(decoder);
	counter->by_worker = memory_zeroed(counter->workers, sizeof *counter->by_worker);
	decoder_preview(decoder, (struct preview){look, forget, counter, NULL});
}

void block_counter_close(struct block_counter *counter, block_counts *sum)
{
	for (unsigned i = 0; i < counter->workers; i++) {
		vec_each (ran, &counter->by_worker[i].blocks)
			if (ran->block)
				add(sum, ran->block, ran->count);
		vec_free(&counter->by_worker[i].blocks);
		vec_free(&counter->by_worker[i].paths);
	}
	free(counter->by_worker);
}
