/* Turns OpenCSD's elements into runs, and tests them against the code. */
#include "arch-arm64/aarch32.h"
#include "decoder/opencsd/known_bugs.h"
#include "decoder/opencsd/library.h"
#include "decoder/opencsd/opencsd.h"

/* The whole instructions at the start of code, as a block that ends in no waypoint. */
static struct block_shape straight_shape(struct bytes code, enum isa isa)
{
	struct block_shape shape = {.isa = isa};
	while (code.size - shape.size >= 2) {
		unsigned size =
		    isa_instruction_size(isa, (uint16_t)(code.data[shape.size + 1] << 8));
		if (size > code.size - shape.size)
			break;
		shape.last_size = (uint8_t)size;
		shape.size += size;
		shape.instructions++;
	}
	return shape;
}

/* A range that runs on into another region becomes several, as in the native engine. */
static void add_split_range(struct opencsd *opencsd, uint64_t start, struct block_shape rest,
			    bool taken, uint64_t position)
{
	struct engine *engine = &opencsd->engine;
	struct absence absence;
	for (const struct placement *placement;
	     (placement = locator_place(engine->locator, start, &absence));) {
		struct bytes code =
		    window_code(placement->window, placement_offset(placement, start));
		code.size = MIN(code.size, BLOCK_LONGEST);
		bool whole = rest.size <= code.size;
		struct block_shape shape = whole ? rest : straight_shape(code, rest.isa);
		const struct block *block =
		    locator_shaped_block(engine->locator, start, shape, &absence);
		if (!block)
			break;
		if (engine->builder.losing)
			batch_builder_resume(&engine->builder, position);
		batch_builder_add_range(&engine->builder, block, start, whole && taken);
		if (whole)
			return;
		start += shape.size;
		rest.size -= shape.size;
		rest.instructions -= MIN(rest.instructions, shape.instructions);
	}
	batch_builder_lose(&engine->builder, absence, start, position);
}

static void disagree(struct opencsd *opencsd, struct image *image, uint64_t address)
{
	opencsd->off_path = !engine_disagree(&opencsd->engine, image, address);
}

/* A range that starts elsewhere than the last one led starts at an address that the trace gave. */
static void test_start(struct opencsd *opencsd, uint64_t start, struct image *image,
		       uint64_t position)
{
	if (start == opencsd->expected)
		return;
	if (opencsd->expected && !opencsd->off_path)
		disagree(opencsd, image, opencsd->expected);
	opencsd->off_path = false;
	batch_builder_confirm(&opencsd->engine.builder, position);
}

/* Some trace units give N for a branch to the next instruction. */
static bool must_be_taken(struct block_shape shape, uint64_t target, uint64_t end)
{
	return shape.kind >= WAYPOINT_JUMP && !shape.conditional && target != end;
}

/* Where an A64 range's last instruction leads if it is taken, or 0 if only the trace can say. */
static uint64_t a64_target(const struct block *block, uint64_t end)
{
	return block && !waypoint_is_indirect(block->kind)
		   ? end - 4 + (uint64_t)(int64_t)block->displacement
		   : 0;
}

/* Tests an A64 range against the trace's addresses and the code's own waypoints. */
static void test_a64(struct opencsd *opencsd, const struct element *range, struct block_shape shape,
		     uint64_t target, uint64_t position)
{
	struct engine *engine = &opencsd->engine;
	uint64_t start = range->address;
	struct absence absence;
	const struct block *block = locator_block(engine->locator, start, &absence);
	if (!block)
		return;
	test_start(opencsd, start, block->image, position);
	if (opencsd->off_path)
		return;

	uint32_t last;
	memcpy(&last, block->code + block->size - 4, sizeof last);
	bool passed = block->kind != WAYPOINT_NONE &&
		      (block->size < shape.size || (block->size == shape.size && !shape.kind));
	bool may_pass = opencsd->unit->protocol == PROTOCOL_ETE && shape.kind != WAYPOINT_NONE &&
			(block->conditional || block->kind == WAYPOINT_BARRIER);
	if (passed && opencsd_is_old() && waypoint_classify(last, true).recent) {
		batch_builder_lose(&engine->builder,
				   (struct absence){LOSS_UNSUPPORTED, block->image},
				   start + block->size - 4, position);
		opencsd->off_path = true;
	} else if ((passed && !may_pass) ||
		   (!range->taken && must_be_taken(shape, target, range->end))) {
		disagree(opencsd, block->image, start + block->size - 4);
	}
}

