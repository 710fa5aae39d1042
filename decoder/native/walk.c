/* The native engine's slow path: it finds blocks, links them, and tests them against the trace. */
#include "decoder/native/native.h"

const struct block native_no_block, native_target_due;

static void go_to(struct native *native, uint64_t address)
{
	native->block = (struct block *)&native_no_block;
	native->pc = address;
	native->has_pc = true;
	native->rejoin.count = 0;
}

void walk_forget(struct native *native)
{
	native->block = (struct block *)&native_no_block;
	native->has_pc = false;
	native->rejoin.count = 0;
	native->returns.depth = native->returns.stale = 0;
}

static bool is_at_block(const struct native *native)
{
	return native->block != &native_no_block && native->block != &native_target_due;
}

/* The view has changed, so the same address may hold other code. */
void walk_look_again(struct native *native)
{
	if (is_at_block(native))
		go_to(native, native->bias + native->block->offset);
}

static void lose(struct native *native, struct absence absence, uint64_t address, uint64_t position)
{
	engine_lose_code(&native->engine, absence, address, position);
	unsigned kept = native->engine.follows_mismatch ? native->returns.depth : 0;
	walk_forget(native);
	native->returns.depth = native->returns.stale = kept;
	native->returns_lost = absence;
}

/* True if the walk goes on regardless. */
static bool disagree(struct native *native, uint64_t address)
{
	const struct range *last = batch_builder_last_range(&native->engine.builder);
	struct image *image = is_at_block(native) ? native->block->image
			      : last              ? last->block->image
						  : NULL;
	if (engine_disagree(&native->engine, image, address))
		return true;
	walk_forget(native);
	native->returns_lost = (struct absence){LOSS_CODE_DISAGREES, image};
	return false;
}

/* A trace unit compares a target with the top entry before the branch's own link goes on. */
static bool pop_return(struct return_stack *stack, uint64_t *address)
{
	if (stack->depth <= stack->just_pushed)
		return false;
	uint64_t top = stack->addresses[stack->top-- % RETURN_STACK_SIZE];
	uint64_t *below = &stack->addresses[stack->top % RETURN_STACK_SIZE];
	*address = stack->just_pushed ? *below : top;
	if (stack->just_pushed)
		*below = top;
	stack->depth--;
	return true;
}

/* The trace goes on without the target of an indirect branch. */
static void take_implied_target(struct native *native, uint64_t position)
{
	uint64_t address;
	struct return_stack *returns = &native->returns;
	if (native->has_return_stack && pop_return(returns, &address)) {
		/* OpenCSD trusts such an entry, though the lost code may have used it up. */
		if (returns->depth < returns->stale)
			disagree(native, address);
		returns->stale = MIN(returns->stale, returns->depth);
		go_to(native, address);
	} else if (native->has_return_stack && native->returns_lost.cause != LOSS_CAUSE_COUNT) {
		lose(native, native->returns_lost, 0, position);
	} else if (disagree(native, 0)) {
		lose(native, (struct absence){.cause = LOSS_CODE_DISAGREES}, 0, position);
	}
}

/* Whether the address of what runs next is known. If so, it is in pc. */
static bool find_pc(struct native *native, uint64_t position)
{
	if (native->block == &native_target_due)
		take_implied_target(native, position);
	walk_look_again(native);
	if (native->has_pc && native->parser.context.aarch64)
		return true;

	if ((native->parser.context.known || native->has_pc) && !native->parser.context.aarch64) {
		native->engine.gave_up = native->engine.hands_over;
		lose(native, (struct absence){.cause = LOSS_UNSUPPORTED}, 0, position);
	} else if (!native->engine.builder.losing) {
		lose(native, (struct absence){.cause = LOSS_BEFORE_SYNC}, 0, position);
	}
	return false;
}

