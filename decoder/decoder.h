/* Turns a recording's trace into runs, on all cores, and hands them over in order. */
#ifndef DECODER_DECODER_H
#define DECODER_DECODER_H

#include "base/pool.h"
#include "decoder/options.h"
#include "decoder/preview.h"

enum decoder_outcome {
	DECODER_OK,
	DECODER_ENGINES_DIFFER,
	DECODER_FAILED,
};

struct decoder;

/* A recording with no trace gives a decoder with no runs. */
struct decoder *decoder_new(const struct recording *, const struct history *,
			    const struct decoder_options *, struct pool *, struct notes *,
			    struct error *);
void decoder_free(struct decoder *);

/* Call it before the first run. */
void decoder_split_runs(struct decoder *, enum run_split);

/* The preview sees the ranges of every run. Call it before the first run. Gives its number. */
unsigned decoder_preview(struct decoder *, struct preview);

/* What the preview keeps with the batch of the last run, which must have ranges. */
void *decoder_kept(const struct decoder *, unsigned preview);

/* For a consumer that may stop before the last run. The preview is not called again. */
void decoder_end_preview(struct decoder *, unsigned preview);

/*
 * For a consumer that cannot start yet. Decodes a few slices, and more for as long as it is told
 * to, only so that the images that they run are open and their blocks are known. It does so once
 * for each trace.
 */
void decoder_warm_up(struct decoder *, bool (*goes_on)(void *context), void *context);

unsigned decoder_worker_count(const struct decoder *);

/*
 * A second decoder that gives the same runs from the start, for a consumer that looks ahead. It
 * shares the blocks of the first, so free it before that.
 */
struct decoder *decoder_twin(const struct decoder *, struct notes *, struct error *);

/*
 * The next run, or NULL at the end or on a failure. Streams are merged by time, and the runs are
 * the same for any number of threads. Its ranges, and those of the stream's runs since the last
 * that had ends_batch, stay valid until the next call.
 */
const struct run *decoder_next(struct decoder *);

/* Why decoder_next gave NULL. The error is set unless the outcome is DECODER_OK. */
enum decoder_outcome decoder_outcome(const struct decoder *, struct error *);

/* Of the runs handed over so far. Valid until the next call to the decoder. */
const struct ledger *decoder_ledger(struct decoder *);

/* How the kernel had patched itself: see patch_summary.h. NULL if nothing was inferred. */
const struct patch_summary *decoder_patch_summary(const struct decoder *);

/* Keeps the last run's ranges valid until it is released, which must be before decoder_free. */
struct job *decoder_hold(struct decoder *);
void decoder_release(struct job *);

/*
 * For a consumer that reads few ranges: they are then valid only once it has asked for them. Call
 * it before the first run.
 */
void decoder_fill_lazily(struct decoder *);

/* Asks for ranges of the last run or its batch, or for ranges that are held. */
void decoder_fill(struct decoder *, const struct range *, size_t count);
void decoder_fill_held(struct job *, const struct range *, size_t count);

/*
 * Passes over some ranges of the last run, which has at least `limit` instructions from the first
 * on. Those passed have fewer in all. Gives the next, which is filled in.
 */
const struct range *decoder_skip(struct decoder *, const struct range *, uint64_t limit,
				 uint64_t *passed);

/*
 * Or reads held ranges as they are, on any thread: only those in no path are valid. The first path
 * may begin before them. It sets the ranges, their bounds, the uses and the store. The hint may be
 * any number, and saves a search if it is as the stream's last call left it.
 */
struct previewed_run decoder_held_run(const struct job *, const struct range *, uint32_t count,
				      size_t *hint);

/* The latest moment at which the last run can have begun. */
uint64_t decoder_moment(const struct decoder *);

/*
 * The timestamp of the last run, by the trace's own clock unless that is kernel time; or 0. Needs
 * SPLIT_AT_STAMPS.
 */
uint64_t decoder_stamp(const struct decoder *);

/* Who traced the last run. */
const struct trace_unit *decoder_unit(const struct decoder *);

/* The moments between which the last run's AUX span was written. */
void decoder_bounds(const struct decoder *, uint64_t *since, uint64_t *until);

uint32_t decoder_stream_count(const struct decoder *);

/* Whether runs have a time at all, and whether it is from the trace, not from AUX records. */
bool decoder_has_time(const struct decoder *);
bool decoder_has_trace_time(const struct decoder *);

bool decoder_has_cycles(const struct decoder *);

#endif
