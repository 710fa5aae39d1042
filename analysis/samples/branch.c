#include "analysis/samples/branch.h"

#include "arch-arm64/system_call.h"
#include "base/memory.h"

/* Trace does not say; perf marks every branch as predicted. */
enum {
	BRANCH_PREDICTED = 1 << 1
};

uint32_t branch_exception_return_flags(const struct range *next)
{
	uint32_t size = next && next->block->isa == ISA_T32 ? 2 : 4;
	struct bytes before = {0};
	if (next && next->block->offset >= size)
		before = image_code(next->block->image, next->block->offset - size);
	before.size = MIN(before.size, size);
	bool from_call = next && system_call_ends(next->block->isa, before);
	return FLAG_BRANCH | FLAG_RETURN | (from_call ? FLAG_SYSCALL : FLAG_INTERRUPT);
}

uint32_t branch_flags(const struct range *range, const struct range *next)
{
	switch (range->block->kind) {
	case WAYPOINT_JUMP:
		return FLAG_BRANCH | (range->block->conditional ? FLAG_CONDITIONAL : 0);
	case WAYPOINT_CALL:
	case WAYPOINT_INDIRECT_CALL:
		return FLAG_BRANCH | FLAG_CALL;
	case WAYPOINT_INDIRECT_JUMP: /* perf calls these returns too */
	case WAYPOINT_RETURN:
		return FLAG_BRANCH | FLAG_RETURN;
	case WAYPOINT_EXCEPTION_RETURN:
		return branch_exception_return_flags(next);
	default:
		return 0;
	}
}

uint32_t branch_exception_flags(const struct range *range, enum exception exception)
{
	const struct block *block = range->block;
	struct bytes last = {block->code + block->size - block->last_size, block->last_size};
	switch (exception) {
	case EXCEPTION_CALL:
		return FLAG_BRANCH | FLAG_CALL |
		       (system_call_ends(block->isa, last) ? FLAG_SYSCALL : FLAG_INTERRUPT);
	case EXCEPTION_RESET:
	case EXCEPTION_DEBUG_HALT:
	case EXCEPTION_SYSTEM_ERROR:
	case EXCEPTION_INSTRUCTION_DEBUG:
	case EXCEPTION_DATA_DEBUG:
	case EXCEPTION_IRQ:
	case EXCEPTION_FIQ:
		return FLAG_BRANCH | FLAG_CALL | FLAG_ASYNC | FLAG_INTERRUPT;
	default:
		return FLAG_BRANCH | FLAG_CALL | FLAG_INTERRUPT;
	}
}

void branch_describe_instruction(struct sample *sample, const struct range *range,
				 uint32_t distance)
{
	const struct block *block = range->block;
	bool last = distance + block->last_size >= block->size;
	sample->ip = range_location(range, distance);
	sample->isa = block->isa;
	sample->instruction =
	    (struct bytes){block->code + distance,
			   last ? block->size - distance : block_instruction_size(block, distance)};
	sample->flags = last ? branch_flags(range, NULL) : 0;
}

void branch_describe(struct sample *sample, const struct range *range, const struct range *next)
{
	branch_describe_instruction(sample, range, range->block->size - range->block->last_size);
	sample->target = next ? range_location(next, 0) : (struct location){0};
	sample->flags = branch_flags(range, next);
}

void branch_stack_push(struct branch_stack *stack, const struct range *from, const struct range *to)
{
	if (!stack->size)
		return;
	if (!stack->entries)
		stack->entries = memory_resize(NULL, stack->size, sizeof *stack->entries);
	stack->newest = stack->newest + 1 < stack->size ? stack->newest + 1 : 0;
	stack->count += stack->count < stack->size;
	stack->entries[stack->newest] = (struct stacked_branch){*from, *to};
}

void branch_stack_push_all(struct branch_stack *stack, const struct range *first,
			   const struct range *last)
{
	const struct range *from = last;
	for (uint32_t found = 0; from > first && found < stack->size;)
		found += range_taken(--from);
	for (; from < last; from++)
		if (range_taken(from))
			branch_stack_push(stack, from, from + 1);
}

uint32_t branch_stack_copy(const struct branch_stack *stack, struct branch *out)
{
	for (uint32_t i = 0, at = stack->newest; i < stack->count;
	     i++, at = (at ? at : stack->size) - 1)
		out[i] =
		    (struct branch){range_last(&stack->entries[at].from),
				    range_location(&stack->entries[at].to, 0), BRANCH_PREDICTED};
	return stack->count;
}