static struct block *enter_block(struct native *native, uint64_t position)
{
	struct absence absence;
	struct block *block = locator_block(native->engine.locator, native->pc, &absence);
	if (!block) {
		lose(native, absence, native->pc, position);
		/* OpenCSD waits for an address, and `verify` must do as it does. */
		const struct plan *plan = native->engine.plan;
		if (absence.cause == LOSS_UNDECIDED_PATCH && plan &&
		    plan->options.engine != ENGINE_VERIFY)
			native->rejoin = (struct rejoin){1, {native->pc}};
		return NULL;
	}
	if (native->engine.builder.losing)
		batch_builder_resume(&native->engine.builder, position);
	native->block = block;
	native->bias = native->pc - block->offset;
	return block;
}

/*
 * Enters the block that holds the next waypoint or reaches `stop`. Code before it that runs into
 * another region is put out on the way.
 */
static struct block *enter_last_block(struct native *native, uint64_t stop, uint64_t position)
{
	for (int i = 0; i < BLOCK_MOST_STRAIGHT; i++) {
		struct block *block = enter_block(native, position);
		if (!block || block->kind != WAYPOINT_NONE || stop - native->pc - 1 < block->size)
			return block;
		batch_builder_add_range(&native->engine.builder, block, native->pc, false);
		go_to(native, native->pc + block->size);
	}
	if (disagree(native, native->pc))
		lose(native, (struct absence){.cause = LOSS_CODE_DISAGREES}, native->pc, position);
	return NULL;
}

/* Puts out the block at pc, and moves on to where its last instruction leads. */
static void pass(struct native *native, const struct block *block, bool taken)
{
	uint64_t start = native->pc, end = start + block->size;
	batch_builder_add_range(&native->engine.builder, block, start, taken);
	if (native->has_return_stack)
		return_stack_note(&native->returns, block, start, taken);
	if (taken && waypoint_is_indirect(block->kind))
		native->block = (struct block *)&native_target_due;
	else
		go_to(native, taken ? end - 4 + (uint64_t)(int64_t)block->displacement : end);
}

static void link_to_next(struct native *native, struct block *block, bool taken)
{
	struct block *next = native->block;
	if (next != &native_target_due) {
		struct absence absence;
		next = locator_block(native->engine.locator, native->pc, &absence);
		if (!next || next->window != block->window ||
		    native->pc - next->offset != native->bias)
			return;
		native->block = next;
	}
	atomic_store_explicit(&block->next[taken], next, memory_order_release);
}

void walk_atom(struct native *native, bool taken, uint64_t position)
{
	struct block *block = !native->rejoin.count && find_pc(native, position)
				  ? enter_last_block(native, 0, position)
				  : NULL;
	uint64_t next;
	if (native->rejoin.count &&
	    rejoin_take_atom(&native->rejoin, native->engine.locator, taken, &next))
		go_to(native, next);
	if (!block)
		return;
	bool barrier = block->kind == WAYPOINT_BARRIER;
	if (!barrier && waypoint_takes_atom(block_waypoint(block), taken)) {
		pass(native, block, taken);
		link_to_next(native, block, taken);
	} else if (barrier || disagree(native, native->pc + block->size - 4)) {
		pass(native, block, false);
	}
}

void walk_address(struct native *native, uint64_t address, uint64_t position)
{
	struct batch_builder *builder = &native->engine.builder;
	walk_look_again(native);
	bool predicted = native->block == &native_no_block && native->has_pc &&
			 builder->batch->ranges.count > builder->unconfirmed;
	if (predicted && address != native->pc)
		disagree(native, native->pc);
	batch_builder_confirm(builder, position);
	go_to(native, address);
}

/* The code from pc for that many bytes, ending like `last`, or like no waypoint. */
static const struct block *shape(struct native *native, uint64_t size, const struct block *last,
				 uint64_t position)
{
	struct block_shape shape = {.size = (uint32_t)size,
				    .instructions = (uint32_t)size / 4,
				    .kind = last ? last->kind : WAYPOINT_NONE,
				    .conditional = last && last->conditional,
				    .last_size = 4};
	struct absence absence;
	const struct block *block =
	    locator_shaped_block(native->engine.locator, native->pc, shape, &absence);
	if (!block)
		lose(native, absence, native->pc, position);
	return block;
}

