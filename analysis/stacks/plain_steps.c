/*
 * About one range in four can change the stack, and the processor cannot predict which. So one loop
 * with no branch lists them, and a second hands only those to transitions.c.
 */
#include "analysis/stacks/plain_steps.h"

#include "analysis/stacks/transitions.h"

enum {
	GROUP = 256
};

const struct range *plain_steps_take(struct thread_stack *stack, const struct range *range,
				     const struct range *end, uint32_t losses)
{
	const struct function *running = plain_steps_running(
	    range[-1].block, functions_place(stack->functions, range - 1).function);
	uint64_t instructions = stack->thread.totals.instructions,
		 kept = -(uint64_t)stack->thread.kept;
	for (const struct range *stop = range; range == stop && range < end;) {
		struct crossing crossings[GROUP + 1], *crossing = crossings;
		const struct block_place *places = stack->functions->by_block.items;
		size_t known = stack->functions->by_block.count;
		for (stop = range + MIN(end - range, GROUP); range < stop; range++) {
			const struct block *block = range->block;
			if (block->id >= known || !places[block->id].function ||
			    places[block->id].spills)
				break;
			const struct function *function = places[block->id].function;
			*crossing = (struct crossing){range, function, instructions};
			crossing += function != running;
			running = plain_steps_running(block, function);
			instructions += block->instructions & kept;
		}
		transition_cross(stack, crossings, (size_t)(crossing - crossings), losses);
	}
	stack->thread.totals.instructions = instructions;
	return range;
}
