#include "decoder/engine.h"

enum {
	AARCH32_ASYNC_SIZE = 6
};

struct engine *engine_open(const struct engine_kind *kind, const struct plan *plan,
			   struct trace_chunk *chunk, view_finder *find_view)
{
	struct engine *engine = kind->open(chunk->unit);
	if (!engine)
		return NULL;
	engine->kind = kind;
	engine->plan = plan;
	engine->chunk = chunk;
	engine->find_view = find_view;
	engine->follows_mismatch = plan->options.follow_mismatch;
	engine->waits_traced = unit_traces_waits(chunk->unit);
	engine->tid = -1;
	engine->unsynced_cause = chunk->after_wrap ? LOSS_TRUNCATED : LOSS_BEFORE_SYNC;
	return engine;
}

void engine_update_view(struct engine *engine, uint64_t position)
{
	if (!engine->plan)
		return;
	const struct open_sites *sites = engine->locator->open_sites = engine->plan->open_sites;
	engine->locator->place =
	    (struct trace_place){UINT32_MAX, 0}; /* no key is known in a trial */
	struct view view = engine->find_view(engine, position);
	view.in_guest = engine->plan->guests_at_el1 && engine->exception_level == 1;
	if (sites) {
		struct trace_place place = {(uint32_t)(engine->chunk - engine->plan->chunks.items),
					    position};
		engine->locator->place = place;
		engine->view_until =
		    MIN(engine->view_until, key_changes_next(&sites->key_changes, place));
	}
	locator_look_through(engine->locator, view, engine->waits_traced);
	batch_builder_set_thread(&engine->builder, view, engine->exception_level);
}

static bool is_filler(struct bytes bytes)
{
	for (size_t i = 0; i < bytes.size; i++)
		if (bytes.data[i] && bytes.data[i] != PACKET_IGNORE_HEADER)
			return false;
	return true;
}

size_t engine_skip_to_sync(struct engine *engine, const struct slice *slice, size_t at)
{
	bool aarch32 = engine->chunk && engine->chunk->unit->protocol < PROTOCOL_ETMV4;
	struct bytes skipped = {slice->bytes.data + at, slice->bytes.size - at};
	size_t found = packet_find_async(skipped, aarch32 ? AARCH32_ASYNC_SIZE : PACKET_ASYNC_SIZE);
	engine->synced = found < skipped.size;
	if (!engine->synced && slice->end == SLICE_CHAINED)
		found -= MIN(found, PACKET_ASYNC_SIZE - 1);
	skipped.size = found;
	if (is_filler(skipped))
		batch_builder_padding(&engine->builder, slice->position + at, skipped.size);
	else
		batch_builder_lose(&engine->builder,
				   (struct absence){engine->unsynced_cause, engine->unsynced_image},
				   0, slice->position + at);
	if (engine->synced)
		engine->unsynced_image = NULL;
	return at + found;
}

void engine_lose_sync(struct engine *engine, enum loss_cause cause, uint64_t position)
{
	engine->synced = false;
	engine->unsynced_cause = cause;
	batch_builder_lose(&engine->builder, (struct absence){.cause = cause}, 0, position);
}

void engine_lose_code(struct engine *engine, struct absence absence, uint64_t address,
		      uint64_t position)
{
	struct batch_builder *builder = &engine->builder;
	if (batch_builder_lose_tail(builder, absence, address, position))
		batch_builder_end_run(builder, RUN_LOSS, (uint8_t)absence.cause, address);
	else if (address && engine->plan && engine->plan->options.gives_addresses)
		batch_builder_end_run(builder, RUN_GAP, 0, address);
}

bool engine_disagree(struct engine *engine, struct image *image, uint64_t address)
{
	if (engine->follows_mismatch)
		batch_builder_count(&engine->builder, (struct absence){LOSS_CODE_DISAGREES, image},
				    address);
	else
		batch_builder_retract(&engine->builder, image, address);
	return engine->follows_mismatch;
}