/* Puts out the code up to an address that no waypoint may come before. */
static void run_up_to(struct native *native, uint64_t stop, uint64_t position)
{
	const struct block *block = enter_last_block(native, stop, position);
	if (!block)
		return;
	uint64_t size = stop - native->pc;
	if (size % 4 || size > block->size - (block->kind == WAYPOINT_NONE ? 0 : 4)) {
		if (!disagree(native, native->pc) || size % 4 || size > BLOCK_LONGEST)
			return;
	}
	block = shape(native, size, size == block->size ? block : NULL, position);
	if (block)
		batch_builder_add_range(&native->engine.builder, block, native->pc, false);
}

/* Real units leave the address out between an exception return and the next exception. */
static bool awaits_exception_return(struct native *native)
{
	if (native->block != &native_target_due)
		return false;
	const struct range *last = batch_builder_last_range(&native->engine.builder);
	return (last ? last->block->kind : native->last_kind) == WAYPOINT_EXCEPTION_RETURN;
}

void walk_exception(struct native *native, struct packet exception, uint64_t return_address,
		    uint64_t position)
{
	struct batch_builder *builder = &native->engine.builder;
	if (exception.exception_address == EXCEPTION_AT_BRANCH_TARGET ||
	    (exception.exception_address && awaits_exception_return(native)))
		go_to(native, return_address);
	bool has_address = exception.exception_address != EXCEPTION_HAS_NO_ADDRESS;
	if (has_address && find_pc(native, position) && native->pc != return_address)
		run_up_to(native, return_address, position);
	batch_builder_end_run(builder, RUN_EXCEPTION, (uint8_t)exception.value,
			      has_address ? return_address : 0);
	batch_builder_confirm(builder, position);
	if (has_address)
		go_to(native, return_address);
}

/* The block that ends at `stop`, if only branches that need not be taken lie before it. */
static const struct block *reach(struct native *native, uint64_t stop)
{
	struct absence absence;
	for (uint64_t at = native->pc; stop - native->pc <= BLOCK_LONGEST && at < stop;) {
		const struct block *block = locator_block(native->engine.locator, at, &absence);
		if (!block || (at += block->size) == stop)
			return block;
		if (block->kind >= WAYPOINT_JUMP && !block->conditional)
			break;
	}
	return NULL;
}

void walk_source_address(struct native *native, uint64_t source, uint64_t position)
{
	if (native->block == &native_no_block && !native->has_pc)
		go_to(native, source);
	if (!find_pc(native, position) || !enter_block(native, position))
		return;
	const struct block *last = reach(native, source + 4);
	if (!last || last->kind == WAYPOINT_NONE) {
		disagree(native, source);
		go_to(native, source);
		last = enter_block(native, position);
		if (!last || last->size != 4 || last->kind == WAYPOINT_NONE) {
			walk_forget(native);
			return;
		}
	}
	const struct block *block = shape(native, source + 4 - native->pc, last, position);
	if (block)
		pass(native, block, block->kind != WAYPOINT_BARRIER);
	batch_builder_confirm(&native->engine.builder, position);
}

/* The path is known only if the instructions that the packet counts hold no branch but the last. */
void walk_q(struct native *native, struct packet q, uint64_t next, uint64_t position)
{
	const struct block *block =
	    find_pc(native, position) ? enter_block(native, position) : NULL;
	uint64_t size = q.value * 4, end = native->pc + size;
	if (block && q.has_count && size == block->size && block->kind != WAYPOINT_NONE) {
		bool taken =
		    block->kind != WAYPOINT_BARRIER && (next != end || !block->conditional);
		batch_builder_add_range(&native->engine.builder, block, native->pc, taken);
	} else if (block && q.has_count && size <= block->size && next == end) {
		if (size)
			run_up_to(native, end, position);
	} else if (block) {
		lose(native, (struct absence){.cause = LOSS_PATH_NOT_TRACED}, native->pc, position);
	}
	batch_builder_confirm(&native->engine.builder, position);
	go_to(native, next);
}
