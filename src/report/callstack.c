#include "report/callstack.h"

#include "base/table.h"
#include "base/vec.h"

enum {
	DEEPEST = 1 << 16
};

struct callstack {
	const struct space *space;
	struct range last; /* no block if none */
	VEC(struct location) returns;
};

struct callstacks {
	struct table by_thread;
};

struct callstacks *callstacks_new(struct call_sink *sink, const struct filter *filter,
				  struct notes *notes)
{
	(void)sink, (void)filter, (void)notes;
	return memory_zeroed(1, sizeof(struct callstacks));
}

void callstacks_free(struct callstacks *stacks)
{
	if (!stacks)
		return;
	for (struct table_entry *entry = NULL; (entry = table_next(&stacks->by_thread, entry));) {
		struct callstack *stack = entry->pointer;
		vec_free(&stack->returns);
		free(stack);
	}
	table_free(&stacks->by_thread);
	free(stacks);
}

static struct callstack *stack_of(struct callstacks *stacks, const struct phase *phase)
{
	struct table_entry *entry = table_insert(&stacks->by_thread, phase->thread, 0);
	if (!entry->pointer)
		entry->pointer = memory_zeroed(1, sizeof(struct callstack));
	struct callstack *stack = entry->pointer;
	if (stack->space != phase->space) {
		stack->space = phase->space;
		stack->returns.count = 0;
		stack->last.block = NULL;
	}
	return stack;
}

void callstacks_enter_range(struct callstacks *stacks, const struct run *run,
			    const struct range *range)
{
	struct callstack *stack = stack_of(stacks, run->phase);
	struct range last = stack->last;
	stack->last = *range;
	if (!last.block || !range_taken(&last))
		return;
	if (waypoint_is_call(last.block->kind)) {
		if (stack->returns.count < DEEPEST)
			vec_push(&stack->returns, range_location(&last, last.block->size));
		return;
	}
	for (size_t depth = stack->returns.count;
	     waypoint_is_indirect(last.block->kind) && depth-- > 0;) {
		if (stack->returns.items[depth].address == range_start(range)) {
			stack->returns.count = depth;
			break;
		}
	}
}

void callstacks_end_run(struct callstacks *stacks, const struct run *run)
{
	if (run->end == RUN_LOSS)
		stack_of(stacks, run->phase)->space = NULL;
}

uint32_t callstacks_chain(struct callstacks *stacks, const struct phase *phase,
			  struct location *out, uint32_t most)
{
	const struct callstack *stack = stack_of(stacks, phase);
	uint32_t count = (uint32_t)MIN(most, stack->returns.count);
	for (uint32_t i = 0; i < count; i++)
		out[i] = stack->returns.items[stack->returns.count - 1 - i];
	return count;
}
