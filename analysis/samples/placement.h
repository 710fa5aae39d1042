/* Private to sample_places.h: what its two passes over the trace share. */
#ifndef ANALYSIS_SAMPLES_PLACEMENT_H
#define ANALYSIS_SAMPLES_PLACEMENT_H

#include "analysis/samples/clock_fit.h"
#include "base/table.h"
#include "base/vec.h"
#include "decoder/decoder.h"

/* A recorded sample, and the best place in the trace that has been found for it. */
struct placement {
	uint64_t moment, ip;
	size_t event;
	int tid, cpu;
	uint64_t step;      /* as in sample_place; 0 until it is placed */
	double distance;    /* from the estimated time of that step; negative if it is certain */
	bool has_interrupt; /* the trace has enough interrupts at its address for one to be its own
			     */
};

/* One stream's trace in one AUX span. */
struct stream_span {
	struct clock_span clock; /* `last` is 0 without timestamps */
	uint64_t instructions;
	bool has_loss; /* a sample may have been taken in trace that is lost */
};

struct stream_position {
	size_t span; /* its index, plus 1 */
	uint64_t stamp;
	uint64_t instructions; /* since that timestamp, or since the span began */
};

struct placer {
	VEC(struct placement) samples; /* by tid, then moment */
	VEC(struct stream_span) spans; /* complete after the first pass */
	struct table span_numbers;     /* by stream and end */
	VEC(uint64_t) losses;          /* sorted moments, before each of which a sink lost trace */

	const struct decoder *model;
	struct notes *notes;
	struct stream_position *positions; /* by stream, at the start of the current run */
	uint64_t steps;                    /* before the current run */
};

/* Gathers the recording's samples, none of them placed. */
void placer_open(struct placer *, const struct recording *, const struct decoder *, struct notes *);
void placer_close(struct placer *);

/* Decodes the whole trace with a twin of the decoder. */
void placer_pass(struct placer *,
		 void (*take)(void *context, const struct run *, struct stream_span *),
		 void *context);

static inline bool run_ends_in_interrupt(const struct run *run)
{
	return run->end == RUN_EXCEPTION && run->detail >= EXCEPTION_IRQ;
}

#endif
