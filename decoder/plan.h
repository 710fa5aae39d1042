/*
 * Which unit's trace lies where. An AUX span is the part of the AUXTRACE data that one AUX record
 * covers. The plan splits the spans into chunks by trace ID, and sorts the chunks into streams.
 */
#ifndef DECODER_PLAN_H
#define DECODER_PLAN_H

#include <pthread.h>

#include "base/pool.h"
#include "base/vec.h"
#include "decoder/options.h"
#include "decoder/protocol/deformatter.h"

enum {
	/* Versions of code, summed over the threads of chunks that are resolved together. */
	PLAN_MOST_VERSIONS = 1 << 22,
	PLAN_MOST_CANDIDATES = 1024, /* versions that one segment is walked under */
};

/* One unit's bytes in one AUX span. It decodes on its own. */
struct trace_chunk {
	const struct aux_span *aux_span;
	const struct trace_unit *unit;
	struct bytes source; /* frames, or the bytes themselves if the AUX span is raw */
	uint8_t trace_id;
	bool after_wrap;            /* trace was lost just before it */
	enum loss_cause loss_after; /* of the trace that came next, or LOSS_CAUSE_COUNT */
	struct frame_zones zones;
	uint32_t stream;
	uint64_t since, until; /* it ran between these moments */

	/* From versions/owners.c. */
	uint64_t started;   /* when its unit was turned on, if that is known; else `since` */
	int owner;          /* the only thread that ran in it, or -1 */
	bool owner_guessed; /* no record says for sure who ran */

	pthread_mutex_t lock;
	struct schedule *schedule; /* versions/views.c makes it under the lock, and frees it */
	_Atomic bool past_limit;   /* it has more versions than PLAN_MOST_VERSIONS */
	_Atomic bool left_untried; /* some of it had more candidates than PLAN_MOST_CANDIDATES */
};

struct chunk_list {
	struct trace_chunk *items; /* oldest first */
	size_t count;
};

struct plan {
	const struct recording *recording;
	const struct history *history;
	struct decoder_options options;
	struct opencsd_pool *opencsd; /* the processes in which OpenCSD runs */
	bool timeless;                /* there are no timestamps to use */
	bool guests_at_el1;           /* the host's kernel is at EL2 */
	bool trace_time;              /* timestamps convert to kernel time */

	/* Each AUX record covers one CPU, from when a traced thread came to it until one left. */
	bool aux_spans_are_turns;

	/* versions/views.c sets these three. */
	bool kernel_stamps;    /* timestamps convert to moments, if only by the evidence */
	bool resolves_jointly; /* only their order ties a thread's trace to its records */
	enum tid_source
	    tid_source; /* what the trace has, which may be less than the recording says */

	const struct open_sites *open_sites; /* of a kernel that patched itself; or NULL */

	VEC(struct trace_chunk) chunks;
	VEC(struct chunk_list) streams; /* none is empty */

	/* The bytes that are in no chunk. */
	uint64_t total, padding, unsaved, unmeasured;
	struct loss losses[LOSS_CAUSE_COUNT];
};

/* Fills in the rest of a plan that has its recording, history and options. */
void plan_make(struct plan *, struct pool *);
void plan_free(struct plan *);

/* Gives a chunk's bytes, deformatted. */
struct chunk_reader {
	struct deformatter deformatter;
	bool raw;
};

struct chunk_reader chunk_open(const struct trace_chunk *);

/* Gives at least `size` bytes, unless the chunk ends. Needs room for 2 * FRAME_SIZE more. */
size_t chunk_read(struct chunk_reader *, uint8_t *out, size_t size);

#endif
