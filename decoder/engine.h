/* What the two engines have in common: they turn slices of a chunk into batches. */
#ifndef DECODER_ENGINE_H
#define DECODER_ENGINE_H

#include "decoder/batch.h"
#include "decoder/plan.h"
#include "decoder/protocol/packet.h"
#include "decoder/protocol/registers.h"

enum slice_end {
	SLICE_AT_SYNC_POINT, /* the next slice decodes on its own */
	SLICE_CHAINED,       /* the next slice needs this engine, and the bytes that it left */
	SLICE_ENDS_CHUNK,
};

/* Part of a chunk, deformatted. PACKET_LONGEST bytes past its end may be read. */
struct slice {
	struct bytes bytes;
	uint64_t position;
	size_t overlap; /* bytes that the slice before decoded, and that only set the engine up */
	enum slice_end end;
	uint64_t stamp_before, stamp_after; /* timestamps from either side of it, or 0 */
};

struct engine;

/* Gives the view at a position in the engine's slice, for its tid, and sets its view_until. */
typedef struct view view_finder(struct engine *, uint64_t position);

struct engine {
	const struct engine_kind *kind;
	const struct plan *plan; /* NULL in a trial, whose view is fixed */
	struct trace_chunk *chunk;
	const struct slice *slice;
	struct schedule *slice_schedule; /* the view finder's, or NULL */
	view_finder *find_view;
	struct locator *locator; /* of the thread that runs it now */
	struct batch_builder builder;
	bool follows_mismatch, waits_traced;

	int tid; /* in the trace, or -1 */
	uint8_t exception_level;
	uint64_t view_until; /* the position at which to call engine_update_view */

	bool synced;
	enum loss_cause unsynced_cause;
	struct image *unsynced_image; /* that it is blamed on, until the next sync; or NULL */
	bool hands_over; /* it may give up on what it cannot decode, rather than lose it */
	bool gave_up;
};

struct engine_kind {
	/* Zeroed but for its own state. NULL if it cannot decode that unit's trace. */
	struct engine *(*open)(const struct trace_unit *);

	/* How many bytes it used. Only a chained slice has any left, less than PACKET_LONGEST. */
	size_t (*decode)(struct engine *, const struct slice *);

	void (*close)(struct engine *);
};

extern const struct engine_kind native_engine, opencsd_engine;

/* NULL if that kind cannot decode the chunk. */
struct engine *engine_open(const struct engine_kind *, const struct plan *, struct trace_chunk *,
			   view_finder *);

void engine_update_view(struct engine *, uint64_t position);

/* From that far into the slice, loses bytes up to the next A-sync. Gives how far it got. */
size_t engine_skip_to_sync(struct engine *, const struct slice *, size_t at);

void engine_lose_sync(struct engine *, enum loss_cause, uint64_t position);

/* As batch_builder_lose, for an address that the walk has come to. See gives_addresses. */
void engine_lose_code(struct engine *, struct absence, uint64_t address, uint64_t position);

/* The trace contradicts the code. True if the engine is to walk on regardless. */
bool engine_disagree(struct engine *, struct image *, uint64_t address);

#endif
