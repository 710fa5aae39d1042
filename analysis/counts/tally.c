#include "analysis/counts/tally.h"

#include "analysis/counts/block_counts.h"
#include "base/table.h"

struct counter {
	struct block_counter blocks; /* first, so that it leads here */
	const struct trace_unit *units;
	_Atomic uint64_t *splits; /* by unit */
};

/* A range that runs on into another mapping comes in parts, but counts once. No path has one. */
static void count_splits(struct block_counter *blocks, const struct trace_unit *unit,
			 const struct range *ranges, uint32_t count)
{
	struct counter *counter = (struct counter *)blocks;
	for (const struct range *range = ranges; range + 1 < ranges + count; range++)
		if (range->block->kind == WAYPOINT_NONE &&
		    range->block->window != range[1].block->window)
			counter->splits[unit - counter->units]++;
}

static int thread_order(const void *left, const void *right)
{
	const struct thread_state *a = ((const struct tally_thread *)left)->thread_state;
	const struct thread_state *b = ((const struct tally_thread *)right)->thread_state;
	if (a->tid != b->tid)
		return COMPARE(a->tid, b->tid);
	return a->thread != b->thread ? COMPARE(a->thread, b->thread) : strcmp(a->comm, b->comm);
}

static int thread_rank(const void *left, const void *right)
{
	const struct tally_thread *a = left;
	const struct tally_thread *b = right;
	return a->instructions != b->instructions ? COMPARE(b->instructions, a->instructions)
						  : thread_order(a, b);
}

static int binary_order(const void *left, const void *right)
{
	struct image *a = ((const struct tally_binary *)left)->image;
	struct image *b = ((const struct tally_binary *)right)->image;
	int order = strcmp(image_name(a), image_name(b));
	return order ? order
		     : memcmp(image_build_id(a).bytes, image_build_id(b).bytes, BUILD_ID_MAX);
}

static int binary_rank(const void *left, const void *right)
{
	const struct tally_binary *a = left;
	const struct tally_binary *b = right;
	return a->instructions != b->instructions ? COMPARE(b->instructions, a->instructions)
						  : binary_order(a, b);
}

static void list_binaries(struct tally *tally, const block_counts *blocks,
			  const struct image_set *images)
{
	uint64_t *by_image = memory_zeroed(image_set_count(images), sizeof *by_image);
	vec_each (ran, blocks)
		if (ran->block)
			by_image[image_index(ran->block->image)] +=
			    ran->count * ran->block->instructions;
	for (size_t i = 0; i < image_set_count(images); i++)
		if (by_image[i])
			vec_push(&tally->binaries,
				 (struct tally_binary){image_set_at(images, i), by_image[i]});
	free(by_image);
}

static void rank_threads(struct tally *tally)
{
	vec_sort(&tally->threads, thread_order);
	size_t count = 0;
	vec_each (row, &tally->threads) {
		if (count && !thread_order(&tally->threads.items[count - 1], row))
			tally->threads.items[count - 1].instructions += row->instructions;
		else
			tally->threads.items[count++] = *row;
	}
	tally->threads.count = count;
	vec_sort(&tally->threads, thread_rank);
}

static void rank_binaries(struct tally *tally)
{
	vec_sort(&tally->binaries, binary_order);
	size_t count = 0;
	vec_each (row, &tally->binaries) {
		struct tally_binary *last = count ? &tally->binaries.items[count - 1] : NULL;
		if (last && !binary_order(last, row)) {
			last->instructions += row->instructions;
			if (image_index(row->image) < image_index(last->image))
				last->image = row->image; /* not one of its patches */
		} else {
			tally->binaries.items[count++] = *row;
		}
	}
	tally->binaries.count = count;
	vec_sort(&tally->binaries, binary_rank);
}

struct tally tally_runs(struct decoder *decoder, const struct recording *recording,
			const struct image_set *images)
{
	struct tally tally = {.units = memory_zeroed(recording->unit_count, sizeof *tally.units)};
	struct table by_thread_state = {0};
	struct counter counter = {.blocks.loose = count_splits,
				  .units = recording->units,
				  .splits =
				      memory_zeroed(recording->unit_count, sizeof *counter.splits)};
	block_counter_open(&counter.blocks, decoder);
	decoder_fill_lazily(decoder);
	decoder_split_runs(decoder, SPLIT_FOR_ORDER);
	for (const struct run *run; (run = decoder_next(decoder));) {
		fault_watch_take(&tally.faults, decoder, run);
		if (run->instructions) {
			tally.instructions += run->instructions;
			struct table_entry *entry =
			    table_insert(&by_thread_state, (uintptr_t)run->thread_state, 0);
			if (!entry->number)
				vec_push(&tally.threads,
					 (struct tally_thread){run->thread_state, 0});
			entry->number += run->instructions;
			struct tally_unit *unit =
			    &tally.units[decoder_unit(decoder) - recording->units];
			unit->ranges += run->count;
			unit->instructions += run->instructions;
		}
	}
	for (size_t i = 0; i < recording->unit_count; i++)
		tally.units[i].ranges -= counter.splits[i];
	free(counter.splits);
	block_counts blocks = {0};
	block_counter_close(&counter.blocks, &blocks);
	list_binaries(&tally, &blocks, images);
	vec_each (row, &tally.threads)
		row->instructions =
		    table_find(&by_thread_state, (uintptr_t)row->thread_state, 0)->number;
	vec_free(&blocks);
	table_free(&by_thread_state);
	rank_threads(&tally);
	rank_binaries(&tally);
	return tally;
}

void tally_free(struct tally *tally)
{
	vec_free(&tally->threads);
	vec_free(&tally->binaries);
	free(tally->units);
}
