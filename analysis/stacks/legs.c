#include "analysis/stacks/legs.h"

#include "analysis/stacks/transitions.h"

static void list_function(struct legs *legs, const struct function *function)
{
	if (function->id < legs->function_count)
		return;
	if (legs->function_count == legs->room) {
		legs->room = MAX(2 * legs->room, 256);
		const struct function **grown =
		    arena_alloc(&legs->functions.arena, legs->room * sizeof(struct function *));
		if (legs->by_id)
			memcpy(grown, legs->by_id,
			       legs->function_count * sizeof(struct function *));
		legs->by_id = grown;
	}
	legs->by_id[legs->function_count++] = function;
}

static const struct function *function_at(struct legs *legs, struct location at)
{
	const struct function *function = functions_at(&legs->functions, at);
	list_function(legs, function);
	return function;
}

static enum leg_exit exit_if_taken(const struct block *block)
{
	switch (block->kind) {
	case WAYPOINT_CALL:
	case WAYPOINT_INDIRECT_CALL:
		return block->displacement == 4 ? EXIT_UNUSUAL : EXIT_CALL;
	case WAYPOINT_RETURN:
	case WAYPOINT_INDIRECT_JUMP:
		/* AArch32 returns with any instruction that writes the PC. */
		return transition_returns(block) || block->isa != ISA_A64 ? EXIT_RETURN
									  : EXIT_INDIRECT_JUMP;
	case WAYPOINT_EXCEPTION_RETURN:
		return EXIT_UNUSUAL;
	default:
		return EXIT_DIRECT;
	}
}

static bool may_be_after_call(const struct block *block)
{
	uint32_t before;
	if (block->isa != ISA_A64 || block->offset < sizeof before)
		return true;
	struct bytes code = image_code(block->image, block->offset - sizeof before);
	if (code.size < sizeof before)
		return true;
	memcpy(&before, code.data, sizeof before);
	return waypoint_is_call(waypoint_classify(before, false).kind);
}

struct block_leg legs_add_block(struct legs *legs, const struct range *range)
{
	const struct block *block = range->block;
	const struct function *function = function_at(legs, range_location(range, 0));
	bool usual =
	    function->role == FUNCTION_ORDINARY && function == function_at(legs, range_last(range));
	bool within = function->symbol && function->symbol->offset != block->offset;
	unsigned entry = (within ? ENTRY_WITHIN_FUNCTION : 0U) |
			 (may_be_after_call(block) ? ENTRY_AFTER_CALL : 0U);
	vec_extend(&legs->by_block, (size_t)block->id + 1);
	return legs->by_block.items[block->id] = (struct block_leg){
		   (usual ? function->id : LEG_UNUSUAL_FUNCTION) & LEG_UNUSUAL_FUNCTION, entry & 3,
		   true, exit_if_taken(block) & 7};
}

void legs_add_path(struct legs *legs, const struct path *path, uint64_t address)
{
	struct range ranges[PATH_MOST_RANGES];
	path_expand(path, address, ranges);
	struct path_legs *known = &legs->by_path.items[path->ref.number];
	struct block_leg first = legs_of_block(legs, ranges);
	*known = (struct path_legs){.function = first.function,
				    .more = (uint32_t)legs->more.count,
				    .entry = first.entry,
				    .known = true};
	struct later_leg *later = vec_reserve(&legs->more, path->ref.count) + legs->more.count;
	uint8_t count = 0;
	uint64_t counts = 0;
	uint32_t function = first.function;
	for (const struct range *range = ranges; range < ranges + path->ref.count; range++) {
		struct block_leg leg = legs_of_block(legs, range);
		if (leg.function == LEG_UNUSUAL_FUNCTION || known->exit > EXIT_CALL)
			return;
		if (known->exit == EXIT_CALL || leg.function != function)
			later[count++] = (struct later_leg){
			    counts, leg.function, leg.entry,
			    known->exit == EXIT_CALL ? known->end : LEG_NOT_CALLED};
		function = leg.function;
		counts += 1 | (uint64_t)range->block->instructions << 32;
		known->exit = (uint8_t)leg_exit_of(leg, range);
		known->end = (int32_t)(range_end(range) - address);
	}
	known->count = count + 1;
	if (count == 1)
		known->second = *later;
	else
		legs->more.count += count;
}

void legs_forget_paths(struct legs *legs)
{
	legs->by_path.count = legs->more.count = 0;
}

void legs_free(struct legs *legs)
{
	functions_free(&legs->functions);
	vec_free(&legs->by_block);
	vec_free(&legs->by_path);
	vec_free(&legs->more);
}