static struct bytes last_instruction(const struct block *block)
{
	return (struct bytes){block->code + block->size - block->last_size, block->last_size};
}

/* OpenCSD calls a T32 branch unconditional even in an IT block. */
static bool may_be_in_it_block(const struct block *block)
{
	uint64_t last = block->offset + block->size - block->last_size;
	for (uint64_t back = MIN(last, T32_IT_REACH) & ~1U; block->isa == ISA_T32 && back;
	     back -= 2) {
		struct bytes before = image_code(block->image, last - back);
		if (before.size >= back)
			return t32_may_follow_it((struct bytes){before.data, back});
	}
	return false;
}

static void test_aarch32(struct opencsd *opencsd, const struct element *range,
			 struct block_shape shape, const struct block *block, uint64_t target,
			 uint64_t position)
{
	if (known_bugs_miss_branches(opencsd->unit))
		opencsd->expected = 0;
	test_start(opencsd, range->address, block->image, position);
	if (!opencsd->off_path && !range->taken && must_be_taken(shape, target, range->end) &&
	    !may_be_in_it_block(block) && !known_bugs_miss_branches(opencsd->unit))
		disagree(opencsd, block->image, range->end - shape.last_size);
}

static void miss_return_address(struct opencsd *opencsd, uint64_t from)
{
	struct absence absence;
	const struct placement *placement = locator_place(opencsd->engine.locator, from, &absence);
	if (!opencsd->off_path)
		disagree(opencsd, placement ? placement->window->image : NULL, from);
	opencsd->off_path = true;
}

/* Later versions of the library give no range at all if it starts past the address. */
static void test_return_address(struct opencsd *opencsd)
{
	uint64_t from = opencsd->given_address ? opencsd->given_address : opencsd->expected;
	bool is_code = opencsd->return_address && opencsd->unit->profile != PROFILE_M;
	if (is_code && opencsd->return_address < from && !opencsd->engine.builder.losing)
		miss_return_address(opencsd, from);
}

/* The fast path of take_range: an A64 range that is a whole block, and that contradicts nothing. */
static bool take_own_block(struct opencsd *opencsd, const struct element *range, uint64_t position)
{
	struct batch_builder *builder = &opencsd->engine.builder;
	struct absence absence;
	if (range->isa != ISA_A64 || !range->address || opencsd->return_address || builder->losing)
		return false;
	const struct block *block =
	    locator_block(opencsd->engine.locator, range->address, &absence);
	if (!block || block->size != range->end - range->address || block->kind != range->detail ||
	    block->conditional != range->conditional || !(range->taken || range->conditional) ||
	    opencsd->off_path || (opencsd->expected && opencsd->expected != range->address))
		return false;
	if (!opencsd->expected)
		batch_builder_confirm(builder, position);
	opencsd->expected = range->taken ? a64_target(block, range->end) : range->end;
	opencsd->last = block;
	opencsd->last_image = block->image;
	opencsd->last_address = range->end - 4;
	batch_builder_add_range(builder, block, range->address, range->taken);
	return true;
}

/* NULL if the range does not lie within one block. It may correct the shape's kind. */
static const struct block *block_of(struct opencsd *opencsd, uint64_t start,
				    struct block_shape *shape)
{
	struct locator *locator = opencsd->engine.locator;
	struct absence absence;
	/* Mostly it is the code's own block, which is quicker to find. */
	const struct block *block =
	    shape->isa == ISA_A64 ? locator_block(locator, start, &absence) : NULL;
	if (block && block->size == shape->size && block->kind == shape->kind &&
	    block->conditional == shape->conditional)
		return block;
	block = shape->size <= BLOCK_LONGEST
		    ? locator_shaped_block(locator, start, *shape, &absence)
		    : NULL;
	if (!block || shape->isa == ISA_A64 || shape->kind != WAYPOINT_INDIRECT_JUMP ||
	    !aarch32_is_exception_return(shape->isa, last_instruction(block)))
		return block;
	shape->kind = WAYPOINT_EXCEPTION_RETURN;
	return locator_shaped_block(locator, start, *shape, &absence);
}

