/* The decoding of one slice, on any thread. */
#ifndef DECODER_PARALLEL_JOB_H
#define DECODER_PARALLEL_JOB_H

#include "decoder/engine.h"
#include "decoder/preview.h"

/* What all jobs share. Only the pool's own thread changes it. */
struct workers {
	const struct plan *plan;
	struct pool *pool;
	struct blocks *blocks; /* the caller sets and frees these two */
	struct path_source *paths;
	struct locator **locators;              /* by worker; each makes its own */
	struct job *spare;                      /* kept for their buffers, which are warm */
	struct preview previews[PREVIEWS_MOST]; /* one that has ended has only its release */
	unsigned preview_count;
	enum run_split splitting;
	bool fills_lazily;
	size_t jobs_ahead; /* submitted, and not yet taken from their streams */
};

/* What a chained slice hands to the next. */
struct chain {
	struct engine *engine; /* NULL at a sync point, and at the start of a chunk */
	size_t left;
	uint8_t bytes[PACKET_LONGEST];
};

struct job {
	struct task task;
	struct workers *workers;
	struct job *next;
	unsigned holders;

	enum engine_choice engine;
	bool previewed;
	struct trace_chunk *chunk;
	VEC(uint8_t) buffer; /* PACKET_LONGEST bytes of room, then the slice */
	struct slice slice;
	uint64_t next_stamp;
	bool ends_stream;
	struct chain *chain; /* the stream's, if the slice continues or is continued; else NULL */
	bool continues;

	struct batch batch;
	struct path_store *unfilled; /* of the batch's paths, if their ranges are not filled in */
	void *kept[PREVIEWS_MOST];
	uint64_t accounted; /* the bytes that the batch stands for */
};

void workers_open(struct workers *, const struct plan *, struct pool *);
void workers_close(struct workers *);

/* After the last job: the preview forgets the paths that are left. */
void workers_finish_preview(struct workers *);

/* Once no job has a holder. */
void workers_drop_previews(struct workers *);

/* Has one holder. */
struct job *job_new(struct workers *);
void job_submit(struct job *);
void job_release(struct job *);

#endif
