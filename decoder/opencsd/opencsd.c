/* The reference engine: feeds slices to OpenCSD's process, and serves it the code of the view. */
#include "decoder/opencsd/opencsd.h"

static struct engine *opencsd_open(const struct trace_unit *unit)
{
	struct opencsd *opencsd = memory_zeroed(1, sizeof *opencsd);
	opencsd->unit = unit;
	return &opencsd->engine;
}

static void opencsd_close(struct engine *engine)
{
	opencsd_client_close(engine->plan->opencsd, ((struct opencsd *)engine)->client);
	free(engine);
}

static bool ensure_client(struct opencsd *opencsd)
{
	const struct plan *plan = opencsd->engine.plan;
	struct error ignored; /* the pool keeps it */
	if (!opencsd->client && !opencsd->unsupported)
		opencsd->client = opencsd_client_open(
		    plan->opencsd, REQUEST_DECODER,
		    &(struct setup){*opencsd->unit, plan->recording->tid_source}, &ignored);
	opencsd->unsupported = !opencsd->client;
	return opencsd->client;
}

/* As wide as it can be told, since trace of a missing kernel asks for thousands of addresses. */
static struct code_span hole_at(const struct locator *locator, const struct placement *at,
				struct absence absence, uint64_t address)
{
	const struct view *view = &locator->view;
	const struct space *space = view->first.thread_state->space;
	if (view->in_guest)
		return (struct code_span){.last = UINT64_MAX};
	if (at && image_state(at->window->image) != IMAGE_READY)
		return (struct code_span){at->start, at->end - 1, 0, false};
	if (at || absence.image || view->between_count || view->last.thread_state->space != space)
		return (struct code_span){address, address, 0,
					  absence.cause == LOSS_UNDECIDED_PATCH ||
					      absence.cause == LOSS_AMBIGUOUS};
	struct code_span hole = {.last = UINT64_MAX};
	space_narrow(space, address, &hole.address, &hole.last);
	space_narrow(locator->kernel, address, &hole.address, &hole.last);
	return hole;
}

/* As much of the address's page as lies in one piece with it. */
static void give_code(struct opencsd *opencsd, uint64_t address)
{
	struct locator *locator = opencsd->engine.locator;
	struct absence absence = {0};
	const struct placement *at = locator_place(locator, address, &absence);
	struct bytes code = {0};
	if (at)
		code = window_code(at->window, placement_offset(at, address));
	if (!code.size) {
		opencsd_client_give_code(opencsd->client, hole_at(locator, at, absence, address),
					 NULL);
		return;
	}
	uint64_t start = MAX(address - address % CODE_PAGE, at->start);
	struct bytes from_start = window_code(at->window, placement_offset(at, start));
	if (from_start.size == code.size + (address - start)) {
		code = from_start;
		address = start;
	}
	uint32_t size = (uint32_t)MIN(code.size, CODE_MOST - address % CODE_PAGE);
	opencsd_client_give_code(
	    opencsd->client, (struct code_span){address, address + size - 1, size, !at->view_id},
	    code.data);
}

/* A view's id counts only within its locator, and locators last as long as the processes do. */
static uint64_t view_of(const struct locator *locator)
{
	_Static_assert(sizeof *locator >= 1 << 16, "so that 48 bits of address fit in 32");
	return (uint64_t)((uintptr_t)locator / sizeof *locator) << 32 | locator->view_ids[0];
}

/* An index has 32 bits. After bad trace it may be garbage, so it is kept to what has been fed. */
static uint64_t position_of(uint32_t index, uint64_t fed)
{
	uint32_t behind = (uint32_t)fed - index;
	return behind <= MIN(fed, INT32_MAX) ? fed - behind : fed;
}

static void lose_sync(struct opencsd *opencsd, enum outcome outcome, uint64_t position)
{
	if (position < opencsd->first || position >= opencsd->end)
		return;
	if (outcome == OUTCOME_NO_RETURN)
		opencsd_miss_return(opencsd, position);
	else
		engine_lose_sync(&opencsd->engine,
				 outcome == OUTCOME_REJECTED ? LOSS_MALFORMED : LOSS_OPENCSD_FAILED,
				 position);
}

