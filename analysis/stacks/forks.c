#include "analysis/stacks/forks.h"

#include "arch-arm64/system_call.h"

struct fork_site {
	VEC(struct stack_frame) frames;
	uint32_t pending_children; /* that have not run yet */
	bool ambiguous;            /* they were forked from different stacks */
};

static bool is_clone(const struct block *block)
{
	struct bytes code = {block->code, block->size};
	return block->isa == ISA_A64 && system_call_ends(ISA_A64, code) &&
	       system_call_number(code) == SYSTEM_CALL_CLONE;
}

static bool same_stack(const struct fork_site *site, const struct thread_stack *stack)
{
	bool same = site->frames.count == stack->frames.count;
	for (size_t i = 0; same && i < site->frames.count; i++)
		same = site->frames.items[i].return_to.address ==
		       stack->frames.items[i].return_to.address;
	return same;
}

void forks_record(struct forks *forks, const struct thread_stack *stack)
{
	const struct range *last = &stack->departure.last;
	if (stack->departure.gap || stack->suspended.count || !is_clone(last->block))
		return;
	struct table_entry *entry = table_insert(
	    &forks->by_site, (uintptr_t)stack->thread.thread_state->space, range_end(last));
	if (!entry->pointer)
		entry->pointer = memory_zeroed(1, sizeof(struct fork_site));
	struct fork_site *site = entry->pointer;
	site->ambiguous = site->pending_children++ && (site->ambiguous || !same_stack(site, stack));
	site->frames.count = 0;
	vec_each (frame, &stack->frames)
		vec_push(&site->frames, *frame);
}

void forks_inherit(struct forks *forks, struct thread_stack *stack, uint64_t address)
{
	const struct thread_state *thread_state = stack->thread.thread_state;
	const struct space *parent = space_life(thread_state->space)->parent;
	struct table_entry *entry = table_find(&forks->by_site, (uintptr_t)parent, address);
	struct fork_site *site =
	    entry && thread_state->tid == thread_state->pid ? entry->pointer : NULL;
	if (!site || !site->pending_children)
		return;
	site->pending_children--;
	if (site->ambiguous)
		return;
	vec_each (frame, &site->frames) {
		struct arrival arrival = {frame->call.function, {.offset = frame->call.offset}};
		thread_stack_push(stack, &arrival, CALL_OPEN, frame->return_to);
		thread_stack_top(stack)->setjmp_return = frame->setjmp_return;
	}
}

void forks_free(struct forks *forks)
{
	for (struct table_entry *entry = NULL; (entry = table_next(&forks->by_site, entry));) {
		struct fork_site *site = entry->pointer;
		vec_free(&site->frames);
		free(site);
	}
	table_free(&forks->by_site);
}
