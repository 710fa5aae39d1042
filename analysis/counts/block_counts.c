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

static void add_loose(struct block_counter *counter, unsigned worker,
		      const struct previewed_run *run, uint32_t start, uint32_t end)
{
	block_counts_add(&counter->by_worker[worker], run->ranges + start, end - start);
	if (counter->loose)
		counter->loose(counter, run->unit, run->ranges + start, end - start);
}

static void look(void *counter, unsigned worker, const struct previewed_run *run)
{
	uint32_t at = run->start;
	for (const struct path_use *use = run->uses; use < run->uses_end; use++) {
		if (at < use->start)
			add_loose(counter, worker, run, at, use->start);
		path_at(run->store, use->path.place)->repeats++;
		at = use->start + use->path.count;
	}
	if (at < run->end)
		add_loose(counter, worker, run, at, run->end);
}

static void forget(void *context, unsigned worker, const struct paths *paths)
{
	struct block_counter *counter = context;
	for (const struct path *path = NULL; (path = paths_next(paths, path));) {
		struct range ranges[PATH_MOST_RANGES];
		path_expand(path, 0, ranges);
		for (unsigned i = 0; path->repeats && i < path->count; i++)
			add(&counter->by_worker[worker], ranges[i].block, path->repeats);
	}
}

void block_counter_open(struct block_counter *counter, struct decoder *decoder)
{
	counter->workers = decoder_worker_count(decoder);
	counter->by_worker = memory_zeroed(counter->workers, sizeof *counter->by_worker);
	decoder_preview(decoder, (struct preview){look, forget, counter, false});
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