/* Tests the range, and gives where it leads if it is taken. */
static uint64_t test_range(struct opencsd *opencsd, const struct element *range,
			   struct block_shape shape, const struct block *block, uint64_t position)
{
	uint64_t target = 0, last = range->end - shape.last_size;
	bool direct = shape.kind == WAYPOINT_JUMP || shape.kind == WAYPOINT_CALL;
	if (shape.isa == ISA_A64) {
		struct absence absence;
		if (direct)
			target = a64_target(
			    block ? block : locator_block(opencsd->engine.locator, last, &absence),
			    range->end);
		test_a64(opencsd, range, shape, target, position);
	} else if (block) {
		if (direct)
			target = aarch32_direct_target(shape.isa, last_instruction(block),
						       (uint32_t)last);
		test_aarch32(opencsd, range, shape, block, target, position);
	}
	return target;
}

static void take_range(struct opencsd *opencsd, const struct element *range, uint64_t position)
{
	struct batch_builder *builder = &opencsd->engine.builder;
	bool is_a64 = range->isa == ISA_A64;
	uint32_t size = (uint32_t)(range->end - range->address);
	struct block_shape shape = {.size = size,
				    .instructions = is_a64 ? size / 4 : range->count,
				    .kind = range->detail,
				    .conditional = range->conditional,
				    .isa = range->isa,
				    .last_size = is_a64 ? 4 : range->last_size};
	if (!shape.last_size || size < shape.last_size)
		return;
	/* The library walks on for as long as there is code, if it does not meet the address. */
	if (opencsd->return_address && range->end > opencsd->return_address) {
		miss_return_address(opencsd, range->address);
		return;
	}
	const struct block *block = block_of(opencsd, range->address, &shape);
	uint64_t target = test_range(opencsd, range, shape, block, position);
	opencsd->expected = range->taken ? target : range->end;
	opencsd->last = block;
	opencsd->last_image = block ? block->image : opencsd->last_image;
	opencsd->last_address = range->end - shape.last_size;
	if (opencsd->off_path)
		return;
	if (!block) {
		add_split_range(opencsd, range->address, shape, range->taken, position);
		return;
	}
	if (builder->losing)
		batch_builder_resume(builder, position);
	batch_builder_add_range(builder, block, range->address, range->taken);
}

static void take_no_code(struct opencsd *opencsd, uint64_t address, uint64_t position)
{
	struct absence absence = {LOSS_CODE_DISAGREES, opencsd->last_image};
	locator_block(opencsd->engine.locator, address, &absence);
	opencsd->skipped = absence;
	opencsd->has_skipped = true;
	/* For an exception, the library walks from its last address even with no path. */
	bool is_stale =
	    opencsd->return_address && !opencsd->given_address && opencsd->engine.builder.losing;
	if (!opencsd->off_path && !is_stale)
		engine_lose_code(&opencsd->engine, absence, address, position);
}

/* The last range ended in an indirect branch, and the trace goes on as if it had not. */
static void miss_target(struct opencsd *opencsd, uint64_t position)
{
	struct engine *engine = &opencsd->engine;
	struct image *image = opencsd->last_image;
	if (engine->follows_mismatch)
		batch_builder_lose(&engine->builder, (struct absence){LOSS_CODE_DISAGREES, image},
				   opencsd->last_address, position);
	else if (!opencsd->off_path)
		engine_disagree(engine, image, opencsd->last_address);
}

static void forget_path(struct opencsd *opencsd, uint64_t position)
{
	opencsd->last = NULL;
	opencsd->expected = 0;
	opencsd->off_path = false;
	batch_builder_confirm(&opencsd->engine.builder, position);
}

static void miss_return(struct opencsd *opencsd, uint64_t position)
{
	if (opencsd->has_skipped) /* the call may have been in there */
		batch_builder_lose(&opencsd->engine.builder, opencsd->skipped, 0, position);
	else
		miss_target(opencsd, position);
	opencsd->has_skipped = false; /* the next sync empties the stack */
}

