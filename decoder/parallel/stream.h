/* One stream's chunks, cut into slices that are decoded ahead of need. */
#ifndef DECODER_PARALLEL_STREAM_H
#define DECODER_PARALLEL_STREAM_H

#include "decoder/parallel/job.h"

struct stream {
	struct workers *workers;
	enum engine_choice engine;
	bool previewed;
	bool splits; /* at sync points; else each chunk is one chain */

	struct chunk_list uncut; /* the first is being cut */
	struct chunk_reader reader;
	VEC(uint8_t) carried;               /* read, and due to start the next slice */
	uint64_t stamp_before, first_stamp; /* from before the next slice, and in it; or 0 */
	uint64_t position;                  /* of carried */
	size_t overlap;
	enum slice_end last_end;
	struct chain chain;

	struct job *oldest, *newest; /* submitted and not yet taken */
	size_t queued;
};

void stream_open(struct stream *, struct workers *, struct chunk_list, enum engine_choice,
		 bool splits);
void stream_close(struct stream *);

/* Until every job that has been started is done. */
void stream_wait(struct stream *);

/* Starts decoding ahead. Where slices are cut does not depend on when this is called. */
void stream_prefetch(struct stream *);

/* The same for exactly that many slices, if it has them. */
void stream_start(struct stream *, size_t slices);

/* The next job, done; the caller releases it. NULL at the end. */
struct job *stream_take(struct stream *);

/* The chunk of the next job, or NULL. */
const struct trace_chunk *stream_next_chunk(const struct stream *);

#endif
