/* The native engine: A64 ETMv4 and ETE, one packet at a time wherever the hot loop stops. */
#include "decoder/native/native.h"

bool native_supports(const struct trace_unit *unit)
{
	return unit->protocol >= PROTOCOL_ETMV4 && unit->profile != PROFILE_M &&
	       !unit_speculates(unit) && !unit_traces_data_or_conditions(unit);
}

static void start(struct native *native, const struct trace_unit *unit)
{
	native->parser = packet_parser_for(unit);
	native->has_return_stack = unit_has_return_stack(unit);
	native->returns_lost.cause = LOSS_CAUSE_COUNT;
	walk_forget(native);
}

static void update_view(struct native *native, uint64_t position)
{
	walk_look_again(native);
	engine_update_view(&native->engine, position);
}

static void take_context(struct native *native, uint64_t position)
{
	struct engine *engine = &native->engine;
	const struct packet_context *context = &native->parser.context;
	walk_look_again(native);
	if (!engine->plan)
		return;
	int tid = packet_tid(context, engine->plan->recording->tid_source);
	if (tid != engine->tid || context->exception_level != engine->exception_level) {
		engine->tid = tid;
		engine->exception_level = context->exception_level;
		update_view(native, position);
	}
}

static void take_address(struct native *native, struct packet packet, uint64_t position)
{
	struct packet unfinished = native->unfinished;
	uint64_t address = native->parser.addresses[0];
	native->unfinished.size = 0;
	if (unfinished.size && unfinished.kind == PACKET_Q) {
		walk_q(native, unfinished, address, position);
	} else if (unfinished.size) {
		/* The packet's context applies before the exception only at a branch's target. */
		if (packet.has_context &&
		    unfinished.exception_address == EXCEPTION_AT_BRANCH_TARGET)
			take_context(native, position);
		walk_exception(native, unfinished, address, position);
	} else {
		walk_address(native, address, position);
	}
	if (packet.has_context)
		take_context(native, position);
}

static void note_next_address(struct native *native)
{
	walk_look_again(native);
	bool known = native->has_pc && native->block != &native_target_due;
	native->engine.builder.next_address = known ? native->pc : 0;
}

static void lose_sync(struct native *native, enum loss_cause cause, uint64_t position)
{
	engine_lose_sync(&native->engine, cause, position);
	walk_forget(native);
	native->unfinished.size = 0;
	native->parser.context.known = native->parser.context.aarch64 = false;
}

static void take_packet(struct native *native, struct packet packet, uint64_t position)
{
	struct batch_builder *builder = &native->engine.builder;
	if (native->unfinished.size && packet_is_p0(packet.kind))
		packet.kind = PACKET_MALFORMED;

	switch (packet.kind) {
	case PACKET_ATOMS:
		native->atoms = packet.value >> 8;
		native->atom_count = packet.value & 0xff;
		break;
	case PACKET_ADDRESS:
		take_address(native, packet, position);
		break;
	case PACKET_CONTEXT:
		take_context(native, position);
		break;
	case PACKET_EXCEPTION:
		if (packet.exception_address == EXCEPTION_HAS_NO_ADDRESS)
			walk_exception(native, packet, 0, position);
		else
			native->unfinished = packet;
		break;
	case PACKET_Q:
		native->unfinished = packet;
		if (packet.has_address)
			take_address(native, packet, position);
		break;
	case PACKET_SOURCE_ADDRESS:
		walk_source_address(native, native->parser.addresses[0], position);
		break;
	case PACKET_TRACE_INFO:
		if (native->engine.follows_mismatch)
			native->returns.depth = native->returns.stale = 0;
		break;
	case PACKET_TRACE_ON:
		note_next_address(native);
		batch_builder_gap(builder);
		batch_builder_confirm(builder, position);
		walk_forget(native);
		native->returns_lost.cause = LOSS_CAUSE_COUNT;
		break;
	case PACKET_TIMESTAMP:
		batch_builder_timestamp(builder, native->parser.timestamp);
		break;
	case PACKET_TIMESTAMP_MARKER:
		batch_builder_timestamp_marker(builder);
		break;
	case PACKET_CYCLE_COUNT:
		if (packet.has_count && packet.value)
			batch_builder_cycles(builder, (uint32_t)packet.value);
		break;
	case PACKET_OVERFLOW:
		lose_sync(native, LOSS_OVERFLOW, position);
		break;
	case PACKET_DISCARD:
		batch_builder_gap(builder);
		walk_forget(native);
		native->unfinished.size = 0;
		native->engine.synced = false;
		native->engine.unsynced_cause = LOSS_BEFORE_SYNC;
		break;
	case PACKET_TRANSACTION:
		native->engine.gave_up = native->engine.hands_over;
		lose_sync(native, LOSS_UNSUPPORTED, position);
		break;
	case PACKET_MALFORMED:
	case PACKET_CANCEL:
	case PACKET_DATA_OR_CONDITION: /* the unit is not set up to give either */
		lose_sync(native, LOSS_MALFORMED, position);
		break;
	case PACKET_INCOMPLETE:
		batch_builder_lose_tail(builder, (struct absence){.cause = LOSS_TRUNCATED}, 0,
					position);
		break;
	default: /* these say nothing of the path */
		break;
	}
}

