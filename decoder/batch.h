/* Where an engine puts what it decodes from one slice of trace, and accounts for its bytes. */
#ifndef DECODER_BATCH_H
#define DECODER_BATCH_H

#include "base/vec.h"
#include "decoder/locator.h"

/* A run holds about this many ranges at most, so that consumers can skip or share out runs. */
enum {
	BATCH_RUN_RANGES = 512,
	BATCH_LONG_RUN_RANGES = 16384, /* for those that do neither: see enum run_split */
};

/*
 * A timestamp within a run. Linux asks for one every few branches, and most change neither the time
 * nor the order of the streams, so the merge splits a run only at those that do.
 */
struct stamp {
	uint64_t value;
	uint32_t ranges, instructions; /* of the run, before it */
};

/* Which of a run's timestamps the merge needs. */
enum stamps_kept {
	STAMPS_NONE,
	STAMPS_LAST,
	STAMPS_ALL,
};

/* Until the merge, a run's time is the trace's timestamp, or 0 for that of the run before. */
struct batch {
	VEC(struct range) ranges;
	VEC(struct run) runs;
	VEC(struct stamp) stamps;       /* of all runs, in order */
	VEC(struct path_use) path_uses; /* if the builder lists them */
	VEC(struct loss) losses;        /* one for each cause and image */
	uint64_t padding;
	uint64_t instructions, unattributed;
	uint64_t latest_stamp;
};

/* Positions count the bytes of one trace unit within an AUX span. This carries across batches. */
struct batch_builder {
	struct batch *batch;
	size_t run_start;          /* the open run's first range */
	uint32_t run_instructions; /* which the engine adds to */
	uint16_t run_stamps;
	enum stamps_kept stamps_kept;
	bool makes_long_runs;
	const struct paths *paths;
	bool lists_paths;
	bool skips_paths; /* their ranges are listed, and not filled in */

	/* Ranges from here on rest on the code alone; the trace has given no address since. */
	size_t unconfirmed;
	uint64_t unconfirmed_position;

	const struct thread_state *thread_state;
	struct versions versions;
	bool thread_state_uncertain;
	uint8_t exception_level;

	uint64_t stamp;      /* at the start of the open run */
	bool awaiting_stamp; /* time has passed unseen, so runs take the next stamp, not the last */
	size_t first_unstamped;

	/* Where execution went after the last range, if the engine knows it as tracing stops. */
	uint64_t next_address;

	bool losing;
	struct absence loss;
	uint64_t loss_position;
};

void batch_free(struct batch *);

/* Makes room for that many more. Batches are many and alike, so doubling would waste much. */
static inline struct range *batch_reserve_ranges(struct batch *batch, size_t more)
{
	size_t needed = batch->ranges.count + more;
	if (needed > batch->ranges.capacity) {
		batch->ranges.capacity = needed + needed / 4 + 2048;
		batch->ranges.items = memory_resize(batch->ranges.items, batch->ranges.capacity,
						    sizeof(struct range));
	}
	return batch->ranges.items;
}

/* The use that holds the range, else the first after it, else the end. Any hint will do. */
const struct path_use *batch_use_at(const struct batch *, size_t range, size_t hint);

/* Fills in those of the ranges that lie in listed paths. */
void batch_fill(struct batch *, struct path_store *, size_t start, size_t count);

/* See decoder_skip. */
size_t batch_skip(const struct batch *, size_t start, uint64_t limit, uint64_t *passed);

void batch_builder_open(struct batch_builder *, struct batch *, uint64_t position);

/* next_stamp is the first timestamp after the batch, or 0. The last run ends as given. */
void batch_builder_close(struct batch_builder *, uint64_t position, uint64_t next_stamp,
			 enum run_end);

/* Ends the open run, unless it is empty and has nothing to say. */
void batch_builder_end_run(struct batch_builder *, enum run_end, uint8_t detail, uint64_t address);

static inline size_t batch_builder_run_ranges(const struct batch_builder *builder)
{
	return builder->makes_long_runs ? BATCH_LONG_RUN_RANGES : BATCH_RUN_RANGES;
}

static inline bool batch_builder_run_is_full(const struct batch_builder *builder)
{
	return builder->batch->ranges.count - builder->run_start >=
	       batch_builder_run_ranges(builder);
}

static inline void batch_builder_limit_run(struct batch_builder *builder)
{
	if (batch_builder_run_is_full(builder))
		batch_builder_end_run(builder, RUN_CONTINUES, 0, 0);
}

static inline void batch_builder_add_range(struct batch_builder *builder, const struct block *block,
					   uint64_t start, bool taken)
{
	vec_push(&builder->batch->ranges, (struct range){block, start | taken});
	builder->run_instructions += block->instructions;
	batch_builder_limit_run(builder);
}

static inline void batch_builder_confirm(struct batch_builder *builder, uint64_t position)
{
	builder->unconfirmed = builder->batch->ranges.count;
	builder->unconfirmed_position = position;
}

/* Takes next_address for the run, as batch_builder_close does. */
void batch_builder_gap(struct batch_builder *);
void batch_builder_timestamp(struct batch_builder *, uint64_t stamp);

/* The engine has written that many past the end of the batch's stamps, each after a new range. */
void batch_builder_add_stamps(struct batch_builder *, size_t count);

/* The next timestamp gives the time of this place. */
void batch_builder_timestamp_marker(struct batch_builder *);

void batch_builder_cycles(struct batch_builder *, uint32_t cycles);
void batch_builder_set_thread(struct batch_builder *, struct view, uint8_t exception_level);

/* The bytes from position on are lost, until batch_builder_resume or the next loss. */
void batch_builder_lose(struct batch_builder *, struct absence, uint64_t address,
			uint64_t position);
void batch_builder_resume(struct batch_builder *, uint64_t position);

/* The same with no gap in the runs, for bytes that the chunk ends with. True if the loss is new. */
bool batch_builder_lose_tail(struct batch_builder *, struct absence, uint64_t address,
			     uint64_t position);

/* The newest range, or NULL. */
const struct range *batch_builder_last_range(struct batch_builder *);

/* Takes back the unconfirmed ranges, which the trace has just contradicted, and starts a loss. */
void batch_builder_retract(struct batch_builder *, struct image *, uint64_t address);

/* Counts a loss of no bytes. The runs do not show it. */
void batch_builder_count(struct batch_builder *, struct absence, uint64_t address);

/* Those bytes were filler, and belong to no loss. */
void batch_builder_padding(struct batch_builder *, uint64_t position, uint64_t size);

#endif