/* What it gave before stands. A new process starts at the next A-sync. */
static void survive_crash(struct opencsd *opencsd, uint64_t position)
{
	struct engine *engine = &opencsd->engine;
	opencsd_client_close(engine->plan->opencsd, opencsd->client);
	opencsd->client = NULL;
	opencsd->return_address = 0;
	engine->synced = false;
	lose_sync(opencsd, OUTCOME_CRASHED, MIN(MAX(position, opencsd->first), opencsd->end - 1));
}

/* Makes one request, and takes its answer. Gives how many of the bytes are dealt with. */
static size_t request(struct opencsd *opencsd, enum request_type type, struct bytes bytes,
		      uint64_t position)
{
	struct engine *engine = &opencsd->engine;
	bytes.size = MIN(bytes.size, REQUEST_MOST_TRACE);
	opencsd_client_request(
	    opencsd->client,
	    (struct request){view_of(engine->locator),
			     engine->plan->open_sites ? engine->locator->last_view_id : 0,
			     (uint32_t)position, (uint16_t)bytes.size, (uint16_t)type},
	    bytes.data);
	uint64_t fed = position + bytes.size;
	const struct element *element;
	while ((element = opencsd_client_next(opencsd->client))->type != ELEMENT_DONE) {
		if (element->type == ELEMENT_NEEDS_CODE)
			give_code(opencsd, element->address);
		else
			opencsd_take_element(opencsd, position_of(element->index, fed), element);
	}
	enum outcome outcome = element->detail;
	size_t taken = element->count;
	opencsd->paused = outcome == OUTCOME_PAUSED;
	if (outcome == OUTCOME_DISAPPEARED) {
		survive_crash(opencsd, MAX(position, engine->builder.unconfirmed_position));
		taken = bytes.size;
	} else if (outcome == OUTCOME_CRASHED) {
		uint64_t at = position_of(element->index, fed);
		survive_crash(opencsd, at);
		taken = MIN(MAX(at, position) - position + 1, bytes.size);
	} else if (outcome > OUTCOME_PAUSED) {
		lose_sync(opencsd, outcome, position + taken - (taken > 0));
	}
	if (opencsd->view_is_stale)
		engine_update_view(engine, position + taken - (position + taken > 0));
	opencsd->view_is_stale = false;
	return taken;
}

static void finish_pause(struct opencsd *opencsd, uint64_t position)
{
	while (opencsd->paused)
		request(opencsd, REQUEST_TRACE, (struct bytes){0}, position);
}

static void end_slice(struct opencsd *opencsd, const struct slice *slice)
{
	/* The library holds back what follows the last atom, and drops it at the end of trace. */
	static const uint8_t one_more_atom[] = {0xf6};

	uint64_t end = slice->position + slice->bytes.size;
	finish_pause(opencsd, end);
	if (opencsd->client && slice->end == SLICE_AT_SYNC_POINT && opencsd->engine.synced)
		request(opencsd, REQUEST_TRACE, (struct bytes){one_more_atom, 1}, end);
	if (opencsd->client && slice->end == SLICE_ENDS_CHUNK)
		request(opencsd, REQUEST_END, (struct bytes){0}, end);
	finish_pause(opencsd, end);
	opencsd_note_next_address(opencsd);
}

static size_t opencsd_decode(struct engine *engine, const struct slice *slice)
{
	struct opencsd *opencsd = (struct opencsd *)engine;
	size_t at = 0, size = slice->bytes.size;
	if (slice->overlap)
		opencsd->first = slice->position + slice->overlap;
	opencsd->end = slice->end == SLICE_AT_SYNC_POINT ? slice->position + size : UINT64_MAX;
	while (at < size) {
		if (!ensure_client(opencsd)) {
			engine_lose_sync(engine, LOSS_UNSUPPORTED,
					 slice->position + MAX(at, slice->overlap));
			return size;
		}
		if (!engine->synced)
			at = engine_skip_to_sync(engine, slice, at);
		if (!engine->synced)
			break;
		uint64_t position = slice->position + at;
		if (position >= engine->view_until && !opencsd->paused)
			engine_update_view(engine, position);
		uint64_t in_view = engine->view_until - MIN(position, engine->view_until);
		struct bytes bytes = {slice->bytes.data + at, MIN(size - at, in_view)};
		at += request(opencsd, REQUEST_TRACE, bytes, position);
	}
	end_slice(opencsd, slice);
	return at;
}

const struct engine_kind opencsd_engine = {opencsd_open, opencsd_decode, opencsd_close};
