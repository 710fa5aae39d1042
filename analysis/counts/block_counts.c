#include "analysis/counts/block_counts.h"

struct worker_counts {
	block_counts blocks;
	VEC(uint64_t) paths; /* by path_number; apart, so that other cores can share the paths */
	char apart[64];
};

static __attribute__((noinline)) void grow(block_counts *counts, uint32_t id)
{
	while (counts->count <= id)
		vec_push(counts, (struct block_count){0});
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

static void add_loose(struct block_counter *counter, unsigned worker,
		      const struct previewed_run *run, uint32_t start, uint32_t end)
{
	block_counts_add(&counter->by_worker[worker].blocks, run->ranges + start, end - start);
	if (counter->loose)
		counter->loose(counter, run->unit, run->ranges + start, end - start);
}

static __attribute__((noinline)) void add_paths_up_to(struct worker_counts *counts, size_t number)
{
	while (counts->paths.count <= number)
		vec_push(&counts->paths, 0);
}

static void look(void *context, unsigned worker, const struct previewed_run *run)
{
	struct block_counter *counter = context;
	struct worker_counts *counts = &counter->by_worker[worker];
	uint32_t at = run->start;
	for (const struct path_use *use = run->uses; use < run->uses_end; use++) {
		if (at < use->start)
			add_loose(counter, worker, run, at, use->start);
		size_t number = path_number(use->path.place);
		if (number >= counts->paths.count)
			add_paths_up_to(counts, number);
		counts->paths.items[number]++;
		at = use->start + use->path.count;
	}
	if (at < run->end)
		add_loose(counter, worker, run, at, run->end);
}

static void forget(void *context, unsigned worker, const struct paths *paths)
{
	struct worker_counts *counts = &((struct block_counter *)context)->by_worker[worker];
	for (uint32_t place = 0;
	     (place = paths_next(paths, place)) && path_number(place) < counts->paths.count;) {
		const struct path *path = path_at(paths->store, place);
		uint64_t repeats = counts->paths.items[path_number(place)];
		struct range ranges[PATH_MOST_RANGES];
		path_expand(path, 0, ranges);
		for (unsigned i = 0; repeats && i < path->count; i++)
			add(&counts->blocks, ranges[i].block, repeats);
	}
	counts->paths.count = 0;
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
		vec_each (ran, &counter->by_worker[i].blocks)
			if (ran->block)
				add(sum, ran->block, ran->count);
		vec_free(&counter->by_worker[i].blocks);
		vec_free(&counter->by_worker[i].paths);
	}
	free(counter->by_worker);
}
