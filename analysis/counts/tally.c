#include "analysis/counts/tally.h"

#include "analysis/counts/path_counts.h"
#include "base/table.h"

struct worker_tally {
	path_counts paths;
	VEC(uint64_t) by_image; /* instructions */
	uint64_t splits;        /* in the run at hand */
	char apart[64];         /* from the next worker's */
};

struct counter {
	struct worker_tally *workers;
	const struct trace_unit *units;
	_Atomic uint64_t *splits; /* by unit */
};

static void add_to_image(struct worker_tally *tally, const struct image *image, uint64_t count)
{
	size_t index = image_index(image);
	vec_extend(&tally->by_image, index + 1);
	tally->by_image.items[index] += count;
}

/* A range that runs on into another mapping comes in parts, but counts once. No path has one. */
static void add_loose(void *context, const struct range *ranges, uint32_t count)
{
	struct worker_tally *tally = context;
	const struct block *before = ranges->block;
	uint64_t instructions = before->instructions;
	for (uint32_t i = 1; i < count; i++) {
		const struct block *block = ranges[i].block;
		if (block->window != before->window) {
			tally->splits += before->kind == WAYPOINT_NONE;
			add_to_image(tally, before->image, instructions);
			instructions = 0;
		}
		instructions += block->instructions;
		before = block;
	}
	add_to_image(tally, before->image, instructions);
}

static void look(void *context, unsigned worker, const struct previewed_run *run)
{
	struct counter *counter = context;
	struct worker_tally *tally = &counter->workers[worker];
	path_counts_add(&tally->paths, run, add_loose, tally);
	if (tally->splits)
		counter->splits[run->unit - counter->units] += tally->splits;
	tally->splits = 0;
}

/* Links stay within a mapping, so a path lies in one image. */
static void forget(void *context, unsigned worker, const struct paths *paths)
{
	struct worker_tally *tally = &((struct counter *)context)->workers[worker];
	for (const struct path *path = NULL; (path = paths_next(paths, path));)
		add_to_image(tally, path->first->image,
			     path_counts_of(&tally->paths, path) * path->ref.instructions);
	tally->paths.count = 0;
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

/* An image has a row from each worker, until they are ranked. Frees the worker's tally. */
static void list_binaries(struct tally *tally, struct worker_tally *worker,
			  const struct image_set *images)
{
	for (size_t i = 0; i < worker->by_image.count; i++)
		if (worker->by_image.items[i])
			vec_push(&tally->binaries,
				 (struct tally_binary){image_set_at(images, i),
						       worker->by_image.items[i]});
	vec_free(&worker->by_image);
	vec_free(&worker->paths);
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
	unsigned workers = decoder_worker_count(decoder);
	struct counter counter = {memory_zeroed(workers, sizeof *counter.workers), recording->units,
				  memory_zeroed(recording->unit_count, sizeof *counter.splits)};
	decoder_preview(decoder, (struct preview){look, forget, &counter, NULL});
	decoder_fill_lazily(decoder);
	decoder_split_runs(decoder, SPLIT_AT_ENDS);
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
	for (unsigned i = 0; i < workers; i++)
		list_binaries(&tally, &counter.workers[i], images);
	free(counter.workers);
	vec_each (row, &tally.threads)
		row->instructions =
		    table_find(&by_thread_state, (uintptr_t)row->thread_state, 0)->number;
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