void opencsd_miss_return(struct opencsd *opencsd, uint64_t position)
{
	struct engine *engine = &opencsd->engine;
	miss_return(opencsd, position);
	engine->synced = false;
	engine->unsynced_cause =
	    engine->builder.losing ? engine->builder.loss.cause : LOSS_MALFORMED;
	engine->unsynced_image = engine->builder.losing ? engine->builder.loss.image : NULL;
	forget_path(opencsd, position);
}

static void take_exception(struct opencsd *opencsd, const struct element *exception)
{
	uint64_t returns_to = exception->end;
	if (opencsd->unit->protocol == PROTOCOL_ETMV3 && !opencsd->engine.builder.losing)
		returns_to = opencsd->expected ? opencsd->expected : exception->address;
	test_return_address(opencsd);
	batch_builder_end_run(&opencsd->engine.builder, RUN_EXCEPTION, exception->detail,
			      returns_to);
}

void opencsd_note_next_address(struct opencsd *opencsd)
{
	struct batch_builder *builder = &opencsd->engine.builder;
	if (!builder->next_address && !opencsd->off_path)
		builder->next_address = opencsd->expected;
}

static void take_discontinuity(struct opencsd *opencsd, const struct element *element,
			       uint64_t position)
{
	struct batch_builder *builder = &opencsd->engine.builder;
	switch (element->type) {
	case ELEMENT_GAP:
		if (element->detail && !builder->losing)
			batch_builder_lose(builder, (struct absence){.cause = LOSS_OVERFLOW}, 0,
					   position);
		opencsd_note_next_address(opencsd);
		batch_builder_gap(builder);
		opencsd->has_skipped = false;
		break;
	case ELEMENT_LOSS:
		batch_builder_lose(builder, (struct absence){.cause = element->detail},
				   element->address, position);
		break;
	case ELEMENT_NO_CODE:
		take_no_code(opencsd, element->address, position);
		break;
	case ELEMENT_ADDRESS_DUE:
		if (opencsd->last && !builder->losing)
			miss_target(opencsd, position);
		else if (!builder->losing)
			batch_builder_lose(builder, (struct absence){.cause = LOSS_BEFORE_SYNC}, 0,
					   position);
		break;
	case ELEMENT_NO_RETURN:
		miss_return(opencsd, position);
		break;
	case ELEMENT_EXCEPTION:
		take_exception(opencsd, element);
		break;
	default:
		break;
	}
	forget_path(opencsd, position);
}

static void take_own_element(struct opencsd *opencsd, const struct element *element,
			     uint64_t position)
{
	struct batch_builder *builder = &opencsd->engine.builder;
	switch (element->type) {
	case ELEMENT_RANGE:
		if (!take_own_block(opencsd, element, position))
			take_range(opencsd, element, position);
		break;
	case ELEMENT_TIMESTAMP:
		batch_builder_timestamp(builder, element->address);
		break;
	case ELEMENT_MARKER:
		batch_builder_timestamp_marker(builder);
		break;
	case ELEMENT_UNKNOWN:
		batch_builder_count(builder, (struct absence){.cause = LOSS_UNSUPPORTED}, 0);
		break;
	case ELEMENT_LAST_ADDRESS:
		if (!builder->next_address)
			builder->next_address = element->address;
		break;
	case ELEMENT_CYCLES:
		break;
	default:
		take_discontinuity(opencsd, element, position);
	}
	if (element->cycles)
		batch_builder_cycles(builder, element->cycles);
}

void opencsd_take_element(struct opencsd *opencsd, uint64_t position, const struct element *element)
{
	if (element->type == ELEMENT_CONTEXT) {
		opencsd->engine.tid = (int)element->count;
		opencsd->engine.exception_level = element->detail;
		opencsd->view_is_stale = true;
	} else if (element->type == ELEMENT_EXCEPTION_AHEAD) {
		opencsd->return_address = element->end;
		opencsd->given_address = element->address;
	} else if (position >= opencsd->first && position < opencsd->end) {
		take_own_element(opencsd, element, position);
	}
}