/* Walks atoms and addresses up to the next other packet, or to the end of the view. */
static size_t take_plain_packets(struct native *native, const struct slice *slice, size_t at)
{
	const uint8_t *data = slice->bytes.data;
	size_t end = MIN(slice->bytes.size, native->engine.view_until - slice->position);
	return (
	    size_t)(native_fast_path(native, data + at, data + MAX(at, end), slice->position + at) -
		    data);
}

static size_t decode_from(struct native *native, const struct slice *slice, size_t at)
{
	struct engine *engine = &native->engine;
	size_t size = slice->bytes.size;
	while (!engine->gave_up) {
		if (!engine->synced)
			at = engine_skip_to_sync(engine, slice, at);
		if (!engine->synced)
			break;
		if (!native->unfinished.size)
			at = take_plain_packets(native, slice, at);
		if (at == size)
			break;
		if (slice->position + at >= engine->view_until)
			update_view(native, slice->position + at);

		struct packet packet = packet_parse(
		    &native->parser, (struct bytes){slice->bytes.data + at, size - at});
		if (packet.kind == PACKET_INCOMPLETE && slice->end == SLICE_CHAINED)
			break;
		take_packet(native, packet, slice->position + at);
		at += packet.size;
	}
	return at;
}

/* Takes the context and the address from the bytes that the slice before also decoded. */
static void take_overlap(struct native *native, const struct slice *slice)
{
	for (size_t at = 0; at < slice->overlap;) {
		struct packet packet = packet_parse(
		    &native->parser, (struct bytes){slice->bytes.data + at, slice->overlap - at});
		at += packet.size;
	}
	native->engine.synced = true;
	take_context(native, slice->position + slice->overlap);
	walk_address(native, native->parser.addresses[0], slice->position + slice->overlap);
}

static size_t native_decode(struct engine *engine, const struct slice *slice)
{
	struct native *native = (struct native *)engine;
	walk_look_again(native);
	group_scanner_forget(&native->scanner);
	if (slice->overlap)
		take_overlap(native, slice);
	size_t used = decode_from(native, slice, slice->overlap);
	note_next_address(native);
	const struct range *last = batch_builder_last_range(&engine->builder);
	if (last)
		native->last_kind = last->block->kind;
	return used;
}

void native_try(const struct trace_unit *unit, const struct packet_parser *parser,
		struct bytes bytes, struct locator *locator, struct version version,
		struct batch *batch)
{
	struct native native = {
	    .engine = {.locator = locator, .synced = true, .view_until = UINT64_MAX}};
	start(&native, unit);
	native.parser = *parser;
	native.returns_lost.cause = LOSS_BEFORE_SYNC;
	locator_try(locator, version, unit_traces_waits(unit));
	batch_builder_open(&native.engine.builder, batch, 0);
	decode_from(&native, &(struct slice){.bytes = bytes, .end = SLICE_CHAINED}, 0);
}

static struct engine *native_open(const struct trace_unit *unit)
{
	if (!native_supports(unit))
		return NULL;
	struct native *native = memory_zeroed(1, sizeof *native);
	start(native, unit);
	return &native->engine;
}

static void native_close(struct engine *engine)
{
	free(engine);
}

const struct engine_kind native_engine = {native_open, native_decode, native_close};
