#include "analysis/counts/fallthrough_ranges.h"

#include "analysis/counts/fallthrough_paths.h"
#include "analysis/counts/feed.h"
#include "binaries/preloader.h"

/* What a stream has run since its last fall-through range was counted. */
struct open_fallthrough {
	const struct block *first; /* NULL if nothing */
	struct range last;
	bool last_is_latest; /* no run that the filter drops has come since */
};

struct block_branch {
	const struct block *from;
	struct location to;
	uint64_t count;
};

struct counter {
	struct feed feed;
	const struct fallthrough_sink *sink;
	struct fallthrough_table table;
	struct fallthrough_paths *inner; /* by worker: those inside runs. NULL if table has them. */
	struct open_fallthrough *streams;
	struct table cut_branches; /* those whose target did not run next */
	struct arena arena;
};

static bool ends_in_branch(const struct block *block)
{
	return block->kind >= WAYPOINT_JUMP && block->kind != WAYPOINT_EXCEPTION_RETURN;
}

static uint64_t last_offset(const struct block *block)
{
	return block->offset + block->size - block->last_size;
}

/* Where the branch at the end of the run went, if the code or the trace tells. */
static bool find_target(const struct session *session, const struct run *run,
			const struct range *last, struct location *to)
{
	const struct block *block = last->block;
	uint64_t address = run->address;
	if (block->isa == ISA_A64 && !waypoint_is_indirect(block->kind) && !block->shaped) {
		address = range_last(last).address + (uint64_t)(int64_t)block->displacement;
	} else if (run_lacks_only_code(run)) {
		*to = (struct location){0};
		return true;
	} else if (run->end == RUN_LOSS || !address) {
		return false;
	}
	return run_locate(run, session->history, address, to);
}

static void count_cut_branch(struct counter *counter, const struct run *run,
			     const struct range *last)
{
	struct location to;
	if (!find_target(counter->feed.session, run, last, &to))
		return;
	uint64_t image = to.image ? image_index(to.image) + 1 : 0;
	struct table_entry *entry = table_insert(
	    &counter->cut_branches, image << 32 | last->block->id, image ? to.offset : 0);
	if (!entry->pointer)
		entry->pointer =
		    arena_copy(&counter->arena, &(struct block_branch){last->block, to, 0},
			       sizeof(struct block_branch));
	((struct block_branch *)entry->pointer)->count++;
}

/* `next` is where a taken branch at its end went, or NULL. */
static void close_fallthrough(struct counter *counter, struct open_fallthrough *open,
			      const struct block *next)
{
	if (open->first)
		fallthrough_table_add(&counter->table, (struct fallthrough_entry){
							   open->first, open->last.block, next, 1});
	open->first = NULL;
}

/* The first range with a branch to another of them, or the last range. */
static uint32_t first_fallthrough_end(const struct range *ranges, uint32_t count)
{
	uint32_t at = 0;
	while (at + 1 < count && !range_taken(&ranges[at]))
		at++;
	return at;
}

static void add_inner_fallthroughs(void *context, unsigned worker, const struct previewed_run *run)
{
	fallthrough_paths_add(&((struct counter *)context)->inner[worker], run);
}

static void forget_paths(void *context, unsigned worker, const struct paths *paths)
{
	fallthrough_paths_flush(&((struct counter *)context)->inner[worker], paths);
}

/* Adds what the workers have not. Gives where the run's last fall-through range began. */
static const struct block *add_ranges(struct counter *counter, const struct block *first,
				      const struct run *run)
{
	const struct range *ranges = run->ranges;
	if (!counter->inner)
		return fallthrough_table_add_ranges(&counter->table, first, ranges, run->count);
	uint32_t end = first_fallthrough_end(ranges, run->count), start = run->count - 1;
	if (end == start)
		return first;
	fallthrough_table_add(
	    &counter->table,
	    (struct fallthrough_entry){first, ranges[end].block, ranges[end + 1].block, 1});
	while (!range_taken(&ranges[start - 1]))
		start--;
	return ranges[start].block;
}

static void add_run(struct counter *counter, const struct run *run)
{
	struct open_fallthrough *open = &counter->streams[run->stream];
	if (run->count) {
		if (range_taken(&open->last))
			close_fallthrough(counter, open, run->ranges[0].block);
		open->last_is_latest = feed_keeps_run(&counter->feed, run);
		if (open->last_is_latest) {
			open->first = add_ranges(
			    counter, open->first ? open->first : run->ranges[0].block, run);
			open->last = run->ranges[run->count - 1];
		} else {
			close_fallthrough(counter, open, NULL);
		}
	}
	if (run->cycles && counter->sink->cycles && open->last_is_latest &&
	    feed_keeps_code(&counter->feed, open->last.block, last_offset(open->last.block)))
		counter->sink->cycles(counter->sink->context, range_last(&open->last), run->cycles);
	if (run->end == RUN_CONTINUES || !open->first)
		return;
	if (range_taken(&open->last) && ends_in_branch(open->last.block) &&
	    run->end != RUN_EXCEPTION_RETURN)
		count_cut_branch(counter, run, &open->last);
	close_fallthrough(counter, open, NULL);
}

unsigned fallthrough_ranges_step(struct image *image, enum isa isa, uint64_t offset)
{
	struct bytes code = isa == ISA_T32 ? image_code(image, offset) : (struct bytes){0};
	return isa_instruction_size(isa, (uint16_t)(code.size > 1 ? code.data[1] << 8 : 0));
}

