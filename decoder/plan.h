/* Which unit's trace lies where: the recording's fragments, sorted into streams of pieces. */
#ifndef DECODER_PLAN_H
#define DECODER_PLAN_H

#include <pthread.h>

#include "base/vec.h"
#include "decoder/decoder.h"
#include "decoder/protocol/deformatter.h"

enum {
	/* Of code, summed over the threads of pieces that are resolved together. Each takes memory.
	 */
	PLAN_MOST_VERSIONS = 1 << 22,
	PLAN_MOST_CANDIDATES = 1024, /* versions that one segment is walked under */
};

/* One unit's bytes in one fragment. It decodes on its own. */
struct piece {
	const struct fragment *fragment;
	const struct trace_unit *unit;
	struct bytes source; /* frames, or the bytes themselves if the fragment is raw */
	uint8_t trace_id;
	bool after_wrap; /* trace was lost just before it */
	uint32_t stream;
	uint64_t since, until; /* it ran between these moments */

	pthread_mutex_t lock;
	struct schedule *schedule; /* made under the lock, when first needed */
	_Atomic bool past_limit;   /* it has more versions than PLAN_MOST_VERSIONS */
	_Atomic bool left_untried; /* some of it had more candidates than PLAN_MOST_CANDIDATES */
};

struct piece_list {
	struct piece *items; /* oldest first */
	size_t count;
};

struct plan {
	const struct recording *recording;
	const struct history *history;
	struct decoder_options options;
	bool timeless;            /* there are no timestamps to use */
	bool trace_time;          /* timestamps convert to kernel time */
	bool fragments_are_turns; /* each is one stay of one thread on one CPU */
	bool resolves_jointly; /* only the order of timestamps ties a thread's trace to its records
				*/

	VEC(struct piece) pieces;
	VEC(struct piece_list) streams; /* none is empty */

	/* The bytes that are in no piece. */
	uint64_t total, padding, unsaved;
	struct loss losses[LOSS_CAUSE_COUNT];
};

/* Fills in the rest of a plan that has its recording, history and options. */
void plan_make(struct plan *, struct pool *);
void plan_free(struct plan *);

struct piece_reader {
	struct frame_reader frames;
	bool raw;
};

struct piece_reader piece_open(const struct piece *);

/* Needs room for 2 * FRAME_SIZE more than `size`. Gives at least `size`, unless the piece ends
 * first. */
size_t piece_read(struct piece_reader *, uint8_t *out, size_t size);

#endif