/* Hands over the parts that the filter keeps. */
static void give_fallthrough(const struct feed *feed, const struct fallthrough_sink *sink,
			     const struct block *first, uint64_t last, uint64_t count)
{
	struct fallthrough part = {first->image, first->offset, last, first->isa, count};
	if (!feed->selects_code) {
		sink->fallthrough(sink->context, &part);
		return;
	}
	for (uint64_t at = first->offset, next; at <= last; at = next) {
		next = at + fallthrough_ranges_step(part.image, part.isa, at);
		part.last = at;
		if (!feed_keeps_code(feed, first, at))
			part.first = next;
		else if (next > last || !feed_keeps_code(feed, first, next))
			sink->fallthrough(sink->context, &part);
	}
}

static void give_branch(const struct feed *feed, const struct fallthrough_sink *sink,
			const struct block_branch *branch)
{
	const struct block *from = branch->from;
	if (ends_in_branch(from) && feed_keeps_code(feed, from, last_offset(from)))
		sink->branch(sink->context, &(struct taken_branch){
						from->image, branch->to.image, last_offset(from),
						branch->to.offset, from->kind, branch->count});
}

/* A kernel patch is an image of its own, with the name and the offsets of what it patches. */
static bool in_one_binary(const struct block *first, const struct block *last)
{
	return last->offset >= first->offset &&
	       (first->image == last->image ||
		(image_is_kernel(first->image) &&
		 !strcmp(image_name(first->image), image_name(last->image))));
}

static void give_entry(const struct feed *feed, const struct fallthrough_sink *sink,
		       const struct fallthrough_entry *entry)
{
	const struct block *first = entry->first, *last = entry->last, *next = entry->next;
	if (in_one_binary(first, last)) {
		give_fallthrough(feed, sink, first, last_offset(last), entry->count);
	} else {
		notes_add(feed->session->notes,
			  "code ran on from %s into %s with no branch: only the first and the last "
			  "block of that stretch are counted",
			  image_name(first->image), image_name(last->image));
		give_fallthrough(feed, sink, first, last_offset(first), entry->count);
		give_fallthrough(feed, sink, last, last_offset(last), entry->count);
	}
	if (next)
		give_branch(
		    feed, sink,
		    &(struct block_branch){last, {0, next->image, next->offset}, entry->count});
}

/* Frees it too. */
static void give_table(const struct feed *feed, const struct fallthrough_sink *sink,
		       struct fallthrough_table *table)
{
	enum {
		AHEAD = 8 /* entries whose blocks are fetched ahead of need */
	};
	struct fallthrough_entry entry;
	for (size_t at = 0, ahead = 0, lead = 0;; lead--) {
		for (; lead < AHEAD && fallthrough_table_next(table, &ahead, &entry); lead++) {
			__builtin_prefetch(entry.first);
			__builtin_prefetch(entry.last);
			__builtin_prefetch(entry.next);
		}
		if (!fallthrough_table_next(table, &at, &entry))
			break;
		give_entry(feed, sink, &entry);
	}
	fallthrough_table_free(table);
}

/* Has the workers count, unless a filter needs the runs as they are merged. Gives how many do. */
static unsigned share_out(struct counter *counter)
{
	const struct session *session = counter->feed.session;
	if (counter->feed.places_blocks || filter_selects_context(session->filter))
		return 0;
	unsigned workers = decoder_worker_count(session->decoder);
	counter->inner = memory_zeroed(workers, sizeof *counter->inner);
	decoder_preview(session->decoder,
			(struct preview){add_inner_fallthroughs, forget_paths, counter, NULL});
	decoder_split_runs(session->decoder, SPLIT_NEVER);
	decoder_fill_lazily(session->decoder);
	return workers;
}

void fallthrough_ranges_count(const struct session *session, const struct fallthrough_sink *sink)
{
	uint32_t streams = decoder_stream_count(session->decoder);
	struct counter counter = {
	    .feed = feed_open(session),
	    .sink = sink,
	    .streams = memory_zeroed(streams, sizeof(struct open_fallthrough)),
	};
	unsigned workers = share_out(&counter);
	struct preloader preloader = {.images = session->images, .pool = session->pool};
	size_t batches = 0;
	for (const struct run *run; (run = feed_next(&counter.feed));) {
		add_run(&counter, run);
		/* Seldom enough that looking at every image costs nothing. */
		if (run->ends_batch && ++batches % (image_set_count(session->images) / 8 + 1) == 0)
			preloader_find_files(&preloader);
	}
	preloader_find_files(&preloader);
	for (uint32_t i = 0; i < streams; i++)
		close_fallthrough(&counter, &counter.streams[i], NULL);
	for (unsigned i = 0; i < workers; i++) {
		fallthrough_paths_close(&counter.inner[i]);
		fallthrough_table_merge(&counter.table, &counter.inner[i].table);
	}
	preloader_close(&preloader);

	give_table(&counter.feed, sink, &counter.table);
	for (struct table_entry *entry = NULL; (entry = table_next(&counter.cut_branches, entry));)
		give_branch(&counter.feed, sink, entry->pointer);

	free(counter.inner);
	free(counter.streams);
	table_free(&counter.cut_branches);
	arena_free(&counter.arena);
	feed_close(&counter.feed);
}
